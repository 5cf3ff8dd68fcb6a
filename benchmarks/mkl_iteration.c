/* HPCG's iteration on Intel MKL's sparse kernels, as a yardstick: prints the GFLOP/s of one process on a cube
   of the side given. Run one process per core. It pays for no halo exchange and no setup. */
#include "base/clock.h"
#include "base/fault.h"
#include "base/memory.h"
#include "problem/generator.h"
#include "problem/geometry.h"

#include <math.h>
#include <mkl_cblas.h>
#include <mkl_spblas.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITERATIONS = 50 };

/* MKL takes its tuned code only on Intel's processors, unless this says that it is on one. */
int mkl_serv_intel_cpu_true(void);
int mkl_serv_intel_cpu_true(void)
{
    return 1;
}

static const struct matrix_descr symmetric = {SPARSE_MATRIX_TYPE_SYMMETRIC, SPARSE_FILL_MODE_FULL,
                                              SPARSE_DIAG_NON_UNIT};
static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};

struct level {
    struct sparse_matrix source;
    sparse_matrix_t a;
    double *r, *z, *az;
};

static void check(sparse_status_t status)
{
    if (status != SPARSE_STATUS_SUCCESS)
        fault("MKL failed with status %d", (int)status);
}

static MKL_INT append_row(const struct sparse_rows *part, int32_t row, MKL_INT *columns, double *values,
                          MKL_INT next)
{
    for (int64_t term = part->starts[row]; term < part->starts[row + 1]; term++, next++) {
        columns[next] = part->columns[term];
        values[next] = part->values[term];
    }
    return next;
}

static struct level create_level(int32_t side, bool has_coarse_level)
{
    struct box box = {side, side, side, 0, 0, 0, side, side, side};
    struct sparse_matrix source = generate_matrix(&box, has_coarse_level, 1);
    int32_t rows = source.rows;
    MKL_INT *starts = memory_allocate(rows + 1, sizeof *starts);
    MKL_INT *columns = memory_allocate(sparse_matrix_nonzeros(&source), sizeof *columns);
    double *values = memory_allocate(sparse_matrix_nonzeros(&source), sizeof *values);
    for (int32_t row = 0; row < rows; row++) {
        MKL_INT diagonal = append_row(&source.lower, row, columns, values, starts[row]);
        columns[diagonal] = row;
        values[diagonal] = source.diagonal[row];
        starts[row + 1] = append_row(&source.upper, row, columns, values, diagonal + 1);
    }

    struct level level = {source, NULL, memory_allocate(rows, sizeof(double)),
                          memory_allocate(rows, sizeof(double)), memory_allocate(rows, sizeof(double))};
    check(mkl_sparse_d_create_csr(&level.a, SPARSE_INDEX_BASE_ZERO, rows, rows, starts, starts + 1, columns,
                                  values));
    check(mkl_sparse_set_symgs_hint(level.a, SPARSE_OPERATION_NON_TRANSPOSE, symmetric, 100000));
    check(mkl_sparse_set_mv_hint(level.a, SPARSE_OPERATION_NON_TRANSPOSE, general, 100000));
    check(mkl_sparse_optimize(level.a));
    return level;
}

/* A factor of 0 tells MKL that the sweep starts from zero. */
static void vcycle(const struct level *level)
{
    const struct level *coarse = level + 1;
    const int32_t *points = level->source.coarse_points;
    if (level->source.coarse_rows == 0) {
        check(mkl_sparse_d_symgs(SPARSE_OPERATION_NON_TRANSPOSE, level->a, symmetric, 0, level->r, level->z));
        return;
    }
    check(mkl_sparse_d_symgs_mv(SPARSE_OPERATION_NON_TRANSPOSE, level->a, symmetric, 0, level->r, level->z,
                                level->az));
    for (int32_t row = 0; row < level->source.coarse_rows; row++)
        coarse->r[row] = level->r[points[row]] - level->az[points[row]];
    vcycle(coarse);
    for (int32_t row = 0; row < level->source.coarse_rows; row++)
        level->z[points[row]] += coarse->z[row];
    check(mkl_sparse_d_symgs(SPARSE_OPERATION_NON_TRANSPOSE, level->a, symmetric, 1, level->r, level->z));
}

/* From x = 0 with b = A 1. Returns the scaled residual. */
static double solve(const struct level *fine, double *x, double *p, double *ap)
{
    int32_t n = fine->source.rows;
    for (int32_t row = 0; row < n; row++)
        p[row] = 1;
    check(mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, fine->a, general, p, 0, fine->r));
    double first_norm = cblas_dnrm2(n, fine->r, 1), rr = 0, rz = 1;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        vcycle(fine);
        double previous_rz = rz;
        rz = cblas_ddot(n, fine->r, 1, fine->z, 1);
        cblas_daxpby(n, 1, fine->z, 1, iteration ? rz / previous_rz : 0, p, 1);
        check(mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, fine->a, general, p, 0, ap));
        double alpha = rz / cblas_ddot(n, p, 1, ap, 1);
        cblas_daxpy(n, alpha, p, 1, x, 1);
        cblas_daxpy(n, -alpha, ap, 1, fine->r, 1);
        rr = cblas_ddot(n, fine->r, 1, fine->r, 1);
    }
    return sqrt(rr) / first_norm;
}

int main(int argc, char **argv)
{
    long side = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (side < 16 || side > 416 || side % 8 != 0) {
        fprintf(stderr, "usage: %s SIDE, a multiple of 8 from 16 to 416\n", argv[0]);
        return 2;
    }
    struct level levels[LEVELS];
    double flops = 0;
    for (int depth = 0; depth < LEVELS; depth++) {
        levels[depth] = create_level((int32_t)side >> depth, depth + 1 < LEVELS);
        flops += ITERATIONS * (depth + 1 < LEVELS ? 10 : 4) *
                 (double)sparse_matrix_nonzeros(&levels[depth].source);
    }
    int32_t n = levels[0].source.rows;
    flops += (ITERATIONS + 1) * 2 * (double)sparse_matrix_nonzeros(&levels[0].source) +
             (3 * ITERATIONS + 1) * 4.0 * n;

    double *x = memory_allocate(n, sizeof *x), *p = memory_allocate(n, sizeof *p),
           *ap = memory_allocate(n, sizeof *ap);
    double start = clock_seconds(), residual = solve(levels, x, p, ap);
    printf("%.4f GFLOP/s, scaled residual %.6g\n", 1e-9 * flops / (clock_seconds() - start), residual);
    return 0;
}
