/* Gives each rank a clock of its own, as on separate nodes: 1000 s ahead of the rank before, and faster. */
#include "comm/comm.h"

#include <time.h>

int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = __real_clock_gettime(clock, now);
    int64_t nanoseconds = (int64_t)now->tv_sec * 1000000000 + now->tv_nsec;
    nanoseconds += comm_rank() * (1000000000000 + nanoseconds / 10000);
    *now = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    return status;
}
