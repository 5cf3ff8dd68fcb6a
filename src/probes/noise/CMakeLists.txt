target_sources(rochpcg_core PRIVATE busiest.c judge.c noise.c remedies.c report.c)
