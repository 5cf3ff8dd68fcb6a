#include "cli/guard/tick.h"

#include "base/clock.h"
#include "comm/board.h"

#include <errno.h>

static double length_seconds;

void tick_set_seconds(double seconds)
{
    length_seconds = seconds;
}

double tick_seconds(void)
{
    return length_seconds;
}

/* On the clock of sem_timedwait. */
static struct timespec moment_after(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + (int64_t)(1e9 * seconds);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

bool tick_pass(void)
{
    board.own->pulse_nanoseconds = clock_nanoseconds();
    struct timespec end = moment_after(length_seconds);
    while (sem_timedwait(&board.own->woken, &end) != 0)
        if (errno != EINTR)
            return true;
    return false;
}
