/* What it costs to make and free a window. */
#include "network/rma.h"

static void create_window(void *context)
{
    struct rma *rma = context;
    if (MPI_Win_create(rma->incoming, rma->bytes, 1, MPI_INFO_NULL, rma->comm, &rma->spare_window) !=
        MPI_SUCCESS)
        rma->spare_window = MPI_WIN_NULL;
}

static void allocate_window(void *context)
{
    struct rma *rma = context;
    void *base;
    if (MPI_Win_allocate(rma->bytes, 1, MPI_INFO_NULL, rma->comm, &base, &rma->spare_window) != MPI_SUCCESS)
        rma->spare_window = MPI_WIN_NULL;
}

static void free_window(void *context)
{
    struct rma *rma = context;
    if (rma->spare_window != MPI_WIN_NULL)
        MPI_Win_free(&rma->spare_window);
}

const struct rma_measurement rma_windows[] = {
    {"create", NO_EPOCH, {65536}, .timed = create_window, .after = free_window},
    {"allocate", NO_EPOCH, {65536}, .timed = allocate_window, .after = free_window},
    {"free", NO_EPOCH, {65536}, .before = allocate_window, .timed = free_window},
    {0},
};
