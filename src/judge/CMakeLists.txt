target_sources(rochpcg_core PRIVATE
    baseline.c
    changes.c
    comparison.c
    comparison_conditions.c
    digest.c
    digest_figures.c
    faults.c
    history.c
    history_findings.c
    identity.c
    judge.c
    device_reports.c
    devices.c
    peers.c
    past.c
    recency.c)
