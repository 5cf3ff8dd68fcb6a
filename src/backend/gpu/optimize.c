/* From the staged form to the one that the kernels read. footprint.c mirrors what is allocated here. */
#include "backend/gpu/arrays.h"
#include "backend/gpu/matrix.h"

static void reorder_diagonal(struct matrix *a)
{
    double *natural = a->stored.diagonal;
    a->stored.diagonal = gpu_allocate(a->device, a->stored.rows, sizeof(double));
    launch_gather(a->device->queue, a->stored.rows, a->stored.diagonal, natural, a->row_at);
    gpu_release(a->device, natural);
}

/* Sorted by fine position, so that the residual reads whole slices of L. */
static void locate_coarse_points(struct matrix *a, const struct matrix *coarse, const int32_t *position_of)
{
    struct device *device = a->device;
    int32_t count = a->coarse.count;
    int32_t *fine = gpu_allocate(device, count, sizeof *fine);
    launch_look_up(device->queue, count, fine, a->coarse_point_rows, coarse->row_at);
    launch_look_up(device->queue, count, fine, position_of, fine);
    struct sorted sorted = gpu_sort_indices(device, fine, 1, count, a->stored.rows);
    launch_narrow(device->queue, count, fine, sorted.keys);
    gpu_release(device, sorted.keys);
    a->coarse = (struct coarse_points){count, fine, sorted.origins};
}

/* Releases the counts. */
static int64_t *slice_starts(struct device *device, int32_t rows, int32_t *counts, int64_t *nonzeros)
{
    int64_t *sizes = gpu_allocate_terms(device, slice_count(rows));
    launch_slice_sizes(device->queue, rows, counts, sizes);
    gpu_release(device, counts);
    return gpu_prefix_sums(device, sizes, slice_count(rows), nonzeros);
}

/* Two whole copies of the matrix would not fit, so the old values go before the new columns come.
   The benchmark's peak of memory is here. */
static void convert_nonzeros(struct matrix *a, const int32_t *position_of)
{
    struct device *device = a->device;
    int32_t rows = a->stored.rows;
    struct conversion job = {.staged = a->staged, .position_of = position_of};

    int32_t *lower_counts = gpu_allocate(device, rows, sizeof(int32_t));
    int32_t *upper_counts = gpu_allocate(device, rows, sizeof(int32_t));
    launch_count_sides(device->queue, &job, lower_counts, upper_counts);
    job.lower.starts = slice_starts(device, rows, lower_counts, &a->lower_nonzeros);
    job.upper.starts = slice_starts(device, rows, upper_counts, &a->upper_nonzeros);

    job.lower.values = gpu_allocate(device, a->lower_nonzeros, sizeof(double));
    job.upper.values = gpu_allocate(device, a->upper_nonzeros, sizeof(double));
    launch_convert_values(device->queue, &job);
    gpu_release(device, job.staged.values);

    job.lower.columns = gpu_allocate(device, a->lower_nonzeros, sizeof(int32_t));
    job.upper.columns = gpu_allocate(device, a->upper_nonzeros, sizeof(int32_t));
    launch_convert_columns(device->queue, &job);
    gpu_release(device, job.staged.columns);

    a->staged = (struct staged_rows){0};
    a->stored.lower = job.lower;
    a->stored.upper = job.upper;
}

void gpu_optimize(struct matrix *a, const struct matrix *coarse, enum row_order order, enum rules rules)
{
    struct device *device = a->device;
    int32_t rows = a->stored.rows;
    a->order = order;
    a->rules = rules;
    a->levels_below = coarse ? coarse->levels_below + 1 : 0;
    gpu_order_rows(a);
    int32_t *position_of = gpu_allocate(device, rows, sizeof *position_of);
    launch_invert(device->queue, rows, position_of, a->row_at);

    reorder_diagonal(a);
    if (coarse)
        locate_coarse_points(a, coarse, position_of);
    else
        a->coarse.count = 0;
    gpu_release(device, a->coarse_point_rows);
    a->coarse_point_rows = NULL;

    convert_nonzeros(a, position_of);
    gpu_reorder_halo(a, position_of);
    gpu_release(device, position_of);
    if (rules == RULES_VENDOR)
        a->t = gpu_allocate(device, rows + 1, sizeof(double)); /* one row may need two partial sums */
    gpu_plan_schedules(a);
}

void gpu_sweep_order(const struct matrix *a, int32_t *natural_rows)
{
    gpu_copy_out(a->device, natural_rows, a->row_at, a->stored.rows * sizeof *natural_rows);
}
