/* How far a link survey will get in its time. Pure, and built without MPI too. */
#pragma once

#include "probes/network/settings.h"
#include "results/json_tree.h"

#include <stdio.h>

/* Shares of the ordered pairs of ranks and of hosts, and of the ranks that meet another host. On one host the
   last two are 1. */
struct link_reach {
    double pairs, host_pairs, ranks;
};

struct link_forecast {
    int ranks, hosts;
    double seconds;
    struct link_reach least, most;                /* with rounds of the usual length, and of the shortest */
    double all_pairs_seconds, host_pairs_seconds; /* that are enough for all that the pairing takes */
};

/* With `seconds` for all `kinds` of buffer together, on two or more ranks that fill the hosts in turn. */
struct link_forecast link_forecast_of(const int grid[3], int hosts, enum pairing pairing, int kinds,
                                      double seconds);

/* For printing with three digits, which must not round a part up to the whole. */
double coverage_percent(double share);

void link_forecast_print(FILE *stream, const struct link_forecast *forecast);

/* Adds the key link_forecast. */
void link_forecast_store(json_t *sections, const struct link_forecast *forecast);
