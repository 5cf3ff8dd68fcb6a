/* The named parts of the program that profiles, traces and the GPU vendors' profilers show. */
#pragma once

enum { REGION_LEVELS = 4 };

/* A region that is followed by a gap has one number for each multigrid level, from the finest. */
enum region {
    REGION_NONE = -1,
    REGION_PROGRAM,

    REGION_BANDWIDTH, /* the benchmark's phases, in the order of enum phase */
    REGION_CROSS_CHECK,
    REGION_REFERENCE,
    REGION_SETUP,
    REGION_OPTIMIZE,
    REGION_VALIDATE,
    REGION_COUNT_ITERATIONS,
    REGION_TIMED_SETS,
    REGION_SET,

    REGION_NET_P2P, /* the network's measurements */
    REGION_NET_SWEEP,
    REGION_NET_HALO,
    REGION_NET_RMA,
    REGION_NET_NOISE,
    REGION_NET_COLLECTIVES,
    REGION_NET_SAMPLES,

    REGION_COPY, /* the operations, each with a region on the GPU at REGION_TO_GPU from it */
    REGION_WAXPBY,
    REGION_DOT,
    REGION_UPDATE_RESIDUAL,
    REGION_SPMV,
    REGION_PRESMOOTH = REGION_SPMV + REGION_LEVELS,
    REGION_RESTRICT = REGION_PRESMOOTH + REGION_LEVELS,
    REGION_PROLONG = REGION_RESTRICT + REGION_LEVELS,
    REGION_POSTSMOOTH = REGION_PROLONG + REGION_LEVELS,
    REGION_GPU_OPERATIONS = REGION_POSTSMOOTH + REGION_LEVELS,
    REGION_TO_GPU = REGION_GPU_OPERATIONS - REGION_COPY, /* a distance */

    REGION_READ_SCALAR = REGION_GPU_OPERATIONS + REGION_TO_GPU,
    REGION_GLOBAL_SUM,
    REGION_FIND_NEIGHBOURS,
    REGION_HALO_PACK,
    REGION_HALO_POST = REGION_HALO_PACK + REGION_LEVELS,
    REGION_HALO_WAIT = REGION_HALO_POST + REGION_LEVELS,
    REGION_HALO_UNPACK = REGION_HALO_WAIT + REGION_LEVELS,
    REGION_GPU_HALO_WAIT = REGION_HALO_UNPACK + REGION_LEVELS, /* for transfers that are queued there */
    REGION_GPU_GLOBAL_SUM = REGION_GPU_HALO_WAIT + REGION_LEVELS,

    REGION_OMP_SWEEP,
    REGION_OMP_PRODUCT,

    REGION_MPI_SEND,
    REGION_MPI_RECV,
    REGION_MPI_ISEND,
    REGION_MPI_IRECV,
    REGION_MPI_WAITALL,
    REGION_MPI_BARRIER,
    REGION_MPI_ALLREDUCE,
    REGION_MPI_BCAST,
    REGION_MPI_GATHER,
    REGION_MPI_ALLGATHER,
    REGION_COUNT
};

enum region_type { REGION_TYPE_USR, REGION_TYPE_MPI, REGION_TYPE_OMP, REGION_TYPE_GPU, REGION_TYPE_COUNT };

struct region_info {
    const char *name; /* letters, digits and _, so no format needs to escape it */
    const char *file; /* that records it, from src/ on; NULL if it cannot be filtered */
    enum region_type type;
};

extern const struct region_info REGIONS[REGION_COUNT];
extern const char *const REGION_TYPE_NAMES[REGION_TYPE_COUNT];
