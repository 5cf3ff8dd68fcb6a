/* Reads from the node's board whether its ranks have stalled, and whom they wait for. */
#pragma once

#include "comm/board.h"

/* Changes whenever a rank of the node ends an operation, or begins or ends a wait. */
unsigned stall_node_steps(void);

struct stall {
    const struct board_slot *awaited; /* NULL if it is not on this node's board */
    const struct board_slot *speaker; /* the first rank that can still tell of it */
    bool first_rank_is_silent;
};

/* A rank is silent if its watcher has not run for `silent_seconds`. Appends what is known to `why`. */
struct stall stall_explain(double silent_seconds, struct message *why);

/* The same, where the ranks do not note their waits: appends only a silent rank. */
void stall_name_silent_rank(double silent_seconds, struct message *why);
