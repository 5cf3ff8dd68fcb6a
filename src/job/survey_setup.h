/* Prepares a rank for the survey of devices. */
#pragma once

#include "job/planning.h"
#include "probes/solo/survey.h"

/* Before the planning. Marks the request of a rank that should have a GPU and has none to use, so that the
   planning neither refuses the job nor falls back to the CPU. It should have one if another rank has, or if
   `expectation` says why. Collective. */
void survey_look_for_gpu(struct survey *survey, struct device_request *request, const char *expectation);

/* After the planning. They must outlive the survey. */
void survey_take_resources(struct survey *survey, const struct resources *resources);
