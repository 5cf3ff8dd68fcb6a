target_sources(rochpcg_core PRIVATE benchmark.c instance.c kernel_checks.c phase.c rating.c reference_phase.c
    result.c timed_sets.c validation.c
    diagnosis/gap.c diagnosis/rank_result.c diagnosis/sets.c diagnosis/slow_ranks.c diagnosis/solo.c)
