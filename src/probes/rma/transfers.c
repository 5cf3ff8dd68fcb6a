/* What moving data between a pair costs: plain transfers, atomic operations, and Puts through a datatype. */
#include "probes/rma/rma.h"

#include "probes/network/payload.h"

#include <string.h>

enum { RECORD_BYTES = 256 };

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
     {8, 65536, RMA_LARGE_BYTES},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .each_call = true,
     .spans_range = true},
    {"completion",
     FENCE | PSCW | LOCK,
     {8, 65536},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .each_call = true},
    {"call alone",
     FENCE | PSCW | LOCK,
     {8, 65536},
     rma_open,
     rma_transfer,
     rma_close,
     rma_check_transfer,
     .each_call = true},
    {"ping-pong",
     FENCE | PSCW | LOCK,
     {8, 65536},
     .timed = ping_pong,
     .check = check_ping_pong,
     .roles = TAKING_TURNS,
     .each_call = true},
    {"both directions",
     FENCE | PSCW | LOCK,
     {8, 65536},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .roles = BOTH_AT_ONCE,
     .each_call = true},
    {0},
};

/* The counter has 32 bits, because a swap of 64 crashes Open MPI 4.1. */
static void fetch_and_add(void *context)
{
    static const int32_t one = 1;
    struct rma *rma = context;
    rma_open(rma);
    if (rma->is_origin)
        MPI_Fetch_and_op(&one, &rma->fetched, MPI_INT32_T, rma->peer, rma->counter, MPI_SUM, rma->window);
    rma_close(rma);
    rma->rounds++;
}

static void compare_and_swap(void *context)
{
    struct rma *rma = context;
    int32_t expected = (int32_t)rma->rounds, next = (int32_t)++rma->rounds;
    rma_open(rma);
    if (rma->is_origin)
        MPI_Compare_and_swap(&next, &expected, &rma->fetched, MPI_INT32_T, rma->peer, rma->counter,
                             rma->window);
    rma_close(rma);
}

static void check_counter(struct rma *rma)
{
    int32_t counter;
    memcpy(&counter, rma->base + rma->counter, sizeof counter);
    if (rma->is_origin ? rma->fetched != rma->rounds - 1 : counter != rma->rounds)
        payload_count_corrupted(rma->world_peer, comm_rank(), sizeof counter);
    memset(rma->base + rma->counter, 0, sizeof counter);
}

const struct rma_measurement rma_atomics[] = {
    {"fetch-and-op", LOCK | FLUSH, {4}, .timed = fetch_and_add, .check = check_counter, .keeps_size = true},
    {"compare-and-swap",
     LOCK | FLUSH,
     {4},
     .timed = compare_and_swap,
     .check = check_counter,
     .keeps_size = true},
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
    MPI_Type_contiguous(bytes / RECORD_BYTES, record, &type);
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
    MPI_Pack(rma->base, 1, rma->layout, rma->incoming, rma->bytes, &(int){0}, rma->comm);
    payload_check(rma->incoming, rma->bytes, rma->world_peer);
    memset(rma->base, 0, 2 * (size_t)rma->bytes);
}

const struct rma_measurement rma_datatypes[] = {
    {"put, contiguous",
     FENCE,
     {16384},
     .timed = put_with_layout,
     .check = check_layout,
     .unit_bytes = RECORD_BYTES,
     .layout = contiguous},
    {"put, strided",
     FENCE,
     {16384},
     .timed = put_with_layout,
     .check = check_layout,
     .unit_bytes = RECORD_BYTES,
     .layout = strided},
    {"put, mixed",
     FENCE,
     {16384},
     .timed = put_with_layout,
     .check = check_layout,
     .unit_bytes = RECORD_BYTES,
     .layout = mixed},
    {0},
};
