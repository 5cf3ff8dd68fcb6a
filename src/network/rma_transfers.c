/* Put, Get and Accumulate, and what they cost between a pair. */
#include "network/rma.h"

#include "network/payload.h"

#include <string.h>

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
    MPI_Get(rma->incoming, rma->bytes, MPI_BYTE, target, RMA_SOURCE + offset, rma->bytes, MPI_BYTE,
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

const struct rma_verb rma_verbs[VERB_COUNT] = {
    [VERB_PUT] = {"put", put, check_put},
    [VERB_GET] = {"get", get, check_get},
    [VERB_ACCUMULATE] = {"accumulate", accumulate, check_accumulate},
};

void rma_transfer(void *context)
{
    struct rma *rma = context;
    if (rma->is_origin)
        rma->verb->issue(rma, rma->peer, 0);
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
        rma->verb->check(rma, comm_rank(), rma->world_peer, 0);
    if (rma->is_target)
        rma->verb->check(rma, rma->world_peer, comm_rank(), 0);
}

static void swap_roles(struct rma *rma)
{
    rma->is_target = rma->is_origin;
    rma->is_origin = !rma->is_origin;
}

/* A passive target learns from an empty message that it is its turn. */
static void ping_pong(void *context)
{
    struct rma *rma = context;
    for (int half = 0; half < 2; half++) {
        rma_whole_epoch(rma);
        if (rma->epoch->passive)
            (rma->is_origin ? signal_rank : await_rank)(rma->world_peer);
        swap_roles(rma);
    }
    rma->rounds--; /* each window has had one transfer */
}

static void check_ping_pong(struct rma *rma)
{
    for (int half = 0; half < 2; half++) {
        rma_check_transfer(rma);
        swap_roles(rma);
    }
}

const struct rma_measurement rma_transfers[] = {
    {"completion",
     FLUSH,
     {8, 65536, RMA_CAPACITY},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .each_verb = true},
    {"completion",
     FENCE | PSCW | LOCK,
     {8, 65536},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .each_verb = true},
    {"call alone",
     FENCE | PSCW | LOCK,
     {8, 65536},
     rma_open,
     rma_transfer,
     rma_close,
     rma_check_transfer,
     .each_verb = true},
    {"ping-pong",
     FENCE | PSCW | LOCK,
     {8, 65536},
     .timed = ping_pong,
     .check = check_ping_pong,
     .roles = TAKING_TURNS,
     .each_verb = true},
    {"both directions",
     FENCE | PSCW | LOCK,
     {8, 65536},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .roles = BOTH_AT_ONCE,
     .each_verb = true},
    {0},
};
