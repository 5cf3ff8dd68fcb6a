/* What each rank of a node is doing, in memory that they share. The layers below the supervisor say here what
   they wait for, and it reads that without calling MPI. */
#pragma once

#include "base/message.h"
#include "machine/bandwidth.h"

#include <stdatomic.h>
#include <stdint.h>

enum awaited { AWAITED_NOTHING, AWAITED_HALO, AWAITED_ALLREDUCE, AWAITED_COLLECTIVE, AWAITED_MEETING };

struct activity {
    /* Written by the rank's main thread. */
    _Alignas(128) atomic_uint steps;
    atomic_int awaited, phase;    /* the phase is a region of trace/regions.h */
    atomic_bool transfers_queued; /* on its GPU, which may therefore be waiting for other ranks */
    struct memory_reads reads;    /* of its last measurement of the bandwidth */

    /* Written by its supervisor. */
    _Alignas(128) int rank;
    _Atomic int64_t pulse_nanoseconds; /* of its last tick; 0 before the first */
    atomic_bool is_ending;             /* and so ticks no more */
    atomic_int alert;                  /* that rank 0 should know of; set after `why` */
    struct message why;
};

extern struct node_activity {
    struct activity *_Atomic slots, *_Atomic own; /* in rank order */
    atomic_int count;

    /* If set, it is called again and again during the group's waits, and may leave by a long jump. */
    void (*while_waiting)(void);
} node_activity;

/* Collective. Until then, or if the node has no shared memory, a rank sees only its own slot. */
void node_activity_share(void);

static inline void activity_step(void)
{
    struct activity *own = node_activity.own;
    atomic_store_explicit(&own->steps, atomic_load_explicit(&own->steps, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static inline void activity_begin_wait(enum awaited awaited)
{
    activity_step();
    atomic_store_explicit(&node_activity.own->awaited, awaited, memory_order_relaxed);
}

static inline void activity_end_wait(void)
{
    activity_begin_wait(AWAITED_NOTHING);
}

static inline void activity_set_transfers_queued(bool queued)
{
    atomic_store_explicit(&node_activity.own->transfers_queued, queued, memory_order_relaxed);
}
