// Small steps on index arrays, with one thread for each element.
#include "backend/gpu/kernels/grid.hpp"

static __global__ void count_up(int32_t count, int32_t *to)
{
    int32_t i = thread_number();
    if (i < count)
        to[i] = i;
}

static __global__ void look_up(int32_t count, int32_t *to, const int32_t *table, const int32_t *indices)
{
    int32_t i = thread_number();
    if (i < count)
        to[i] = table[indices[i]];
}

static __global__ void invert(int32_t count, int32_t *to, const int32_t *indices)
{
    int32_t i = thread_number();
    if (i < count)
        to[indices[i]] = i;
}

static __global__ void widen(int32_t count, int64_t *to, const int32_t *from, int64_t stride)
{
    int32_t i = thread_number();
    if (i < count)
        to[i] = from[i * stride];
}

static __global__ void narrow(int32_t count, int32_t *to, const int64_t *from)
{
    int32_t i = thread_number();
    if (i < count)
        to[i] = static_cast<int32_t>(from[i]);
}

static __global__ void flag_runs(int32_t count, const int64_t *keys, int64_t *flags)
{
    int32_t i = thread_number();
    if (i < count)
        flags[i] = i == 0 || keys[i] != keys[i - 1];
}

static __global__ void list_runs(int32_t count, const int64_t *keys, const int64_t *runs_before,
                                 int64_t *run_starts, int64_t *run_keys)
{
    int32_t i = thread_number();
    if (i == count)
        run_starts[runs_before[i]] = i;
    if (i < count && runs_before[i + 1] != runs_before[i]) {
        run_starts[runs_before[i]] = i;
        run_keys[runs_before[i]] = keys[i];
    }
}

static __global__ void number_runs(int32_t runs, const int64_t *run_starts, const int32_t *origins,
                                   int32_t *run_of)
{
    int32_t run = thread_number();
    if (run >= runs)
        return;
    for (int64_t i = run_starts[run]; i < run_starts[run + 1]; i++)
        run_of[origins[i]] = run;
}

void launch_count_up(queue queue, int32_t count, int32_t *to)
{
    LAUNCH(count_up, queue, count, count, to);
}

void launch_look_up(queue queue, int32_t count, int32_t *to, const int32_t *table, const int32_t *indices)
{
    LAUNCH(look_up, queue, count, count, to, table, indices);
}

void launch_invert(queue queue, int32_t count, int32_t *to, const int32_t *indices)
{
    LAUNCH(invert, queue, count, count, to, indices);
}

void launch_widen(queue queue, int32_t count, int64_t *to, const int32_t *from, int stride)
{
    LAUNCH(widen, queue, count, count, to, from, stride);
}

void launch_narrow(queue queue, int32_t count, int32_t *to, const int64_t *from)
{
    LAUNCH(narrow, queue, count, count, to, from);
}

void launch_flag_runs(queue queue, int32_t count, const int64_t *keys, int64_t *flags)
{
    LAUNCH(flag_runs, queue, count, count, keys, flags);
}

void launch_list_runs(queue queue, int32_t count, const int64_t *keys, const int64_t *runs_before,
                      int64_t *run_starts, int64_t *run_keys)
{
    LAUNCH(list_runs, queue, count + 1, count, keys, runs_before, run_starts, run_keys);
}

void launch_number_runs(queue queue, int32_t runs, const int64_t *run_starts, const int32_t *origins,
                        int32_t *run_of)
{
    LAUNCH(number_runs, queue, runs, runs, run_starts, origins, run_of);
}
