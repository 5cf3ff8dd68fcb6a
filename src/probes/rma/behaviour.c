/* What the standard leaves to the library: when a transfer starts, and who must be in MPI for it to end. */
#include "probes/rma/rma.h"

#include "base/clock.h"

#define POLL_SECONDS 2e-3
#define COMPUTE_SECONDS 0.05

enum { SMALL_PUTS = 256, SMALL_PUT_BYTES = 64 };

/* No pattern starts with a zero. The origin's message shows that its Put has been issued. */
static void put_into_wiped_window(void *context)
{
    struct rma *rma = context;
    if (rma->is_target) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rma->rank, 0, rma->window);
        rma->base[0] = 0;
        MPI_Win_unlock(rma->rank, rma->window);
    }
    rma_meet(rma);
    rma_open_and_transfer(rma);
    (rma->is_origin ? signal_rank : await_rank)(rma->world_peer);
}

/* A deferred transfer would never arrive, hence the deadline. The probe lets the library work. */
static void poll_window(void *context)
{
    struct rma *rma = context;
    const volatile char *first = rma->base;
    if (!rma->is_target)
        return;
    for (double end = clock_seconds() + POLL_SECONDS; !*first && clock_seconds() < end;)
        MPI_Iprobe(rma->peer, TAG_PAYLOAD, rma->comm, &(int){0}, MPI_STATUS_IGNORE);
    rma->tries++;
    rma->early_arrivals += *first != 0;
}

static void close_after_poll(void *context)
{
    rma_meet(context);
    rma_close(context);
    rma_meet(context);
}

static const char *answer_arrival(const struct rma *rma, const struct statistics *usec)
{
    (void)usec;
    return 2 * rma->early_arrivals > rma->tries ? "arrives before the epoch closes"
                                                : "waits for the epoch to close";
}

/* The origin's nap lets the target get out of MPI first. */
static void start_computing(void *context)
{
    const struct rma *rma = context;
    if (rma->is_target) {
        signal_rank(rma->world_peer);
        compute_for(COMPUTE_SECONDS);
    } else {
        await_rank(rma->world_peer);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static const char *answer_progress(const struct rma *rma, const struct statistics *usec)
{
    (void)rma;
    return usec->median < 1e6 * COMPUTE_SECONDS / 4 ? "progresses while the target computes"
                                                    : "waits for the target to call MPI";
}

static void put_in_pieces(void *context)
{
    struct rma *rma = context;
    rma_open(rma);
    for (int at = 0, piece = rma->bytes / SMALL_PUTS; at < rma->bytes && rma->is_origin; at += piece)
        MPI_Put(rma->outgoing + at, piece, MPI_BYTE, rma->peer, at, piece, MPI_BYTE, rma->window);
    rma_close(rma);
}

const struct rma_measurement rma_behaviour[] = {
    {"arrival within the epoch",
     FENCE | PSCW | LOCK,
     {8},
     put_into_wiped_window,
     poll_window,
     close_after_poll,
     .roles = TARGET_IS_TIMED,
     .keeps_size = true,
     .answer = answer_arrival},
    {"progress",
     LOCK,
     {8},
     start_computing,
     rma_whole_epoch,
     rma_meet,
     rma_check_transfer,
     .work_seconds = COMPUTE_SECONDS,
     .keeps_size = true,
     .answer = answer_progress},
    {"256 small puts",
     FENCE | LOCK,
     {SMALL_PUTS * SMALL_PUT_BYTES},
     .timed = put_in_pieces,
     .check = rma_check_transfer,
     .unit_bytes = SMALL_PUTS},
    {"one large put",
     FENCE | LOCK,
     {SMALL_PUTS * SMALL_PUT_BYTES},
     .timed = rma_whole_epoch,
     .check = rma_check_transfer,
     .unit_bytes = SMALL_PUTS},
    {0},
};
