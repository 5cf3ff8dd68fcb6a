/* rma: one-sided communication, on the host. Each measurement is a row of steps in one of the tables below.
 */
#pragma once

#include "comm/mpi_group.h"
#include "probes/network/probes.h"
#include "probes/network/sampling.h"

probe_function rma_run;

enum { RMA_LARGE_BYTES = 4 << 20 };

struct rma {
    MPI_Comm comm; /* of the pair or of all ranks */
    int rank, size;
    int peer, world_peer; /* in a pair */
    MPI_Group peer_group;
    MPI_Win window, spare_window;
    char *base;                /* of the window, where transfers land */
    size_t capacity;           /* of that part, and of each buffer below */
    MPI_Aint source, counter;  /* where the window has the pattern that Get reads, and the atomics' counter */
    char *outgoing, *incoming; /* this rank's pattern, and room for what it gets */
    int64_t *ones;             /* to accumulate */

    /* Of the running measurement. */
    const struct rma_epoch *epoch;
    const struct rma_call *call;
    bool leads, is_origin, is_target;
    int bytes;
    MPI_Datatype layout; /* in the target's window, or MPI_DATATYPE_NULL */
    int64_t rounds;      /* since the last check */
    int32_t fetched;
    int tries, early_arrivals;
};

/* A way to synchronize. `begin` and `end` may be NULL, and enclose the whole measurement. */
struct rma_epoch {
    const char *name;
    bool passive; /* the target takes no part */
    step_function *begin, *open, *close, *end;
};

/* A communication call: Put, Get or Accumulate. */
struct rma_call {
    const char *name;
    void (*issue)(struct rma *rma, int target, MPI_Aint offset);
    /* Checks what rma->rounds transfers from `origin` at `offset` of `target` left on this rank, if anything.
       Ranks are those of the job. */
    void (*check)(struct rma *rma, int origin, int target, MPI_Aint offset);
};

enum { EPOCH_FENCE, EPOCH_PSCW, EPOCH_LOCK, EPOCH_FLUSH, EPOCH_NONE, EPOCH_TWO_SIDED, EPOCH_COUNT };
enum { CALL_PUT, CALL_GET, CALL_ACCUMULATE, CALL_COUNT };
extern const struct rma_epoch rma_epochs[EPOCH_COUNT];
extern const struct rma_call rma_calls[CALL_COUNT];

/* Sets of epochs. */
enum {
    FENCE = 1 << EPOCH_FENCE,
    PSCW = 1 << EPOCH_PSCW,
    LOCK = 1 << EPOCH_LOCK,
    FLUSH = 1 << EPOCH_FLUSH,
    NO_EPOCH = 1 << EPOCH_NONE,
    TWO_SIDED = 1 << EPOCH_TWO_SIDED,
};

enum rma_roles {
    ORIGIN_IS_TIMED,
    TARGET_IS_TIMED,
    TAKING_TURNS, /* there and back, so half of the time is reported */
    BOTH_AT_ONCE,
    ALL_RANKS, /* whose steps go by the rank, not by is_origin and is_target */
};

/* One row of the result for each of its epochs and sizes. */
struct rma_measurement {
    const char *name; /* NULL ends a table */
    int epochs;
    int sizes[3]; /* in bytes, up to the first 0; with none, one row of 0 bytes */
    step_function *before, *timed, *after;
    void (*check)(struct rma *rma); /* while no transfer is under way */
    enum rma_roles roles;
    bool each_call; /* or else Put */
    bool slot_for_each_rank;
    /* A size outside the range of sizes moves to the nearest multiple of the unit within it. The row is left
       out if there is none, or if it keeps its size. */
    int unit_bytes; /* 0 for 1 */
    bool keeps_size;
    bool spans_range;    /* it also takes each end of the range that the user gave */
    double work_seconds; /* for which the partner computes */
    MPI_Datatype (*layout)(int bytes);
    const char *(*answer)(const struct rma *rma, const struct statistics *usec);
};

extern const struct rma_measurement rma_synchronization[], rma_windows[], rma_transfers[], rma_atomics[],
    rma_behaviour[], rma_datatypes[], rma_many_origins[], rma_patterns[];

/* Steps that several tables use. */
step_function rma_open, rma_close, rma_transfer, rma_open_and_transfer, rma_whole_epoch, rma_meet;
void rma_check_transfer(struct rma *rma);

/* Counts a payload as corrupted unless each of its words holds the sum, and wipes it. */
void rma_check_sums(struct rma *rma, MPI_Aint offset, int64_t sum, int origin);
