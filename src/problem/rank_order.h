/* Gives the ranks of each host a compact block of the process grid, so that little of the halo crosses the
   network. The grid and every box in it stay as they are: only their owners change. */
#pragma once

#include "comm/layout.h"
#include "problem/geometry.h"

/* Sets geometry->order, unless the ranks' own order is as good. Rank 0 keeps the first place. Slabs keep
   their order too, since the user has given each rank its depth. */
void rank_order_choose(struct geometry *geometry, const struct layout *layout);
void rank_order_free(struct geometry *geometry);

/* Of the finest level's halo elements, the share that goes from one host to another. */
double halo_share_between_hosts(const struct geometry *geometry, const struct layout *layout);
