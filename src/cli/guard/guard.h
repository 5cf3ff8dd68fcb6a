/* Saves what has been measured when a job is stopped by a signal or stalls, and when network measurements
   hang, crash or meet a fault. A thread on each rank watches, and calls no MPI but to abort. A rank in
   trouble says why and then only waits, since its end would make the launcher kill rank 0. Rank 0 rescues the
   results, and ends the job. */
#pragma once

#include "cli/options/command_line.h"

extern const struct option_spec guard_options[];

/* Collective. Between them, a stop signal n gives exit code 128 + n, and a stall is a fault. */
void guard_open(const struct command_line *line);
void guard_close(void);

struct rescue {
    void (*save)(void *context, const struct message *why); /* on rank 0, from the watching thread; or NULL */
    void *context;
    int exit_code; /* unless a signal n gives 128 + n */
};

/* Held while changing what `save` reads. Once a rescue has begun, guard_hold and guard_stop never return. */
void guard_hold(void);
void guard_release(void);

/* Needs guard_hold. */
void guard_set_rescue(void (*save)(void *context, const struct message *why), void *context);

/* For network measurements: until guard_stop, a deadline takes the stall limit's place, and this rescue
   serves for faults and crashes too. */
void guard_start(double seconds, const struct rescue *rescue);
void guard_stop(void);
