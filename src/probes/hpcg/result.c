#include "probes/hpcg/result.h"

#include "base/figures.h"
#include "base/memory.h"

#include <math.h>

void result_add_set(struct result *result, struct timed_set set)
{
    int count = result->set_count++;
    bool is_full = (count & (count - 1)) == 0; /* the room doubles */
    if (is_full)
        result->sets = memory_resize(result->sets, count ? 2 * (size_t)count : 1, sizeof set);
    result->sets[count] = set;
    result->total.seconds += set.seconds;
}

void result_free(struct result *result)
{
    memory_free(result->sets);
    result->sets = NULL;
}

double result_data_bytes(const struct result *result)
{
    double bytes = 0;
    for (int depth = 0; depth < LEVELS; depth++)
        bytes += result->levels[depth].memory_bytes;
    return bytes;
}

void record_check(struct validation *validation, enum check check, bool passed)
{
    if (validation->outcomes[check] != OUTCOME_FAILED)
        validation->outcomes[check] = passed ? OUTCOME_PASSED : OUTCOME_FAILED;
}

double worse_error(double first, double second)
{
    return isnan(first) || first > second ? first : second;
}

double work_gflops(const struct work *work)
{
    return giga_per_second(work->flops, work->seconds);
}

double work_model_gbs(const struct work *work)
{
    return giga_per_second(work->read_bytes + work->written_bytes, work->seconds);
}

double work_moved_gbs(const struct work *work)
{
    return giga_per_second(work->moved_bytes, work->seconds);
}

const char *kernel_title(enum kernel kernel)
{
    static const char *const titles[KERNEL_COUNT] = {
        [KERNEL_DDOT] = "DDOT", [KERNEL_WAXPBY] = "WAXPBY", [KERNEL_SPMV] = "SpMV", [KERNEL_MG] = "MG"};
    return titles[kernel];
}

const char *check_name(enum check check)
{
    static const char *const names[CHECK_COUNT] = {
        [CHECK_SPECTRAL] = "spectral",
        [CHECK_SYMMETRY] = "symmetry",
        [CHECK_ITERATION_COUNT] = "iteration_count",
        [CHECK_REPRODUCIBILITY] = "reproducibility",
        [CHECK_MATRIX] = "matrix",
        [CHECK_SMOOTHER] = "smoother",
        [CHECK_CROSS] = "cross_check",
        [CHECK_SET_RESIDUAL] = "set_residual",
    };
    return names[check];
}
