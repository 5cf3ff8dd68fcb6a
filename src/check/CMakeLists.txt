target_sources(rochpcg_core PRIVATE bare_result.c check.c files.c plan.c plan_output.c)
