/* Who is held against whom: ranks, or nodes, whose hardware is alike. */
#pragma once

#include "judge/judge.h"

/* Peers agree in all of this. What a caller leaves at zero does not count. */
struct likeness {
    const char *backend, *device;
    int threads;
    int gpu_sharers; /* 0 if a rank has its GPU to itself */
    bool shares_cores;
    int node_ranks;
};

/* Without what depends on the node's other ranks. */
struct likeness likeness_of(const struct rank_info *rank);

/* Subjects are known by their index. */
struct peers {
    int count;
    int *order; /* group by group */
    int *group; /* of each subject */
};

struct peers peers_of(const struct likeness *subjects, int count);
void peers_free(struct peers *peers);

struct peer_reference {
    struct reference reference; /* its value is NaN in a group without a figure */
    int count;                  /* of the figures that it rests on, which may be only the subject's own */
    int median;                 /* a subject that has this value */
};

/* For each subject, from the figures of its group that are not NaN. For memory_free. */
struct peer_reference *peers_references(const struct peers *peers, const struct policy *policy,
                                        const double *figures);
