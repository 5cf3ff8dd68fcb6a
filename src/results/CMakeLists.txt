target_sources(rochpcg_core PRIVATE
    files.c
    findings.c
    hpcg.c
    json_tree.c
    nodes.c
    network.c
    placement_text.c
    ranks.c
    reader.c
    record.c
    skim.c
    stored.c
    study.c
    table.c
    upgrade.c)
