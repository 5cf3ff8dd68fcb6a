target_sources(rochpcg_core PRIVATE check.c exports.c plan.c report.c survey.c verdicts.c)
