/* Where a rank works: its back end, device, processors and share of memory. For any command that runs on
   ranks. */
#pragma once

#include "backend/registry.h"
#include "machine/provenance.h"
#include "machine/rank_info.h"
#include "machine/system.h"
#include "probes/network/probes.h"

enum gpu_aware_request { GPU_AWARE_AUTO, GPU_AWARE_ON, GPU_AWARE_OFF };

enum transport_request { TRANSPORT_REQUEST_AUTO, TRANSPORT_REQUEST_MPI, TRANSPORT_REQUEST_NCCL };

struct device_request {
    enum backend_request backend;
    const char *backend_text; /* as the user wrote it */
    const char *gpu_list;     /* --dev, or NULL */
    int listed_gpus;
    enum gpu_aware_request gpu_aware;
    enum transport_request transport;
    bool lacks_gpu; /* it should have one, but has none to use: the rank is planned for, and opens nothing */
};

/* The back end that the request names, without looking for a device. NULL for auto, or if it is not built. */
const struct backend *requested_backend(const struct device_request *request);

struct resources {
    struct backend_choice choice;
    struct device_options options;
    const char *halo_path; /* how and why MPI reaches a GPU's data; NULL on the host */
    struct rank_info info;
    const char *driver;
    struct capacity memory, host_memory; /* the rank's shares */
    bool shares_host_memory;             /* its GPU has none of its own, so both come out of one pool */
    bool gpus_are_hidden;                /* some rank of the node cannot see another's */
    bool backends_differ;                /* among the job's ranks */
    struct message shortage;             /* if not empty, why a solo rank cannot take part */
};

/* Before MPI starts: takes the GPU that the rank is likely to get, since some libraries tie themselves to the
   one that they find, and choose their network adapter by it. resources_find reports any mistake. */
void resources_claim_gpu(const struct device_request *request, int node_rank);

/* Chooses them, and binds the rank. Collective. */
bool resources_find(const struct device_request *request, struct resources *resources,
                    struct warnings *warnings, struct message *why);

/* For a job that is only described. Each rank has a GPU, or an equal part of a node. With device_bytes 0, and
   in all else, its nodes are taken to be like this one. */
bool resources_describe(const struct device_request *request, int ranks_per_node, double device_bytes,
                        struct resources *resources, struct message *why);

/* Rank 0 prints the map, and warns of what is shared or idle. Collective. */
void resources_print_placement(const struct resources *resources);

/* NULL on every rank, with the reason, if the device is refused on any. Collective. */
struct device *resources_open(const struct resources *resources, struct message *why);

/* With no kernels named. */
struct provenance resources_provenance(const struct resources *resources, int argc, char *const *argv);

struct net_endpoint resources_endpoint(const struct resources *resources, struct device *device);
