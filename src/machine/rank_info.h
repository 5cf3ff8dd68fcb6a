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
};
