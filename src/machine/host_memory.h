/* The node's memory, within the limits of the job's control groups. */
#pragma once

struct capacity {
    double total_bytes;
    double available_bytes; /* that a run can take now, without swapping */
};

/* `root` is as for cgroup_limits. */
struct capacity host_memory(const char *root);

/* What `ulimit -v`, which some batch systems set, still leaves to this process; or INFINITY. */
double host_address_space_bytes(void);
