target_sources(rochpcg_core PRIVATE
    benchmark.c
    diagnosis.c
    energy.c
    instance.c
    kernel_checks.c
    mixed_ranks.c
    phase.c
    rating.c
    reference_phase.c
    result.c
    run_findings.c
    timed_sets.c
    validation.c)
