/* HPCG's count of flops and bytes, the rating, and the limit that memory sets to it. */
#pragma once

#include "backend/backend.h"
#include "benchmark/result.h"

/* Summed over the ranks. */
struct global_traffic {
    enum rules rules;
    struct traffic levels[LEVELS];
};

/* Fills in the work and every rate from the result's level sizes, iterations, sets, times and bandwidth. */
void rate(struct result *result, const struct global_traffic *traffic);
