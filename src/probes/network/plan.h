/* What `net` would measure and how long that would take, for a dry run. */
#pragma once

#include "probes/links/forecast.h"
#include "probes/network/session.h"

struct net_plan {
    int ranks, hosts;
    const struct net_session *session;
    double part_seconds[PART_COUNT]; /* 0 for a part that is not chosen, or needs more ranks */
    bool is_left_out[PART_COUNT];    /* for lack of ranks */
    double seconds;
    struct link_forecast links; /* if p2p has time */
};

/* The session's process grid gives the ranks. */
struct net_plan net_plan_of(const struct net_session *session, int hosts, const double seconds[PART_COUNT]);

void net_plan_print(FILE *stream, const struct net_plan *plan);

/* The sections of a JSON result, for the caller to release. */
json_t *net_plan_sections(const struct net_plan *plan);
