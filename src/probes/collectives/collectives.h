/* collectives: operations of all ranks over message sizes, through MPI and through NCCL. */
#pragma once

#include "probes/network/payload.h"
#include "probes/network/results.h"

/* With GPU buffers it measures NCCL too, if the settings have it. */
void collectives_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                     const struct net_report *report);

/* The bisection. With the ranks in the order of their nodes, each sends half way round. */
struct crossing {
    int to, from;
    int senders; /* whose messages leave their node; all, if there is one node */
};

struct crossing crossing_find(void); /* collective */

/* One collective at one size. */
struct collective_call {
    const struct network_settings *settings;
    const struct collective *collective;
    struct crossing crossing;
    struct buffer outgoing, incoming;
    size_t bytes;       /* of the whole array, which is nccl-tests' size */
    size_t block_bytes; /* that one rank has for one other */
    size_t sent_bytes, received_bytes;
};

enum collective_shape {
    SHAPE_EMPTY,    /* no data */
    SHAPE_SUM,      /* all ranks send and receive the whole array, of doubles */
    SHAPE_ROOTED,   /* rank 0 sends it, and the others receive it */
    SHAPE_CROSSING, /* each sends it to one other */
    SHAPE_GATHERED, /* each sends one block, and receives one of each rank */
    SHAPE_PERSONAL, /* each sends a block to each rank, and receives one of each */
};

struct collective {
    const char *name;
    enum collective_shape shape;
    double (*bus_factor)(double ranks); /* as nccl-tests defines it */
    void (*by_mpi)(const struct collective_call *call);
    void (*by_nccl)(const struct collective_call *call); /* only queues it */
};

enum { COLLECTIVE_COUNT = 6 };
extern const struct collective collectives[COLLECTIVE_COUNT];

static inline bool collective_has_blocks(const struct collective *collective)
{
    return collective->shape == SHAPE_GATHERED || collective->shape == SHAPE_PERSONAL;
}

/* Sets the sizes, and fills the buffers. The array must divide into its blocks or doubles. */
void collective_prepare(struct collective_call *call, size_t bytes);

/* Steps of an operation, whose context is the call. */
void collective_through_mpi(void *context);
void collective_through_nccl(void *context);
void collective_check(void *context);

struct collective_point {
    size_t bytes, block_bytes;
    struct statistics usec;
    bool late_starts;
    double algorithm_GBps, bus_GBps, total_GBps; /* in 10^9 bytes, from the mean; NaN where there is none */
};

enum { MAX_COLLECTIVE_POINTS = 33 }; /* 0, 1, 2, 4 and so on to 1 GiB, and a last size that is no power */

struct collective_curve {
    const struct collective *collective;
    const char *transport;
    enum buffer_kind kind;
    int senders; /* of the bisection */
    int count;
    struct collective_point points[MAX_COLLECTIVE_POINTS];
    const char *skipped; /* why sizes from skipped_bytes on were left out, or NULL */
    size_t skipped_bytes;
};

void collectives_report_heading(const struct net_report *report, const char *library, enum buffer_kind kind);
void collectives_report_curve(const struct net_report *report, const struct collective_curve *curve);
