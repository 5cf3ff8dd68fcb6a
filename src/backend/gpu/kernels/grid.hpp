// How kernels are launched and find their work. No kernel depends on the width of a warp.
#pragma once

#ifndef GPU_CUDA
#include <hip/hip_runtime.h>
#endif

#include "backend/gpu/kernels/launch.h"

#include <type_traits>

constexpr int BLOCK_THREADS = 256;

// AMD's runtime refuses 2^32 threads or more, and a matrix can have more nonzeros than that.
constexpr int64_t MAX_THREADS = int64_t{1} << 30;

inline int64_t blocks_for(int64_t items, int64_t items_per_block)
{
    return (items + items_per_block - 1) / items_per_block;
}

// Since ROCm 7 an error stays until it is read, and MPI may have left a harmless one.
inline void forget_earlier_errors()
{
    (void)hipGetLastError();
}

// An empty grid is an error to the runtimes, so it is left out.
template <typename... Parameters, typename... Arguments>
void launch_blocks(const char *name, void (*kernel)(Parameters...), queue queue, int64_t blocks, int threads,
                   Arguments... arguments)
{
    if (blocks == 0)
        return;
    forget_earlier_errors();
    hipLaunchKernelGGL(kernel, dim3(static_cast<unsigned>(blocks)), dim3(threads), 0, queue.stream,
                       static_cast<Parameters>(arguments)...);
    gpu_check(hipGetLastError(), name);
}

#define LAUNCH_BLOCKS(kernel, ...) launch_blocks("launching " #kernel, kernel, __VA_ARGS__)

// At least `threads` threads, in whole blocks.
#define LAUNCH(kernel, queue, threads, ...)                                                                  \
    LAUNCH_BLOCKS(kernel, queue, blocks_for(threads, BLOCK_THREADS), BLOCK_THREADS, __VA_ARGS__)

// Threads for a kernel that strides over its items, taking several each.
inline int64_t striding_threads(int64_t items)
{
    constexpr int ITEMS_PER_THREAD = 8;
    int64_t threads = blocks_for(items, ITEMS_PER_THREAD);
    return threads < MAX_THREADS ? threads : MAX_THREADS;
}

// No grid has more threads than MAX_LOCAL_ROWS and a block, so these fit.
__device__ inline int32_t thread_number()
{
    return static_cast<int32_t>(blockIdx.x * blockDim.x + threadIdx.x);
}

__device__ inline int32_t thread_count()
{
    return static_cast<int32_t>(gridDim.x * blockDim.x);
}

template <typename Step>
static __global__ void each_index(int32_t count, Step step)
{
    if (thread_number() < count)
        step(thread_number());
}

// For the setup's simple steps: a thread calls `step` for each index below `count`.
template <typename Step>
void launch_each(queue queue, int32_t count, Step step)
{
    LAUNCH(each_index<Step>, queue, count, count, step);
}

__device__ inline void add_to_tally(unsigned long long *tally, unsigned long long amount)
{
    atomicAdd(&tally[threadIdx.x % TALLY_WORDS], amount);
}

// Two neighbouring elements, which one instruction moves.
#ifdef GPU_CUDA
template <typename T>
using Pair = std::conditional_t<std::is_same_v<T, double>, double2, int2>;
#else
using DoublePair = double __attribute__((vector_size(16)));
using IndexPair = int32_t __attribute__((vector_size(8)));
template <typename T>
using Pair = std::conditional_t<std::is_same_v<T, double>, DoublePair, IndexPair>;
#endif

template <typename T>
__device__ inline void unpack(Pair<T> pair, T *both)
{
    __builtin_memcpy(both, &pair, sizeof pair);
}

// A thread reads a staged row in batches, so that its loads are in flight together and share cache lines.
constexpr int STAGED_BATCH = 16;

// Items `first` onward of a row's columns or values; NO_INDEX past its end.
template <typename T>
__device__ inline void load_staged(const staged_rows &staged, const T *array, int32_t row, int32_t first,
                                   T (&items)[STAGED_BATCH])
{
    const auto *pairs = reinterpret_cast<const Pair<T> *>(array + staged_row_start(&staged, row) + first);
#pragma unroll
    for (int k = 0; k < STAGED_BATCH; k += 2)
        unpack(first + k < staged.width ? pairs[k / 2] : Pair<T>{NO_INDEX, NO_INDEX}, items + k);
}
