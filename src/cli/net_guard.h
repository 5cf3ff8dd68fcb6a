/* Saves what has been measured when network measurements hang, crash, meet a fault or are stopped by a
   signal. A thread on each rank watches. A rank that fails says why and then only waits, since its end would
   make the launcher kill rank 0. Rank 0 rescues the results, and ends the job. */
#pragma once

#include "base/message.h"

struct rescue {
    void (*save)(void *context, const struct message *why); /* on rank 0, from the watching thread */
    void *context;
    int exit_code; /* unless a signal n gives 128 + n */
};

/* One at a time. It steps in if guard_stop has not been called within `seconds`. */
void guard_start(double seconds, const struct rescue *rescue);
void guard_stop(void);

/* Held while changing what `save` reads. Once a rescue has begun, guard_hold and guard_stop never return. */
void guard_hold(void);
void guard_release(void);
