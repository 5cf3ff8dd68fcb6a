/* Reads from the node's board whether its ranks have stalled, and whom they wait for. */
#pragma once

#include "base/message.h"

void stall_set_limit(double seconds);

/* For the watcher. Raises the alert once no rank of the node has ended an operation, or begun or ended a
   wait, for as long as the limit. An excused tick counts as progress. */
void stall_count_tick(bool is_excused);

struct stall {
    bool names_awaited_rank; /* false if that is not on this node's board */
    bool is_ours_to_tell;    /* this is the node's first rank that still runs */
    bool first_rank_is_silent;
};

struct stall stall_explain(struct message *why);

/* Appends a rank of the node whose watcher no longer runs, if there is one. */
void stall_name_silent_rank(struct message *why);
