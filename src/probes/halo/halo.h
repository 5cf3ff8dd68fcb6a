/* halo: the solver's exchange on each level, by each method, and its allreduce. */
#pragma once

#include "comm/mpi_group.h"
#include "probes/network/payload.h"
#include "probes/network/probes.h"
#include "problem/halo_plan.h"

/* With GPU buffers, only the solver's own method is timed. */
probe_function halo_run;

/* One level's halo, with payloads for values. A box's halo is symmetric: it sends to each neighbour as many
   values as it receives, so one layout serves both buffers. */
struct halo {
    /* The caller sets these. */
    MPI_Comm comm; /* tolerant, of all ranks */
    const struct halo_method *method;
    double work_seconds; /* to compute between the start and the finish */

    struct halo_plan plan;
    const struct peers *peers;
    int *counts; /* of doubles, for each peer */
    size_t bytes;
    struct buffer outgoing, incoming;

    /* Of the method that is open. */
    struct exchange *exchange;
    MPI_Comm graph;
    MPI_Request request;
    int *remote_offsets;
    MPI_Group neighbours;
    MPI_Win window;
    struct buffer exposed;
};

/* open and close are collective. What the library refused to open is not closed. */
struct halo_method {
    const char *name;
    bool has_window; /* in which the values arrive */
    void (*open)(struct halo *halo);
    void (*start)(struct halo *halo);
    void (*finish)(struct halo *halo);
    void (*close)(struct halo *halo);
};

/* The first is the solver's own, and the only one for GPU buffers. */
enum { HALO_METHOD_COUNT = 3 };
extern const struct halo_method halo_methods[HALO_METHOD_COUNT];

/* Collective. */
void halo_create(struct halo *halo, const struct network_settings *settings, enum buffer_kind kind,
                 int level);
void halo_destroy(struct halo *halo);

/* Steps of an operation, whose context is the halo. */
void halo_exchange(void *context);
void halo_check(void *context);
