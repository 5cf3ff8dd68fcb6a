// Runs a kernel's threads: one block after another, and in a block one thread after another, each in shuffled
// order. Threads run back to back on the caller's stack. Only one that has to wait costs a fiber.
#include "device.hpp"
#include "fiber.hpp"
#include "memory.hpp"
#include "streams.hpp"

#include <algorithm>
#include <map>
#include <numeric>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
int warpSize;

namespace emulator
{
namespace
{

constexpr unsigned max_threads_per_block = 1024;
constexpr unsigned narrowest_warp = 32;
constexpr unsigned orders_per_shape = 16;

struct Thread {
    uint3 index;
    unsigned number; // in the block, x fastest
};

struct Runner {
    Fiber fiber;
    Runner *next = nullptr; // in the one list that it is on
};

struct RunnerList {
    Runner *first = nullptr;
    Runner **end = &first;

    void push(Runner *runner)
    {
        runner->next = nullptr;
        *end = runner;
        end = &runner->next;
    }

    Runner *pop()
    {
        Runner *runner = first;
        first = runner->next;
        if (first == nullptr)
            end = &first;
        return runner;
    }

    void take_all(RunnerList &other)
    {
        *end = std::exchange(other.first, nullptr);
        end = std::exchange(other.end, &other.first);
    }
};

// Where the threads of a block or warp meet. Those that have returned are not awaited.
struct Meeting {
    unsigned missing = 0;
    unsigned waiting_count = 0;
    RunnerList waiting;
    uint64_t round = 1;
};

// A lane's value for one round. The next round uses a second slot, since slow lanes still read this one.
struct Offer {
    uint64_t bits;
    uint64_t round;
};

const Work *kernel;
const Thread *unstarted, *unstarted_end;
const Thread *current;
unsigned warp_shift;
Meeting barrier;
Meeting warps[max_threads_per_block / narrowest_warp];
Offer offers[2][max_threads_per_block];

Runner caller;
Runner *running = &caller;
RunnerList ready;
RunnerList idle;

void switch_to(Runner *next)
{
    std::exchange(running, next)->fiber.switch_to(next->fiber);
}

void stop_expecting_one(Meeting &meeting)
{
    if (--meeting.missing > 0 || meeting.waiting_count == 0)
        return;
    meeting.missing = std::exchange(meeting.waiting_count, 0);
    meeting.round++;
    ready.take_all(meeting.waiting);
}

void run_unstarted_threads()
{
    while (unstarted != unstarted_end) {
        const Thread *thread = current = unstarted++;
        threadIdx = thread->index;
        (*kernel)();
        stop_expecting_one(warps[thread->number >> warp_shift]);
        stop_expecting_one(barrier);
    }
}

[[noreturn]] void serve();

// Who goes on when the running fiber cannot. The caller's fiber does once the block is finished.
Runner *successor()
{
    if (ready.first != nullptr)
        return ready.pop();
    if (unstarted != unstarted_end)
        return idle.first != nullptr ? idle.pop() : new Runner{Fiber(serve)};
    if (barrier.missing > 0)
        die("deadlock: a warp's threads wait at a shuffle and at __syncthreads at once");
    return &caller;
}

void serve()
{
    for (;;) {
        run_unstarted_threads();
        idle.push(running);
        switch_to(successor());
    }
}

void give_way()
{
    Runner *next = successor();
    if (next != running)
        switch_to(next);
}

void meet(Meeting &meeting)
{
    const Thread *thread = current;
    meeting.waiting.push(running);
    meeting.waiting_count++;
    stop_expecting_one(meeting);
    give_way();
    current = thread;
    threadIdx = thread->index;
}

void run_block(const Thread *threads, unsigned count)
{
    unstarted = threads;
    unstarted_end = threads + count;
    barrier.missing = count;
    for (unsigned first = 0; first < count; first += warpSize) {
        Meeting &warp = warps[first >> warp_shift];
        warp.missing = std::min<unsigned>(warpSize, count - first);
        warp.round++;
    }
    run_unstarted_threads();
    give_way();
}

uint3 position_in(dim3 shape, uint64_t number)
{
    return {static_cast<unsigned>(number % shape.x), static_cast<unsigned>(number / shape.x % shape.y),
            static_cast<unsigned>(number / shape.x / shape.y)};
}

uint64_t volume(dim3 shape)
{
    return uint64_t{shape.x} * shape.y * shape.z;
}

// The block's threads in order, and then in several shuffled orders. The seed chooses among those.
const std::vector<Thread> &thread_orders(dim3 block)
{
    static std::map<std::tuple<unsigned, unsigned, unsigned>, std::vector<Thread>> by_shape;
    std::vector<Thread> &orders = by_shape[{block.x, block.y, block.z}];
    if (!orders.empty())
        return orders;
    const auto count = static_cast<unsigned>(volume(block));
    for (unsigned order = 0; order <= orders_per_shape; order++) {
        for (unsigned number = 0; number < count; number++)
            orders.push_back({position_in(block, number), number});
        if (order > 0)
            std::shuffle(orders.end() - count, orders.end(), std::mt19937(order));
    }
    return orders;
}

void run_grid(dim3 grid, dim3 block, const Work &thread)
{
    kernel = &thread;
    gridDim = grid;
    blockDim = block;
    warpSize = machine().warp_width;
    warp_shift = __builtin_ctz(warpSize);

    const auto draw = [&host = machine()](uint64_t limit) {
        return host.shuffled ? host.random() % limit : 0;
    };
    const uint64_t block_count = volume(grid);
    const uint64_t thread_count = volume(block);
    const Thread *orders = thread_orders(block).data() + (machine().shuffled ? thread_count : 0);
    uint64_t number = draw(block_count);
    uint64_t stride = 1 + draw(block_count);
    while (std::gcd(stride, block_count) != 1)
        stride++;
    for (uint64_t done = 0; done < block_count; done++, number = (number + stride) % block_count) {
        blockIdx = position_in(grid, number);
        run_block(orders + draw(orders_per_shape) * thread_count, thread_count);
    }
}

// The tighter of AMD's and NVIDIA's limits.
bool fits(dim3 grid, dim3 block)
{
    return volume(block) >= 1 && block.x <= max_threads_per_block && block.y <= max_threads_per_block &&
           block.z <= 64 && volume(block) <= max_threads_per_block && volume(grid) >= 1 &&
           grid.x <= INT32_MAX && uint64_t{grid.x} * block.x <= UINT32_MAX && grid.y <= UINT16_MAX &&
           grid.z <= UINT16_MAX;
}

} // namespace

hipError_t submit_grid(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream, Work thread)
{
    if (machine().defect == Defect::no_code)
        return fail(hipErrorNoBinaryForGpu);
    if (!fits(grid, block) || shared_bytes > 0)
        return fail(hipErrorInvalidConfiguration);
    if (!is_capturing(stream))
        machine().counters.launches++;
    return submit(stream, [=, thread = std::move(thread)] { run_grid(grid, block, thread); });
}

int lane()
{
    return static_cast<int>(current->number) & (warpSize - 1);
}

uint64_t exchange_in_warp(uint64_t bits, int source_lane)
{
    const unsigned number = current->number;
    Meeting &warp = warps[number >> warp_shift];
    const uint64_t round = warp.round;
    Offer *slots = offers[round % 2];
    slots[number] = {bits, round};
    meet(warp);
    const Offer &offer = slots[(number & -warpSize) + (source_lane & (warpSize - 1))];
    return offer.round == round ? offer.bits : unwritten_bits;
}

} // namespace emulator

void __syncthreads()
{
    emulator::meet(emulator::barrier);
}
