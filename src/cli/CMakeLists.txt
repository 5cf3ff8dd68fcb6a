target_sources(rochpcg_core PRIVATE
    commands.c compare_command.c net_command.c report_command.c run_command.c score_command.c
    launch.c net_after_run.c net_options.c net_session.c site.c site_placement.c solo_run.c
    experiment/experiment.c experiment/experiment_folder.c experiment/experiment_settings.c
    experiment/filter_file.c
    guard/alert.c guard/cut_short.c guard/deadline.c guard/guard.c guard/rescue.c guard/signals.c guard/stall.c
    guard/tick.c
    options/command_line.c options/option_value.c options/spelling.c options/warnings.c
    planning/dat_lines.c planning/forecast.c planning/hpcg_dat.c planning/layout.c planning/planning.c
    planning/request.c planning/run_options.c planning/sizing.c)
