/* What is wrong with a job's placement, as plain data. */
#pragma once

#include "machine/rank_info.h"

enum placement_fact_kind {
    PLACEMENT_SHARED_GPU,   /* the ranks on one GPU */
    PLACEMENT_SHARED_CORES, /* a node's ranks that have more threads than physical cores */
    PLACEMENT_IDLE_GPUS,    /* all ranks of a node on which visible GPUs have no rank */
};

struct placement_fact {
    enum placement_fact_kind kind;
    struct rank_info first; /* the lowest rank: it names the host and the device */
    int rank_count;
    int *ranks;   /* ascending */
    int threads;  /* of those ranks together */
    double cores; /* likewise */
    int idle_gpus;
};

struct placement_facts {
    int count;
    struct placement_fact *items; /* ordered by host */
};

struct placement_facts placement_facts_of(const struct rank_info *ranks, int rank_count);
void placement_facts_free(struct placement_facts *facts);
