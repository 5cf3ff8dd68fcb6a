/* The watcher's time. It counts its own ticks, so a job that is suspended loses one at most. */
#pragma once

#include <stdbool.h>

void tick_set_seconds(double seconds);
double tick_seconds(void);

/* Shows on the board that this rank runs, and waits. False if the watcher was woken early. */
bool tick_pass(void);
