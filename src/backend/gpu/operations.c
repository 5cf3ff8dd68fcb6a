/* Products, sweeps and transfers between levels, as sequences of launches. traffic.c counts their bytes. */
#include "backend/gpu/matrix.h"

static struct span class_span(const struct matrix *a, int32_t index)
{
    return (struct span){(int32_t)a->class_starts[index], (int32_t)a->class_starts[index + 1]};
}

void gpu_product_local(struct matrix *a, const struct vector *x, struct vector *y)
{
    launch_product(a->device->queue, &a->stored, x->values, y->values);
}

void gpu_product_rest(struct matrix *a, struct vector *y)
{
    launch_ghost_product(a->device->queue, &a->stored, y->values);
}

static void launch_plain_sweep(const struct matrix *a, const double *r, double *x)
{
    launch_ghost_sums(a->device->queue, &a->stored);
    for (int32_t index = 0; index < a->class_count; index++)
        launch_relax(a->device->queue, &a->stored, class_span(a, index), r, x);
    launch_ghost_sums(a->device->queue, &a->stored);
    for (int32_t index = a->class_count - 1; index >= 0; index--)
        launch_relax(a->device->queue, &a->stored, class_span(a, index), r, x);
}

void gpu_sweep(struct matrix *a, const struct vector *r, struct vector *x)
{
    gpu_run_sweep(a, (struct sweep_call){launch_plain_sweep, r->values, x->values});
}

void gpu_restrict_difference(struct matrix *a, const struct vector *r, const struct vector *ax,
                             struct vector *coarse_r)
{
    launch_restrict_difference(a->device->queue, a->coarse, r->values, ax->values, coarse_r->values);
}

void gpu_prolong(struct matrix *a, const struct vector *coarse_x, struct vector *x)
{
    launch_prolong(a->device->queue, a->coarse, coarse_x->values, x->values);
}

void gpu_undo_sweep(struct matrix *a, const struct vector *x, struct vector *y)
{
    struct vector *between = gpu_create_vector(a);
    launch_undo_sweep(a->device->queue, &a->stored, x->values, between->values, y->values);
    gpu_destroy_vector(between);
}

/* The last class has no terms in U, so the forward half has left it finished. */
static void launch_backward_half(const struct matrix *a, double *x)
{
    for (int32_t index = a->class_count - 2; index >= 0; index--)
        launch_backward(a->device->queue, &a->stored, class_span(a, index), a->kept, x);
}

static void launch_sweep_from_zero(const struct matrix *a, const double *r, double *x)
{
    for (int32_t index = 0; index < a->class_count; index++)
        launch_forward_from_zero(a->device->queue, &a->stored, class_span(a, index), r, a->kept, x);
    launch_backward_half(a, x);
}

static void launch_sweep_rest(const struct matrix *a, const double *r, double *x)
{
    launch_ghost_sums(a->device->queue, &a->stored);
    for (int32_t index = 0; index < a->class_count; index++)
        launch_forward(a->device->queue, &a->stored, class_span(a, index), r, a->kept, x);
    launch_backward_half(a, x);
}

static void sweep_from_zero(struct matrix *a, const struct vector *r, struct vector *x)
{
    gpu_run_sweep(a, (struct sweep_call){launch_sweep_from_zero, r->values, x->values});
}

static void coarse_residual_local(struct matrix *a, const struct vector *r, const struct vector *x,
                                  struct vector *coarse_r)
{
    launch_coarse_residual(a->device->queue, &a->stored, a->coarse, r->values, a->kept, x->values,
                           coarse_r->values);
}

static void coarse_residual_rest(struct matrix *a, struct vector *coarse_r)
{
    launch_coarse_ghost_residual(a->device->queue, &a->stored, a->coarse, coarse_r->values);
}

static void sweep_local(struct matrix *a, const struct vector *x)
{
    launch_upper_product(a->device->queue, &a->stored, x->values, a->kept);
}

static void sweep_rest(struct matrix *a, const struct vector *r, struct vector *x)
{
    gpu_run_sweep(a, (struct sweep_call){launch_sweep_rest, r->values, x->values});
}

const struct shortcuts GPU_SHORTCUTS = {
    .sweep_from_zero = sweep_from_zero,
    .coarse_residual_local = coarse_residual_local,
    .coarse_residual_rest = coarse_residual_rest,
    .sweep_local = sweep_local,
    .sweep_rest = sweep_rest,
    .update_with_norm = gpu_update_with_norm,
};
