/* Which ranks each host has. */
#pragma once

#include <stdbool.h>

/* A rank's lane is its place among those of its host. Hosts are in the order of their first ranks. */
struct layout {
    int ranks, hosts, lanes;
    int *host_of, *lane_of; /* by rank */
    int *members, *starts;  /* the ranks by host, and where each host's begin */
};

/* From the lowest rank on each rank's host. */
struct layout layout_create(const int *leaders, int ranks);

/* The ranks fill the hosts in turn, evenly. */
struct layout layout_create_even(int ranks, int hosts);

/* Of the launched ranks. Collective. */
struct layout layout_find(void);
void layout_destroy(struct layout *layout);

/* Whether the rank is among the first `count`, taken host by host. */
static inline bool layout_is_among_first(const struct layout *layout, int rank, int count)
{
    return layout->starts[layout->host_of[rank]] + layout->lane_of[rank] < count;
}

static inline int layout_host_size(const struct layout *layout, int host)
{
    return layout->starts[host + 1] - layout->starts[host];
}
