#include "backend/cpu/transfer.h"

#include "backend/cpu/operations.h"

/* Lists the points in storage order, in slices that keep within a share. */
static void list_points(struct coarse_points *points, const struct matrix *a, const struct matrix *coarse)
{
    int32_t *coarse_row_past = memory_allocate(a->rows, sizeof *coarse_row_past);
#pragma omp parallel for num_threads(a->threads)
    for (int32_t row = 0; row < points->count; row++)
        coarse_row_past[a->positions[a->source.coarse_points[row]]] = coarse->positions[row] + 1;

    struct slicing *slicing = &points->slicing;
    for (int32_t share = 0, i = 0; share < slicing->shares; share++) {
        for (int32_t row = share_first_row(a, share), first = i, end = share_first_row(a, share + 1);
             row < end; row++) {
            if (coarse_row_past[row] == 0)
                continue;
            if ((i - first) % SLICE_ROWS == 0)
                slicing->starts[slicing->count++] = i;
            points->fine_rows[i] = row;
            points->coarse_rows[i++] = coarse_row_past[row] - 1;
        }
        slicing->share_starts[share + 1] = slicing->count;
    }
    slicing->starts[slicing->count] = points->count;
    memory_free(coarse_row_past);
}

static void copy_their_rows(struct coarse_points *points, const struct matrix *a,
                            const struct sparse_rows *ghost)
{
    int32_t *natural_rows = memory_allocate(points->count, sizeof *natural_rows);
    for (int32_t i = 0; i < points->count; i++)
        natural_rows[i] = a->natural_rows[points->fine_rows[i]];
    points->lower =
        slice_terms(&points->slicing, &a->source.lower, natural_rows, a->positions, a->rows, a->threads);
    points->boundary = boundary_create(ghost, natural_rows, points->count);
    for (int32_t i = 0; i < points->boundary.count; i++)
        points->boundary.rows[i] = points->coarse_rows[points->boundary.rows[i]];
    points->products = memory_allocate(points->count, sizeof *points->products);
    memory_free(natural_rows);
}

struct coarse_points coarse_points_create(const struct matrix *a, const struct matrix *coarse,
                                          const struct sparse_rows *ghost)
{
    int32_t count = a->source.coarse_rows, shares = a->schedule.shares;
    struct coarse_points points = {
        .count = count,
        .fine_rows = memory_allocate(count, sizeof(int32_t)),
        .coarse_rows = memory_allocate(count, sizeof(int32_t)),
        .slicing = {.starts = memory_allocate(count / SLICE_ROWS + shares + 1, sizeof(int32_t)),
                    .shares = shares,
                    .share_starts = memory_allocate(shares + 1, sizeof(int32_t))},
    };
    list_points(&points, a, coarse);
    if (a->rules == RULES_VENDOR)
        copy_their_rows(&points, a, ghost);
    return points;
}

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
