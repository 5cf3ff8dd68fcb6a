target_sources(rochpcg_core PRIVATE fault.c figures.c memory.c message.c setting.c statistics.c)
