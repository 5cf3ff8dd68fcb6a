/* Which ranks measure their link in which step. Pure functions, whose memory does not grow with the job. */
#pragma once

#include "network/settings.h"

enum { NO_PARTNER = -1 };

struct schedule {
    int ranks, grid[3];
    bool serial;
    int neighbour_rounds; /* these come first, if not all pairs will be reached */
    int rounds;           /* of a round-robin tournament, in a seeded order */
    int stride;
    int64_t steps;               /* of the whole schedule. Time may run out before its end */
    int64_t sure_steps;          /* that the time should hold */
    size_t large_bytes;          /* that a step has time for */
    bool stores_all, prints_all; /* links, or else only the worst */
};

struct schedule schedule_plan(const int grid[3], enum pairing pairing, double seconds);

/* No rank has two partners in a step, and no pair meets twice. */
int schedule_partner(const struct schedule *schedule, int64_t step, int rank);
