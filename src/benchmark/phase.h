/* What the phases of a run share, and how they report progress. */
#pragma once

#include "benchmark/benchmark.h"

struct benchmark {
    const struct plan *plan;
    struct device *device;
    const struct observer *observer;
    struct result *result;
    enum phase phase;
    double phase_start_seconds;
};

/* Starts the ranks together, even if each runs solo. */
void phase_begin(struct benchmark *benchmark, enum phase phase);
void phase_step(const struct benchmark *benchmark, const char *step);
void phase_iteration(const struct benchmark *benchmark, int iteration, double scaled_residual);
void phase_notify(const struct benchmark *benchmark, struct progress progress);

/* Waits for the device and the other ranks, and returns the phase's time. */
double phase_end(const struct benchmark *benchmark);
