/* The one clock of all measurements. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double clock_seconds(void)
{
    return 1e-9 * (double)clock_nanoseconds();
}

/* A signal does not cut these short. */
static inline void clock_sleep_until(int64_t nanoseconds)
{
    struct timespec moment = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    while (clock_nanoseconds() < nanoseconds)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &moment, NULL);
}

static inline void clock_sleep(double seconds)
{
    clock_sleep_until(clock_nanoseconds() + (int64_t)(1e9 * seconds));
}
