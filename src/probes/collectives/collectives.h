/* collectives: operations of all ranks over message sizes, through MPI and through NCCL. */
#pragma once

#include "probes/network/payload.h"
#include "probes/network/probes.h"

/* With GPU buffers it measures NCCL too, if the settings have it. */
probe_function collectives_run;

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
