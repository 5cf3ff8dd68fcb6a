/* The phase that is rated. */
#pragma once

#include "benchmark/instance.h"

/* Repeats sets of result->iterations until every rank's summed time has reached the runtime, checks their
   residuals, and rates them. */
void run_timed_sets(struct benchmark *benchmark, const struct instance *instance);
