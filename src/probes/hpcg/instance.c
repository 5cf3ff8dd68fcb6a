#include "probes/hpcg/instance.h"

#include "base/random.h"
#include "solver/ops.h"

struct instance instance_generate(const struct backend *backend, struct device *device,
                                  const struct geometry *geometry, enum rules rules)
{
    struct hierarchy *hierarchy = hierarchy_create(backend, device, rules);
    for (int depth = 0; depth < LEVELS; depth++) {
        struct geometry level_geometry = geometry_coarsen(geometry, depth);
        hierarchy_generate_level(hierarchy, &level_geometry, depth + 1 < LEVELS);
    }
    return (struct instance){
        .backend = backend, .hierarchy = hierarchy, .system = {.level = hierarchy->levels}};
}

void instance_optimize(struct instance *instance, enum row_order order)
{
    struct linear_system *system = &instance->system;
    hierarchy_optimize(instance->hierarchy, order);
    instance->transport_choice = choose_transport(instance->hierarchy, instance->transport_request);
    for (struct level *level = system->level; level; level = level->coarser)
        choose_schedule(level);
    system->b = level_create_vector(system->level);
    system->x = level_create_vector(system->level);
    system->p = level_create_vector(system->level);
    system->ap = level_create_vector(system->level);
    struct box box = geometry_box(&system->level->geometry);
    instance->backend->generate_rhs(system->b, &box);
}

void instance_free(struct instance *instance)
{
    instance->backend->destroy_vector(instance->system.b);
    instance->backend->destroy_vector(instance->system.x);
    instance->backend->destroy_vector(instance->system.p);
    instance->backend->destroy_vector(instance->system.ap);
    hierarchy_destroy(instance->hierarchy);
}

struct cg_outcome instance_solve(const struct instance *instance, const struct cg_options *options)
{
    instance->backend->zero(instance->system.x);
    return cg_solve(&instance->system, options);
}

struct recording {
    const struct benchmark *benchmark;
    double *residuals;
};

static void record_iteration(void *context, int iteration, double scaled_residual)
{
    const struct recording *recording = context;
    recording->residuals[iteration - 1] = scaled_residual;
    phase_iteration(recording->benchmark, iteration, scaled_residual);
}

struct cg_outcome instance_solve_recorded(const struct instance *instance, const struct benchmark *benchmark,
                                          int max_iterations, double tolerance, double *residuals)
{
    struct recording recording = {benchmark, residuals};
    return instance_solve(
        instance, &(struct cg_options){max_iterations, tolerance, true, record_iteration, &recording});
}

void instance_randomize(const struct instance *instance, struct vector *x, uint64_t seed)
{
    int32_t rows = level_rows(instance->system.level);
    uint64_t state = random_mix(random_mix(seed) + (uint64_t)comm_rank());
    double *values = memory_allocate(rows, sizeof *values);
    for (int32_t row = 0; row < rows; row++)
        values[row] = 1 + random_fraction(&state);
    instance->backend->write_vector(x, values);
    memory_free(values);
}

double instance_dot(const struct instance *instance, const struct vector *x, const struct vector *y)
{
    ops_dot(instance->system.level, x, y, SCALAR_PAP);
    return ops_read(instance->system.level, SCALAR_PAP);
}
