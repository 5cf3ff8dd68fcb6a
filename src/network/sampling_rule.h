/* When sampling has done enough. A pure function. */
#pragma once

#include "base/statistics.h"
#include "network/settings.h"

/* How many samples to take next, at `sample_seconds` each; 0 to stop. There is always a first one. */
int sampling_next_count(const struct sampling_rule *rule, const struct statistics *so_far,
                        double sample_seconds, double seconds_left);
