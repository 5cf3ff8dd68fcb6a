/* HPCG's problem, built on one back end. All functions are collective. */
#pragma once

#include "probes/hpcg/phase.h"
#include "solver/cg.h"
#include "solver/transport.h"

struct instance {
    const struct backend *backend;
    struct hierarchy *hierarchy;
    struct linear_system system;
    enum transport_kind transport_request; /* MPI, unless it is changed before optimizing */
    struct transport_choice transport_choice;
};

/* HPCG's setup: the four levels and their halo plans. */
struct instance instance_generate(const struct backend *backend, struct device *device,
                                  const struct geometry *geometry, enum rules rules);

/* Everything else that comes before the first iteration. */
void instance_optimize(struct instance *instance, enum row_order order);

void instance_free(struct instance *instance);

/* Solves from x = 0. */
struct cg_outcome instance_solve(const struct instance *instance, const struct cg_options *options);

/* The same with the preconditioner, keeping each iteration's scaled residual and showing it as progress. */
struct cg_outcome instance_solve_recorded(const struct instance *instance, const struct benchmark *benchmark,
                                          int max_iterations, double tolerance, double *residuals);

/* Fills a vector of the finest level with numbers from [1, 2) that depend only on the rank and the seed. */
void instance_randomize(const struct instance *instance, struct vector *x, uint64_t seed);

/* x . y on the finest level. Waits. */
double instance_dot(const struct instance *instance, const struct vector *x, const struct vector *y);
