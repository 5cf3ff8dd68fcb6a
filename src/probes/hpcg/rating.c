/* HPCG's count of flops and bytes, the rating, and the limit that memory sets to it. */
#include "probes/hpcg/result.h"

#include <math.h>

/* Per iteration and fine row of a large problem: the flops that HPCG credits, and a round figure just below
   the bytes that any back end moves under the vendor rule set. */
#define CREDITED_FLOPS_PER_ROW 374.0
#define LEAST_BYTES_PER_ROW 1500.0

static void set_work(struct work *work, double calls, double flops, double read_bytes, double written_bytes)
{
    work->flops = calls * flops;
    work->read_bytes = calls * read_bytes;
    work->written_bytes = calls * written_bytes;
}

static void add_work(struct work *sum, const struct work *part)
{
    sum->flops += part->flops;
    sum->read_bytes += part->read_bytes;
    sum->written_bytes += part->written_bytes;
    sum->moved_bytes += part->moved_bytes;
}

static void count_multigrid(struct result *result, const struct traffic traffic[LEVELS], double cycles)
{
    struct work *sum = &result->kernels[KERNEL_MG];
    *sum = (struct work){.seconds = sum->seconds};
    for (int depth = 0; depth < LEVELS; depth++) {
        struct level_result *level = &result->levels[depth];
        double n = (double)level->equations, z = (double)level->nonzeros;
        struct work work = {.moved_bytes = cycles * traffic[depth].cycle_bytes};
        if (depth + 1 < LEVELS)
            set_work(&work, cycles, 10 * z, 60 * z + 24 * n, 8 * n + 16 * z);
        else
            set_work(&work, cycles, 4 * z, 24 * z + 8 * n, 8 * n);
        level->moved_bytes = work.moved_bytes;
        add_work(sum, &work);
    }
}

static void count_work(struct result *result, const struct traffic traffic[LEVELS])
{
    double sets = result->set_count, iterations = sets * result->iterations;
    double n = (double)result->levels[0].equations, z = (double)result->levels[0].nonzeros;
    double vector_calls = 3 * iterations + sets, products = iterations + sets;
    struct work *kernels = result->kernels;

    set_work(&kernels[KERNEL_DDOT], vector_calls, 2 * n, 16 * n, 8);
    kernels[KERNEL_DDOT].moved_bytes =
        iterations * (traffic->dot_bytes + traffic->spmv_dot_bytes + traffic->update_norm_bytes) +
        sets * traffic->dot_bytes / 2; /* the first r . r reads one vector */
    set_work(&kernels[KERNEL_WAXPBY], vector_calls, 2 * n, 16 * n, 8 * n);
    kernels[KERNEL_WAXPBY].moved_bytes = vector_calls * traffic->waxpby_bytes;
    set_work(&kernels[KERNEL_SPMV], products, 2 * z, 12 * z + 8 * n, 8 * n);
    kernels[KERNEL_SPMV].moved_bytes = products * traffic->spmv_bytes;
    count_multigrid(result, traffic, iterations);

    result->total = (struct work){.seconds = result->total.seconds};
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        add_work(&result->total, &kernels[kernel]);
    result->bytes_per_iteration = result->total.moved_bytes / iterations;
}

void rate(struct result *result, const struct traffic traffic[LEVELS])
{
    count_work(result, traffic);
    const struct work *total = &result->total;
    double credited_share = (double)REFERENCE_ITERATIONS / result->iterations;
    double setup_charge = result->set_count * result->setup_seconds / 10;
    double optimize_charge = result->set_count * result->optimize_seconds / 10;

    result->credited_flops = total->flops * credited_share;
    result->charged_seconds = total->seconds + setup_charge + optimize_charge;
    result->rating_gflops = 1e-9 * result->credited_flops / result->charged_seconds;
    result->rating_2_4_gflops = 1e-9 * result->credited_flops / (total->seconds + optimize_charge);
    result->rated_gbs =
        1e-9 * (total->read_bytes + total->written_bytes) * credited_share / result->charged_seconds;
    result->raw_gflops = 1e-9 * total->flops / total->seconds;
    /* A small box among neighbours can move less still, since sweeps from zero skip its ghost nonzeros. */
    double flops_per_byte =
        fmax(CREDITED_FLOPS_PER_ROW / LEAST_BYTES_PER_ROW, total->flops / total->moved_bytes);
    result->limit_gflops = result->bandwidth_gbs * flops_per_byte;
    result->fraction_of_limit = result->rating_gflops / result->limit_gflops;
}
