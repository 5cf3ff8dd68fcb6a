/* What the tables are made of: the ways to synchronize, and Put, Get and Accumulate with their checks. */
#include "probes/rma/rma.h"

#include "probes/network/payload.h"

#include <string.h>

static void open_fence(void *context)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, ((struct rma *)context)->window);
}

static void close_fence(void *context)
{
    MPI_Win_fence(MPI_MODE_NOSUCCEED, ((struct rma *)context)->window);
}

static void post_and_start(void *context)
{
    const struct rma *rma = context;
    if (rma->is_target)
        MPI_Win_post(rma->peer_group, 0, rma->window);
    if (rma->is_origin)
        MPI_Win_start(rma->peer_group, 0, rma->window);
}

static void complete_and_wait(void *context)
{
    const struct rma *rma = context;
    if (rma->is_origin)
        MPI_Win_complete(rma->window);
    if (rma->is_target)
        MPI_Win_wait(rma->window);
}

static void lock(void *context)
{
    const struct rma *rma = context;
    if (rma->is_origin)
        MPI_Win_lock(MPI_LOCK_SHARED, rma->peer, 0, rma->window);
}

static void unlock(void *context)
{
    const struct rma *rma = context;
    if (rma->is_origin)
        MPI_Win_unlock(rma->peer, rma->window);
}

static void flush(void *context)
{
    const struct rma *rma = context;
    if (rma->is_origin)
        MPI_Win_flush(rma->peer, rma->window);
}

static void nothing(void *context)
{
    (void)context;
}

const struct rma_epoch rma_epochs[EPOCH_COUNT] = {
    [EPOCH_FENCE] = {"fence", false, NULL, open_fence, close_fence, NULL},
    [EPOCH_PSCW] = {"pscw", false, NULL, post_and_start, complete_and_wait, NULL},
    [EPOCH_LOCK] = {"lock", true, NULL, lock, unlock, NULL},
    [EPOCH_FLUSH] = {"flush", true, lock, nothing, flush, unlock},
    [EPOCH_NONE] = {"none", false, NULL, nothing, nothing, NULL},
    [EPOCH_TWO_SIDED] = {"two-sided", false, NULL, nothing, nothing, NULL},
};

void rma_open(void *context)
{
    ((struct rma *)context)->epoch->open(context);
}

void rma_close(void *context)
{
    ((struct rma *)context)->epoch->close(context);
}

void rma_meet(void *context)
{
    MPI_Barrier(((struct rma *)context)->comm);
}

static void put(struct rma *rma, int target, MPI_Aint offset)
{
    MPI_Put(rma->outgoing, rma->bytes, MPI_BYTE, target, offset, rma->bytes, MPI_BYTE, rma->window);
}

static void check_put(struct rma *rma, int origin, int target, MPI_Aint offset)
{
    if (target == comm_rank())
        payload_check(rma->base + offset, rma->bytes, origin);
}

static void get(struct rma *rma, int target, MPI_Aint offset)
{
    MPI_Get(rma->incoming, rma->bytes, MPI_BYTE, target, rma->source + offset, rma->bytes, MPI_BYTE,
            rma->window);
}

static void check_get(struct rma *rma, int origin, int target, MPI_Aint offset)
{
    if (origin == comm_rank())
        payload_check_from(offset, rma->incoming, rma->bytes, target);
}

static void accumulate(struct rma *rma, int target, MPI_Aint offset)
{
    int words = rma->bytes / (int)sizeof *rma->ones;
    MPI_Accumulate(rma->ones, words, MPI_INT64_T, target, offset, words, MPI_INT64_T, MPI_SUM, rma->window);
}

void rma_check_sums(struct rma *rma, MPI_Aint offset, int64_t sum, int origin)
{
    bool right = true;
    for (int at = 0; at < rma->bytes; at += sizeof sum)
        right &= memcmp(rma->base + offset + at, &sum, sizeof sum) == 0;
    if (!right)
        payload_count_corrupted(origin, comm_rank(), rma->bytes);
    memset(rma->base + offset, 0, rma->bytes);
}

static void check_accumulate(struct rma *rma, int origin, int target, MPI_Aint offset)
{
    if (target == comm_rank())
        rma_check_sums(rma, offset, rma->rounds, origin);
}

const struct rma_call rma_calls[CALL_COUNT] = {
    [CALL_PUT] = {"put", put, check_put},
    [CALL_GET] = {"get", get, check_get},
    [CALL_ACCUMULATE] = {"accumulate", accumulate, check_accumulate},
};

void rma_transfer(void *context)
{
    struct rma *rma = context;
    if (rma->is_origin)
        rma->call->issue(rma, rma->peer, 0);
    rma->rounds++;
}

void rma_open_and_transfer(void *context)
{
    rma_open(context);
    rma_transfer(context);
}

void rma_whole_epoch(void *context)
{
    rma_open_and_transfer(context);
    rma_close(context);
}

void rma_check_transfer(struct rma *rma)
{
    if (rma->is_origin)
        rma->call->check(rma, comm_rank(), rma->world_peer, 0);
    if (rma->is_target)
        rma->call->check(rma, rma->world_peer, comm_rank(), 0);
}
