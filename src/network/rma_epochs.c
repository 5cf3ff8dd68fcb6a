/* The ways to synchronize, and what their calls cost. */
#include "network/rma.h"

#define LATE_SECONDS 200e-6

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

static void complete_and_test(void *context)
{
    const struct rma *rma = context;
    if (rma->is_origin)
        MPI_Win_complete(rma->window);
    for (int done = !rma->is_target; !done && MPI_Win_test(rma->window, &done) == MPI_SUCCESS;) {
    }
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
