/* What one rank measured of itself. Plain data, so that it can be gathered. */
#pragma once

#include "benchmark/diagnosis/sets.h"
#include "machine/placement_facts.h"

struct rank_result {
    struct rank_info info;
    double compute_seconds, wait_seconds; /* together, its time in the timed sets */
    int32_t rows;
    double surface_share;   /* its box's surface over its volume */
    double compute_slowing; /* see set_slowing */
};

struct rank_result rank_result_of(const struct rank_info *info, const struct geometry *geometry,
                                  const struct result *result);

struct placement_facts placement_facts_of_results(const struct rank_result *ranks, int rank_count);
