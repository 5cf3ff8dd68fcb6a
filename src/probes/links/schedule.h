/* Which ranks measure their link in which step. Pure. */
#pragma once

#include "comm/layout.h"
#include "probes/network/settings.h"

enum { NO_PARTNER = -1 };

static inline int layout_rank(const struct layout *layout, int host, int lane)
{
    return lane < layout_host_size(layout, host) ? layout->members[layout->starts[host] + lane] : NO_PARTNER;
}

/* Every two players meet in one of its rounds, which come in a seeded order. */
struct tournament {
    int players, rounds, stride;
};

enum round_kind {
    ROUND_SAME_LANE,  /* between hosts; each lane takes other pairs of hosts */
    ROUND_CROSS_LANE, /* between hosts */
    ROUND_WITHIN,     /* a host */
    ROUND_NEIGHBOURS, /* of the solver */
    ROUND_SERIAL,     /* a single pair */
    ROUND_KINDS
};

/* Rounds of one kind, in a row. */
struct stage {
    enum round_kind kind;
    int64_t first, count;
};

enum { MAX_STAGES = 8 };

struct schedule {
    const struct layout *layout;
    struct geometry geometry; /* whose neighbours are meant. It is planned without an order of ranks */
    struct tournament of_hosts, of_lanes, of_ranks;
    struct stage stages[MAX_STAGES];
    int stage_count;
    int64_t opening_steps;   /* take every rank to other hosts */
    int neighbour_rounds;    /* come next, if not all pairs will be reached */
    int64_t host_pair_steps; /* after which every two hosts of the full size have met */
    int64_t steps;           /* of the whole schedule. Time may run out before its end */
    int64_t owed_steps;      /* for which the time may be overrun: the opening, or all of a small job */
    int64_t sure_steps;      /* that the time should hold */
    size_t large_bytes;      /* that a step has time for */
    bool stores_all;         /* links, or else only the worst */
};

/* The share of p2p's time that the schedule gets. The rest is for testing suspects again. */
#define FIRST_PASS_SHARE 0.7

/* A step is planned to take this long or longer, and is cut to this share of its plan if time is short. */
#define LEAST_STEP_SECONDS 0.02
#define HURRIED_STEP_SHARE 0.25

struct schedule schedule_plan(const struct layout *layout, const int grid[3], enum pairing pairing,
                              double seconds);

/* No rank has two partners in a step, and no pair meets twice. */
int schedule_partner(const struct schedule *schedule, int64_t step, int rank);
