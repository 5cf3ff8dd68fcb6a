/* Put, Get, Accumulate and the atomics between a pair, and Put with datatypes. */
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

/* The atomics count in 32 bits, because a swap of 64 bits crashes Open MPI 4.1. */
static void fetch_and_add(void *context)
{
    static const int32_t one = 1;
    struct rma *rma = context;
    rma_open(rma);
    if (rma->is_origin)
        MPI_Fetch_and_op(&one, &rma->fetched, MPI_INT32_T, rma->peer, RMA_COUNTER, MPI_SUM, rma->window);
    rma_close(rma);
    rma->rounds++;
}

static void compare_and_swap(void *context)
{
    struct rma *rma = context;
    int32_t expected = (int32_t)rma->rounds, next = (int32_t)++rma->rounds;
    rma_open(rma);
    if (rma->is_origin)
        MPI_Compare_and_swap(&next, &expected, &rma->fetched, MPI_INT32_T, rma->peer, RMA_COUNTER,
                             rma->window);
    rma_close(rma);
}

static void check_counter(struct rma *rma)
{
    int32_t counter;
    memcpy(&counter, rma->base + RMA_COUNTER, sizeof counter);
    if (rma->is_origin ? rma->fetched != rma->rounds - 1 : counter != rma->rounds)
        payload_count_corrupted(rma->world_peer, comm_rank(), sizeof counter);
    memset(rma->base + RMA_COUNTER, 0, sizeof counter);
}

const struct rma_measurement rma_atomics[] = {
    {"fetch-and-op", LOCK | FLUSH, {4}, .timed = fetch_and_add, .check = check_counter},
    {"compare-and-swap", LOCK | FLUSH, {4}, .timed = compare_and_swap, .check = check_counter},
    {0},
};

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype contiguous(int bytes)
{
    MPI_Datatype type;
    MPI_Type_contiguous(bytes, MPI_BYTE, &type);
    return committed(type);
}

/* Every other word, like the x face of a box. */
static MPI_Datatype strided(int bytes)
{
    MPI_Datatype type;
    MPI_Type_vector(bytes / 8, 8, 16, MPI_BYTE, &type);
    return committed(type);
}

/* Records of short and long runs. */
static MPI_Datatype mixed(int bytes)
{
    MPI_Datatype record, type;
    MPI_Type_indexed(4, (int[]){4, 8, 52, 192}, (int[]){0, 8, 32, 128}, MPI_BYTE, &record);
    MPI_Type_contiguous(bytes / 256, record, &type);
    MPI_Type_free(&record);
    return committed(type);
}

static void put_with_layout(void *context)
{
    struct rma *rma = context;
    rma_open(rma);
    if (rma->is_origin)
        MPI_Put(rma->outgoing, rma->bytes, MPI_BYTE, rma->peer, 0, 1, rma->layout, rma->window);
    rma_close(rma);
}

static void check_layout(struct rma *rma)
{
    if (!rma->is_target)
        return;
    MPI_Pack(rma->base, 1, rma->layout, rma->incoming, RMA_CAPACITY, &(int){0}, rma->comm);
    payload_check(rma->incoming, rma->bytes, rma->world_peer);
    memset(rma->base, 0, 2 * (size_t)rma->bytes);
}

const struct rma_measurement rma_datatypes[] = {
    {"put, contiguous",
     FENCE,
     {16384},
     .timed = put_with_layout,
     .check = check_layout,
     .layout = contiguous},
    {"put, strided", FENCE, {16384}, .timed = put_with_layout, .check = check_layout, .layout = strided},
    {"put, mixed", FENCE, {16384}, .timed = put_with_layout, .check = check_layout, .layout = mixed},
    {0},
};
