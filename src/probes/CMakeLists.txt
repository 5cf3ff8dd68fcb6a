# The pure code, which noise and the tests use without a second rank.
target_sources(rochpcg_core PRIVATE
    network/payload.c network/probes.c network/progress.c sizes/refine.c)
if(HPCG_MPI)
    target_sources(rochpcg_core PRIVATE
        network/channel.c network/sampling.c network/team.c network/timings.c
        collectives/collectives.c collectives/operations.c
        halo/exchange.c halo/halo.c
        rma/behaviour.c rma/patterns.c rma/rma.c rma/steps.c rma/synchronization.c rma/transfers.c
        sizes/sizes.c)
endif()
add_subdirectory(hpcg)
add_subdirectory(links)
add_subdirectory(noise)
add_subdirectory(solo)
