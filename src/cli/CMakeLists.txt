target_sources(rochpcg_core PRIVATE check_command.c command_line.c commands.c compare_command.c history_command.c launch.c
    net_command.c net_options.c report_command.c run_command.c run_options.c score_command.c study_command.c)
