// The emulator must punish what a GPU punishes. Each planted fault has a correct twin that passes.
#include <hip/hip_runtime.h>
#include <hip_emulator.h>
#include <rocprim/rocprim.hpp>

#include <gtest/gtest.h>
#ifdef HAVE_MPI
#include <mpi.h>
#endif

#include <sys/mman.h>

#include <cmath>
#include <iostream>
#include <numeric>
#include <vector>

namespace
{

using Ints = std::vector<int>;

constexpr int block_size = 256;

void ok(hipError_t error)
{
    EXPECT_EQ(error, hipSuccess) << hipGetErrorString(error);
}

Ints count_up(int count, int first = 0)
{
    Ints values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

__global__ void add_to_each(int *values, int amount)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void double_each(int *values)
{
    values[threadIdx.x] *= 2;
}

__global__ void follow_previous(const int *from, int *to)
{
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    to[row] = row == 0 ? 0 : from[row - 1] + 1;
}

template <bool WithBarrier>
__global__ void reverse_in_block(int *values)
{
    __shared__ int staged[block_size];
    staged[threadIdx.x] = values[threadIdx.x];
    if (WithBarrier)
        __syncthreads();
    values[threadIdx.x] = staged[block_size - 1 - threadIdx.x];
}

// Assumes warps of `width` lanes.
__global__ void sum_by_warps(const int *values, int *sum, int width)
{
    int value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int delta = width / 2; delta > 0; delta /= 2)
        value += __shfl_down(value, delta);
    if (threadIdx.x % width == 0)
        atomicAdd(sum, value);
}

__global__ void shuffle_in_groups(int *down, int *across, int *from_one)
{
    const int me = static_cast<int>(threadIdx.x);
    down[me] = __shfl_down(me, 3, 4);
    across[me] = __shfl_xor(me, 5);
    from_one[me] = __shfl(me, 1, 4);
}

__global__ void read_lane_that_left(double *value)
{
    if (threadIdx.x == 0)
        *value = __shfl_down(1.0, 1);
}

__global__ void wait_in_two_places()
{
    if (threadIdx.x == 0)
        __shfl(0, 0);
    __syncthreads();
}

__global__ void number_threads(int *numbers)
{
    const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const unsigned number = block * blockDim.x * blockDim.y * blockDim.z + thread;
    if (thread % 2 == 0)
        __syncthreads();
    numbers[number] += static_cast<int>(number);
}

__global__ void note_arrival(int *next, int *order)
{
    order[atomicAdd(next, 1)] = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

// Each block waits for the one before it, and then continues its count.
__global__ void count_in_turn(int *drawn, int *done, int *counts, bool by_ticket, bool waits)
{
    __shared__ int turn;
    if (threadIdx.x == 0)
        turn = by_ticket ? atomicAdd(drawn, 1) : static_cast<int>(blockIdx.x);
    __syncthreads();
    while (waits && threadIdx.x == 0 &&
           __hip_atomic_load(done, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) < turn) {
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        counts[turn] = turn == 0 ? 0 : counts[turn - 1] + 1;
        atomicAdd(done, 1);
    }
}

class Emulator : public testing::Test
{
protected:
    void SetUp() override
    {
        hip_emulator_read_environment();
        hip_emulator_set_seed(1);
        ok(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
        ok(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
        ok(hipEventCreate(&event));
    }

    void TearDown() override
    {
        for (const char *name : variables)
            unsetenv(name);
        hip_emulator_read_environment();
        for (void *block : blocks)
            ok(hipFree(block));
        ok(hipEventDestroy(event));
        ok(hipStreamDestroy(first));
        ok(hipStreamDestroy(second));
        hipGetLastError();
    }

    void configure(const char *name, const char *value)
    {
        variables.push_back(name);
        setenv(name, value, 1);
        hip_emulator_read_environment();
    }

    template <typename T>
    T *allocate(size_t count)
    {
        T *block = nullptr;
        ok(hipMalloc(&block, count * sizeof(T)));
        blocks.push_back(block);
        return block;
    }

    int *upload(const Ints &values)
    {
        int *block = allocate<int>(values.size());
        ok(hipMemcpy(block, values.data(), values.size() * sizeof(int), hipMemcpyHostToDevice));
        ok(hipDeviceSynchronize());
        return block;
    }

    // Waits for that stream alone.
    template <typename T>
    std::vector<T> download(const T *block, size_t count)
    {
        std::vector<T> values(count);
        ok(hipMemcpyAsync(values.data(), block, count * sizeof(T), hipMemcpyDeviceToHost, first));
        ok(hipStreamSynchronize(first));
        return values;
    }

    void order(hipStream_t earlier, hipStream_t later)
    {
        ok(hipEventRecord(event, earlier));
        ok(hipStreamWaitEvent(later, event, 0));
    }

    // Makes a rocPRIM call twice: for the size of its storage, and for real.
    template <typename Call>
    void with_storage(const Call &call)
    {
        size_t bytes = 0;
        ok(call(nullptr, bytes));
        char *storage = allocate<char>(bytes);
        size_t too_few = bytes - 1;
        EXPECT_EQ(call(storage, too_few), hipErrorInvalidValue);
        ok(call(storage, bytes));
    }

    hipStream_t first = nullptr;
    hipStream_t second = nullptr;
    hipEvent_t event = nullptr;

private:
    std::vector<void *> blocks;
    std::vector<const char *> variables;
};

TEST_F(Emulator, ShowsAMissingStreamWait)
{
    for (const bool waits : {true, false}) {
        int *value = upload({1});
        hipLaunchKernelGGL(add_to_each, 1, 1, 0, second, value, 2);
        if (waits)
            order(second, first);
        hipLaunchKernelGGL(double_each, 1, 1, 0, first, value);
        ok(hipDeviceSynchronize());
        EXPECT_EQ(download(value, 1)[0], waits ? 6 : 4);
    }
}

TEST_F(Emulator, ShowsAMissingHostWait)
{
    int *value = upload({1});
    int *pinned = nullptr;
    ok(hipHostMalloc(&pinned, sizeof(int)));
    *pinned = 0;
    ok(hipMemcpyAsync(pinned, value, sizeof(int), hipMemcpyDeviceToHost, first));
    ok(hipEventRecord(event, first));
    hipLaunchKernelGGL(double_each, 1, 1, 0, first, pinned);
    EXPECT_EQ(*pinned, 0);
    ok(hipEventSynchronize(event));
    EXPECT_EQ(*pinned, 1);
    ok(hipStreamSynchronize(first));
    EXPECT_EQ(*pinned, 2);
    ok(hipHostFree(pinned));
}

TEST_F(Emulator, ReadsPageableSourcesAtOnceAndPinnedOnesLate)
{
    int *values = allocate<int>(2);
    int pageable = 1;
    int *pinned = nullptr;
    ok(hipHostMalloc(&pinned, sizeof(int)));
    *pinned = 1;
    ok(hipMemcpyAsync(values, &pageable, sizeof(int), hipMemcpyHostToDevice, first));
    ok(hipMemcpyAsync(values + 1, pinned, sizeof(int), hipMemcpyHostToDevice, first));
    pageable = *pinned = 2;
    EXPECT_EQ(download(values, 2), (Ints{1, pageable}));
    ok(hipHostFree(pinned));
}

TEST_F(Emulator, OrdersTheNullStreamWithBlockingStreamsOnly)
{
    hipStream_t blocking = nullptr;
    ok(hipStreamCreate(&blocking));
    int *value = upload({1});
    ok(hipMemset(value, 0, sizeof(int)));
    EXPECT_EQ(download(value, 1)[0], 1);
    hipLaunchKernelGGL(add_to_each, 1, 1, 0, blocking, value, 5);
    int result = 0;
    ok(hipMemcpy(&result, value, sizeof result, hipMemcpyDeviceToHost));
    EXPECT_EQ(result, 5);
    ok(hipStreamDestroy(blocking));
}

TEST_F(Emulator, StopsAHostReadOfDeviceMemory)
{
    int *value = upload({7});
    EXPECT_EQ(download(value, 1)[0], 7);
    EXPECT_DEATH(std::cerr << *value, "host code touched device memory");
}

// In a fresh process, where the emulator has yet to ask for its key.
TEST_F(Emulator, StopsAHostReadWithoutProtectionKeys)
{
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    const auto read_both_ways = [&] {
        while (pkey_alloc(0, 0) >= 0) {
        }
        int *value = upload({7});
        std::cerr << "copied " << download(value, 1)[0] << "\n";
        std::cerr << *value;
    };
    EXPECT_DEATH(read_both_ways(), "copied 7.*host code touched device memory");
}

TEST_F(Emulator, StopsAWritePastABlock)
{
    int *values = upload(count_up(5));
    const auto write_and_free = [&](int count) {
        hipLaunchKernelGGL(add_to_each, 1, count, 0, first, values, 1);
        ok(hipFree(values));
    };
    EXPECT_EXIT((write_and_free(5), _exit(0)), testing::ExitedWithCode(0), "");
    EXPECT_DEATH(write_and_free(6), "wrote outside a block|use-after-poison");
}

TEST_F(Emulator, ShowsAReadOfUnwrittenMemory)
{
    auto *values = allocate<double>(2);
    ok(hipMemsetAsync(values, 0, sizeof(double), first));
    const std::vector<double> read = download(values, 2);
    EXPECT_EQ(read[0], 0);
    EXPECT_TRUE(std::isnan(read[1]));
}

// Run in order, the race happens to give the result of a sequential loop.
TEST_F(Emulator, ShowsARaceBetweenRowsOfOneLaunch)
{
    const int rows = 64;
    for (const int threads : {1, rows}) {
        for (const int seed : {0, 1, 2}) {
            hip_emulator_set_seed(seed);
            int *raced = upload(Ints(rows));
            int *apart = upload(Ints(rows));
            hipLaunchKernelGGL(follow_previous, rows / threads, threads, 0, first, raced, raced);
            hipLaunchKernelGGL(follow_previous, rows / threads, threads, 0, first, upload(count_up(rows)),
                               apart);
            EXPECT_EQ(download(raced, rows) == count_up(rows), seed == 0);
            EXPECT_EQ(download(apart, rows), count_up(rows));
        }
    }
}

TEST_F(Emulator, LetsAFewResidentBlocksWaitForEachOther)
{
    const int count = 40;
    const auto run = [&](bool by_ticket, bool waits) {
        int *counts = upload(Ints(count, -count));
        hipLaunchKernelGGL(count_in_turn, dim3(count), dim3(64), 0, first, upload({0}), upload({0}), counts,
                           by_ticket, waits);
        return download(counts, count);
    };
    EXPECT_EQ(run(true, true), count_up(count));
    EXPECT_NE(run(true, false), count_up(count));
    EXPECT_DEATH(run(false, true), "all resident blocks wait");
    configure("ROCHPCG_EMULATOR_RESIDENT", "1");
    EXPECT_EQ(run(true, false), count_up(count));
}

TEST_F(Emulator, RepeatsTheScheduleOfASeed)
{
    const auto schedule = [&](int seed) {
        hip_emulator_set_seed(seed);
        int *arrivals = allocate<int>(96);
        hipLaunchKernelGGL(note_arrival, 12, 8, 0, first, upload({0}), arrivals);
        return download(arrivals, 96);
    };
    EXPECT_EQ(schedule(5), schedule(5));
    EXPECT_NE(schedule(5), schedule(6));
    EXPECT_EQ(schedule(0), count_up(96));
}

TEST_F(Emulator, ShowsAMissingBarrier)
{
    const Ints values = count_up(block_size);
    for (const bool with_barrier : {true, false}) {
        int *block = upload(values);
        const auto kernel = with_barrier ? reverse_in_block<true> : reverse_in_block<false>;
        hipLaunchKernelGGL(kernel, 1, block_size, 0, first, block);
        EXPECT_EQ(download(block, block_size) == Ints(values.rbegin(), values.rend()), with_barrier);
    }
}

TEST_F(Emulator, ShowsAnAssumedWarpWidth)
{
    const int count = 3 * block_size;
    const int *values = upload(count_up(count));
    for (const int width : {32, 64}) {
        configure("ROCHPCG_EMULATOR_WARP", std::to_string(width).c_str());
        for (const int assumed : {width, 64}) {
            int *sum = upload({0});
            hipLaunchKernelGGL(sum_by_warps, 3, block_size, 0, first, values, sum, assumed);
            EXPECT_EQ(download(sum, 1)[0] == count * (count - 1) / 2, assumed == width);
        }
    }
}

TEST_F(Emulator, ShufflesWithinGroupsOfLanes)
{
    int *results = allocate<int>(24);
    hipLaunchKernelGGL(shuffle_in_groups, 1, 8, 0, first, results, results + 8, results + 16);
    EXPECT_EQ(download(results, 8), (Ints{3, 1, 2, 3, 7, 5, 6, 7}));
    EXPECT_EQ(download(results + 8, 8), (Ints{5, 4, 7, 6, 1, 0, 3, 2}));
    EXPECT_EQ(download(results + 16, 8), (Ints{1, 1, 1, 1, 5, 5, 5, 5}));
}

TEST_F(Emulator, ShowsDivergentShuffles)
{
    auto *value = allocate<double>(1);
    hipLaunchKernelGGL(read_lane_that_left, 1, 2, 0, first, value);
    EXPECT_TRUE(std::isnan(download(value, 1)[0]));
    const auto diverge = [&] {
        hipLaunchKernelGGL(wait_in_two_places, 1, 2, 0, first);
        ok(hipDeviceSynchronize());
    };
    EXPECT_DEATH(diverge(), "deadlock");
}

TEST_F(Emulator, RunsEachThreadOfAThreeDimensionalGridOnce)
{
    const int count = 24 * 105;
    int *numbers = upload(Ints(count));
    hipLaunchKernelGGL(number_threads, dim3(2, 3, 4), dim3(7, 5, 3), 0, first, numbers);
    EXPECT_EQ(download(numbers, count), count_up(count));
}

TEST_F(Emulator, RejectsBadLaunchesAndCopies)
{
    int *value = upload({1});
    for (const auto &[grid, block] : {std::pair<dim3, dim3>{0, 1}, {1, 0}, {1, 1025}, {dim3(1, 65536), 1}}) {
        hipLaunchKernelGGL(double_each, grid, block, 0, first, value);
        EXPECT_EQ(hipGetLastError(), hipErrorInvalidConfiguration);
    }
    int host[2] = {};
    hipLaunchKernelGGL(double_each, 1, 1, 0, first, host);
    EXPECT_STREQ(hipGetErrorName(hipGetLastError()), "hipErrorIllegalAddress");
    EXPECT_EQ(hipGetLastError(), hipSuccess);
    EXPECT_EQ(hipMemcpy(host, value, sizeof host, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    EXPECT_EQ(hipMemcpy(host, value, sizeof(int), hipMemcpyHostToDevice), hipErrorInvalidMemcpyDirection);
    EXPECT_EQ(hipFree(host), hipErrorInvalidValue);
}

TEST_F(Emulator, TimesEventsOnlyOnceTheyAreReached)
{
    hipEvent_t stop = nullptr;
    float milliseconds = -1;
    ok(hipEventCreate(&stop));
    ok(hipEventRecord(event, first));
    EXPECT_EQ(hipEventElapsedTime(&milliseconds, event, stop), hipErrorInvalidHandle);
    ok(hipEventRecord(stop, first));
    EXPECT_EQ(hipEventElapsedTime(&milliseconds, event, stop), hipErrorNotReady);
    ok(hipEventSynchronize(stop));
    ok(hipEventElapsedTime(&milliseconds, event, stop));
    EXPECT_GE(milliseconds, 0);
    ok(hipEventDestroy(stop));
}

TEST_F(Emulator, ReplaysAGraphOverTwoStreams)
{
    int *value = upload({1});
    const hip_emulator_counters before = hip_emulator_count();
    hipGraph_t graph = nullptr;
    hipGraphExec_t executable = nullptr;
    ok(hipStreamBeginCapture(first, hipStreamCaptureModeThreadLocal));
    order(first, second);
    hipLaunchKernelGGL(add_to_each, 1, 1, 0, second, value, 2);
    order(second, first);
    hipLaunchKernelGGL(double_each, 1, 1, 0, first, value);
    ok(hipStreamEndCapture(first, &graph));
    ok(hipGraphInstantiateWithFlags(&executable, graph, 0));
    ok(hipGraphDestroy(graph));
    ok(hipGraphLaunch(executable, first));
    ok(hipGraphLaunch(executable, first));
    ok(hipGraphExecDestroy(executable));
    hipLaunchKernelGGL(add_to_each, 1, 1, 0, first, value, 1);
    ok(hipStreamSynchronize(first));

    const hip_emulator_counters after = hip_emulator_count();
    EXPECT_EQ(after.graph_launches - before.graph_launches, 2);
    EXPECT_EQ(after.launches - before.launches, 1);
    EXPECT_EQ(after.host_synchronizations - before.host_synchronizations, 1);
    EXPECT_EQ(download(value, 1)[0], 17);
}

TEST_F(Emulator, StopsSideStreamsOfACaptureThatWaitForEachOther)
{
    const auto capture_cycle = [&] {
        hipStream_t third = nullptr;
        ok(hipStreamCreateWithFlags(&third, hipStreamNonBlocking));
        ok(hipStreamBeginCapture(first, hipStreamCaptureModeThreadLocal));
        order(first, second);
        order(second, third);
        order(third, second);
    };
    EXPECT_DEATH(capture_cycle(), "two side streams");
}

TEST_F(Emulator, StopsAnEventThatIsReusedBeforeTheFirstNodeOfACapture)
{
    int *value = upload({1});
    hipGraph_t graph = nullptr;
    ok(hipStreamBeginCapture(first, hipStreamCaptureModeThreadLocal));
    hipLaunchKernelGGL(add_to_each, 1, 1, 0, first, value, 1);
    ok(hipEventRecord(event, first));
    ok(hipStreamEndCapture(first, &graph));
    ok(hipGraphDestroy(graph));
    const auto fork_at_once = [&] {
        ok(hipStreamBeginCapture(first, hipStreamCaptureModeThreadLocal));
        ok(hipEventRecord(event, first));
    };
    EXPECT_DEATH(fork_at_once(), "before a capture's first node");
}

TEST_F(Emulator, RefusesIllegalCallsDuringCapture)
{
    int *value = upload({1});
    void *block = nullptr;
    hipGraph_t graph = nullptr;
    ok(hipEventRecord(event, second));
    const std::function<hipError_t()> calls[] = {[&] { return hipStreamSynchronize(first); },
                                                 [&] { return hipMalloc(&block, 8); },
                                                 [&] { return hipMemset(value, 0, sizeof(int)); },
                                                 [&] { return hipStreamWaitEvent(first, event, 0); }};
    for (const auto &call : calls) {
        ok(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
        EXPECT_NE(call(), hipSuccess);
        EXPECT_EQ(hipStreamEndCapture(first, &graph), hipErrorStreamCaptureInvalidated);
    }
    ok(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
    order(first, second);
    hipLaunchKernelGGL(double_each, 1, 1, 0, second, value);
    EXPECT_EQ(hipStreamEndCapture(first, &graph), hipErrorStreamCaptureUnjoined);
    EXPECT_EQ(hipEventSynchronize(event), hipErrorCapturedEvent);
}

TEST_F(Emulator, HasTheDevicesAndMemoryAskedFor)
{
    configure("ROCHPCG_EMULATOR_DEVICES", "2");
    configure("ROCHPCG_EMULATOR_MEMORY", "1000");
    char addresses[2][16];
    ok(hipDeviceGetPCIBusId(addresses[0], sizeof addresses[0], 0));
    ok(hipDeviceGetPCIBusId(addresses[1], sizeof addresses[1], 1));
    EXPECT_STRNE(addresses[0], addresses[1]);
    EXPECT_EQ(hipSetDevice(2), hipErrorInvalidDevice);

    allocate<char>(600);
    void *block = nullptr;
    EXPECT_EQ(hipMalloc(&block, 401), hipErrorOutOfMemory);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    ok(hipSetDevice(1));
    allocate<char>(700);
    ok(hipMemGetInfo(&free_bytes, &total_bytes));
    EXPECT_EQ(free_bytes, 300U);
    EXPECT_EQ(total_bytes, 1000U);
}

TEST_F(Emulator, CanLackCodeOrDevicesOrADriver)
{
    int count = 0;
    int *value = upload({1});
    configure("ROCHPCG_EMULATOR_DEFECT", "no-code");
    hipLaunchKernelGGL(double_each, 1, 1, 0, first, value);
    EXPECT_EQ(hipGetLastError(), hipErrorNoBinaryForGpu);
    configure("ROCHPCG_EMULATOR_DEVICES", "0");
    EXPECT_EQ(hipGetDeviceCount(&count), hipErrorNoDevice);
    configure("ROCHPCG_EMULATOR_DEFECT", "no-driver");
    EXPECT_EQ(hipGetDeviceCount(&count), hipErrorInsufficientDriver);
    EXPECT_DEATH(configure("ROCHPCG_EMULATOR_MEMORY", "8G"), "must be a whole number");
}

TEST_F(Emulator, SortsStablyByTheBitsAskedFor)
{
    int *keys = upload({6, -1, 5, 2, 4});
    int *values = upload(count_up(5));
    int *sorted = allocate<int>(10);
    with_storage([&](void *storage, size_t &bytes) {
        return rocprim::radix_sort_pairs(storage, bytes, keys, sorted, values, sorted + 5, 5, 1, 3, first);
    });
    EXPECT_EQ(download(sorted, 10), (Ints{2, 5, 4, 6, -1, 3, 2, 4, 0, 1}));
}

TEST_F(Emulator, SumsPrefixes)
{
    int *items = upload({3, 3, 1, 4, 4});
    int *results = allocate<int>(5);
    with_storage([&](void *storage, size_t &bytes) {
        return rocprim::exclusive_scan(storage, bytes, items, results, 10, 5, rocprim::plus<int>(), first);
    });
    EXPECT_EQ(download(results, 5), (Ints{10, 13, 16, 17, 21}));
}

#ifdef HAVE_MPI
TEST_F(Emulator, GpuAwareMpiShowsASendBeforeTheWait)
{
    int *sent = upload({1});
    int *received = upload({0});
    const auto send_to_self = [&] {
        MPI_Request requests[2];
        MPI_Irecv(received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
        MPI_Isend(sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        return download(received, 1)[0];
    };
    MPI_Init(nullptr, nullptr);
    configure("ROCHPCG_EMULATOR_GPU_AWARE_MPI", "0");
    EXPECT_DEATH(send_to_self(), "not GPU-aware");
    configure("ROCHPCG_EMULATOR_GPU_AWARE_MPI", "1");
    hipLaunchKernelGGL(add_to_each, 1, 1, 0, second, sent, 2);
    EXPECT_EQ(send_to_self(), 1);
    ok(hipStreamSynchronize(second));
    EXPECT_EQ(send_to_self(), 3);
    MPI_Finalize();
}
#endif

} // namespace
