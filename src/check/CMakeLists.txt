target_sources(rochpcg_core PRIVATE check.c exports.c guard.c plan.c report.c survey.c verdicts.c)
