/* Whole-array steps of the setup. All arrays are on the device, and results are the caller's to release. */
#pragma once

#include "backend/gpu/device.h"

struct sorted {
    int64_t *keys;
    int32_t *origins; /* where each key was; equal keys keep their order */
};

/* The stretches of equal keys. */
struct runs {
    int32_t count;
    int64_t *starts; /* count + 1 */
    int64_t *keys;
};

/* Of keys from 0 to `largest`. */
struct sorted gpu_sort(struct device *device, const int64_t *keys, int32_t count, int64_t largest);
/* The same for every stride-th of some 32-bit keys. */
struct sorted gpu_sort_indices(struct device *device, const int32_t *keys, int stride, int32_t count,
                               int32_t largest);

struct runs gpu_find_runs(struct device *device, const int64_t *keys, int32_t count);

/* gpu_prefix_sums takes what gpu_allocate_terms gave, releases it, and returns count + 1 sums from 0 to the
   total. */
int64_t *gpu_allocate_terms(struct device *device, int32_t count);
int64_t *gpu_prefix_sums(struct device *device, int64_t *terms, int32_t count, int64_t *total);

/* Likewise gpu_finish_tally releases the tally, and returns its sum modulo 2^64. */
unsigned long long *gpu_start_tally(struct device *device);
uint64_t gpu_finish_tally(struct device *device, unsigned long long *tally);
