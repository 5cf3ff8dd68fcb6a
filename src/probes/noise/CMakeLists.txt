target_sources(rochpcg_core PRIVATE analysis.c busiest.c findings.c noise.c remedies.c)
