// Sorting and prefix sums from rocPRIM or CUB. Each further instantiation costs seconds of build time for
// each target, so there is one of each.
#include "backend/gpu/kernels/grid.hpp"

#ifdef GPU_CUDA
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#else
#include <cstring> // some versions of rocPRIM call memset without it
#include <rocprim/rocprim.hpp>
#endif

void launch_sort_pairs(queue queue, void *space, size_t *space_bytes, int32_t count, int bits,
                       const int64_t *keys, int64_t *sorted_keys, const int32_t *values,
                       int32_t *sorted_values)
{
    // A range of bits has a plain meaning only for unsigned keys.
    const auto *from = reinterpret_cast<const uint64_t *>(keys);
    auto *to = reinterpret_cast<uint64_t *>(sorted_keys);
#ifdef GPU_CUDA
    GPU_CHECK(cub::DeviceRadixSort::SortPairs(space, *space_bytes, from, to, values, sorted_values, count, 0,
                                              bits, queue.stream));
#else
    GPU_CHECK(rocprim::radix_sort_pairs(space, *space_bytes, from, to, values, sorted_values,
                                        static_cast<unsigned>(count), 0, bits, queue.stream));
#endif
}

void launch_exclusive_sum(queue queue, void *space, size_t *space_bytes, int32_t count, const int64_t *terms,
                          int64_t *sums)
{
#ifdef GPU_CUDA
    GPU_CHECK(cub::DeviceScan::ExclusiveSum(space, *space_bytes, terms, sums, count, queue.stream));
#else
    GPU_CHECK(rocprim::exclusive_scan(space, *space_bytes, terms, sums, int64_t{0}, count,
                                      rocprim::plus<int64_t>(), queue.stream));
#endif
}
