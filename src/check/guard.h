/* Runs work on a device that may be broken, and comes back whatever the device does. Work that fails is left
   by a long jump: its memory is lost, and its device and the GPU's runtime must not be called again. */
#pragma once

#include "base/message.h"

enum guard_end {
    GUARD_RETURNED,
    GUARD_FAULT,    /* a call of `fault`, or a crash on any thread */
    GUARD_HUNG,     /* no operation ended for half of the stall limit */
    GUARD_DESERTED, /* the group's other ranks kept it waiting for three quarters of the limit */
};

/* The reason is a clause. The main thread calls this. */
enum guard_end guard_run(void (*work)(void *context), void *context, double stall_limit_seconds,
                         struct message *why);

/* Within the work: leaves it if it has waited too long for other ranks. */
void guard_leave_if_deserted(void);

/* On another thread: whether the work has failed and the main thread cannot be got out of it. */
enum guard_end guard_pending_end(struct message *why);

/* At any time in this process. */
bool guard_has_caught_failure(void);
