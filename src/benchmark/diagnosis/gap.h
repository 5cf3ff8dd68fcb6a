/* Where the gap between the rating and the bandwidth's limit went. A pure function. */
#pragma once

#include "benchmark/diagnosis/rank_result.h"

enum loss {
    LOSS_TRAFFIC,       /* the kernels move more bytes than the limit assumes */
    LOSS_KERNELS,       /* they move them more slowly than the measured bandwidth */
    LOSS_IMBALANCE,     /* waiting for the busiest rank */
    LOSS_COMMUNICATION, /* the waiting that even that rank does */
    LOSS_ITERATIONS,    /* beyond the 50 that are credited */
    LOSS_SETUP,         /* and optimization */
    LOSS_COUNT
};

struct gap {
    /* Of the charged time. With fraction_of_limit they add up to 1. The first two are negative where the run
       beats the limit's assumption, as in cache. */
    double shares[LOSS_COUNT];
    int busiest_rank;
};

struct gap gap_to_limit(const struct result *result, const struct rank_result *ranks, int rank_count);
