/* The network's tables as text, and the plan of a dry run. */
#pragma once

#include "probes/network/probes.h"

#include <stdio.h>

/* Prints the progress, and each probe's tables when it ends. */
struct probe_observer network_console(void);

/* A summary has every fourth size of a curve, and the main rows of rma. */
void network_print(const struct record *record, enum probe_name probe, bool in_summary);

/* What `net` would do. The seconds are 0 for a probe that was not chosen, and the tables are the probes'
 * plans. */
struct network_plan {
    int ranks, hosts;
    const struct network *network;
    const double *seconds;
    const struct tables *tables;
};

void network_plan_print(FILE *stream, const struct network_plan *plan);

/* The section net_plan, for record_json. */
json_t *network_plan_json(const struct network_plan *plan);

void link_forecast_print(FILE *stream, const struct link_forecast *forecast);
