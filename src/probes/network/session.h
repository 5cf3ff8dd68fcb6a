/* Runs network measurements, for `net` and after an HPCG run. */
#pragma once

#include "probes/network/report.h"

enum net_part { PART_P2P, PART_SWEEP, PART_HALO, PART_COLLECTIVES, PART_RMA, PART_NOISE, PART_COUNT };

struct net_session {
    struct network_settings settings;
    enum buffer_kind kinds[2];
    int kind_count;
    struct net_report report; /* used on rank 0 */
    bool corrupted;
};

/* What a rank measures with. */
struct net_endpoint {
    const struct device_memory *device_memory; /* NULL without a GPU */
    struct device *device;
    bool device_buffers;    /* MPI takes the GPU's memory */
    double available_bytes; /* on the host and on the GPU alike */
    double cores;
};

/* With the default settings, and buffers on the host and on the GPU, if every rank has one. Collective. */
struct net_session net_session_begin(struct net_endpoint endpoint, struct record *record);

static inline bool net_session_has_gpu_buffers(const struct net_session *session)
{
    return session->kinds[session->kind_count - 1] != BUFFER_HOST;
}

const char *net_part_name(enum net_part part);
double net_part_default_seconds(enum net_part part);
int net_part_least_ranks(enum net_part part);

/* The job must have the part's least ranks. Collective. */
void net_session_measure(struct net_session *session, enum net_part part, double seconds);
