target_sources(rochpcg_core PRIVATE
    command_line.c commands.c dat_lines.c forecast.c hpcg_dat.c launch.c layout.c option_value.c planning.c
    request.c run_command.c run_options.c site.c site_placement.c sizing.c spelling.c warnings.c)
target_sources(rochpcg_core PRIVATE
    experiment.c experiment_folder.c experiment_settings.c filter_file.c score_command.c)
target_sources(rochpcg_core PRIVATE net_after_run.c net_command.c net_options.c net_session.c)
target_sources(rochpcg_core PRIVATE compare_command.c report_command.c solo_run.c)
target_sources(rochpcg_core PRIVATE cut_short.c guard.c stall.c)
