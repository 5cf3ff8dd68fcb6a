// Runs a kernel's threads, with blocks and the threads in a block each in shuffled order. Threads run back to
// back on one stack, and only one that has to wait keeps a fiber. A block runs to its end, unless it has used
// an atomic: then it gives way to the few other resident blocks at each barrier and each atomic load.
#include "device.hpp"
#include "fiber.hpp"
#include "memory.hpp"
#include "streams.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
int warpSize;

// The linker's bounds of all __shared__ variables.
extern "C" __attribute__((weak)) char __start_emulated_shared[], __stop_emulated_shared[];

namespace emulator
{
namespace
{

constexpr unsigned max_threads_per_block = 1024;
constexpr unsigned narrowest_warp = 32;
constexpr unsigned orders_per_shape = 16;
constexpr uint64_t most_idle_turns = 1 << 18;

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
        if (other.first == nullptr)
            return;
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

struct Block {
    uint3 index;
    const Thread *unstarted, *unstarted_end;
    Meeting barrier;
    Meeting warps[max_threads_per_block / narrowest_warp];
    Offer offers[2][max_threads_per_block];
    RunnerList ready, polling;
    bool has_used_atomic, gives_way;
    std::vector<char> shared; // while another block runs

    [[nodiscard]] bool finished() const
    {
        return barrier.missing == 0;
    }
};

// The blocks that have not started, which come in steps of `stride`.
struct Launch {
    const Work *kernel;
    const Thread *orders;
    uint64_t blocks_left, next_block, stride;
    uint64_t idle_turns; // since a thread last returned or met others
};

Launch launch;
Block *block; // the one that runs
std::vector<Block *> residents, spare_blocks;
const Thread *current;
unsigned warp_shift;

Runner caller;
Runner *running = &caller;
std::vector<Runner *> idle;
std::vector<std::unique_ptr<Runner>> all_runners; // these two own what the other lists point to
std::vector<std::unique_ptr<Block>> all_blocks;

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
const std::vector<Thread> &thread_orders(dim3 shape)
{
    static std::map<std::tuple<unsigned, unsigned, unsigned>, std::vector<Thread>> by_shape;
    std::vector<Thread> &orders = by_shape[{shape.x, shape.y, shape.z}];
    if (!orders.empty())
        return orders;
    const auto count = static_cast<unsigned>(volume(shape));
    for (unsigned order = 0; order <= orders_per_shape; order++) {
        for (unsigned number = 0; number < count; number++)
            orders.push_back({position_in(shape, number), number});
        if (order > 0)
            std::shuffle(orders.end() - count, orders.end(), std::mt19937(order));
    }
    return orders;
}

uint64_t draw(uint64_t limit)
{
    return machine().shuffled ? machine().random() % limit : 0;
}

// Shared memory has ASan's red zones in it.
__attribute__((no_sanitize_address)) void copy_unchecked(volatile char *to, const char *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        to[i] = from[i];
}

void start_block()
{
    if (spare_blocks.empty())
        spare_blocks.push_back(all_blocks.emplace_back(new Block{}).get());
    block = spare_blocks.back();
    spare_blocks.pop_back();

    const auto count = static_cast<unsigned>(volume(blockDim));
    block->index = position_in(gridDim, launch.next_block);
    block->unstarted = launch.orders + draw(orders_per_shape) * count;
    block->unstarted_end = block->unstarted + count;
    block->barrier.missing = count;
    block->has_used_atomic = block->gives_way = false;
    for (unsigned first = 0; first < count; first += warpSize) {
        Meeting &warp = block->warps[first >> warp_shift];
        warp.missing = std::min<unsigned>(warpSize, count - first);
        warp.round++;
    }
    launch.blocks_left--;
    launch.next_block = (launch.next_block + launch.stride) % volume(gridDim);
}

void suspend_block()
{
    if (++launch.idle_turns > most_idle_turns)
        die("deadlock: all resident blocks wait for a flag that none of them sets");
    block->ready.take_all(block->polling);
    block->gives_way = false;
    block->shared.resize(__stop_emulated_shared - __start_emulated_shared);
    copy_unchecked(block->shared.data(), __start_emulated_shared, block->shared.size());
    residents.push_back(block);
}

void resume_block()
{
    const auto chosen = residents.begin() + static_cast<ptrdiff_t>(draw(residents.size()));
    block = *chosen;
    residents.erase(chosen);
    copy_unchecked(__start_emulated_shared, block->shared.data(), block->shared.size());
}

// A new block starts as soon as there is room for it. Returns false once all are finished.
bool change_block()
{
    if (block->finished())
        spare_blocks.push_back(block);
    else
        suspend_block();
    if (launch.blocks_left > 0 && residents.size() < static_cast<size_t>(machine().resident_blocks))
        start_block();
    else if (!residents.empty())
        resume_block();
    else
        return false;
    blockIdx = block->index;
    return true;
}

[[noreturn]] void serve();

Runner *idle_runner()
{
    if (idle.empty())
        return all_runners.emplace_back(new Runner{Fiber(serve)}).get();
    Runner *runner = idle.back();
    idle.pop_back();
    return runner;
}

// Who goes on when the running fiber cannot. The caller's fiber does once the grid is finished.
Runner *successor()
{
    do {
        if (block->gives_way)
            continue;
        if (block->ready.first != nullptr)
            return block->ready.pop();
        if (block->unstarted != block->unstarted_end)
            return idle_runner();
        if (!block->finished() && block->polling.first == nullptr)
            die("deadlock: a warp's threads wait at a shuffle and at __syncthreads at once");
    } while (change_block());
    return &caller;
}

void give_way()
{
    Runner *next = successor();
    if (next != running)
        std::exchange(running, next)->fiber.switch_to(next->fiber);
}

void stop_expecting_one(Meeting &meeting)
{
    launch.idle_turns = 0;
    if (--meeting.missing > 0 || meeting.waiting_count == 0)
        return;
    meeting.missing = std::exchange(meeting.waiting_count, 0);
    meeting.round++;
    block->ready.take_all(meeting.waiting);
    block->gives_way = block->has_used_atomic && &meeting == &block->barrier;
}

void serve()
{
    for (;;) {
        while (block->unstarted != block->unstarted_end) {
            const Thread *thread = current = block->unstarted++;
            threadIdx = thread->index;
            (*launch.kernel)();
            stop_expecting_one(block->warps[thread->number >> warp_shift]);
            stop_expecting_one(block->barrier);
        }
        idle.push_back(running);
        give_way();
    }
}

void wait_for_turn()
{
    const Thread *thread = current;
    give_way();
    current = thread;
    threadIdx = thread->index;
}

void meet(Meeting &meeting)
{
    meeting.waiting.push(running);
    meeting.waiting_count++;
    stop_expecting_one(meeting);
    wait_for_turn();
}

void run_grid(dim3 blocks, dim3 threads, const Work &thread)
{
    gridDim = blocks;
    blockDim = threads;
    warpSize = machine().warp_width;
    warp_shift = __builtin_ctz(warpSize);

    const uint64_t count = volume(blocks);
    const Thread *orders = thread_orders(threads).data() + (machine().shuffled ? volume(threads) : 0);
    launch = {&thread, orders, count, draw(count), 1 + draw(count), 0};
    while (std::gcd(launch.stride, count) != 1)
        launch.stride++;
    start_block();
    blockIdx = block->index;
    give_way();
}

// The tighter of AMD's and NVIDIA's limits.
bool fits(dim3 grid, dim3 threads)
{
    return volume(threads) >= 1 && threads.x <= max_threads_per_block && threads.y <= max_threads_per_block &&
           threads.z <= 64 && volume(threads) <= max_threads_per_block && volume(grid) >= 1 &&
           grid.x <= INT32_MAX && uint64_t{grid.x} * threads.x <= UINT32_MAX && grid.y <= UINT16_MAX &&
           grid.z <= UINT16_MAX;
}

} // namespace

hipError_t submit_grid(dim3 grid, dim3 threads, size_t shared_bytes, hipStream_t stream, Work thread)
{
    if (machine().defect == Defect::no_code)
        return fail(hipErrorNoBinaryForGpu);
    if (!fits(grid, threads) || shared_bytes > 0)
        return fail(hipErrorInvalidConfiguration);
    if (!is_capturing(stream))
        machine().counters.launches++;
    return submit(stream, [=, thread = std::move(thread)] { run_grid(grid, threads, thread); });
}

int lane()
{
    return static_cast<int>(current->number) & (warpSize - 1);
}

uint64_t exchange_in_warp(uint64_t bits, int source_lane)
{
    const unsigned number = current->number;
    Meeting &warp = block->warps[number >> warp_shift];
    const uint64_t round = warp.round;
    Offer *slots = block->offers[round % 2];
    slots[number] = {bits, round};
    meet(warp);
    const Offer &offer = slots[(number & -warpSize) + (source_lane & (warpSize - 1))];
    return offer.round == round ? offer.bits : unwritten_bits;
}

void note_atomic()
{
    block->has_used_atomic = true;
}

void publish()
{
    block->gives_way = true;
    poll();
}

void poll()
{
    note_atomic();
    block->polling.push(running);
    wait_for_turn();
}

} // namespace emulator

void __syncthreads()
{
    emulator::meet(emulator::block->barrier);
}
