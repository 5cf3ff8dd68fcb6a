/* What each rank runs on, as plain data that can be gathered, and what the gathered records show: GPUs and
   cores that are shared or idle. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_GPUS = 64 };         /* that one rank can see */
enum { HOST_NAME_BYTES = 256 }; /* more than any name in the DNS takes */

/* A GPU as its back end sees it. */
struct device_info {
    char name[128];
    char architecture[32]; /* gfx90a, sm_90 */
    char pci_address[32];  /* 0000:c1:00.0, in lower case: the same for every process on the node */
    char driver[64];       /* runtime and driver versions */
    size_t memory_bytes;
    bool shares_host_memory; /* one pool for host and GPU, as on an MI300A */
    double promised_gbs;     /* by its memory's clock and bus width; 0 if unknown */
};

struct rank_info {
    int rank;
    char host[HOST_NAME_BYTES];
    char device[128];     /* the GPU's or processor's name */
    int device_index;     /* -1 without a GPU */
    char pci_address[32]; /* empty without a GPU */
    char cpus[96];        /* that it may run on, as in 0-7,16 */
    int numa_node;        /* -1 if unknown or several */
    int threads;
    double cores;  /* physical ones, with each divided among the ranks that may run on it */
    int node_gpus; /* that the ranks of its node see between them */
    char backend[16];
    char device_uuid[48]; /* of the whole card; empty if unknown */
    double promised_gbs;  /* as in device_info */
};

static inline bool rank_shares_cores(const struct rank_info *rank)
{
    return rank->cores > 0 && rank->cores < 0.99 * rank->threads;
}

/* A copy in the order of host name and then rank, for memory_free. */
struct rank_info *ranks_by_host(const struct rank_info *ranks, int count);

/* How many in a row share the first one's host. */
int ranks_on_first_host(const struct rank_info *ranks, int count);

enum placement_fact_kind {
    PLACEMENT_SHARED_GPU,   /* the ranks on one GPU */
    PLACEMENT_SHARED_CORES, /* a node's ranks that have more threads than physical cores */
    PLACEMENT_IDLE_GPUS,    /* all ranks of a node on which visible GPUs have no rank */
};

struct placement_fact {
    enum placement_fact_kind kind;
    struct rank_info first; /* the lowest rank: it names the host and the device */
    int rank_count;
    int *ranks;   /* ascending */
    int threads;  /* of those ranks together */
    double cores; /* likewise */
    int idle_gpus;
};

struct placement_facts {
    int count;
    struct placement_fact *items; /* ordered by host */
};

struct placement_facts placement_facts_of(const struct rank_info *ranks, int rank_count);
void placement_facts_free(struct placement_facts *facts);
