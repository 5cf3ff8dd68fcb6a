/* The findings of an HPCG run. */
#pragma once

#include "report/run.h"

/* For the caller to release with json_decref. Does not read run->findings. */
json_t *run_findings(const struct run *run);
