/* What each rank of a node is doing, in memory that they share. Any thread may read it without calling MPI,
   which is of no use once a rank has stopped answering. */
#pragma once

#include "base/message.h"
#include "machine/bandwidth.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>

enum awaited { AWAITED_NOTHING, AWAITED_HALO, AWAITED_ALLREDUCE, AWAITED_COLLECTIVE };

struct rank_status {
    /* Written by the rank's main thread. */
    _Alignas(128) atomic_uint steps;
    atomic_int awaited, phase;    /* the phase is a region of trace/regions.h */
    atomic_bool transfers_queued; /* on its GPU, which may therefore be waiting for other ranks */
    struct memory_reads reads;    /* of its last measurement of the bandwidth */

    /* Written by the watchdog threads. */
    _Alignas(128) int rank;
    _Atomic int64_t pulse_nanoseconds; /* when its watchdog last ran; 0 if none has run in this slot */
    sem_t woken;                       /* wakes its watchdog */
    atomic_int alert;                  /* why it is giving up; set after `why` */
    struct message why;

    pthread_mutex_t life; /* held by the rank for good, so the kernel marks it when the process ends */
};

struct node_status {
    struct rank_status *slots, *own; /* in rank order */
    int count;
};

extern struct node_status node_status;

/* Collective. Until then, or if the node has no shared memory, a rank sees only its own slot. */
void node_status_share(void);

/* The slots in that file, which is either new or there already. NULL on failure. */
struct rank_status *node_status_map(const char *path, int count, bool creates);

/* The first is for the rank's own main thread. The second is true once, and only after the first. */
void status_begin_life(struct rank_status *own);
bool status_has_died(struct rank_status *slot);

/* Work that only fills a wait is no progress. */
static inline void status_note_step(void)
{
    struct rank_status *own = node_status.own;
    if (atomic_load_explicit(&own->awaited, memory_order_relaxed) == AWAITED_NOTHING)
        atomic_store_explicit(&own->steps, atomic_load_explicit(&own->steps, memory_order_relaxed) + 1,
                              memory_order_relaxed);
}

static inline void status_begin_wait(enum awaited awaited)
{
    status_note_step();
    atomic_store_explicit(&node_status.own->awaited, awaited, memory_order_relaxed);
}

static inline void status_end_wait(void)
{
    atomic_store_explicit(&node_status.own->awaited, AWAITED_NOTHING, memory_order_relaxed);
    status_note_step();
}

static inline void status_set_transfers_queued(bool queued)
{
    atomic_store_explicit(&node_status.own->transfers_queued, queued, memory_order_relaxed);
}
