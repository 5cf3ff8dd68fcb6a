/* What rank 0's watchdog saves before it ends the job, and the lock that hides half-changed results. */
#pragma once

#include "base/message.h"

enum { EMERGENCY_SAVE_SECONDS = 20 }; /* that a save may take */

struct emergency_save {
    void (*save)(void *context, const struct message *why); /* or NULL */
    void *context;
    int exit_code; /* unless a stop signal n gives 128 + n */
};

/* Held while changing what `save` reads. Once a save has begun, results_lock never returns. */
void results_lock(void);
void results_unlock(void);
bool results_are_locked_by_this_thread(void);

/* Both need results_lock. With the first, the exit code is that of a fault. The second returns the save
   that it replaces. */
void emergency_save_set(void (*save)(void *context, const struct message *why), void *context);
struct emergency_save emergency_save_exchange(struct emergency_save next);

int emergency_save_exit_code(void);

/* Takes the lock for good. False if there was nothing to save. */
bool emergency_save_run(const struct message *why);
