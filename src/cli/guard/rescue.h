/* What rank 0's watcher saves before it ends the job, and the lock that hides half-changed results. */
#pragma once

#include "base/message.h"

enum { RESCUE_SECONDS = 20 }; /* that a rescue may take */

struct rescue {
    void (*save)(void *context, const struct message *why); /* or NULL */
    void *context;
    int exit_code; /* unless a stop signal n gives 128 + n */
};

/* Held while changing what `save` reads. Once a rescue has begun, rescue_hold never returns. */
void rescue_hold(void);
void rescue_release(void);
bool rescue_is_held_by_this_thread(void);

/* Both need rescue_hold. With the first, the exit code is that of a fault. The second returns the rescue that
   it replaces. */
void rescue_set(void (*save)(void *context, const struct message *why), void *context);
struct rescue rescue_exchange(struct rescue rescue);

int rescue_exit_code(void);

/* Takes the lock for good. False if there was nothing to save. */
bool rescue_run(const struct message *why);
