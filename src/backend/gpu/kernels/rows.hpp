// How a thread finds its row of a stored matrix, and multiplies it by a vector.
#pragma once

#include "backend/gpu/kernels/grid.hpp"

// Without the second bound, nvcc keeps to 32 registers, and splits each batch into several trips to memory.
#define ROW_KERNEL static __global__ __launch_bounds__(MAX_ROW_BLOCK_THREADS, 2)

#define LAUNCH_ROWS(kernel, queue, rows, ...)                                                                \
    LAUNCH_BLOCKS(kernel, queue, blocks_for(rows, (queue).row_block_threads), (queue).row_block_threads,     \
                  __VA_ARGS__)

// What is left of a row in sliced ELL: the slice's arrays, and the row's place in it.
struct Nonzeros {
    const int32_t *columns;
    const double *values;
    int32_t count;
    uint32_t lane;
};

__device__ inline Nonzeros nonzeros_of(const sliced_rows &part, int32_t position)
{
    uint32_t slice = static_cast<uint32_t>(position) / SLICE_ROWS;
    int64_t start = part.starts[slice];
    auto count = static_cast<int32_t>(static_cast<uint64_t>(part.starts[slice + 1] - start) / SLICE_ROWS);
    return {part.columns + start, part.values + start, count, static_cast<uint32_t>(position) % SLICE_ROWS};
}

template <typename T, int COUNT>
__device__ inline void load_sliced(const T *slice, uint32_t lane, T (&items)[COUNT])
{
#pragma unroll
    for (int64_t k = 0; k + 1 < COUNT; k += 2)
        unpack(GPU_STREAM_LOAD(reinterpret_cast<const Pair<T> *>(slice + k * SLICE_ROWS) + lane), items + k);
    if constexpr (COUNT % 2 != 0)
        items[COUNT - 1] = GPU_STREAM_LOAD(slice + int64_t{COUNT - 1} * SLICE_ROWS + lane);
}

// All loads from the matrix come before the first use, so that they are in flight together.
template <int COUNT>
struct Batch {
    int32_t columns[COUNT];
    double values[COUNT];

    __device__ void load(Nonzeros &nonzeros)
    {
        load_sliced(nonzeros.columns, nonzeros.lane, columns);
        load_sliced(nonzeros.values, nonzeros.lane, values);
        nonzeros.columns += int64_t{COUNT} * SLICE_ROWS;
        nonzeros.values += int64_t{COUNT} * SLICE_ROWS;
        nonzeros.count -= COUNT;
    }

    __device__ double add(double sum, const double *x) const
    {
        double factors[COUNT];
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            factors[k] = x[static_cast<uint32_t>(columns[k])];
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            sum += values[k] * factors[k];
        return sum;
    }
};

constexpr int BATCH = 8, LAST_BATCH = 9;

// Each length has a batch of its own, since predicated loads are slower.
template <int MOST>
__device__ inline double add_last_batch(double sum, Nonzeros &nonzeros, const double *x)
{
    if (nonzeros.count == MOST) {
        Batch<MOST> batch;
        batch.load(nonzeros);
        return batch.add(sum, x);
    }
    if constexpr (MOST > 1)
        return add_last_batch<MOST - 1>(sum, nonzeros, x);
    return sum;
}

__device__ inline double times(Nonzeros nonzeros, const double *x, double sum = 0)
{
#pragma unroll 1
    while (nonzeros.count > LAST_BATCH) {
        Batch<BATCH> batch;
        batch.load(nonzeros);
        sum = batch.add(sum, x);
    }
    return add_last_batch<LAST_BATCH>(sum, nonzeros, x);
}

__device__ inline int32_t boundary_index(const boundary_rows &boundary, int32_t position)
{
    return boundary.count > 0 ? GPU_STREAM_LOAD(boundary.index_of + position) : NO_INDEX;
}

// A row of H g.
__device__ inline double ghost_sum(const boundary_rows &boundary, int32_t index)
{
    double sum = 0;
    for (int64_t nonzero = boundary.starts[index]; nonzero < boundary.starts[index + 1]; nonzero++)
        sum += boundary.values[nonzero] * boundary.ghosts[boundary.slots[nonzero]];
    return sum;
}

// The same from a pass of its own. Within a sweep, one boundary row's loop would hold up its whole block.
__device__ inline double stored_ghost_sum(const boundary_rows &boundary, int32_t index)
{
    return index == NO_INDEX ? 0 : boundary.sums[index];
}

// Slices of all stages take turns much as their rows do in the natural order. Then the parts of x that the
// running blocks need are close together, and come from memory once.
__device__ inline int32_t interleaved_position(const stored_matrix &a)
{
    int32_t thread = thread_number();
    if (!a.slice_order || thread / SLICE_ROWS >= slice_count(a.rows))
        return thread;
    return a.slice_order[thread / SLICE_ROWS] * SLICE_ROWS + thread % SLICE_ROWS;
}
