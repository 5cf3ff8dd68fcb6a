#include "solver/ops.h"

#include "base/clock.h"

static const struct backend *begin(struct level *level, enum kernel kernel)
{
    timeline_charge(&level->hierarchy->timeline, (int)kernel + (kernel == KERNEL_MG ? level->depth : 0));
    return level->hierarchy->backend;
}

static bool takes_shortcuts(const struct level *level)
{
    return level->hierarchy->rules == RULES_VENDOR;
}

static bool has_halo(const struct level *level)
{
    return level->halo.sends.count + level->halo.receives.count > 0;
}

static void post_messages(struct level *level)
{
    struct halo_buffers buffers = level->hierarchy->backend->halo_buffers(level->a);
    exchange_start(level->exchange, buffers.send, buffers.receive);
}

/* Work between start_halo and finish_halo overlaps the exchange. The host posts the messages before it does
   such work itself, but after it has queued the work on a device, since posting waits for the packing. */
static void start_halo(struct level *level, const struct vector *x)
{
    const struct backend *backend = level->hierarchy->backend;
    if (!has_halo(level))
        return;
    backend->pack(level->a, x);
    if (!backend->asynchronous)
        post_messages(level);
}

static void finish_halo(struct level *level)
{
    const struct backend *backend = level->hierarchy->backend;
    struct timeline *timeline = &level->hierarchy->timeline;
    if (!has_halo(level))
        return;
    if (backend->asynchronous)
        post_messages(level);
    double start = clock_seconds();
    exchange_finish(level->exchange);
    if (timeline->running)
        timeline->halo_wait_seconds += clock_seconds() - start;
    backend->unpack(level->a);
}

static void sum_over_ranks(struct hierarchy *hierarchy, enum scalar scalar)
{
    if (comm_size() == 1)
        return;
    double local = hierarchy->backend->read_scalar(hierarchy->device, scalar);
    double start = clock_seconds();
    double sum = comm_sum(local);
    if (hierarchy->timeline.running)
        hierarchy->timeline.allreduce_seconds += clock_seconds() - start;
    hierarchy->backend->write_scalar(hierarchy->device, scalar, sum);
}

static void settle_norm(struct hierarchy *hierarchy)
{
    if (hierarchy->norm_is_local)
        sum_over_ranks(hierarchy, SCALAR_RR);
    hierarchy->norm_is_local = false;
}

void ops_copy(struct level *level, struct vector *to, const struct vector *from)
{
    begin(level, KERNEL_WAXPBY)->copy(to, from);
}

void ops_combine(struct level *level, struct vector *w, const struct vector *x, struct ratio factor,
                 const struct vector *y)
{
    begin(level, KERNEL_WAXPBY)->combine(w, x, factor, y);
}

void ops_dot(struct level *level, const struct vector *x, const struct vector *y, enum scalar result)
{
    begin(level, KERNEL_DDOT)->dot(x, y, result);
    if (result == SCALAR_RR)
        level->hierarchy->norm_is_local = false;
    settle_norm(level->hierarchy);
    sum_over_ranks(level->hierarchy, result);
}

void ops_update_residual(struct level *level, struct vector *r, struct ratio factor, const struct vector *y)
{
    const struct backend *backend = begin(level, KERNEL_WAXPBY);
    if (takes_shortcuts(level)) {
        backend->shortcuts->update_with_norm(r, factor, y, SCALAR_RR);
    } else {
        backend->combine(r, r, factor, y);
        begin(level, KERNEL_DDOT)->dot(r, r, SCALAR_RR);
    }
    level->hierarchy->norm_is_local = true;
}

double ops_read(struct level *level, enum scalar scalar)
{
    const struct backend *backend = begin(level, KERNEL_DDOT);
    settle_norm(level->hierarchy);
    return backend->read_scalar(level->hierarchy->device, scalar);
}

static void multiply(struct level *level, const struct vector *x, struct vector *y)
{
    const struct backend *backend = level->hierarchy->backend;
    start_halo(level, x);
    backend->product_local(level->a, x, y);
    finish_halo(level);
    backend->product_rest(level->a, y);
}

void ops_product(struct level *level, const struct vector *x, struct vector *y)
{
    begin(level, KERNEL_SPMV);
    multiply(level, x, y);
}

void ops_smooth_from_zero(struct level *level, const struct vector *r, struct vector *x)
{
    const struct backend *backend = begin(level, KERNEL_MG);
    if (takes_shortcuts(level)) {
        backend->shortcuts->sweep_from_zero(level->a, r, x);
    } else {
        backend->zero(x);
        ops_smooth(level, r, x);
    }
}

void ops_restrict_residual(struct level *level, const struct vector *r, const struct vector *x,
                           struct vector *coarse_r)
{
    const struct backend *backend = begin(level, KERNEL_MG);
    if (takes_shortcuts(level)) {
        start_halo(level, x);
        backend->shortcuts->coarse_residual_local(level->a, r, x, coarse_r);
        finish_halo(level);
        backend->shortcuts->coarse_residual_rest(level->a, coarse_r);
    } else {
        multiply(level, x, level->az);
        backend->restrict_difference(level->a, r, level->az, coarse_r);
    }
}

void ops_prolong(struct level *level, const struct vector *coarse_x, struct vector *x)
{
    begin(level, KERNEL_MG)->prolong(level->a, coarse_x, x);
}

void ops_smooth(struct level *level, const struct vector *r, struct vector *x)
{
    const struct backend *backend = begin(level, KERNEL_MG);
    start_halo(level, x);
    if (takes_shortcuts(level)) {
        backend->shortcuts->sweep_local(level->a, x);
        finish_halo(level);
        backend->shortcuts->sweep_rest(level->a, r, x);
    } else {
        finish_halo(level);
        backend->sweep(level->a, r, x);
    }
}
