target_sources(rochpcg_core PRIVATE
    emergency_save.c
    files.c
    findings.c
    json_tree.c
    placement_text.c
    reader.c
    record.c
    skim.c
    table.c)
