/* Why a rank's watcher must act. Only the first alert counts. */
#pragma once

/* A positive alert is the number of a signal. */
enum { ALERT_NONE = 0, ALERT_FINISHED = -1, ALERT_FAULT = -2, ALERT_DEADLINE = -3, ALERT_STALL = -4 };

/* Wakes the watcher. Safe in a signal handler. */
void alert_raise(int alert);
int alert_raised(void);

/* For a thread that cannot go on, and leaves the rest to the watcher. */
void alert_await_end(void) __attribute__((noreturn));
