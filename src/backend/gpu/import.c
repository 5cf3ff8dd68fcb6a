/* Any sparse matrix, brought from the host into the staged form. */
#include "backend/gpu/matrix.h"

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
    struct matrix *a = gpu_new_matrix(device, source->rows, longest_row(source));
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
