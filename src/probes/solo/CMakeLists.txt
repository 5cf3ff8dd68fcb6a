target_sources(rochpcg_core PRIVATE devices.c survey.c)
