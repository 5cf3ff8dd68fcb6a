target_sources(rochpcg_core PRIVATE
    changes.c
    comparison.c
    comparison_conditions.c
    comparison_members.c
    comparison_network.c
    digest.c
    faults.c
    history.c
    history_findings.c
    identity.c
    judge.c
    device_reports.c
    devices.c
    peers.c
    network_tables.c
    past.c)
