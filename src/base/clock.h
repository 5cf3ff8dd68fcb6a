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
    for (int64_t left; (left = nanoseconds - clock_nanoseconds()) > 0;) {
        struct timespec span = {left / 1000000000, left % 1000000000};
        nanosleep(&span, NULL);
    }
}

static inline void clock_sleep(double seconds)
{
    clock_sleep_until(clock_nanoseconds() + (int64_t)(1e9 * seconds));
}
