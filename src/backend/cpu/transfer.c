#include "backend/cpu/transfer.h"

#include "backend/cpu/operations.h"

static int32_t first_point(const struct coarse_points *points, int share)
{
    return points->slicing.starts[points->slicing.share_starts[share]];
}

void cpu_coarse_residual_local(struct matrix *a, const struct vector *r, const struct vector *x,
                               struct vector *coarse_r)
{
    const struct coarse_points *points = &a->coarse;
    const int32_t *share_starts = points->slicing.share_starts;
    struct operands operands = {.slice_starts = points->slicing.starts,
                                .lower = points->lower,
                                .x = x->values,
                                .y = points->products};
#pragma omp parallel for num_threads(a->threads) schedule(static, 1)
    for (int share = 0; share < a->schedule.shares; share++) {
        a->device->kernels->lower_product(&operands, share_starts[share], share_starts[share + 1]);
        for (int32_t i = first_point(points, share), end = first_point(points, share + 1); i < end; i++) {
            int32_t row = points->fine_rows[i];
            coarse_r->values[points->coarse_rows[i]] = r->values[row] - a->t[row] - points->products[i];
        }
    }
}

void cpu_coarse_residual_rest(struct matrix *a, struct vector *coarse_r)
{
    add_ghost_products(a, &a->coarse.boundary, -1, coarse_r->values);
}

void cpu_restrict_difference(struct matrix *a, const struct vector *r, const struct vector *ax,
                             struct vector *coarse_r)
{
    const struct coarse_points *points = &a->coarse;
#pragma omp parallel for num_threads(a->threads) schedule(static, 1)
    for (int share = 0; share < a->schedule.shares; share++)
        for (int32_t i = first_point(points, share), end = first_point(points, share + 1); i < end; i++)
            coarse_r->values[points->coarse_rows[i]] =
                r->values[points->fine_rows[i]] - ax->values[points->fine_rows[i]];
}

void cpu_prolong(struct matrix *a, const struct vector *coarse_x, struct vector *x)
{
    const struct coarse_points *points = &a->coarse;
#pragma omp parallel for num_threads(a->threads) schedule(static, 1)
    for (int share = 0; share < a->schedule.shares; share++)
        for (int32_t i = first_point(points, share), end = first_point(points, share + 1); i < end; i++)
            x->values[points->fine_rows[i]] += coarse_x->values[points->coarse_rows[i]];
}
