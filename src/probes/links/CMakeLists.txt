target_sources(rochpcg_core PRIVATE causes.c findings.c forecast.c hosts.c judge.c report.c schedule.c suspects.c)
if(HPCG_MPI)
    target_sources(rochpcg_core PRIVATE meter.c p2p.c)
endif()
