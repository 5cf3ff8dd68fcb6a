/* The most device memory that a benchmark holds. That is while the finest level's values are converted: the
   coarse levels are finished by then, and no vector exists yet. CG's vectors take less than the staged form.
 */
#include "backend/gpu/matrix.h"
#include "problem/stencil.h"

enum { WORD = sizeof(double), INDEX = sizeof(int32_t), TERM = WORD + INDEX };

/* A slice across two colours is as wide as the wider L and the wider U. Over all colours that adds no more
   than this many slices' worth of terms. */
enum { STRADDLING_SLICES = 2 };

struct halo_size {
    double terms, boundary_rows, ghosts;
};

static struct halo_size halo_size(const struct box *box)
{
    const double sides[] = {box->nx, box->ny, box->nz};
    const int neighbours[] = {(box->x0 > 0) + (box->x0 + box->nx < box->global_nx),
                              (box->y0 > 0) + (box->y0 + box->ny < box->global_ny),
                              (box->z0 > 0) + (box->z0 + box->nz < box->global_nz)};
    double local_terms = 1, all_terms = 1, inner_rows = 1, reached_rows = 1;
    for (int axis = 0; axis < 3; axis++) {
        local_terms *= 3 * sides[axis] - 2;
        all_terms *= 3 * sides[axis] - 2 + neighbours[axis];
        inner_rows *= sides[axis] - neighbours[axis];
        reached_rows *= sides[axis] + neighbours[axis];
    }
    return (struct halo_size){all_terms - local_terms, box_rows(box) - inner_rows,
                              reached_rows - box_rows(box)};
}

static double sliced_terms(const struct box *box)
{
    return (double)(slice_count(box_rows(box)) + STRADDLING_SLICES) * SLICE_ROWS * STENCIL_NEIGHBOURS;
}

/* The diagonal, row_at, the slices' starts and order, the coarse points and the halo. */
static double bytes_beside_terms(const struct box *box, bool has_coarse_level)
{
    struct halo_size halo = halo_size(box);
    return (WORD + INDEX) * (double)box_rows(box) + (2.0 * WORD + INDEX) * (slice_count(box_rows(box)) + 1) +
           (has_coarse_level ? 2.0 * INDEX * stencil_coarse_rows(box) : 0) + TERM * halo.terms +
           (WORD + INDEX) * (halo.boundary_rows + 1) + (2 * WORD + INDEX) * halo.ghosts;
}

static double converting_level_bytes(const struct box *box)
{
    double staged_and_positions = (TERM * STENCIL_NEIGHBOURS + INDEX) * (double)box_rows(box);
    return staged_and_positions + WORD * sliced_terms(box) + bytes_beside_terms(box, true);
}

static double finished_level_bytes(const struct box *box, bool has_coarse_level)
{
    double kept_and_boundary_index = (WORD + (halo_size(box).terms > 0 ? INDEX : 0)) * (double)box_rows(box);
    return TERM * sliced_terms(box) + kept_and_boundary_index + bytes_beside_terms(box, has_coarse_level);
}

double gpu_predict_peak_bytes(const struct geometry *geometry)
{
    double bytes = WORD * (SCALAR_COUNT + MAX_PARTIAL_SUMS);
    for (int level = 0; level < LEVELS; level++) {
        struct geometry coarsened = geometry_coarsen(geometry, level);
        struct box box = geometry_box(&coarsened);
        bytes += level == 0 ? converting_level_bytes(&box) : finished_level_bytes(&box, level < LEVELS - 1);
    }
    return bytes;
}
