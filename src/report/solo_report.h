/* What rank 0 prints and keeps of a --solo run. Nothing in it reads like HPCG's report, log or summary, so no
   parser can take it for the machine's rating. `devices` are run->rank_count, worst first. */
#pragma once

#include "benchmark/diagnosis/solo.h"
#include "report/run.h"

/* Each is for the caller to release with json_decref. */
json_t *solo_findings(const struct run *run, const struct solo_device *devices);
json_t *solo_json(const struct run *run, const struct solo_device *devices); /* the whole result */

/* The worst devices, the findings and the verdict. */
void solo_print(FILE *out, const struct run *run, const struct solo_device *devices);
