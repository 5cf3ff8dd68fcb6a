#include "backend/cpu/schedule.h"

#include "backend/cpu/scan.h"
#include "base/memory.h"
#include "trace/trace.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

struct link {
    int32_t earlier, later;
};

struct links {
    int64_t count, capacity;
    struct link *items;
};

static void add_link(struct links *links, struct link link)
{
    if (links->count == links->capacity) {
        links->capacity = 2 * links->capacity + 64;
        links->items = memory_resize(links->items, links->capacity, sizeof link);
    }
    links->items[links->count++] = link;
}

static struct links find_links(const struct schedule *schedule, int share, const struct sparse_matrix *a,
                               const int32_t *natural_rows, const int32_t *tile_of_row)
{
    struct links links = {0};
    int32_t begin = schedule->share_tiles[share], end = schedule->share_tiles[share + 1];
    int32_t *linked_until = memory_allocate(schedule->tile_count, sizeof *linked_until);
    for (int32_t tile = begin; tile < end; tile++) {
        for (int32_t i = schedule->tile_rows[tile]; i < schedule->tile_rows[tile + 1]; i++) {
            for (int is_upper = 0; is_upper <= 1; is_upper++) {
                const struct sparse_rows *part = is_upper ? &a->upper : &a->lower;
                for (int64_t nonzero = part->starts[natural_rows[i]];
                     nonzero < part->starts[natural_rows[i] + 1]; nonzero++) {
                    int32_t other = tile_of_row[part->columns[nonzero]];
                    if ((other >= begin && other < end) || linked_until[other] > tile)
                        continue;
                    linked_until[other] = tile + 1;
                    add_link(&links, is_upper ? (struct link){tile, other} : (struct link){other, tile});
                }
            }
        }
    }
    memory_free(linked_until);
    return links;
}

static int32_t waiter(struct link link, bool going_forward)
{
    return going_forward ? link.later : link.earlier;
}

/* A link that both of its ends found is listed twice, which costs one more look at a flag. A tile waits for
   all of its list, so the order within it does not matter. */
static struct tile_lists list_links(const struct schedule *schedule, const struct links *found,
                                    bool going_forward, int threads)
{
    _Atomic int32_t *lengths = memory_allocate(schedule->tile_count, sizeof *lengths);
#pragma omp parallel for num_threads(threads)
    for (int share = 0; share < schedule->shares; share++)
        for (int64_t i = 0; i < found[share].count; i++)
            lengths[waiter(found[share].items[i], going_forward)]++;

    int64_t *starts = memory_allocate(schedule->tile_count + 1, sizeof *starts);
#pragma omp parallel for num_threads(threads)
    for (int32_t tile = 0; tile < schedule->tile_count; tile++)
        starts[tile + 1] = lengths[tile];
    scan_sums(starts + 1, schedule->tile_count, threads);

    int32_t *tiles = memory_allocate(starts[schedule->tile_count], sizeof *tiles);
#pragma omp parallel for num_threads(threads)
    for (int share = 0; share < schedule->shares; share++) {
        for (int64_t i = 0; i < found[share].count; i++) {
            int32_t tile = waiter(found[share].items[i], going_forward);
            tiles[starts[tile] + --lengths[tile]] = waiter(found[share].items[i], !going_forward);
        }
    }
    memory_free(lengths);
    return (struct tile_lists){starts, tiles};
}

/* Fills in the schedule's `earlier` and `later` from the pattern of A + A^T. */
static void link_tiles(struct schedule *schedule, const struct sparse_matrix *a, const int32_t *natural_rows,
                       int threads)
{
    struct links *found = memory_allocate(schedule->shares, sizeof *found);
    if (schedule->shares > 1) {
        int32_t *tile_of_row = memory_allocate(a->rows, sizeof *tile_of_row);
#pragma omp parallel for num_threads(threads)
        for (int32_t tile = 0; tile < schedule->tile_count; tile++)
            for (int32_t i = schedule->tile_rows[tile]; i < schedule->tile_rows[tile + 1]; i++)
                tile_of_row[natural_rows[i]] = tile;
#pragma omp parallel for num_threads(threads)
        for (int share = 0; share < schedule->shares; share++)
            found[share] = find_links(schedule, share, a, natural_rows, tile_of_row);
        memory_free(tile_of_row);
    }
    schedule->earlier = list_links(schedule, found, true, threads);
    schedule->later = list_links(schedule, found, false, threads);
    for (int share = 0; share < schedule->shares; share++)
        memory_free(found[share].items);
    memory_free(found);
}

enum { SPINS_BEFORE_YIELDING = 2000, LEAST_PENCILS_SIDE_BY_SIDE = 2 };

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

/* Each pencil goes to the share that will be free first. Where that is several for each, a share takes its
   number side by side instead: then it seldom waits for another, or reads x from another core's cache. */
static void deal_wavefront(const struct tile *tiles, int32_t count, int shares, int32_t *loads, int *owners)
{
    int32_t *pencils = memory_allocate(shares, sizeof *pencils), all_pencils = 0;
    for (int32_t i = 0; i < count; i++) {
        owners[i] = tiles[i].starts_pencil ? least_loaded(loads, shares) : owners[i - 1];
        loads[owners[i]] += tiles[i].rows;
        pencils[owners[i]] += tiles[i].starts_pencil;
        all_pencils += tiles[i].starts_pencil;
    }
    for (int32_t i = 0, share = 0; i < count && all_pencils >= LEAST_PENCILS_SIDE_BY_SIDE * shares; i++) {
        while (tiles[i].starts_pencil && pencils[share] == 0)
            share++;
        pencils[share] -= tiles[i].starts_pencil;
        loads[owners[i]] -= tiles[i].rows;
        loads[share] += tiles[i].rows;
        owners[i] = share;
    }
    memory_free(pencils);
}

static int *choose_owners(const struct tiling *tiling, int shares)
{
    int *owners = memory_allocate(tiling->tile_count, sizeof *owners);
    int32_t *loads = memory_allocate(shares, sizeof *loads);
    for (int32_t begin = 0, end = 0; begin < tiling->tile_count; begin = end) {
        while (end < tiling->tile_count && tiling->tiles[end].wavefront == tiling->tiles[begin].wavefront)
            end++;
        deal_wavefront(tiling->tiles + begin, end - begin, shares, loads, owners + begin);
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
