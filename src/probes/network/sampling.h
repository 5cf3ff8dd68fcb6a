/* The sampling engine: a team of ranks times an operation again and again, while the others keep out of its
   way. Every measurement but noise takes its samples here. */
#pragma once

#include "base/statistics.h"
#include "probes/network/settings.h"

#include <math.h>

enum { TAG_CONTROL = 100, TAG_PAYLOAD };

enum { EVERYONE = -1 };

/* A pair, whose leader's clock counts, or all ranks, led by rank 0, where the slowest counts. */
struct team {
    const struct network_settings *settings;
    int partner; /* or EVERYONE */
    bool leads;
};

struct team team_of_pair(const struct network_settings *settings, int leader, int follower);
struct team team_of_all(const struct network_settings *settings);

/* Gives the leader's values to the rest. */
void team_share(const struct team *team, double *values, int count);

/* Swaps a record with the partner's. */
void team_swap(const struct team *team, const double *own, double *partners, int count);

/* An empty message to a rank, and the wait for it. */
void signal_rank(int rank);
void await_rank(int rank);

/* Rank 0's clock minus this rank's, in seconds. Collective. */
double clock_offset_seconds(void);

/* The lowest rank on this rank's node. Collective. */
int node_leader(void);

/* Rank 0's nearest rank on its own node or on another, or 0 if there is none. Collective. */
int nearest_rank(bool same_node);

/* The greatest value and the lowest rank that has it. A rank that comes early sleeps, where MPI would spin
   and take processor time and memory bandwidth from those still measuring. Collective. */
struct greatest {
    double value;
    int rank;
};

struct greatest sleep_until_all(double value);

typedef void step_function(void *context);

/* Every rank of the team calls each step that is not NULL. Only `timed` is timed. */
struct operation {
    step_function *before, *timed, *after;
    step_function *check; /* of the payload, now and then between samples, and after the last */
    void *context;
};

struct samples {
    struct statistics usec; /* on the leader */
    double queued_usec;     /* per operation, the time that this rank waited for a processor */
    bool late_starts;       /* are among the samples, because the ranks cannot start together */
};

/* How many samples to take next, at `sample_seconds` each; 0 to stop. There is always a first one. */
static inline int sampling_next_count(const struct sampling_rule *rule, const struct statistics *so_far,
                                      double sample_seconds, double seconds_left)
{
    double taken = (double)so_far->count;
    if (taken >= rule->least && so_far->error <= rule->error_limit * so_far->mean)
        return 0;
    /* Doubling keeps the blocks few, and a wrong guess of the time cheap. */
    double wanted = fmin(fmax(taken, 4), rule->greatest - taken);
    double affordable = floor(seconds_left / sample_seconds) - 1; /* a block has an untimed first operation */
    return (int)fmax(fmin(wanted, affordable), taken == 0 ? 1 : 0);
}

/* Warms up and samples by the settings' rule. A pair times quick operations in batches, unless they have
   steps before or after. All ranks together start each sample at an agreed instant. */
struct samples sample(const struct team *team, const struct operation *operation, double seconds);

/* Untimed, and without the check. */
void operation_run_once(const struct operation *operation);

/* Keeps the processor busy without calling MPI. */
void compute_for(double seconds);
