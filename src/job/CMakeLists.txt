target_sources(rochpcg_core PRIVATE forecast.c hpcg_dat.c plan_text.c planning.c request.c resources.c study_plan.c
    survey_setup.c transport_setup.c)
