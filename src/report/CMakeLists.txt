target_sources(rochpcg_core PRIVATE
    check_text.c figures.c findings.c hpcg_json.c hpcg_text.c json_tree.c net_csv.c net_findings.c net_json.c
    net_report.c net_table.c net_text.c output_file.c placement_text.c plan_text.c progress_text.c rank_findings.c
    result_files.c result_reader.c run_files.c run_findings.c run_json.c run_report.c solo_report.c summary_text.c
    verdict.c compare/comparison.c compare/comparison_text.c compare/conditions.c compare/network_rows.c)
add_subdirectory(page)
add_subdirectory(trace)
