/* How a running benchmark tells what it is doing. */
#pragma once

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
