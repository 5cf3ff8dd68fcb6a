/* Runs network measurements and hands their results to the report, for `net` and for the link sweep. */
#pragma once

#include "cli/site.h"
#include "network/results.h"
#include "report/net_report.h"

enum net_part { PART_P2P, PART_SWEEP, PART_HALO, PART_RMA, PART_NOISE, PART_COUNT };

struct net_session {
    struct network_settings settings;
    enum buffer_kind kinds[2];
    int kind_count;
    struct net_report report; /* used on rank 0 */
    bool corrupted;
};

/* With the default settings, and buffers on the host and on the site's GPU, if it has one. Collective. */
struct net_session net_session_begin(const struct site *site, struct device *device, struct run *run);

const char *net_part_name(enum net_part part);
double net_part_default_seconds(enum net_part part);
int net_part_least_ranks(enum net_part part);

/* Collective. */
void net_session_measure(struct net_session *session, enum net_part part, double seconds);
