#include "probes/hpcg/instance.h"
#include "probes/hpcg/phase.h"

#include "solver/cg.h"
#include "solver/ops.h"

#include <float.h>
#include <math.h>

enum { SPECTRAL_ROWS = 9, SPECTRAL_MAX_ITERATIONS = 50, SPECTRAL_RUNS = 2 };

/* A huge diagonal with ten distinct values leaves ten clusters of eigenvalues. */
static void exaggerate(const struct geometry *geometry, double *values)
{
    struct box box = geometry_box(geometry);
    for (int32_t row = 0; row < box_rows(&box); row++)
        values[row] *= 1e6;
    for (int global_row = 0; global_row < SPECTRAL_ROWS; global_row++)
        if (geometry_owner(geometry, global_row) == geometry->rank)
            values[geometry_local_row(&box, global_row)] *= global_row + 2;
}

static int spectral_iterations(const struct instance *instance, bool preconditioned,
                               struct validation *validation)
{
    int limit = preconditioned ? SPECTRAL_PRECONDITIONED_LIMIT : SPECTRAL_PLAIN_LIMIT, most = 0;
    struct cg_options options = {SPECTRAL_MAX_ITERATIONS, 1e-12, preconditioned, NULL, NULL};
    for (int run = 0; run < SPECTRAL_RUNS; run++) {
        struct cg_outcome outcome = instance_solve(instance, &options);
        record_check(validation, CHECK_SPECTRAL, outcome.converged && outcome.iterations <= limit);
        most = outcome.iterations > most ? outcome.iterations : most;
    }
    return most;
}

static void check_spectrum(const struct instance *instance, struct validation *validation)
{
    const struct backend *backend = instance->backend;
    struct level *level = instance->system.level;
    double *diagonal = memory_allocate(level_rows(level), sizeof *diagonal);
    backend->read_diagonal(level->a, diagonal);
    double *scaled = memory_duplicate(diagonal, level_rows(level), sizeof *scaled);
    exaggerate(&level->geometry, scaled);
    backend->write_diagonal(level->a, scaled);
    backend->read_vector(instance->system.b, scaled);
    exaggerate(&level->geometry, scaled);
    backend->write_vector(instance->system.b, scaled);
    memory_free(scaled);

    validation->spectral_plain_iterations = spectral_iterations(instance, false, validation);
    validation->spectral_preconditioned_iterations = spectral_iterations(instance, true, validation);

    struct box box = geometry_box(&level->geometry);
    backend->generate_rhs(instance->system.b, &box);
    backend->write_diagonal(level->a, diagonal);
    memory_free(diagonal);
}

/* x . M y, where M is A or the V-cycle. */
static double bilinear_form(const struct instance *instance, const struct vector *x, enum kernel m,
                            const struct vector *y)
{
    struct level *level = instance->system.level;
    if (m == KERNEL_SPMV) {
        ops_spmv(level, y, level->z);
    } else {
        ops_copy(level, level->r, y);
        vcycle(level);
    }
    return instance_dot(instance, x, level->z);
}

static double departure_from_symmetry(const struct instance *instance, enum kernel m)
{
    const double matrix_norm = 2 * 26;
    const struct vector *x = instance->system.p, *y = instance->system.ap;
    double x_m_y = bilinear_form(instance, x, m, y), y_m_x = bilinear_form(instance, y, m, x);
    double x_x = instance_dot(instance, x, x), y_y = instance_dot(instance, y, y);
    return fabs(x_m_y - y_m_x) / (2 * matrix_norm * x_x * y_y * DBL_EPSILON);
}

static void check_symmetry(const struct instance *instance, struct validation *validation)
{
    instance_randomize(instance, instance->system.p, 3);
    instance_randomize(instance, instance->system.ap, 4);
    validation->spmv_departure = departure_from_symmetry(instance, KERNEL_SPMV);
    validation->mg_departure = departure_from_symmetry(instance, KERNEL_MG);
    record_check(validation, CHECK_SYMMETRY,
                 validation->spmv_departure <= 1 && validation->mg_departure <= 1);
}

void validate(struct benchmark *benchmark, const struct instance *instance)
{
    struct validation *validation = &benchmark->result->validation;
    phase_begin(benchmark, PHASE_VALIDATE);
    phase_step(benchmark, "spectral test");
    check_spectrum(instance, validation);
    phase_step(benchmark, "symmetry test");
    check_symmetry(instance, validation);
    /* These come last, so they also show that the diagonal was restored. */
    phase_step(benchmark, "matrix and smoother checks");
    check_matrices(instance, validation);
    check_smoother(instance, validation);
    phase_end(benchmark);
}
