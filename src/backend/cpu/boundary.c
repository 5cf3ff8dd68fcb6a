#include "backend/cpu/boundary.h"

#include "base/memory.h"

#include <string.h>

struct boundary boundary_create(const struct sparse_rows *ghost, const int32_t *source_rows, int32_t count)
{
    int32_t boundary_rows = 0;
    int64_t terms = 0;
    for (int32_t i = 0; ghost->starts && i < count; i++) {
        int64_t length = ghost->starts[source_rows[i] + 1] - ghost->starts[source_rows[i]];
        boundary_rows += length > 0;
        terms += length;
    }

    struct boundary boundary = {.rows = memory_allocate(boundary_rows, sizeof(int32_t)),
                                .terms = sparse_rows_allocate(boundary_rows, terms)};
    for (int32_t i = 0; boundary.count < boundary_rows; i++) {
        int64_t from = ghost->starts[source_rows[i]], length = ghost->starts[source_rows[i] + 1] - from;
        if (length == 0)
            continue;
        int64_t to = boundary.terms.starts[boundary.count];
        memcpy(boundary.terms.columns + to, ghost->columns + from, length * sizeof(int32_t));
        memcpy(boundary.terms.values + to, ghost->values + from, length * sizeof(double));
        boundary.rows[boundary.count++] = i;
        boundary.terms.starts[boundary.count] = to + length;
    }
    return boundary;
}

void boundary_free(struct boundary *boundary)
{
    memory_free(boundary->rows);
    sparse_rows_free(&boundary->terms);
}

void boundary_add_products(const struct boundary *boundary, int32_t begin, int32_t end, double sign,
                           const double *ghost_values, double *y)
{
    for (int32_t i = begin; i < end; i++)
        y[boundary->rows[i]] += sign * sparse_row_product(&boundary->terms, i, ghost_values);
}

double boundary_bytes(const struct boundary *boundary)
{
    return 12 * (double)boundary->terms.starts[boundary->count] + (4 + 8 + 16) * (double)boundary->count;
}
