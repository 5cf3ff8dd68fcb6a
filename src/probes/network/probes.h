/* The network's probes, which `net`, a run and `check` each choose from. A probe adds rows to the tables and
   findings of rank 0's record, and prints nothing. */
#pragma once

#include "probes/network/settings.h"
#include "results/record.h"

enum probe_name {
    PROBE_LINKS,
    PROBE_SIZES,
    PROBE_HALO,
    PROBE_COLLECTIVES,
    PROBE_RMA,
    PROBE_NOISE,
    PROBE_COUNT
};

/* Is told on rank 0, under the results' lock. Any of the functions may be NULL. */
struct probe_observer {
    void (*advanced)(enum probe_name probe, double share_done); /* every few seconds */
    void (*overran)(enum probe_name probe, double seconds);
    void (*ended)(const struct record *record, enum probe_name probe, bool in_summary);
    bool in_summary[PROBE_COUNT];
};

struct network {
    struct network_settings settings;
    enum buffer_kind kinds[2];
    int kind_count;
    struct record *record; /* used on rank 0 */
    struct probe_observer observer;
    bool corrupted;
};

/* Collective, and takes about `seconds` at most. */
typedef void probe_function(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                            struct record *record);

struct probe {
    const char *name;
    /* Adds what a dry run can tell beyond the time, or is NULL. */
    void (*plan)(const struct network *network, int hosts, double seconds, struct tables *tables);
    probe_function *run;
    double default_seconds;
    int least_ranks;
    bool for_each_kind; /* of buffer */
};

extern const struct probe probes[PROBE_COUNT];

/* What a rank measures with. */
struct net_endpoint {
    const struct device_memory *device_memory; /* NULL without a GPU */
    struct device *device;
    bool device_buffers;    /* MPI takes the GPU's memory */
    double available_bytes; /* on the host and on the GPU alike */
    double cores;
    int threads;
    bool skips_gpu_links; /* its host stays out of the links between GPU buffers, which the others measure */
};

/* With the default settings, and buffers on the host and on the GPU, if every rank has one. Collective. */
struct network network_begin(struct net_endpoint endpoint, struct record *record);

static inline bool network_has_gpu_buffers(const struct network *network)
{
    return network->kinds[network->kind_count - 1] != BUFFER_HOST;
}

/* The job must have the probe's least ranks. Collective. */
void network_measure(struct network *network, enum probe_name probe, double seconds);

/* The finding of a measurement that hung or was stopped. */
void network_add_unfinished(struct record *record, const char *what, const struct message *why);

/* For a probe that has rows to add: true on rank 0, which then holds the results' lock until the end. */
bool publish_begin(void);
void publish_end(void);
