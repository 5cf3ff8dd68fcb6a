// How the blocks of a kernel stream through a plain array.
#pragma once

#include "backend/gpu/kernels/grid.hpp"

#define VECTOR_KERNEL static __global__ __launch_bounds__(BLOCK_THREADS)

// A block takes a tile at a time, and each of its threads DEPTH elements of it, loaded together.
template <int DEPTH>
struct Tiles {
    static constexpr int SIZE = DEPTH * BLOCK_THREADS;

    static __device__ int64_t first()
    {
        return int64_t{blockIdx.x} * SIZE + threadIdx.x;
    }
    static __device__ int64_t stride()
    {
        return int64_t{gridDim.x} * SIZE;
    }

    // Zeros past the end.
    static __device__ void load(double (&values)[DEPTH], const double *from, int64_t first, int64_t count)
    {
#pragma unroll
        for (int64_t k = 0; k < DEPTH; k++)
            values[k] = first + k * BLOCK_THREADS < count ? from[first + k * BLOCK_THREADS] : 0;
    }

    static __device__ void store(double *to, const double (&values)[DEPTH], int64_t first, int64_t count)
    {
#pragma unroll
        for (int64_t k = 0; k < DEPTH; k++)
            if (first + k * BLOCK_THREADS < count)
                to[first + k * BLOCK_THREADS] = values[k];
    }
};

// The thread's share of the array's sum.
template <int READS>
__device__ inline double sum_of_tiles(int64_t count, const double *data)
{
    double sum = 0;
    for (int64_t first = Tiles<READS>::first(); first < count; first += Tiles<READS>::stride()) {
        double values[READS];
        Tiles<READS>::load(values, data, first, count);
#pragma unroll
        for (double value : values)
            sum += value;
    }
    return sum;
}
