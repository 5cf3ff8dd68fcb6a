/* Judges the timed sets against each other. All do the same work, so they should take the same time and end
   on the same bits. Pure functions. */
#pragma once

#include "benchmark/result.h"

enum set_time { SET_WHOLE_TIME, SET_COMPUTE_TIME };

/* How much longer the last sets take than the first, as a share of the first. It is 0 unless the change is
   large and stands clear of the sets' scatter. */
double set_slowing(const struct timed_set *sets, int count, enum set_time time);

struct stray_sets {
    int count, first; /* of those whose residual is not the usual one */
    double usual_residual;
};

struct stray_sets stray_sets_of(const struct timed_set *sets, int count);
