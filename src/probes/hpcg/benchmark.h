/* HPCG from start to end. */
#pragma once

#include "probes/hpcg/plan.h"
#include "probes/hpcg/result.h"

/* How a running benchmark tells what it is doing. */
enum phase {
    PHASE_BANDWIDTH,
    PHASE_CROSS_CHECK,
    PHASE_REFERENCE,
    PHASE_SETUP,
    PHASE_OPTIMIZE,
    PHASE_VALIDATE,
    PHASE_COUNT_ITERATIONS,
    PHASE_TIMED_SETS,
};

enum progress_kind {
    PROGRESS_PHASE_BEGUN,
    PROGRESS_STEP,      /* a part of the phase begins, named by `step` */
    PROGRESS_ITERATION, /* `number` counts from 1; never sent inside a timed set */
    PROGRESS_SET,       /* a timed set has ended; `number` counts from 0, as in the log */
    PROGRESS_PHASE_ENDED,
};

struct progress {
    enum progress_kind kind;
    enum phase phase;
    double seconds; /* spent in the phase; for a set, the summed time of the sets */
    const char *step;
    int number;
    double scaled_residual; /* of an iteration or a set */
    double rating_gflops;   /* after a set: of all sets so far */
};

struct observer {
    void (*notify)(void *context, const struct progress *progress);
    void *context;
};

/* Runs all phases on the plan's opened device, and frees the problem before it returns. Collective.
   The observer may be NULL. A failed check gives an invalid result, not an early end. */
void benchmark_run(const struct plan *plan, struct device *device, const struct observer *observer,
                   struct result *result);

/* Of the buffer from which a rank's bandwidth is read. */
double benchmark_bandwidth_bytes(const struct plan *plan);
