#include "solver/ops.h"

#include "comm/activity.h"
#include "solver/transport.h"

_Static_assert((int)REGION_LEVELS == (int)LEVELS, "each level has its own regions");

static const struct backend *charge(struct level *level, enum kernel kernel)
{
    timeline_charge(&level->hierarchy->timeline, (int)kernel + (kernel == KERNEL_MG ? level->depth : 0));
    return level->hierarchy->backend;
}

/* Every operation stands between begin and end. */
static const struct backend *begin(struct level *level, enum kernel kernel, enum region region)
{
    const struct backend *backend = charge(level, kernel);
    if (trace_is_on()) {
        record_enter(region);
        timeline_label(&level->hierarchy->timeline, current_gpu_visit());
    }
    return backend;
}

static void end(struct level *level)
{
    activity_step();
    if (trace_is_on()) {
        timeline_label(&level->hierarchy->timeline, NO_GPU_VISIT);
        record_leave();
    }
}

static const struct shortcuts *shortcuts_of(const struct level *level)
{
    return &level->hierarchy->shortcuts;
}

/* Work between start_halo and finish_halo overlaps the exchange. */
static void start_halo(struct level *level, const struct vector *x)
{
    if (level_has_halo(level))
        level->hierarchy->transport->start_halo(level, x);
}

static void finish_halo(struct level *level)
{
    if (level_has_halo(level))
        level->hierarchy->transport->finish_halo(level);
}

static void sum_over_ranks(struct hierarchy *hierarchy, enum scalar scalar)
{
    if (comm_size() > 1)
        hierarchy->transport->sum(hierarchy, scalar);
}

void ops_copy(struct level *level, struct vector *to, const struct vector *from)
{
    begin(level, KERNEL_WAXPBY, REGION_COPY)->copy(to, from);
    end(level);
}

void ops_waxpby(struct level *level, struct vector *w, const struct vector *x, struct ratio factor,
                const struct vector *y)
{
    begin(level, KERNEL_WAXPBY, REGION_WAXPBY)->waxpby(w, x, factor, y);
    end(level);
}

void ops_dot(struct level *level, const struct vector *x, const struct vector *y, enum scalar result)
{
    begin(level, KERNEL_DDOT, REGION_DOT)->dot(x, y, result);
    sum_over_ranks(level->hierarchy, result);
    end(level);
}

void ops_update_residual(struct level *level, struct vector *r, struct ratio factor, const struct vector *y)
{
    const struct backend *backend = begin(level, KERNEL_WAXPBY, REGION_UPDATE_RESIDUAL);
    if (shortcuts_of(level)->update_with_norm) {
        shortcuts_of(level)->update_with_norm(r, factor, y, SCALAR_RR);
    } else {
        backend->waxpby(r, r, factor, y);
        charge(level, KERNEL_DDOT)->dot(r, r, SCALAR_RR);
    }
    charge(level, KERNEL_DDOT);
    sum_over_ranks(level->hierarchy, SCALAR_RR);
    end(level);
}

double ops_read(struct level *level, enum scalar scalar)
{
    const struct backend *backend = begin(level, KERNEL_DDOT, REGION_READ_SCALAR);
    double value = backend->read_scalar(level->hierarchy->device, scalar);
    end(level);
    return value;
}

static void multiply(struct level *level, const struct vector *x, struct vector *y)
{
    const struct backend *backend = level->hierarchy->backend;
    start_halo(level, x);
    backend->spmv_local(level->a, x, y);
    finish_halo(level);
    backend->spmv_rest(level->a, y);
}

void ops_spmv(struct level *level, const struct vector *x, struct vector *y)
{
    begin(level, KERNEL_SPMV, REGION_SPMV + level->depth);
    multiply(level, x, y);
    end(level);
}

void ops_spmv_dot(struct level *level, const struct vector *x, struct vector *y, enum scalar result)
{
    if (!shortcuts_of(level)->spmv_dot_local) {
        ops_spmv(level, x, y);
        ops_dot(level, x, y, result);
        return;
    }
    begin(level, KERNEL_SPMV, REGION_SPMV + level->depth);
    start_halo(level, x);
    shortcuts_of(level)->spmv_dot_local(level->a, x, y);
    finish_halo(level);
    shortcuts_of(level)->spmv_dot_rest(level->a, x, y, result);
    end(level);
    begin(level, KERNEL_DDOT, REGION_DOT);
    sum_over_ranks(level->hierarchy, result);
    end(level);
}

static void smooth(struct level *level, const struct vector *r, struct vector *x)
{
    const struct backend *backend = level->hierarchy->backend;
    start_halo(level, x);
    if (shortcuts_of(level)->symgs_local) {
        shortcuts_of(level)->symgs_local(level->a, x);
        finish_halo(level);
        shortcuts_of(level)->symgs_rest(level->a, r, x);
    } else {
        finish_halo(level);
        backend->symgs(level->a, r, x);
    }
}

void ops_symgs_from_zero(struct level *level, const struct vector *r, struct vector *x)
{
    const struct backend *backend = begin(level, KERNEL_MG, REGION_PRESMOOTH + level->depth);
    if (shortcuts_of(level)->symgs_from_zero) {
        shortcuts_of(level)->symgs_from_zero(level->a, r, x);
    } else {
        backend->zero(x);
        smooth(level, r, x);
    }
    end(level);
}

void ops_restrict_residual(struct level *level, const struct vector *r, const struct vector *x,
                           struct vector *coarse_r)
{
    const struct backend *backend = begin(level, KERNEL_MG, REGION_RESTRICT + level->depth);
    if (shortcuts_of(level)->coarse_residual_local) {
        start_halo(level, x);
        shortcuts_of(level)->coarse_residual_local(level->a, r, x, coarse_r);
        finish_halo(level);
        shortcuts_of(level)->coarse_residual_rest(level->a, coarse_r);
    } else {
        multiply(level, x, level->az);
        backend->restrict_difference(level->a, r, level->az, coarse_r);
    }
    end(level);
}

void ops_prolong(struct level *level, const struct vector *coarse_x, struct vector *x)
{
    begin(level, KERNEL_MG, REGION_PROLONG + level->depth)->prolong(level->a, coarse_x, x);
    end(level);
}

void ops_symgs(struct level *level, const struct vector *r, struct vector *x)
{
    begin(level, KERNEL_MG, REGION_POSTSMOOTH + level->depth);
    smooth(level, r, x);
    end(level);
}
