/* The phases of a run: what they share, how they report progress, and those that have a file of their own. */
#pragma once

#include "probes/hpcg/benchmark.h"

struct instance;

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

/* Finds the tolerance: the residual after 50 iterations in natural order, with the strict kernels. Builds its
   own levels and frees them. Unless the reference back end runs it, the kernels are first compared with that
   back end on a small problem, so that a broken kernel cannot set its own tolerance. */
void run_reference_phase(struct benchmark *benchmark);

/* HPCG's validation phase, on the optimized kernels. */
void validate(struct benchmark *benchmark, const struct instance *instance);

/* Checks beyond HPCG's own, whose symmetry test loses its power as the problem grows. Collective. */

/* On every level: the count of nonzeros, and A * 1 = b. */
void check_matrices(const struct instance *instance, struct validation *validation);

/* Both kinds of sweep on the finest level, against plain products. */
void check_smoother(const struct instance *instance, struct validation *validation);

/* The phase that is rated. Repeats sets of result->iterations until every rank's summed time has reached the
   runtime, checks their residuals, and rates them. */
void run_timed_sets(struct benchmark *benchmark, const struct instance *instance);
