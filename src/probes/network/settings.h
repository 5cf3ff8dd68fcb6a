/* What the network measurements are asked to do. All ranks hold the same, but for the device and the threads.
 */
#pragma once

#include "backend/backend.h"
#include "results/network.h"

/* Sampling goes on until the standard error is under `error_limit` of the mean, between the two counts.
   Running out of time ends it sooner. */
struct sampling_rule {
    int least, greatest;
    double error_limit;
};

enum pairing {
    PAIRING_ALL,        /* disjoint pairs at once; a sample of them if time is short */
    PAIRING_SERIAL,     /* one pair at a time */
    PAIRING_NEIGHBOURS, /* only those that the solver uses */
};

/* For the links between hosts; 0 where none is given. */
struct link_limits {
    double least_gbs, most_latency_usec;
};

struct network_settings {
    struct link_limits limits;
    struct sampling_rule rule;
    enum pairing pairing;
    int between[2];                         /* the pair of the size curve and rma; equal if not chosen */
    size_t link_bytes;                      /* of p2p's large message; 0 fits it to the time */
    size_t least_bytes, greatest_bytes;     /* of the size curve, the collectives and rma */
    bool least_is_given, greatest_is_given; /* by the user, so rma measures that size too */
    bool takes_every_size;                  /* of a curve that fits the memory, however long that takes */
    bool brief;                             /* the size curve takes wide steps, and noise tries no remedies */
    double overtime_seconds;  /* that p2p may add, to reach every pair of a small job or to test one again */
    bool realtime;            /* noise may try real-time scheduling */
    struct geometry geometry; /* of the solver, whose neighbours and halos are measured */
    double memory_bytes;      /* that a rank's buffers may take */
    bool shares_core;         /* some rank has less than a core of its own */
    int threads;              /* of this rank that have a core each, or 1 */
    const struct device_memory *device_memory; /* NULL without a GPU */
    struct device *device;
    const struct backend *nccl_backend; /* whose NCCL has started, for the collectives; else NULL */
    bool only_nccl;                     /* the collectives leave MPI out */
};

/* Half of the memory is for sending, and half for receiving. */
static inline size_t largest_message_bytes(const struct network_settings *settings)
{
    return (size_t)(settings->memory_bytes / 2);
}

/* The step after `bytes` in the range of sizes. */
static inline size_t next_size(const struct network_settings *settings, size_t bytes)
{
    size_t next = bytes == 0 ? 1 : bytes * (settings->brief ? 4 : 2);
    return next < settings->greatest_bytes ? next : settings->greatest_bytes;
}

/* The steps from `bytes` to the end of the range, with both. */
static inline int sizes_from(const struct network_settings *settings, size_t bytes)
{
    int count = 1;
    for (; bytes < settings->greatest_bytes; bytes = next_size(settings, bytes))
        count++;
    return count;
}
