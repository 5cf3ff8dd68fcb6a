/* Times an operation again and again. Every measurement but noise takes its samples here. */
#pragma once

#include "base/statistics.h"
#include "network/team.h"

typedef void step_function(void *context);

/* Every rank of the team calls each step that is not NULL. Only `timed` is timed. */
struct operation {
    step_function *before, *timed, *after;
    step_function *check; /* of the payload, after each block of samples */
    void *context;
};

struct samples {
    struct statistics usec; /* on the leader */
    double queued_usec;     /* per operation, the time that this rank waited for a processor */
    bool late_starts;       /* were kept, because the ranks cannot start together */
};

/* Warms up and samples by the settings' rule. A pair times quick operations in batches, unless they have
   steps before or after. All ranks together start each sample at an agreed instant. */
struct samples sample(const struct team *team, const struct operation *operation, double seconds);

/* Untimed, and without the check. */
void operation_run_once(const struct operation *operation);

/* Keeps the processor busy without calling MPI. */
void compute_for(double seconds);
