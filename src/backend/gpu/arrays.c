#include "backend/gpu/arrays.h"

/* The libraries take NULL as a question, so they get a block even if they need none. */
static void *allocate_space(struct device *device, size_t bytes)
{
    return gpu_allocate(device, bytes + 1, 1);
}

struct sorted gpu_sort(struct device *device, const int64_t *keys, int32_t count, int64_t largest)
{
    struct sorted sorted = {gpu_allocate(device, count, sizeof(int64_t)),
                            gpu_allocate(device, count, sizeof(int32_t))};
    if (count == 0)
        return sorted;
    int bits = 64 - __builtin_clzll(largest | 1);
    int32_t *numbers = gpu_allocate(device, count, sizeof *numbers);
    launch_count_up(device->queue, count, numbers);

    size_t bytes = 0;
    launch_sort_pairs(device->queue, NULL, &bytes, count, bits, keys, sorted.keys, numbers, sorted.origins);
    void *space = allocate_space(device, bytes);
    launch_sort_pairs(device->queue, space, &bytes, count, bits, keys, sorted.keys, numbers, sorted.origins);
    gpu_release(device, space);
    gpu_release(device, numbers);
    return sorted;
}

struct sorted gpu_sort_indices(struct device *device, const int32_t *keys, int stride, int32_t count,
                               int32_t largest)
{
    int64_t *wide_keys = gpu_allocate(device, count, sizeof *wide_keys);
    launch_widen(device->queue, count, wide_keys, keys, stride);
    struct sorted sorted = gpu_sort(device, wide_keys, count, largest);
    gpu_release(device, wide_keys);
    return sorted;
}

struct runs gpu_find_runs(struct device *device, const int64_t *keys, int32_t count)
{
    int64_t *flags = gpu_allocate_terms(device, count);
    launch_flag_runs(device->queue, count, keys, flags);
    int64_t total;
    int64_t *runs_before = gpu_prefix_sums(device, flags, count, &total);
    struct runs runs = {(int32_t)total, gpu_allocate(device, total + 1, sizeof(int64_t)),
                        gpu_allocate(device, total, sizeof(int64_t))};
    launch_list_runs(device->queue, count, keys, runs_before, runs.starts, runs.keys);
    gpu_release(device, runs_before);
    return runs;
}

int64_t *gpu_allocate_terms(struct device *device, int32_t count)
{
    return gpu_allocate_zeros(device, count + 1, sizeof(int64_t));
}

int64_t *gpu_prefix_sums(struct device *device, int64_t *terms, int32_t count, int64_t *total)
{
    int64_t *sums = gpu_allocate(device, count + 1, sizeof *sums);
    size_t bytes = 0;
    launch_exclusive_sum(device->queue, NULL, &bytes, count + 1, terms, sums);
    void *space = allocate_space(device, bytes);
    launch_exclusive_sum(device->queue, space, &bytes, count + 1, terms, sums);
    gpu_copy_out(device, total, sums + count, sizeof *total);
    gpu_release(device, space);
    gpu_release(device, terms);
    return sums;
}

unsigned long long *gpu_start_tally(struct device *device)
{
    return gpu_allocate_zeros(device, TALLY_WORDS, sizeof(unsigned long long));
}

uint64_t gpu_finish_tally(struct device *device, unsigned long long *tally)
{
    unsigned long long words[TALLY_WORDS];
    gpu_copy_out(device, words, tally, sizeof words);
    gpu_release(device, tally);
    uint64_t sum = 0;
    for (int i = 0; i < TALLY_WORDS; i++)
        sum += words[i];
    return sum;
}
