target_sources(rochpcg_core PRIVATE abrupt_exit.c fault.c memory.c message.c statistics.c)
