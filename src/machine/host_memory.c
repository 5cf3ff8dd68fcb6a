#include "machine/host_memory.h"

#include "machine/cgroup.h"
#include "machine/system_file.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

struct capacity host_memory(const char *root)
{
    double installed_kib = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 1024;
    double total_kib = system_file_number(root, "proc/meminfo", "MemTotal:", installed_kib);
    double available_kib = system_file_number(root, "proc/meminfo", "MemAvailable:", total_kib);
    struct cgroup_limits limits = cgroup_limits(root);
    return (struct capacity){fmin(1024 * total_kib, limits.memory_bytes),
                             fmin(1024 * available_kib, limits.free_memory_bytes)};
}

double host_address_space_bytes(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return fmax(0, (double)limit.rlim_cur - 1024 * system_file_number("/proc/self", "status", "VmSize:", 0));
}
