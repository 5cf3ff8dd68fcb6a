// Small steps on index arrays, with one thread for each element.
#include "backend/gpu/kernels/grid.hpp"

void launch_count_up(queue queue, int32_t count, int32_t *to)
{
    launch_each(queue, count, [=] __device__(int32_t i) { to[i] = i; });
}

void launch_look_up(queue queue, int32_t count, int32_t *to, const int32_t *table, const int32_t *indices)
{
    launch_each(queue, count, [=] __device__(int32_t i) { to[i] = table[indices[i]]; });
}

void launch_invert(queue queue, int32_t count, int32_t *to, const int32_t *indices)
{
    launch_each(queue, count, [=] __device__(int32_t i) { to[indices[i]] = i; });
}

void launch_widen(queue queue, int32_t count, int64_t *to, const int32_t *from, int stride)
{
    launch_each(queue, count, [=] __device__(int64_t i) { to[i] = from[i * stride]; });
}

void launch_narrow(queue queue, int32_t count, int32_t *to, const int64_t *from)
{
    launch_each(queue, count, [=] __device__(int32_t i) { to[i] = static_cast<int32_t>(from[i]); });
}

void launch_flag_runs(queue queue, int32_t count, const int64_t *keys, int64_t *flags)
{
    launch_each(queue, count, [=] __device__(int32_t i) { flags[i] = i == 0 || keys[i] != keys[i - 1]; });
}

void launch_list_runs(queue queue, int32_t count, const int64_t *keys, const int64_t *runs_before,
                      int64_t *run_starts, int64_t *run_keys)
{
    launch_each(queue, count + 1, [=] __device__(int32_t i) {
        if (i == count)
            run_starts[runs_before[i]] = i;
        if (i < count && runs_before[i + 1] != runs_before[i]) {
            run_starts[runs_before[i]] = i;
            run_keys[runs_before[i]] = keys[i];
        }
    });
}

void launch_number_runs(queue queue, int32_t runs, const int64_t *run_starts, const int32_t *origins,
                        int32_t *run_of)
{
    launch_each(queue, runs, [=] __device__(int32_t run) {
        for (int64_t i = run_starts[run]; i < run_starts[run + 1]; i++)
            run_of[origins[i]] = run;
    });
}
