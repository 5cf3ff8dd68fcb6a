/* Devices that were each rated by themselves, judged against each other. Pure functions. */
#pragma once

#include "benchmark/diagnosis/rank_result.h"

/* Plain data, so that it can be gathered. */
struct solo_device {
    struct rank_result rank;
    double rating_gflops, bandwidth_gbs;
    double relative_error; /* of its sets' mean time; NaN for one set */
    int iterations, sets, stray_sets;
    enum check failed_check; /* the first, or CHECK_COUNT */
};

struct solo_device solo_device_of(const struct rank_result *rank, const struct result *result);

/* Those that failed a check, and then by rating. */
void solo_sort_worst_first(struct solo_device *devices, int count);

/* In rank order, with the compute time that each would need for the same rated work, so that lags_of can
   judge them. For memory_free. */
struct rank_result *solo_at_equal_work(const struct solo_device *devices, int count);
