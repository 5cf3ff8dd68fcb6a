// The halves of a symmetric Gauss-Seidel sweep, with one thread for each row. Two kernels order the same row
// updates differently, and so give the same bits.
#include "backend/gpu/kernels/rows.hpp"

// On AMD, waits for the wave's loads, stores and cache operations. In assembly, so that no compiler drops it.
static __device__ inline void finish_accesses()
{
#ifdef __HIP_DEVICE_COMPILE__
    asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#endif
}

#ifdef __HIP_DEVICE_COMPILE__
#define AMD_FENCE(order) (__builtin_amdgcn_fence(order, "agent"), finish_accesses())
#else
#define AMD_FENCE(order) /* NVIDIA's order is part of the access */
#endif

// Flags between the blocks of one device. A wider scope would write the second-level cache back.
#ifdef GPU_CUDA
static __device__ inline uint32_t poll_flag(uint32_t *flag)
{
    uint32_t count;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(count) : "l"(flag) : "memory");
    return count;
}

static __device__ inline void release_flag(uint32_t *flag)
{
    asm volatile("red.release.gpu.add.u32 [%0], 1;" ::"l"(flag) : "memory");
}
#else
// An acquire empties the caches under the other blocks, so there is only one, after the polling.
static __device__ inline uint32_t poll_flag(uint32_t *flag)
{
    return __hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Not one releasing add: on gfx942 and gfx950 clang lets that overtake the write-back of the chiplet's cache.
static __device__ inline void release_flag(uint32_t *flag)
{
    AMD_FENCE(__ATOMIC_RELEASE);
    __hip_atomic_fetch_add(flag, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
#endif

// Beside 12 bytes for each nonzero and the other stages' x, a row moves 32 bytes forward (r, D, t, x; and 8
// more after a pass for U x), and 24 otherwise (r or t, D, x).
// await_x returns whether to go on. What does not depend on x is loaded before it: if EARLY, a batch of
// nonzeros too.
template <row_update UPDATE, bool EARLY, typename Await>
static __device__ inline void update_row(const stored_matrix &a, const half_sweep &half, int32_t i,
                                         Await await_x)
{
    constexpr bool READS_BOTH = UPDATE == FORWARD_WITH_UPPER || UPDATE == RELAX;
    int32_t index =
        UPDATE == FORWARD_FROM_ZERO || UPDATE == BACKWARD ? NO_INDEX : boundary_index(a.boundary, i);
    Nonzeros nonzeros = nonzeros_of(UPDATE == BACKWARD ? a.upper : a.lower, i);
    Nonzeros upper = READS_BOTH ? nonzeros_of(a.upper, i) : Nonzeros{};
    double diagonal = GPU_STREAM_LOAD(a.diagonal + i);
    double rest = GPU_STREAM_LOAD((UPDATE == BACKWARD ? half.t : half.r) + i);
    double u = UPDATE == FORWARD_AFTER_UPPER ? GPU_STREAM_LOAD(half.t + i) : 0;
    Batch<BATCH> first;
    bool is_early = EARLY && nonzeros.count >= BATCH;
    if (is_early)
        first.load(nonzeros);
    rest -= stored_ghost_sum(a.boundary, index);
    if (!await_x())
        return;
    rest -= times(nonzeros, half.x, is_early ? first.add(0, half.x) : 0);
    if constexpr (READS_BOTH)
        u = times(upper, half.x);
    if constexpr (UPDATE != BACKWARD && UPDATE != RELAX)
        GPU_STREAM_STORE(half.t + i, rest);
    half.x[i] = (rest - u) / diagonal;
}

template <row_update UPDATE>
ROW_KERNEL void symgs_stage(stored_matrix a, half_sweep half, span span)
{
    int32_t i = slice_edge(span.first) + thread_number();
    if (i >= span.first && i < span.end)
        update_row<UPDATE, false>(a, half, i, [] { return true; });
}

// Blocks start in no promised order. With tickets from a counter, each waits only for blocks that have
// started.
static __device__ inline uint32_t draw_ticket(const flags &flags)
{
    __shared__ uint32_t ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(flags.counters, 1U);
    __syncthreads();
    return ticket;
}

static __device__ inline void await_group(const flags &flags, int32_t group)
{
    uint32_t *done = flags.counters + DRAWN_WORDS + group;
    for (uint32_t polls = 1; poll_flag(done) < 1U << flags.group_bits; polls++)
        if (polls >= flags.most_polls || (polls % 64 == 0 && poll_flag(flags.gave_up) != 0)) {
            atomicMax(flags.gave_up, 1U);
            *flags.pinned_gave_up = 1;
            break;
        }
    AMD_FENCE(__ATOMIC_ACQUIRE);
}

// The barriers extend one thread's acquire and release to its whole block. It is enough to poll the longest
// window's worth of groups, since the latest of those has waited for all before them.
template <row_update UPDATE>
ROW_KERNEL void symgs_flags(stored_matrix a, half_sweep half, int32_t end, bool backward, flags flags)
{
    uint32_t ticket = draw_ticket(flags), group = ticket >> flags.group_bits;
    if (ticket >= gridDim.x)
        return; // a faulty graph has not reset the counter, which must cost no more than wrong bits
    uint32_t block = backward ? gridDim.x - 1 - ticket : ticket;
    bool polls = threadIdx.x < flags.longest_window;
    const windows *both = flags.windows + (block >> flags.group_bits);
    int32_t window = polls ? *(backward ? &both->backward : &both->forward) : 0;
    auto i = static_cast<int32_t>(block * flags.ticket_rows + threadIdx.x);
    update_row<UPDATE, true>(a, half, i < end ? i : end - 1, [&] {
        if (int32_t awaited = static_cast<int32_t>(group - threadIdx.x) - window; polls && awaited >= 0)
            await_group(flags, awaited);
        __syncthreads();
        return i < end && threadIdx.x < flags.ticket_rows;
    });
    finish_accesses(); // newer compilers let a wave pass a barrier with its stores still under way
    __syncthreads();
    if (threadIdx.x == 0)
        release_flag(flags.counters + DRAWN_WORDS + group);
}

// The forms of a kernel, in the order of enum row_update.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name can have none
#define FOR_EACH_UPDATE(kernel)                                                                              \
    {                                                                                                        \
        kernel<FORWARD_FROM_ZERO>, kernel<FORWARD_AFTER_UPPER>, kernel<FORWARD_WITH_UPPER>,                  \
            kernel<BACKWARD>, kernel<RELAX>                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

void launch_stage(queue queue, const stored_matrix *a, half_sweep half, span span)
{
    decltype(&symgs_stage<RELAX>) stage_kernels[ROW_UPDATES] = FOR_EACH_UPDATE(symgs_stage);
    if (span.first < span.end)
        LAUNCH_ROWS(stage_kernels[half.update], queue, span.end - slice_edge(span.first), *a, half, span);
}

void launch_with_flags(queue queue, const stored_matrix *a, half_sweep half, int32_t end, bool backward,
                       flags flags)
{
    decltype(&symgs_flags<RELAX>) flag_kernels[ROW_UPDATES] = FOR_EACH_UPDATE(symgs_flags);
    int64_t groups = blocks_for(end, flags.ticket_rows << flags.group_bits);
    GPU_CHECK(hipMemsetAsync(flags.counters, 0, (DRAWN_WORDS + groups) * sizeof(uint32_t), queue.stream));
    LAUNCH_BLOCKS(flag_kernels[half.update], queue, groups << flags.group_bits,
                  slice_count(static_cast<int32_t>(flags.ticket_rows)) * SLICE_ROWS, *a, half, end, backward,
                  flags);
}
