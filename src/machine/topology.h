/* This node's processors as the system shows them, and binding to them. Without libnuma, no NUMA node is
   known, so nothing is bound. */
#pragma once

#include "machine/cpu_list.h"

struct topology {
    int core_of_cpu[MAX_CPUS]; /* the lowest processor number on the same physical core */
    int numa_of_cpu[MAX_CPUS]; /* -1 if unknown */
    double quota_cpus;         /* of the control group, or INFINITY */
};

void topology_read(struct topology *topology);
void topology_processor_name(char *name, size_t capacity);
int topology_numa_of_pci(const char *pci_address); /* -1 if unknown */

/* Where this process's threads may run. */
struct cpu_list topology_allowed_cpus(void);

/* Whether OMP_PROC_BIND or OMP_PLACES has pinned the threads. */
bool topology_threads_are_pinned(void);

/* The number that OMP_NUM_THREADS asks for, or 0. Always 1 in a build without OpenMP. */
int topology_requested_threads(void);

/* Moves the calling thread and those it starts later to `cpus`, and prefers the NUMA node's memory, unless a
   memory policy is set. False if the system refuses. */
bool topology_bind(const struct cpu_list *cpus, int numa_node);
