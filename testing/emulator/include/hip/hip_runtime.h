// HIP's kernel language as plain C++. One thread runs at a time, and gives way only at a barrier, a shuffle
// or an atomic load.
#pragma once

#include <hip/hip_runtime_api.h>

#include <math.h>
#include <string.h>

#include <functional>
#include <tuple>
#include <type_traits>

#define __global__
#define __device__
// One section, so that a block can take its shared memory along when it gives way to another.
#define __shared__ static __attribute__((section("emulated_shared")))
#define __launch_bounds__(...)
#define __builtin_nontemporal_load(address) emulator::counted_load(address)
#define __builtin_nontemporal_store(value, address) (*(address) = (value))
#define __HIP_MEMORY_SCOPE_AGENT 4

struct uint3 {
    unsigned x, y, z;
};

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) noexcept : x(x), y(y), z(z) {}
};

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
extern int warpSize;

namespace emulator
{

// Something for the device to do: a kernel's thread, a copy, a library call.
using Work = std::function<void()>;

// An operand that takes no part in deducing T, so that it converts as with HIP's overloads.
template <typename T>
using Operand = std::common_type_t<T>;

extern int64_t wide_loads;
template <class T>
T counted_load(const T *address)
{
    wide_loads += sizeof(T) == 16;
    return *address;
}

hipError_t submit(hipStream_t stream, Work work);
hipError_t submit_grid(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream, Work thread);
hipError_t fail(hipError_t error); // keeps it for hipGetLastError, and returns it
bool device_can_reach(const void *address);
int lane();
uint64_t exchange_in_warp(uint64_t bits, int source_lane);
void note_atomic(); // the block may now give way to others at its barriers
void publish();     // lets other blocks run before this one's other threads do
void poll();        // lets other threads and blocks run

// Iterators and structs are taken on trust.
template <typename T>
bool is_valid_argument(const T &argument)
{
    if constexpr (std::is_convertible_v<T, const void *>)
        return argument == nullptr || device_can_reach(argument);
    else
        return true;
}

template <typename T>
T shuffle(T value, int source_lane)
{
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = exchange_in_warp(bits, source_lane);
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T>
T replace(T *address, T value)
{
    static_assert(std::is_integral_v<T> && sizeof(T) >= sizeof(int), "floating-point atomics do not repeat");
    note_atomic();
    const T old = *address;
    *address = value;
    return old;
}

} // namespace emulator

template <typename... Parameters>
void hipLaunchKernelGGL(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                        hipStream_t stream, emulator::Operand<Parameters>... arguments)
{
    static_assert((std::is_trivially_copyable_v<Parameters> && ...), "arguments are copied as bytes");
    if ((emulator::is_valid_argument(arguments) && ...))
        emulator::submit_grid(grid, block, shared_bytes, stream, [=] { kernel(arguments...); });
    else
        emulator::fail(hipErrorIllegalAddress);
}

void __syncthreads();

inline long long __double_as_longlong(double value)
{
    long long bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

template <typename T>
T __shfl(T value, int source, int width = warpSize)
{
    return emulator::shuffle(value, (emulator::lane() & -width) + (source & (width - 1)));
}

template <typename T>
T __shfl_down(T value, unsigned delta, int width = warpSize)
{
    const int lane = emulator::lane();
    const int step = static_cast<int>(delta);
    return emulator::shuffle(value, (lane & (width - 1)) + step < width ? lane + step : lane);
}

template <typename T>
T __shfl_xor(T value, int mask, int width = warpSize)
{
    const int lane = emulator::lane();
    return emulator::shuffle(value, (lane ^ mask) < (lane & -width) + width ? lane ^ mask : lane);
}

template <typename T>
T atomicAdd(T *address, emulator::Operand<T> value)
{
    return emulator::replace<T>(address, *address + value);
}

template <typename T>
T atomicMax(T *address, emulator::Operand<T> value)
{
    return emulator::replace<T>(address, *address < value ? value : *address);
}

// Macros, because clang has these as built-in functions.
#define __hip_atomic_load(address, order, scope) (emulator::poll(), *(address))
#define __hip_atomic_fetch_add(address, value, order, scope) (atomicAdd(address, value), emulator::publish())
