target_sources(rochpcg_core PRIVATE cg.c hierarchy.c ops.c timeline.c vcycle.c)
