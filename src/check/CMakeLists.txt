target_sources(rochpcg_core PRIVATE check.c files.c plan.c plan_output.c)
