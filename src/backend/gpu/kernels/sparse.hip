// The products of the timed phase, with one thread for each row.
// A stored nonzero costs 12 bytes, and each kernel's comment gives the other bytes that it moves for a row.
#include "backend/gpu/kernels/rows.hpp"

static __device__ inline double row_product(const stored_matrix &a, int32_t i, const double *x, double own_x)
{
    Nonzeros lower = nonzeros_of(a.lower, i), upper = nonzeros_of(a.upper, i);
    double own = GPU_STREAM_LOAD(a.diagonal + i) * own_x;
    return times(upper, x, times(lower, x, own));
}

// By the row's number and not the thread's, so that no setting changes the order of the additions.
static __device__ inline void store_group_sum(double term, int32_t row, int32_t rows, double *sums)
{
#pragma unroll
    for (int lanes = SUMMED_ROWS / 2; lanes > 0; lanes /= 2)
        term += GPU_SHUFFLE_DOWN(term, lanes);
    if (row % SUMMED_ROWS == 0 && row < rows)
        sums[row / SUMMED_ROWS] = term;
}

// 24 bytes: D, x, y.
ROW_KERNEL void spmv(stored_matrix a, const double *x, double *y)
{
    int32_t i = interleaved_position(a);
    if (i < a.rows)
        y[i] = row_product(a, i, x, x[i]);
}

// 24.25 bytes.
ROW_KERNEL void spmv_dot(stored_matrix a, const double *x, double *y, double *sums)
{
    int32_t i = interleaved_position(a);
    double own_x = 0, result = 0;
    if (i < a.rows) {
        own_x = x[i];
        y[i] = result = row_product(a, i, x, own_x);
    }
    store_group_sum(own_x * result, i, a.rows, sums);
}

ROW_KERNEL void ghost_spmv(boundary_rows boundary, double *y)
{
    int32_t index = thread_number();
    if (index < boundary.count)
        y[boundary.positions[index]] += ghost_sum(boundary, index);
}

ROW_KERNEL void ghost_spmv_dot(boundary_rows boundary, const double *x, double *y, double *sums)
{
    int32_t index = thread_number();
    double term = 0;
    if (index < boundary.count) {
        int32_t i = boundary.positions[index];
        double sum = ghost_sum(boundary, index);
        y[i] += sum;
        term = x[i] * sum;
    }
    store_group_sum(term, index, boundary.count, sums);
}

ROW_KERNEL void ghost_sums(boundary_rows boundary)
{
    int32_t index = thread_number();
    if (index < boundary.count)
        boundary.sums[index] = ghost_sum(boundary, index);
}

// 16 bytes: x, u.
ROW_KERNEL void upper_spmv(stored_matrix a, const double *x, double *u)
{
    int32_t i = interleaved_position(a);
    if (i < a.rows)
        u[i] = times(nonzeros_of(a.upper, i), x);
}

// 32 bytes for a coarse point: two positions, r, t, coarse r; and x.
ROW_KERNEL void coarse_residual(sliced_rows lower, coarse_points points, const double *r, const double *t,
                                const double *x, double *coarse_r)
{
    int32_t point = thread_number();
    if (point >= points.count)
        return;
    int32_t i = points.fine[point], target = points.coarse[point];
    double known = GPU_STREAM_LOAD(r + i) - GPU_STREAM_LOAD(t + i);
    coarse_r[target] = known - times(nonzeros_of(lower, i), x);
}

ROW_KERNEL void coarse_ghost_residual(boundary_rows boundary, coarse_points points, double *coarse_r)
{
    int32_t point = thread_number();
    if (point >= points.count)
        return;
    int32_t index = boundary_index(boundary, points.fine[point]);
    if (index != NO_INDEX)
        coarse_r[points.coarse[point]] -= ghost_sum(boundary, index);
}

ROW_KERNEL void undo_backward(stored_matrix a, const double *x, double *w)
{
    int32_t i = interleaved_position(a);
    if (i < a.rows)
        w[i] = x[i] + times(nonzeros_of(a.upper, i), x) / a.diagonal[i];
}

ROW_KERNEL void undo_forward(stored_matrix a, const double *w, double *y)
{
    int32_t i = interleaved_position(a);
    if (i < a.rows)
        y[i] = a.diagonal[i] * w[i] + times(nonzeros_of(a.lower, i), w);
}

void launch_spmv(queue queue, const stored_matrix *a, const double *x, double *y)
{
    LAUNCH_ROWS(spmv, queue, a->rows, *a, x, y);
}

void launch_ghost_spmv(queue queue, const stored_matrix *a, double *y)
{
    LAUNCH_ROWS(ghost_spmv, queue, a->boundary.count, a->boundary, y);
}

void launch_spmv_dot(queue queue, const stored_matrix *a, const double *x, double *y, double *sums)
{
    LAUNCH_ROWS(spmv_dot, queue, a->rows, *a, x, y, sums);
}

void launch_ghost_spmv_dot(queue queue, const stored_matrix *a, const double *x, double *y, double *sums)
{
    LAUNCH_ROWS(ghost_spmv_dot, queue, a->boundary.count, a->boundary, x, y, sums);
}

void launch_ghost_sums(queue queue, const stored_matrix *a)
{
    LAUNCH_ROWS(ghost_sums, queue, a->boundary.count, a->boundary);
}

void launch_upper_spmv(queue queue, const stored_matrix *a, const double *x, double *u)
{
    LAUNCH_ROWS(upper_spmv, queue, a->rows, *a, x, u);
}

void launch_coarse_residual(queue queue, const stored_matrix *a, coarse_points points, const double *r,
                            const double *t, const double *x, double *coarse_r)
{
    LAUNCH_ROWS(coarse_residual, queue, points.count, a->lower, points, r, t, x, coarse_r);
}

void launch_coarse_ghost_residual(queue queue, const stored_matrix *a, coarse_points points, double *coarse_r)
{
    if (a->boundary.count > 0)
        LAUNCH_ROWS(coarse_ghost_residual, queue, points.count, a->boundary, points, coarse_r);
}

void launch_undo_symgs(queue queue, const stored_matrix *a, const double *x, double *w, double *y)
{
    LAUNCH_ROWS(undo_backward, queue, a->rows, *a, x, w);
    LAUNCH_ROWS(undo_forward, queue, a->rows, *a, w, y);
}
