/* Atomic operations on a counter. It has 32 bits, because a swap of 64 crashes Open MPI 4.1. */
#include "network/rma.h"

#include "network/payload.h"

#include <string.h>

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
