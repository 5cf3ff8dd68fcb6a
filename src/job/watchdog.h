/* Saves what has been measured when a job cannot go on. A thread on each rank waits for a signal, a stall or
   a deadline, and calls no MPI but to abort. A rank in trouble says why and then only waits, since its end
   would make the launcher kill rank 0. Rank 0 runs the emergency save, and ends the job. */
#pragma once

#include "results/emergency_save.h"

/* Collective. Between them, a stop signal n gives exit code 128 + n, and a stall is a fault. */
void watchdog_start(double stall_limit_seconds);
void watchdog_stop(void);

/* For failures that no call reports. The thread asks about once a second, and false is a fault. */
typedef bool watchdog_check(struct message *why);
void watchdog_poll(watchdog_check *is_sound);

/* For network measurements, which may hang or crash in the very faults that they look for. The deadline takes
   the stall limit's place, and the save given here serves for faults and crashes too. */
void watchdog_begin_deadline(double seconds, struct emergency_save save);

/* Never returns once the watchdog has begun to end the job. */
void watchdog_end_deadline(void);
