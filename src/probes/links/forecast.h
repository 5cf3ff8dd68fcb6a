/* How far a link survey will get in its time. Pure, and built without MPI too. */
#pragma once

#include "probes/network/settings.h"

/* With `seconds` for all `kinds` of buffer together, on two or more ranks that fill the hosts in turn. */
struct link_forecast link_forecast_of(const int grid[3], int hosts, enum pairing pairing, int kinds,
                                      double seconds);

/* For printing with three digits, which must not round a part up to the whole. */
double coverage_percent(double share);
