/* A matrix's start and end: generated on the device or imported, in the staged form. */
#include "backend/gpu/arrays.h"
#include "backend/gpu/matrix.h"
#include "problem/stencil.h"

static struct matrix *new_matrix(struct device *device, int32_t rows, int32_t width)
{
    struct matrix *a = memory_allocate(1, sizeof *a);
    a->device = device;
    a->stored.rows = rows;
    a->staged = (struct staged_rows){.rows = rows, .width = width};
    return a;
}

static struct ghost_terms generate_ghost_terms(struct device *device, const struct box *box)
{
    struct ghost_terms terms = {0};
    if (box->nx == box->global_nx && box->ny == box->global_ny && box->nz == box->global_nz)
        return terms;
    int64_t *counts = gpu_allocate_terms(device, box_rows(box));
    launch_count_ghost_terms(device->queue, box, counts);
    int64_t *starts = gpu_prefix_sums(device, counts, box_rows(box), &terms.count);
    terms.rows = gpu_allocate(device, terms.count, sizeof *terms.rows);
    terms.columns = gpu_allocate(device, terms.count, sizeof *terms.columns);
    terms.values = gpu_allocate(device, terms.count, sizeof *terms.values);
    launch_generate_ghost_terms(device->queue, box, starts, terms.rows, terms.columns, terms.values);
    gpu_release(device, starts);
    return terms;
}

struct matrix *gpu_generate(struct device *device, const struct box *box, bool has_coarse_level)
{
    struct matrix *a = new_matrix(device, box_rows(box), STENCIL_NEIGHBOURS);
    gpu_adopt_ghost_terms(a, generate_ghost_terms(device, box));

    int64_t terms = staged_row_start(&a->staged, a->staged.rows);
    a->staged.columns = gpu_allocate(device, terms, sizeof(int32_t));
    a->staged.values = gpu_allocate(device, terms, sizeof(double));
    a->stored.diagonal = gpu_allocate(device, a->stored.rows, sizeof(double));
    launch_generate_rows(device->queue, box, a->staged, a->stored.diagonal);
    if (has_coarse_level) {
        a->coarse.count = stencil_coarse_rows(box);
        a->coarse_point_rows = gpu_allocate(device, a->coarse.count, sizeof(int32_t));
        launch_generate_coarse_points(device->queue, box, a->coarse_point_rows);
    }
    return a;
}

static int32_t longest_row(const struct sparse_matrix *source)
{
    int64_t longest = 0;
    for (int32_t row = 0; row < source->rows; row++) {
        int64_t length = source->lower.starts[row + 1] - source->lower.starts[row] +
                         source->upper.starts[row + 1] - source->upper.starts[row];
        longest = length > longest ? length : longest;
    }
    return (int32_t)longest;
}

/* Returns the next free place. */
static int64_t append_row(struct staged_rows *host, int64_t place, const struct sparse_rows *part,
                          int32_t row)
{
    for (int64_t term = part->starts[row]; term < part->starts[row + 1]; term++, place++) {
        host->columns[place] = part->columns[term];
        host->values[place] = part->values[term];
    }
    return place;
}

static void upload_rows(struct matrix *a, const struct sparse_matrix *source)
{
    struct staged_rows host = a->staged;
    int64_t terms = staged_row_start(&host, host.rows);
    host.columns = memory_allocate(terms, sizeof *host.columns);
    host.values = memory_allocate(terms, sizeof *host.values);
    for (int32_t row = 0; row < host.rows; row++) {
        int64_t place = append_row(&host, staged_row_start(&host, row), &source->lower, row);
        place = append_row(&host, place, &source->upper, row);
        while (place < staged_row_start(&host, row + 1))
            host.columns[place++] = NO_INDEX;
    }
    a->staged.columns = gpu_upload(a->device, host.columns, terms, sizeof *host.columns);
    a->staged.values = gpu_upload(a->device, host.values, terms, sizeof *host.values);
    memory_free(host.columns);
    memory_free(host.values);
}

struct matrix *gpu_import(struct device *device, const struct sparse_matrix *source)
{
    struct matrix *a = new_matrix(device, source->rows, longest_row(source));
    upload_rows(a, source);
    a->stored.diagonal = gpu_upload(device, source->diagonal, source->rows, sizeof(double));
    a->coarse.count = source->coarse_rows;
    a->coarse_point_rows = gpu_upload(device, source->coarse_points, source->coarse_rows, sizeof(int32_t));

    struct ghost_terms terms = {.count = source->ghost.count};
    terms.rows = gpu_upload(device, source->ghost.rows, terms.count, sizeof *terms.rows);
    terms.columns = gpu_upload(device, source->ghost.columns, terms.count, sizeof *terms.columns);
    terms.values = gpu_upload(device, source->ghost.values, terms.count, sizeof *terms.values);
    gpu_adopt_ghost_terms(a, terms);
    return a;
}

void gpu_destroy(struct matrix *a)
{
    gpu_drop_graphs(a->device, &a->graphs);
    gpu_destroy_halo(a);
    const struct stored_matrix *stored = &a->stored;
    void *blocks[] = {a->staged.columns,
                      a->staged.values,
                      a->coarse_point_rows,
                      a->row_at,
                      a->coarse.fine,
                      a->coarse.coarse,
                      a->kept,
                      stored->diagonal,
                      stored->slice_order,
                      stored->lower.starts,
                      stored->lower.columns,
                      stored->lower.values,
                      stored->upper.starts,
                      stored->upper.columns,
                      stored->upper.values};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        gpu_release(a->device, blocks[i]);
    memory_free(a->class_starts);
    memory_free(a);
}

int64_t gpu_nonzeros(const struct matrix *a)
{
    struct queue queue = a->device->queue;
    unsigned long long *tally = gpu_start_tally(a->device);
    if (a->staged.columns)
        launch_count_terms(queue, staged_row_start(&a->staged, a->staged.rows), a->staged.columns, NO_INDEX,
                           tally);
    launch_count_terms(queue, a->lower_terms, a->stored.lower.columns, a->stored.rows, tally);
    launch_count_terms(queue, a->upper_terms, a->stored.upper.columns, a->stored.rows, tally);
    return (int64_t)gpu_finish_tally(a->device, tally) + a->stored.rows + a->halo.term_count;
}
