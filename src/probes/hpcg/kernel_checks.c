#include "probes/hpcg/instance.h"
#include "probes/hpcg/phase.h"

#include "solver/ops.h"

#include <math.h>

/* Rounding gives about 1e-15. One wrong row in 1e12 gives about 1e-6. */
#define SMOOTHER_ERROR_LIMIT 1e-12

static double product_of_ones_error(const struct backend *backend, struct level *level)
{
    struct box box = geometry_box(&level->geometry);
    int32_t rows = box_rows(&box);
    double *values = memory_allocate(rows, sizeof *values), error = 0;
    for (int32_t row = 0; row < rows; row++)
        values[row] = 1;
    backend->write_vector(level->z, values);
    ops_spmv(level, level->z, level->r);
    backend->generate_rhs(level->z, &box);
    ops_waxpby(level, level->r, level->r, MINUS_ONE, level->z);
    backend->read_vector(level->r, values);
    for (int32_t row = 0; row < rows; row++)
        error = worse_error(error, fabs(values[row]));
    memory_free(values);
    return comm_max(error);
}

void check_matrices(const struct instance *instance, struct validation *validation)
{
    for (struct level *level = instance->system.level; level; level = level->coarser) {
        int64_t nonzeros = comm_sum_count(instance->backend->nonzeros(level->a));
        double error = product_of_ones_error(instance->backend, level);
        validation->matrix_error = worse_error(validation->matrix_error, error);
        /* Sums of small whole numbers are exact in any order. */
        record_check(validation, CHECK_MATRIX,
                     nonzeros == geometry_global_nonzeros(&level->geometry) && error == 0);
    }
}

/* A sweep changes x by M^-1 (r - A x), where M = (D + L) D^-1 (D + U). */
static double sweep_error(const struct instance *instance, const struct vector *change,
                          const struct vector *residual)
{
    struct level *level = instance->system.level;
    struct vector *difference = instance->system.x;
    instance->backend->undo_symgs(level->a, change, difference);
    ops_waxpby(level, difference, difference, MINUS_ONE, residual);
    return sqrt(instance_dot(instance, difference, difference) / instance_dot(instance, residual, residual));
}

void check_smoother(const struct instance *instance, struct validation *validation)
{
    struct level *level = instance->system.level;
    struct vector *r = level->r, *z = level->z, *start = instance->system.p, *residual = instance->system.ap;

    instance_randomize(instance, r, 1);
    ops_symgs_from_zero(level, r, z);
    double error = sweep_error(instance, z, r);

    instance_randomize(instance, start, 2);
    ops_spmv(level, start, residual);
    ops_waxpby(level, residual, r, MINUS_ONE, residual);
    ops_copy(level, z, start);
    ops_symgs(level, r, z);
    ops_waxpby(level, z, z, MINUS_ONE, start);
    error = worse_error(error, sweep_error(instance, z, residual));

    validation->smoother_error = worse_error(validation->smoother_error, error);
    record_check(validation, CHECK_SMOOTHER, error <= SMOOTHER_ERROR_LIMIT);
}
