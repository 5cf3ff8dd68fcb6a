/* One-sided operations of all ranks: many origins on rank 0, and common patterns beside their two-sided
   equivalents. Here a rank in the window is a rank of the job. */
#include "probes/rma/rma.h"

#include "probes/network/payload.h"

static MPI_Aint slot(const struct rma *rma, int number)
{
    return (MPI_Aint)number * rma->bytes;
}

static void reach_rank_0(struct rma *rma, int lock_type, MPI_Aint offset)
{
    if (rma->rank > 0) {
        MPI_Win_lock(lock_type, 0, 0, rma->window);
        rma->call->issue(rma, 0, offset);
        MPI_Win_unlock(0, rma->window);
    }
    rma->rounds++;
}

/* Only Puts to one place conflict. */
static void reach_one_location(void *context)
{
    struct rma *rma = context;
    reach_rank_0(rma, rma->call == &rma_calls[CALL_PUT] ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0);
}

/* Which origin's Put came last is open, so those go unchecked. */
static void check_one_location(struct rma *rma)
{
    rma->rounds *= rma->size - 1;
    if (rma->call != &rma_calls[CALL_PUT])
        rma->call->check(rma, rma->rank > 0 ? rma->rank : 1, 0, 0);
}

static void reach_own_slot(void *context)
{
    struct rma *rma = context;
    reach_rank_0(rma, MPI_LOCK_SHARED, slot(rma, rma->rank));
}

static void check_slots(struct rma *rma)
{
    for (int origin = 1; origin < rma->size; origin++)
        rma->call->check(rma, origin, 0, slot(rma, origin));
}

const struct rma_measurement rma_many_origins[] = {
    {"one location",
     LOCK,
     {8, 4096},
     NULL,
     reach_one_location,
     rma_meet,
     check_one_location,
     ALL_RANKS,
     .each_call = true},
    {"disjoint locations",
     LOCK,
     {8, 4096},
     NULL,
     reach_own_slot,
     rma_meet,
     check_slots,
     ALL_RANKS,
     .each_call = true,
     .slot_for_each_rank = true},
    {0},
};

static int ahead(const struct rma *rma, int steps)
{
    return (rma->rank + steps + rma->size) % rma->size;
}

static bool is_one_sided(const struct rma *rma)
{
    return rma->epoch == &rma_epochs[EPOCH_FENCE];
}

/* To the next rank's slot 0, and with `ways` 2 also to the previous rank's slot 1. */
static void pass_on(struct rma *rma, int ways)
{
    MPI_Request requests[4];
    rma_open(rma);
    for (int way = 0, step = 1; way < ways; way++, step = -step) {
        if (is_one_sided(rma)) {
            rma->call->issue(rma, ahead(rma, step), slot(rma, way));
            continue;
        }
        MPI_Irecv(rma->base + slot(rma, way), rma->bytes, MPI_BYTE, ahead(rma, -step), way, rma->comm,
                  &requests[2 * way]);
        MPI_Isend(rma->outgoing, rma->bytes, MPI_BYTE, ahead(rma, step), way, rma->comm,
                  &requests[2 * way + 1]);
    }
    if (!is_one_sided(rma))
        MPI_Waitall(2 * ways, requests, MPI_STATUSES_IGNORE);
    rma_close(rma);
}

static void shift(void *context)
{
    pass_on(context, 1);
}

static void check_shift(struct rma *rma)
{
    payload_check(rma->base, rma->bytes, ahead(rma, -1));
}

static void exchange(void *context)
{
    pass_on(context, 2);
}

static void check_exchange(struct rma *rma)
{
    check_shift(rma);
    payload_check(rma->base + slot(rma, 1), rma->bytes, ahead(rma, 1));
}

static void broadcast(void *context)
{
    struct rma *rma = context;
    rma_open(rma);
    if (!is_one_sided(rma))
        MPI_Bcast(rma->rank == 0 ? rma->outgoing : rma->incoming, rma->bytes, MPI_BYTE, 0, rma->comm);
    else if (rma->rank > 0)
        rma_calls[CALL_GET].issue(rma, 0, 0);
    rma_close(rma);
}

static void check_broadcast(struct rma *rma)
{
    if (rma->rank > 0)
        payload_check(rma->incoming, rma->bytes, 0);
}

/* Each rank gets its own slot of the sender's pattern. */
static void all_to_all(void *context)
{
    struct rma *rma = context;
    rma_open(rma);
    if (!is_one_sided(rma))
        MPI_Alltoall(rma->outgoing, rma->bytes, MPI_BYTE, rma->base, rma->bytes, MPI_BYTE, rma->comm);
    for (int step = 0; step < rma->size && is_one_sided(rma); step++)
        MPI_Put(rma->outgoing + slot(rma, ahead(rma, step)), rma->bytes, MPI_BYTE, ahead(rma, step),
                slot(rma, rma->rank), rma->bytes, MPI_BYTE, rma->window);
    rma_close(rma);
}

static void check_all_to_all(struct rma *rma)
{
    for (int origin = 0; origin < rma->size; origin++)
        payload_check_from(slot(rma, rma->rank), rma->base + slot(rma, origin), rma->bytes, origin);
}

static void reduce(void *context)
{
    struct rma *rma = context;
    rma_open(rma);
    if (is_one_sided(rma))
        rma_calls[CALL_ACCUMULATE].issue(rma, 0, 0);
    else
        MPI_Reduce(rma->ones, rma->base, rma->bytes / (int)sizeof *rma->ones, MPI_INT64_T, MPI_SUM, 0,
                   rma->comm);
    rma_close(rma);
    rma->rounds++;
}

static void check_reduce(struct rma *rma)
{
    if (rma->rank == 0)
        rma_check_sums(rma, 0, rma->size * (is_one_sided(rma) ? rma->rounds : 1), 0);
}

const struct rma_measurement rma_patterns[] = {
    {"shift", FENCE | TWO_SIDED, {8, 4096}, .timed = shift, .check = check_shift, .roles = ALL_RANKS},
    {"exchange",
     FENCE | TWO_SIDED,
     {8, 4096},
     .timed = exchange,
     .check = check_exchange,
     .roles = ALL_RANKS},
    {"broadcast",
     FENCE | TWO_SIDED,
     {8, 4096},
     .timed = broadcast,
     .check = check_broadcast,
     .roles = ALL_RANKS},
    {"all-to-all",
     FENCE | TWO_SIDED,
     {8, 4096},
     .timed = all_to_all,
     .check = check_all_to_all,
     .roles = ALL_RANKS,
     .slot_for_each_rank = true},
    {"reduce",
     FENCE | TWO_SIDED,
     {8, 4096},
     .timed = reduce,
     .check = check_reduce,
     .roles = ALL_RANKS,
     .unit_bytes = sizeof(int64_t)},
    {0},
};
