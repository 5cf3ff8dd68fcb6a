// The matrix operations of the timed phase, with one thread for each row.
// A stored term costs 12 bytes, and each kernel's comment gives the other bytes that it moves for a row.
#include "backend/gpu/kernels/rows.hpp"

// Without the second bound, nvcc keeps to 32 registers, and splits each batch into several trips to memory.
#define ROW_KERNEL static __global__ __launch_bounds__(MAX_ROW_BLOCK_THREADS, 2)

// 24 bytes: D, x, y.
ROW_KERNEL void product(stored_matrix a, const double *x, double *y)
{
    int32_t i = interleaved_position(a);
    if (i >= a.rows)
        return;
    Terms lower = terms_of(a.lower, i), upper = terms_of(a.upper, i);
    double own = GPU_STREAM_LOAD(a.diagonal + i) * x[i];
    y[i] = times(lower, x) + times(upper, x) + own;
}

ROW_KERNEL void ghost_product(boundary_rows boundary, double *y)
{
    int32_t index = thread_number();
    if (index < boundary.count)
        y[boundary.positions[index]] += ghost_sum(boundary, index);
}

ROW_KERNEL void ghost_sums(boundary_rows boundary)
{
    int32_t index = thread_number();
    if (index < boundary.count)
        boundary.sums[index] = ghost_sum(boundary, index);
}

// 16 bytes: x, u.
ROW_KERNEL void upper_product(stored_matrix a, const double *x, double *u)
{
    int32_t i = interleaved_position(a);
    if (i < a.rows)
        u[i] = times(terms_of(a.upper, i), x);
}

// 32 bytes: r, D, t, x; and the earlier classes' x.
ROW_KERNEL void forward_from_zero(stored_matrix a, span span, const double *r, double *t, double *x)
{
    int32_t i;
    if (!find_position(span, i))
        return;
    double rhs = GPU_STREAM_LOAD(r + i), diagonal = GPU_STREAM_LOAD(a.diagonal + i);
    double rest = rhs - times(terms_of(a.lower, i), x);
    t[i] = rest;
    x[i] = rest / diagonal;
}

// 40 bytes: r, D, u, t, x; and the earlier classes' x.
ROW_KERNEL void forward(stored_matrix a, span span, const double *r, double *t, double *x)
{
    int32_t i;
    if (!find_position(span, i))
        return;
    int32_t index = boundary_index(a.boundary, i);
    Terms lower = terms_of(a.lower, i);
    double rhs = GPU_STREAM_LOAD(r + i), diagonal = GPU_STREAM_LOAD(a.diagonal + i), u = t[i];
    double known = rhs - stored_ghost_sum(a.boundary, index);
    double rest = known - times(lower, x);
    t[i] = rest;
    x[i] = (rest - u) / diagonal;
}

// 24 bytes: t, D, x; and the later classes' x.
ROW_KERNEL void backward(stored_matrix a, span span, const double *t, double *x)
{
    int32_t i;
    if (!find_position(span, i))
        return;
    double rest = GPU_STREAM_LOAD(t + i), diagonal = GPU_STREAM_LOAD(a.diagonal + i);
    x[i] = (rest - times(terms_of(a.upper, i), x)) / diagonal;
}

// 24 bytes: r, D, x; and the other classes' x.
ROW_KERNEL void relax(stored_matrix a, span span, const double *r, double *x)
{
    int32_t i;
    if (!find_position(span, i))
        return;
    int32_t index = boundary_index(a.boundary, i);
    Terms lower = terms_of(a.lower, i), upper = terms_of(a.upper, i);
    double rhs = GPU_STREAM_LOAD(r + i), diagonal = GPU_STREAM_LOAD(a.diagonal + i);
    double known = rhs - stored_ghost_sum(a.boundary, index);
    x[i] = (known - times(lower, x) - times(upper, x)) / diagonal;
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
    coarse_r[target] = known - times(terms_of(lower, i), x);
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
        w[i] = x[i] + times(terms_of(a.upper, i), x) / a.diagonal[i];
}

ROW_KERNEL void undo_forward(stored_matrix a, const double *w, double *y)
{
    int32_t i = interleaved_position(a);
    if (i < a.rows)
        y[i] = a.diagonal[i] * w[i] + times(terms_of(a.lower, i), w);
}

#define LAUNCH_ROWS(kernel, queue, rows, ...)                                                                \
    LAUNCH_BLOCKS(kernel, queue, blocks_for(rows, (queue).row_block_threads), (queue).row_block_threads,     \
                  __VA_ARGS__)

static int32_t threads_for(span span)
{
    return span.end - slice_edge(span.first);
}

void launch_product(queue queue, const stored_matrix *a, const double *x, double *y)
{
    LAUNCH_ROWS(product, queue, a->rows, *a, x, y);
}

void launch_ghost_product(queue queue, const stored_matrix *a, double *y)
{
    LAUNCH_ROWS(ghost_product, queue, a->boundary.count, a->boundary, y);
}

void launch_ghost_sums(queue queue, const stored_matrix *a)
{
    LAUNCH_ROWS(ghost_sums, queue, a->boundary.count, a->boundary);
}

void launch_upper_product(queue queue, const stored_matrix *a, const double *x, double *u)
{
    LAUNCH_ROWS(upper_product, queue, a->rows, *a, x, u);
}

void launch_forward_from_zero(queue queue, const stored_matrix *a, span span, const double *r, double *t,
                              double *x)
{
    LAUNCH_ROWS(forward_from_zero, queue, threads_for(span), *a, span, r, t, x);
}

void launch_forward(queue queue, const stored_matrix *a, span span, const double *r, double *t, double *x)
{
    LAUNCH_ROWS(forward, queue, threads_for(span), *a, span, r, t, x);
}

void launch_backward(queue queue, const stored_matrix *a, span span, const double *t, double *x)
{
    LAUNCH_ROWS(backward, queue, threads_for(span), *a, span, t, x);
}

void launch_relax(queue queue, const stored_matrix *a, span span, const double *r, double *x)
{
    LAUNCH_ROWS(relax, queue, threads_for(span), *a, span, r, x);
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

void launch_undo_sweep(queue queue, const stored_matrix *a, const double *x, double *w, double *y)
{
    LAUNCH_ROWS(undo_backward, queue, a->rows, *a, x, w);
    LAUNCH_ROWS(undo_forward, queue, a->rows, *a, w, y);
}
