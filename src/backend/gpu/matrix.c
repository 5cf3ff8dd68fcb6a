/* Makes a matrix in the staged form from any on the host, and destroys it. */
#include "backend/gpu/matrix.h"

#include "backend/gpu/arrays.h"

struct matrix *gpu_new_matrix(struct device *device, int32_t rows, int32_t width)
{
    struct matrix *a = memory_allocate(1, sizeof *a);
    a->device = device;
    a->stored.rows = rows;
    a->staged = staged_shape(rows, width);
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
                      a->t,
                      a->flags.windows,
                      a->flags.counters,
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
    memory_free(a->stages.starts);
    memory_free(a);
}

int64_t gpu_nonzeros(const struct matrix *a)
{
    struct queue queue = a->device->queue;
    unsigned long long *tally = gpu_start_tally(a->device);
    if (a->staged.columns)
        launch_count_nonzeros(queue, staged_row_start(&a->staged, a->staged.rows), a->staged.columns,
                              NO_INDEX, tally);
    launch_count_nonzeros(queue, a->lower_nonzeros, a->stored.lower.columns, a->stored.rows, tally);
    launch_count_nonzeros(queue, a->upper_nonzeros, a->stored.upper.columns, a->stored.rows, tally);
    return (int64_t)gpu_finish_tally(a->device, tally) + a->stored.rows + a->halo.nonzero_count;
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
    for (int64_t nonzero = part->starts[row]; nonzero < part->starts[row + 1]; nonzero++, place++) {
        host->columns[place] = part->columns[nonzero];
        host->values[place] = part->values[nonzero];
    }
    return place;
}

static void upload_rows(struct matrix *a, const struct sparse_matrix *source)
{
    struct staged_rows host = a->staged;
    int64_t nonzeros = staged_row_start(&host, host.rows);
    host.columns = memory_allocate(nonzeros, sizeof *host.columns);
    host.values = memory_allocate(nonzeros, sizeof *host.values);
    for (int32_t row = 0; row < host.rows; row++) {
        int64_t place = append_row(&host, staged_row_start(&host, row), &source->lower, row);
        place = append_row(&host, place, &source->upper, row);
        while (place < staged_row_start(&host, row + 1))
            host.columns[place++] = NO_INDEX;
    }
    a->staged.columns = gpu_upload(a->device, host.columns, nonzeros, sizeof *host.columns);
    a->staged.values = gpu_upload(a->device, host.values, nonzeros, sizeof *host.values);
    memory_free(host.columns);
    memory_free(host.values);
}

struct matrix *gpu_import(struct device *device, const struct sparse_matrix *source)
{
    struct matrix *a = gpu_new_matrix(device, source->rows, longest_row(source));
    upload_rows(a, source);
    a->stored.diagonal = gpu_upload(device, source->diagonal, source->rows, sizeof(double));
    a->coarse.count = source->coarse_rows;
    a->coarse_point_rows = gpu_upload(device, source->coarse_points, source->coarse_rows, sizeof(int32_t));

    struct ghost_nonzeros nonzeros = {.count = source->ghost.count};
    nonzeros.rows = gpu_upload(device, source->ghost.rows, nonzeros.count, sizeof *nonzeros.rows);
    nonzeros.columns = gpu_upload(device, source->ghost.columns, nonzeros.count, sizeof *nonzeros.columns);
    nonzeros.values = gpu_upload(device, source->ghost.values, nonzeros.count, sizeof *nonzeros.values);
    gpu_adopt_ghost_nonzeros(a, nonzeros);
    return a;
}
