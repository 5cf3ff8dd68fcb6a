/* HPCG from start to end. */
#pragma once

#include "benchmark/plan.h"
#include "benchmark/progress.h"
#include "benchmark/result.h"

/* Runs all phases on the plan's opened device, and frees the problem before it returns. Collective.
   The observer may be NULL. A failed check gives an invalid result, not an early end. */
void benchmark_run(const struct plan *plan, struct device *device, const struct observer *observer,
                   struct result *result);
