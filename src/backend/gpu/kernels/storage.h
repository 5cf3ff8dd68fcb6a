/* The forms of a matrix in device memory, shared by the host code and the kernels.
   A "row" is a natural row number. A "position" is a row's place in the sweep, and in every vector. */
#pragma once

#include "base/inline.h"

#include <stdint.h>

enum { NO_INDEX = -1, SLICE_ROWS = 64 };

/* The local off-diagonal nonzeros before optimizing: row after row, each padded with NO_INDEX to `width`.
   That is even, so that they can be loaded in pairs. */
struct staged_rows {
    int32_t rows, width;
    int32_t *columns;
    double *values;
};

SHARED_INLINE struct staged_rows staged_shape(int32_t rows, int32_t longest_row)
{
    struct staged_rows staged = {rows, longest_row + longest_row % 2, 0, 0};
    return staged;
}

SHARED_INLINE int64_t staged_row_start(const struct staged_rows *staged, int32_t row)
{
    return (int64_t)row * staged->width;
}

/* Sliced ELL by position. A slice holds the first pair of nonzeros of each of its SLICE_ROWS positions, then
   the second pair and so on, so neighbouring threads read neighbouring 16 bytes of values. An odd last
   nonzero stands alone. Padding is a zero in column `rows`, where every vector holds a zero. */
struct sliced_rows {
    int64_t *starts; /* one for each slice, and the total */
    int32_t *columns;
    double *values;
};

SHARED_INLINE int32_t slice_count(int32_t rows)
{
    return (rows + SLICE_ROWS - 1) / SLICE_ROWS;
}

/* A stage may start inside a slice. Its blocks start at the slice's edge, which keeps the loads aligned. */
SHARED_INLINE int32_t slice_edge(int32_t position)
{
    return position - position % SLICE_ROWS;
}

/* H, compressed over the boundary rows: those that have ghost nonzeros. All NULL if there are none. */
struct boundary_rows {
    int32_t count;
    int32_t *positions; /* rows, until the matrix is optimized */
    int32_t *index_of;  /* for each position its boundary row, or NO_INDEX */
    int64_t *starts;
    int32_t *slots; /* into ghosts */
    double *values;
    double *ghosts;
    double *sums; /* H g, for the sweeps */
};

struct stored_matrix {
    int32_t rows;
    struct sliced_rows lower, upper;
    double *diagonal;
    struct boundary_rows boundary;
    int32_t *slice_order; /* for passes whose rows are independent; NULL to go by position */
};

/* The coarse points' positions on both levels, in ascending order of the fine ones. */
struct coarse_points {
    int32_t count;
    int32_t *fine, *coarse;
};

/* Positions first up to end. */
struct span {
    int32_t first, end;
};
