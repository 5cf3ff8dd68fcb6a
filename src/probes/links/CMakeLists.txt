target_sources(rochpcg_core PRIVATE causes.c costs.c findings.c forecast.c hosts.c schedule.c suspects.c tables.c)
if(HPCG_MPI)
    target_sources(rochpcg_core PRIVATE links.c meter.c)
endif()
