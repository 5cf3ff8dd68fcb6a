/* Symmetric Gauss-Seidel sweeps, in the level's schedule. traffic.c counts their bytes. */
#include "backend/gpu/matrix.h"

static void order_streams(const struct device *device, hipStream_t earlier, hipStream_t later)
{
    GPU_CHECK(hipEventRecord(device->lanes_meet, earlier));
    GPU_CHECK(hipStreamWaitEvent(later, device->lanes_meet, 0));
}

/* Stages first up to end. For ROCm's captures, the lanes part only after a whole stage: before any launch, an
   event would keep its nodes of the last graph. And they wait only for the first lane, and it for them: two
   others that wait for each other send ROCm into endless recursion. */
static void launch_stages(const struct matrix *a, struct half_sweep half, int32_t first, int32_t end,
                          bool backward)
{
    const struct device *device = a->device;
    int lanes = 1;
    for (int32_t step = 0; step < end - first; step++) {
        while (step > 0 && a->schedule.ordering == BY_STREAMS && lanes < a->stages.lanes)
            order_streams(device, device->lanes[0], device->lanes[lanes++]);
        int32_t stage = backward ? end - 1 - step : first + step;
        const int32_t *starts = a->stages.starts + (int64_t)stage * a->stages.lanes;
        for (int lane = 0; lane < lanes; lane++)
            launch_stage((struct queue){device->lanes[lane], device->queue.row_block_threads}, &a->stored,
                         half, (struct span){starts[lane], starts[lanes > 1 ? lane + 1 : a->stages.lanes]});
    }
    for (int lane = 1; lane < lanes; lane++)
        order_streams(device, device->lanes[lane], device->lanes[0]);
}

static void launch_half(const struct matrix *a, struct half_sweep half, int32_t stages, bool backward)
{
    if (half.update != FORWARD_FROM_ZERO && half.update != BACKWARD)
        launch_ghost_sums(a->device->queue, &a->stored);
    int32_t join = a->stages.join < stages ? a->stages.join : stages;
    if (a->schedule.ordering == BY_FLAGS) {
        launch_with_flags(a->device->queue, &a->stored, half, stage_start(a, stages), backward, a->flags);
    } else {
        launch_stages(a, half, backward ? join : 0, backward ? stages : join, backward);
        launch_stages(a, half, backward ? 0 : join, backward ? join : stages, backward);
    }
}

/* The last stage has no nonzeros in U, so the forward half leaves it finished. The strict rules sweep it
 * again. */
static void launch_sweep(const struct matrix *a, struct half_sweep half)
{
    launch_half(a, half, a->swept_stages, false);
    half.update = half.update == RELAX ? RELAX : BACKWARD;
    launch_half(a, half, a->swept_stages - (half.update == BACKWARD), true);
}

static struct half_sweep forward_half(const struct matrix *a, enum row_update update, const struct vector *r,
                                      struct vector *x)
{
    return (struct half_sweep){update, r->values, a->t, x->values};
}

static void run_sweep(struct matrix *a, struct half_sweep forward)
{
    if (a->schedule.graph)
        GPU_CHECK(hipGraphLaunch(gpu_graph_of(a, forward, launch_sweep), a->device->queue.stream));
    else
        launch_sweep(a, forward);
}

static enum row_update general_update(const struct matrix *a)
{
    return a->schedule.upper_inside ? FORWARD_WITH_UPPER : FORWARD_AFTER_UPPER;
}

void gpu_symgs(struct matrix *a, const struct vector *r, struct vector *x)
{
    run_sweep(a, forward_half(a, RELAX, r, x));
}

void gpu_symgs_from_zero(struct matrix *a, const struct vector *r, struct vector *x)
{
    run_sweep(a, forward_half(a, FORWARD_FROM_ZERO, r, x));
}

void gpu_symgs_local(struct matrix *a, const struct vector *x)
{
    struct stored_matrix swept = a->stored;
    swept.rows = stage_start(a, a->swept_stages);
    swept.slice_order = swept.rows < a->stored.rows ? NULL : swept.slice_order;
    if (!a->schedule.upper_inside)
        launch_upper_spmv(a->device->queue, &swept, x->values, a->t);
}

void gpu_symgs_rest(struct matrix *a, const struct vector *r, struct vector *x)
{
    run_sweep(a, forward_half(a, general_update(a), r, x));
}

void gpu_prepare_sweeps(struct matrix *a, const struct vector *r, struct vector *x)
{
    if (!a->schedule.graph)
        return;
    gpu_graph_of(a, forward_half(a, a->rules == RULES_STRICT ? RELAX : FORWARD_FROM_ZERO, r, x),
                 launch_sweep);
    if (a->rules == RULES_VENDOR && a->levels_below > 0)
        gpu_graph_of(a, forward_half(a, general_update(a), r, x), launch_sweep);
}
