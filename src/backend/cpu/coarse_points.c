#include "backend/cpu/coarse_points.h"

#include "backend/cpu/matrix.h"

/* Lists the points in storage order, in slices that keep within a share. */
static void list_points(struct coarse_points *points, const struct matrix *a, const struct matrix *coarse)
{
    /* For each row one more than its coarse row, or 0 if it has none. */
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

void coarse_points_free(struct coarse_points *points)
{
    memory_free(points->fine_rows);
    memory_free(points->coarse_rows);
    slicing_free(&points->slicing);
    sliced_terms_free(&points->lower);
    boundary_free(&points->boundary);
    memory_free(points->products);
}
