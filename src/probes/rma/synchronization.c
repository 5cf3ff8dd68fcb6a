/* What the calls that move no data cost: opening and closing an epoch, and making and freeing a window. */
#include "probes/rma/rma.h"

#define LATE_SECONDS 200e-6

static void complete_and_test(void *context)
{
    const struct rma *rma = context;
    if (rma->is_origin)
        MPI_Win_complete(rma->window);
    for (int done = !rma->is_target; !done && MPI_Win_test(rma->window, &done) == MPI_SUCCESS;) {
    }
}

static void delay_partner(void *context)
{
    rma_meet(context);
    if (!((struct rma *)context)->leads)
        compute_for(LATE_SECONDS);
}

static void delay_partner_and_transfer(void *context)
{
    delay_partner(context);
    rma_open_and_transfer(context);
}

/* Closing has a Put of 8 bytes to complete. */
const struct rma_measurement rma_synchronization[] = {
    {"fence, opening", FENCE, .timed = rma_open, .after = rma_close},
    {"fence, closing", FENCE, {8}, rma_open_and_transfer, rma_close, .check = rma_check_transfer},
    {"post", PSCW, .timed = rma_open, .after = rma_close, .roles = TARGET_IS_TIMED},
    {"start", PSCW, .timed = rma_open, .after = rma_close},
    {"complete", PSCW, {8}, rma_open_and_transfer, rma_close, .check = rma_check_transfer},
    {"wait",
     PSCW,
     {8},
     rma_open_and_transfer,
     rma_close,
     .check = rma_check_transfer,
     .roles = TARGET_IS_TIMED},
    {"test until done",
     PSCW,
     {8},
     rma_open_and_transfer,
     complete_and_test,
     .check = rma_check_transfer,
     .roles = TARGET_IS_TIMED},
    {"post, late partner",
     PSCW,
     {0},
     delay_partner,
     rma_open,
     rma_close,
     .roles = TARGET_IS_TIMED,
     .work_seconds = LATE_SECONDS},
    {"start, late partner", PSCW, {0}, delay_partner, rma_open, rma_close, .work_seconds = LATE_SECONDS},
    {"complete, late partner",
     PSCW,
     {8},
     delay_partner_and_transfer,
     rma_close,
     .work_seconds = LATE_SECONDS},
    {"wait, late partner",
     PSCW,
     {8},
     delay_partner_and_transfer,
     rma_close,
     .roles = TARGET_IS_TIMED,
     .work_seconds = LATE_SECONDS},
    {"test until done, late partner",
     PSCW,
     {8},
     delay_partner_and_transfer,
     complete_and_test,
     .roles = TARGET_IS_TIMED,
     .work_seconds = LATE_SECONDS},
    {"lock", LOCK, .timed = rma_open, .after = rma_close},
    {"unlock", LOCK, {8}, rma_open_and_transfer, rma_close, .check = rma_check_transfer},
    {"flush", FLUSH, {8}, rma_open_and_transfer, rma_close, .check = rma_check_transfer},
    {0},
};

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
