#include "backend/cpu/schedule.h"

#include "backend/cpu/tile_graph.h"
#include "base/memory.h"
#include "trace/trace.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { SPINS_BEFORE_YIELDING = 2000 };

/* On a cache line of its own. */
struct tile_flag {
    _Alignas(64) atomic_uint_least64_t halves_swept;
};

static int least_loaded(const int32_t *loads, int shares)
{
    int least = 0;
    for (int share = 1; share < shares; share++)
        least = loads[share] < loads[least] ? share : least;
    return least;
}

/* Each pencil goes to the share that will be free first. */
static int *choose_owners(const struct tiling *tiling, int shares)
{
    int *owners = memory_allocate(tiling->tile_count, sizeof *owners);
    int32_t *loads = memory_allocate(shares, sizeof *loads);
    for (int32_t i = 0; i < tiling->tile_count; i++) {
        owners[i] = tiling->tiles[i].starts_pencil ? least_loaded(loads, shares) : owners[i - 1];
        loads[owners[i]] += tiling->tiles[i].rows;
    }
    memory_free(loads);
    return owners;
}

/* The tiles by share, and in the tiling's order within a share, so that no two can wait for each other. */
static struct tile *arrange_tiles(const struct tiling *tiling, int shares, int32_t *share_tiles)
{
    int *owners = choose_owners(tiling, shares);
    for (int32_t i = 0; i < tiling->tile_count; i++)
        share_tiles[owners[i] + 1]++;
    for (int share = 0; share < shares; share++)
        share_tiles[share + 1] += share_tiles[share];

    int32_t *next = memory_duplicate(share_tiles, shares, sizeof *next);
    struct tile *arranged = memory_allocate(tiling->tile_count, sizeof *arranged);
    for (int32_t i = 0; i < tiling->tile_count; i++)
        arranged[next[owners[i]]++] = tiling->tiles[i];
    memory_free(next);
    memory_free(owners);
    return arranged;
}

struct schedule schedule_create(const struct sparse_matrix *a, const struct tiling *tiling, int shares,
                                int threads, int32_t *natural_rows)
{
    int32_t count = tiling->tile_count;
    struct schedule schedule = {
        .shares = shares,
        .share_tiles = memory_allocate(shares + 1, sizeof(int32_t)),
        .tile_count = count,
        .tile_rows = memory_allocate(count + 1, sizeof(int32_t)),
        .flags = memory_allocate(count, sizeof(struct tile_flag)),
    };
    struct tile *tiles = arrange_tiles(tiling, shares, schedule.share_tiles);
    for (int32_t tile = 0; tile < count; tile++)
        schedule.tile_rows[tile + 1] = schedule.tile_rows[tile] + tiles[tile].rows;
#pragma omp parallel for num_threads(threads)
    for (int32_t tile = 0; tile < count; tile++)
        memcpy(natural_rows + schedule.tile_rows[tile], tiling->rows + tiles[tile].first,
               tiles[tile].rows * sizeof *natural_rows);
    memory_free(tiles);
    link_tiles(&schedule, a, natural_rows, threads);
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    void *arrays[] = {schedule->share_tiles,   schedule->tile_rows,    schedule->earlier.starts,
                      schedule->earlier.tiles, schedule->later.starts, schedule->later.tiles,
                      schedule->flags};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        memory_free(arrays[i]);
}

static void await_tiles(const struct schedule *schedule, const struct tile_lists *lists, int32_t tile,
                        uint64_t half)
{
    for (int64_t i = lists->starts[tile]; i < lists->starts[tile + 1]; i++) {
        atomic_uint_least64_t *flag = &schedule->flags[lists->tiles[i]].halves_swept;
        /* The awaited thread may have no core while this one spins. */
        for (int64_t spins = 0; atomic_load_explicit(flag, memory_order_acquire) < half; spins++)
            if (spins > SPINS_BEFORE_YIELDING)
                sched_yield();
    }
}

void schedule_sweep(struct schedule *schedule, int threads, tile_work *forward, tile_work *backward,
                    const void *context)
{
    uint64_t forward_half = ++schedule->halves_swept, backward_half = ++schedule->halves_swept;
    (void)threads;
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int share = 0; share < schedule->shares; share++) {
        int32_t begin = schedule->share_tiles[share], end = schedule->share_tiles[share + 1];
        trace_share_begin(share);
        for (int32_t tile = begin; tile < end; tile++) {
            await_tiles(schedule, &schedule->earlier, tile, forward_half);
            forward(context, tile);
            atomic_store_explicit(&schedule->flags[tile].halves_swept, forward_half, memory_order_release);
        }
        for (int32_t tile = end - 1; tile >= begin; tile--) {
            await_tiles(schedule, &schedule->later, tile, backward_half);
            backward(context, tile);
            atomic_store_explicit(&schedule->flags[tile].halves_swept, backward_half, memory_order_release);
        }
        trace_share_end(share);
    }
    trace_join(REGION_OMP_SWEEP, schedule->shares);
}
