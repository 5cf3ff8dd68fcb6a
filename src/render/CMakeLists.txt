target_sources(rochpcg_core PRIVATE
    comparison.c
    csv.c
    history.c
    network.c
    network_plan.c
    placement.c
    result_files.c
    study.c
    text.c
    hpcg/console.c
    hpcg/hpcg_text.c
    hpcg/result_json.c
    hpcg/run_report.c
    hpcg/solo_report.c
    hpcg/verdict.c)
add_subdirectory(page)
