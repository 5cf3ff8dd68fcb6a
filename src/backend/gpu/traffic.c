/* The bytes that the launches move, by count. The cache is taken to keep the few layers of x that the layered
   order works on, but not one colour's x until the next, as with a problem that fills the device. */
#include "backend/gpu/matrix.h"

#include <math.h>

enum { WORD = sizeof(double), INDEX = sizeof(int32_t), NONZERO = WORD + INDEX };

struct volumes {
    double rows, points;   /* counts */
    double lower, upper;   /* one pass over the part, with padding and slice starts */
    double ghost;          /* one pass over H and g */
    double boundary_index; /* one pass over index_of, and writing and reading the sums */
    double exchange;       /* packing, and both buffers once more */
    double earlier, later; /* the other stages' x, if each stage reads it from memory */
};

static struct volumes volumes_of(const struct matrix *a)
{
    double rows = a->stored.rows, starts = WORD * (double)slice_count(a->stored.rows);
    struct volumes v = {
        .rows = rows,
        .points = a->coarse.count,
        .lower = NONZERO * (double)a->lower_nonzeros + starts,
        .upper = NONZERO * (double)a->upper_nonzeros + starts,
        .ghost = NONZERO * (double)a->halo.nonzero_count +
                 WORD * ((double)a->stored.boundary.count + a->halo.ghost_count),
        .boundary_index =
            a->stored.boundary.count > 0 ? INDEX * rows + 2.0 * WORD * a->stored.boundary.count : 0,
        .exchange = (INDEX + 3.0 * WORD) * a->halo.send_count + WORD * (double)a->halo.ghost_count,
    };
    for (int32_t stage = 0; stage < a->stages.count; stage++) {
        /* A stage reads no more of x than it has nonzeros. */
        double first = stage_start(a, stage), end = stage_start(a, stage + 1);
        double nonzeros = (end - first) / rows * (double)(a->lower_nonzeros + a->upper_nonzeros);
        v.earlier += WORD * fmin(nonzeros, first);
        v.later += WORD * fmin(nonzeros, rows - end);
    }
    return v;
}

static double spmv_bytes(const struct matrix *a, struct volumes v)
{
    double x_again = a->stored.slice_order ? 0 : v.earlier + v.later;
    double ghost_rows = (INDEX + 2.0 * WORD) * a->stored.boundary.count;
    return v.lower + v.upper + 3 * WORD * v.rows + x_again + v.exchange + v.ghost + ghost_rows;
}

static double prolong_bytes(struct volumes v)
{
    return (2 * INDEX + 3 * WORD) * v.points;
}

static bool keeps_x(const struct matrix *a)
{
    return a->stages.period > 0;
}

static double strict_cycle_bytes(const struct matrix *a, struct volumes v)
{
    double half_sweep = v.lower + v.upper + v.ghost + v.boundary_index + 3 * WORD * v.rows;
    double x_again = keeps_x(a) ? 2 * WORD * v.rows : 2 * (v.earlier + v.later); /* the old x, once a half */
    double sweep = v.exchange + 2 * half_sweep + x_again;
    double first_sweep = WORD * v.rows + sweep;
    if (a->coarse.count == 0)
        return first_sweep;
    double restriction = (2 * INDEX + 3 * WORD) * v.points;
    return first_sweep + spmv_bytes(a, v) + restriction + prolong_bytes(v) + sweep;
}

/* What U x adds to the forward half. */
static double upper_product_bytes(const struct matrix *a, struct volumes v)
{
    if (!a->schedule.upper_inside) /* x, and u written and read */
        return v.upper + 3 * WORD * v.rows + (a->stored.slice_order ? 0 : v.later);
    return v.upper + (keeps_x(a) ? WORD * v.rows : v.later);
}

static double vendor_cycle_bytes(const struct matrix *a, struct volumes v)
{
    double backward = v.upper + 3.0 * WORD * stage_start(a, a->stages.count - 1) + (keeps_x(a) ? 0 : v.later);
    double forward_from_zero = v.lower + 4 * WORD * v.rows + (keeps_x(a) ? 0 : v.earlier);
    if (a->coarse.count == 0)
        return forward_from_zero + backward;

    /* The coarse points come last among the colours, so all their local nonzeros are in L, and these reach
       all other rows. In layers, the third that reach into the next layer of the run are in U. */
    double share = v.points / v.rows, in_lower = keeps_x(a) ? 1 - (1 - 2.0 / a->stages.period) / 3 : 1;
    double residual = share * (in_lower * (v.lower + v.upper) + v.ghost + 2 * v.boundary_index) +
                      (2 * INDEX + 3 * WORD) * v.points + WORD * (v.rows - v.points) + v.exchange;
    double forward = forward_from_zero + upper_product_bytes(a, v) + v.ghost + v.boundary_index + v.exchange;
    return forward_from_zero + backward + residual + prolong_bytes(v) + forward + backward;
}

struct traffic gpu_traffic(const struct matrix *a)
{
    struct volumes v = volumes_of(a);
    bool fused = a->rules == RULES_VENDOR;
    struct traffic traffic = vector_traffic(a->stored.rows, fused);
    traffic.spmv_bytes = spmv_bytes(a, v);
    traffic.cycle_bytes = fused ? vendor_cycle_bytes(a, v) : strict_cycle_bytes(a, v);
    if (fused) /* the partial sums written and read, and the boundary rows' x */
        traffic.spmv_dot_bytes = 2.0 * WORD * v.rows / SUMMED_ROWS + WORD * (double)a->stored.boundary.count;
    return traffic;
}
