/* What the process's control groups, of version 1 or 2, leave to it. INFINITY means no limit. */
#pragma once

struct cgroup_limits {
    double memory_bytes;
    double free_memory_bytes; /* page cache counts as free */
    double cpus;              /* the CPU time quota, in processors */
};

/* The tightest limits of the process's groups and their ancestors. `root` holds proc/ and sys/: "" outside
   tests. */
struct cgroup_limits cgroup_limits(const char *root);
