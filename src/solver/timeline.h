/* Shares the device's time among the kernels, with no barrier and no wait for the device. */
#pragma once

#include "backend/backend.h"
#include "solver/kernel.h"
#include "trace/trace.h"

/* Account KERNEL_MG + l is level l of the V-cycle. */
enum { ACCOUNT_NONE = -1, ACCOUNT_COUNT = KERNEL_MG + LEVELS };

struct timeline {
    const struct backend *backend;
    struct device *device;
    bool running;

    /* Moments at which the account or the label changed. A device's are only known when it stops. */
    int mark_count, mark_capacity;
    int *mark_accounts;
    struct gpu_visit *mark_labels, label;
    double *mark_seconds;

    /* Totals while running. */
    double seconds[ACCOUNT_COUNT];
    double halo_wait_seconds, allreduce_seconds;
};

void timeline_start(struct timeline *timeline);

/* Work queued from now on goes to this account. */
void timeline_charge(struct timeline *timeline, int account);

/* While trace_is_on, and after a charge: work queued on a device from now on is this visit. */
void timeline_label(struct timeline *timeline, struct gpu_visit label);

/* Waits for the device, and adds to the totals. */
void timeline_stop(struct timeline *timeline);

void timeline_free(struct timeline *timeline);
