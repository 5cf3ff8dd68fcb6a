/* The ranks that take part in a measurement, and how the others keep out of its way. */
#pragma once

#include "comm/mpi_group.h"
#include "network/settings.h"

enum { TAG_CONTROL = 100, TAG_PAYLOAD };

enum { EVERYONE = -1 };

/* A pair, whose leader's clock counts, or all ranks, led by rank 0, where the slowest counts. */
struct team {
    const struct network_settings *settings;
    int partner; /* or EVERYONE */
    bool leads;
};

struct team team_of_pair(const struct network_settings *settings, int leader, int follower);
struct team team_of_all(const struct network_settings *settings);

/* Gives the leader's values to the rest. */
void team_share(const struct team *team, double *values, int count);

/* Swaps a record with the partner's. */
void team_swap(const struct team *team, const double *own, double *partners, int count);

/* An empty message to a rank, and the wait for it. */
void signal_rank(int rank);
void await_rank(int rank);

/* Rank 0's clock minus this rank's, in seconds. Collective. */
double clock_offset_seconds(void);

/* The lowest rank on this rank's node. Collective. */
int node_leader(void);

/* Rank 0's nearest rank on its own node or on another, or 0 if there is none. Collective. */
int nearest_rank(bool same_node);

/* The greatest value and the lowest rank that has it. A rank that comes early sleeps, where MPI would spin
   and take processor time and memory bandwidth from those still measuring. Collective. */
struct greatest {
    double value;
    int rank;
};

struct greatest rest_until_all(double value);
