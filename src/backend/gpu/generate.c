/* HPCG's problem, made on the device. It stands apart so that no other code of the back end sees the stencil.
 */
#include "backend/gpu/arrays.h"
#include "backend/gpu/matrix.h"
#include "problem/stencil.h"

static struct ghost_nonzeros generate_ghost_nonzeros(struct device *device, const struct box *box)
{
    struct ghost_nonzeros nonzeros = {0};
    if (box->nx == box->global_nx && box->ny == box->global_ny && box->nz == box->global_nz)
        return nonzeros;
    int64_t *counts = gpu_allocate_terms(device, box_rows(box));
    launch_count_ghost_nonzeros(device->queue, *box, counts);
    int64_t *starts = gpu_prefix_sums(device, counts, box_rows(box), &nonzeros.count);
    nonzeros.rows = gpu_allocate(device, nonzeros.count, sizeof *nonzeros.rows);
    nonzeros.columns = gpu_allocate(device, nonzeros.count, sizeof *nonzeros.columns);
    nonzeros.values = gpu_allocate(device, nonzeros.count, sizeof *nonzeros.values);
    launch_generate_ghost_nonzeros(device->queue, *box, starts, nonzeros.rows, nonzeros.columns,
                                   nonzeros.values);
    gpu_release(device, starts);
    return nonzeros;
}

struct matrix *gpu_generate(struct device *device, const struct box *box, bool has_coarse_level)
{
    struct matrix *a = gpu_new_matrix(device, box_rows(box), STENCIL_NEIGHBOURS);
    gpu_adopt_ghost_nonzeros(a, generate_ghost_nonzeros(device, box));

    int64_t nonzeros = staged_row_start(&a->staged, a->staged.rows);
    a->staged.columns = gpu_allocate_staged(device, nonzeros, sizeof(int32_t));
    a->staged.values = gpu_allocate_staged(device, nonzeros, sizeof(double));
    a->stored.diagonal = gpu_allocate_staged(device, a->stored.rows, sizeof(double));
    launch_generate_rows(device->queue, *box, a->staged, a->stored.diagonal);
    if (has_coarse_level) {
        a->coarse.count = stencil_coarse_rows(box);
        a->coarse_point_rows = gpu_allocate_staged(device, a->coarse.count, sizeof(int32_t));
        launch_generate_coarse_points(device->queue, *box, a->coarse_point_rows);
    }
    return a;
}

void gpu_generate_rhs(struct vector *b, const struct box *box)
{
    launch_generate_rhs(b->matrix->device->queue, *box, b->matrix->row_at, b->values);
}
