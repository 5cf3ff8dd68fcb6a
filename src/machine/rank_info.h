/* Where a rank runs. Plain data, so that it can be gathered. */
#pragma once

struct rank_info {
    int rank;
    char host[72];
    char device[128];     /* the GPU's or processor's name */
    int device_index;     /* -1 without a GPU */
    char pci_address[32]; /* empty without a GPU */
    char cpus[96];        /* that it may run on, as in 0-7,16 */
    int numa_node;        /* -1 if unknown or several */
    int threads;
    double cores;  /* physical ones, with each divided among the ranks that may run on it */
    int node_gpus; /* that the ranks of its node see between them */
};

/* A copy in the order of host name and then rank, for memory_free. */
struct rank_info *ranks_by_host(const struct rank_info *ranks, int count);

/* How many in a row share the first one's host. */
int ranks_on_first_host(const struct rank_info *ranks, int count);
