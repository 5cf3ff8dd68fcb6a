/* The GPU back end: one source for AMD, NVIDIA and the emulator. Here are its table, and the operations that
   are a launch or two. docs/backends.md gives the plan, and traffic.c counts the bytes. */
#include "backend/gpu/matrix.h"

static void spmv_local(struct matrix *a, const struct vector *x, struct vector *y)
{
    launch_spmv(a->device->queue, &a->stored, x->values, y->values);
}

static void spmv_rest(struct matrix *a, struct vector *y)
{
    launch_ghost_spmv(a->device->queue, &a->stored, y->values);
}

static void restrict_difference(struct matrix *a, const struct vector *r, const struct vector *ax,
                                struct vector *coarse_r)
{
    launch_restrict_difference(a->device->queue, a->coarse, r->values, ax->values, coarse_r->values);
}

static void prolong(struct matrix *a, const struct vector *coarse_x, struct vector *x)
{
    launch_prolong(a->device->queue, a->coarse, coarse_x->values, x->values);
}

static void undo_symgs(struct matrix *a, const struct vector *x, struct vector *y)
{
    struct vector *between = gpu_create_vector(a);
    launch_undo_symgs(a->device->queue, &a->stored, x->values, between->values, y->values);
    gpu_destroy_vector(between);
}

static void coarse_residual_local(struct matrix *a, const struct vector *r, const struct vector *x,
                                  struct vector *coarse_r)
{
    launch_coarse_residual(a->device->queue, &a->stored, a->coarse, r->values, a->t, x->values,
                           coarse_r->values);
}

static void coarse_residual_rest(struct matrix *a, struct vector *coarse_r)
{
    launch_coarse_ghost_residual(a->device->queue, &a->stored, a->coarse, coarse_r->values);
}

static void spmv_dot_local(struct matrix *a, const struct vector *x, struct vector *y)
{
    launch_spmv_dot(a->device->queue, &a->stored, x->values, y->values, a->t);
}

static void spmv_dot_rest(struct matrix *a, const struct vector *x, struct vector *y, enum scalar result)
{
    const struct device *device = a->device;
    int32_t local_sums = summed_groups(a->stored.rows);
    launch_ghost_spmv_dot(device->queue, &a->stored, x->values, y->values, a->t + local_sums);
    launch_sum(device->queue, local_sums + summed_groups(a->stored.boundary.count), a->t,
               (struct reduction){device->partial_sums, device->scalars + result});
}

static int32_t predict_period(const struct geometry *geometry, double promised_gbs)
{
    const int *sides = geometry->local;
    return gpu_period(STAGE_ROWS_PER_GBS * promised_gbs, (double)sides[0] * sides[1] * sides[2], sides[2]);
}

static const struct shortcuts SHORTCUTS = {
    .symgs_from_zero = gpu_symgs_from_zero,
    .coarse_residual_local = coarse_residual_local,
    .coarse_residual_rest = coarse_residual_rest,
    .symgs_local = gpu_symgs_local,
    .symgs_rest = gpu_symgs_rest,
    .spmv_dot_local = spmv_dot_local,
    .spmv_dot_rest = spmv_dot_rest,
    .update_with_norm = gpu_update_with_norm,
};

static const struct backend BACKEND = {
    .name = "gpu",
    .vendor = GPU_VENDOR,
    .asynchronous = true,
    .shortcuts = &SHORTCUTS,
    .schedules = &GPU_SCHEDULES,
    .memory = &GPU_MEMORY,
#ifdef HAVE_NCCL
    .nccl = &GPU_NCCL,
#endif
    .list_devices = gpu_list_devices,
    .claim = gpu_claim,
    .open = gpu_open,
    .close = gpu_close,
    .describe = gpu_describe,
    .wait = gpu_wait,
    .predict_peak_bytes = gpu_predict_peak_bytes,
    .predict_matrix_bytes = gpu_predict_matrix_bytes,
    .predict_period = predict_period,
    .memory_use = gpu_memory_use,
    .reserve = gpu_reserve,
    .time_reads = gpu_time_reads,
    .mark = gpu_mark,
    .read_marks = gpu_read_marks,
    .generate = gpu_generate,
    .import = gpu_import,
    .destroy = gpu_destroy,
    .nonzeros = gpu_nonzeros,
    .list_ghosts = gpu_list_ghosts,
    .connect = gpu_connect,
    .optimize = gpu_optimize,
    .traffic = gpu_traffic,
    .sweep_order = gpu_sweep_order,
    .read_diagonal = gpu_read_diagonal,
    .write_diagonal = gpu_write_diagonal,
    .create_vector = gpu_create_vector,
    .destroy_vector = gpu_destroy_vector,
    .generate_rhs = gpu_generate_rhs,
    .write_vector = gpu_write_vector,
    .read_vector = gpu_read_vector,
    .zero = gpu_zero,
    .copy = gpu_copy,
    .waxpby = gpu_waxpby,
    .dot = gpu_dot,
    .read_scalar = gpu_read_scalar,
    .write_scalar = gpu_write_scalar,
    .pack = gpu_pack,
    .halo_buffers = gpu_halo_buffers,
    .unpack = gpu_unpack,
    .spmv_local = spmv_local,
    .spmv_rest = spmv_rest,
    .symgs = gpu_symgs,
    .restrict_difference = restrict_difference,
    .prolong = prolong,
    .undo_symgs = undo_symgs,
};

const struct backend *gpu_backend(void)
{
    return &BACKEND;
}
