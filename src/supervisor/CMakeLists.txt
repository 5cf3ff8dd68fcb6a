target_sources(rochpcg_core PRIVATE ending.c roll_call.c supervisor.c working_apart.c)
