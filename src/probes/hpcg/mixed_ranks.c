/* A job whose ranks have different back ends: what each did, and how deep its slab should be. */
#include "base/memory.h"
#include "probes/hpcg/diagnosis.h"

#include <math.h>
#include <string.h>

enum { DEPTH_STEP = 1 << (LEVELS - 1), LEAST_DEPTH = 2 * DEPTH_STEP };
#define FULL_MEMORY 0.9
#define NEARLY_BEST 0.98

struct mix mix_of(const struct rank_result *ranks, int rank_count)
{
    struct mix mix = {0};
    for (const struct rank_result *rank = ranks; rank < ranks + rank_count; rank++) {
        struct backend_part *part = mix.parts;
        while (part < mix.parts + MAX_BACKENDS - 1 && part->name &&
               strcmp(part->name, rank->info.backend) != 0)
            part++;
        mix.count += !part->name;
        part->name = rank->info.backend;
        part->rows += rank->rows;
        part->compute_seconds += (rank->compute_seconds - part->compute_seconds) / ++part->ranks;
    }
    return mix;
}

struct message backends_name(const struct run *run)
{
    struct mix mix = run->ranks ? mix_of(run->ranks, run->record.rank_count) : (struct mix){0};
    struct message name;
    message_set(&name, "%s", mix.count > 1 ? mix.parts[0].name : run->plan->backend->name);
    for (int i = 1; i < mix.count; i++)
        message_append(&name, "+%s", mix.parts[i].name);
    return name;
}

/* The grid nearest to a cube in which the first `lower` ranks fill whole layers. False if none is legal. */
static bool find_layered_grid(int grid[3], int lower, int ranks)
{
    int64_t least_surface = INT64_MAX;
    for (int layer = 1; layer <= lower; layer++)
        for (int y = 1; lower % layer == 0 && ranks % layer == 0 && y * y <= layer; y++) {
            int sides[3] = {layer / y, y, ranks / layer};
            int64_t surface = layer + (int64_t)(sides[0] + y) * sides[2];
            if (layer % y == 0 && sides_keep_ratio(sides) && surface < least_surface) {
                least_surface = surface;
                memcpy(grid, sides, sizeof sides);
            }
        }
    return least_surface < INT64_MAX;
}

struct slab {
    int ranks;
    double speed; /* of the median rank, in planes for the time of all sets */
    double depth, most_depth;
    double all_planes;
};

static struct slab slab_of(const struct rank_result *ranks, int count, double plane_rows)
{
    struct slab slab = {.ranks = count, .most_depth = MAX_LOCAL_ROWS / plane_rows};
    double *speeds = memory_allocate(count, sizeof *speeds);
    for (int i = 0; i < count; i++) {
        double depth = ranks[i].rows / plane_rows;
        speeds[i] = depth / ranks[i].compute_seconds;
        slab.all_planes += depth;
        slab.depth = fmax(slab.depth, depth);
        if (ranks[i].memory_fraction > 0)
            slab.most_depth = fmin(slab.most_depth, depth * fmax(1, FULL_MEMORY / ranks[i].memory_fraction));
    }
    slab.speed = statistics_of(speeds, count).median;
    memory_free(speeds);
    return slab;
}

static bool is_legal(const struct box *box, const struct slab *slab, int depth)
{
    return depth <= slab->most_depth && sides_keep_ratio((int[]){box->nx, box->ny, depth});
}

struct depths {
    int fast, slow;
    double speed; /* of the whole job */
};

static struct depths best_slow_depth(const struct box *box, const struct slab *fast, const struct slab *slow,
                                     int fast_depth)
{
    struct depths best = {fast_depth, 0, 0};
    for (int depth = LEAST_DEPTH; depth <= 8 * box->nx && is_legal(box, fast, fast_depth);
         depth += DEPTH_STEP) {
        double planes = (double)fast->ranks * fast_depth + (double)slow->ranks * depth;
        double speed = planes / fmax(fast_depth / fast->speed, depth / slow->speed);
        if (is_legal(box, slow, depth) && speed > best.speed)
            best = (struct depths){fast_depth, depth, speed};
    }
    return best;
}

/* The faster ranks decide the rating, and their speed depends on their size. So that changes as little as it
 * may. */
static struct depths best_depths(const struct box *box, const struct slab *fast, const struct slab *slow)
{
    double most_speed = 0;
    for (int depth = LEAST_DEPTH; depth <= 8 * box->nx; depth += DEPTH_STEP)
        most_speed = fmax(most_speed, best_slow_depth(box, fast, slow, depth).speed);
    struct depths best = {0};
    for (int depth = LEAST_DEPTH; depth <= 8 * box->nx; depth += DEPTH_STEP) {
        struct depths depths = best_slow_depth(box, fast, slow, depth);
        if (depths.speed >= NEARLY_BEST * most_speed &&
            (best.fast == 0 || fabs(depth - fast->depth) <= fabs(best.fast - fast->depth)))
            best = depths;
    }
    return best;
}

struct slabs balanced_slabs(const struct geometry *geometry, const struct rank_result *ranks, int rank_count)
{
    struct slabs slabs = {.geometry = *geometry};
    struct mix mix = mix_of(ranks, rank_count);
    int lower_ranks = mix.parts[0].ranks, *grid = slabs.geometry.grid;
    if (mix.count != 2 || mix_of(ranks, lower_ranks).count != 1)
        return (struct slabs){.outcome = SLABS_INTERLEAVED};
    if (lower_ranks % (grid[0] * grid[1]) != 0 && !find_layered_grid(grid, lower_ranks, rank_count))
        return (struct slabs){.outcome = SLABS_WITHOUT_GRID};

    struct box box = geometry_box(geometry);
    struct slab lower = slab_of(ranks, lower_ranks, (double)box.nx * box.ny);
    struct slab upper = slab_of(ranks + lower_ranks, rank_count - lower_ranks, (double)box.nx * box.ny);
    slabs.speed_ratio = lower.speed / upper.speed;
    bool lower_is_fast = slabs.speed_ratio >= 1;
    const struct slab *fast = lower_is_fast ? &lower : &upper, *slow = lower_is_fast ? &upper : &lower;
    struct depths depths = best_depths(&box, fast, slow);
    slabs.geometry.pz = lower_ranks / (grid[0] * grid[1]);
    slabs.geometry.zl = lower_is_fast ? depths.fast : depths.slow;
    slabs.geometry.zu = lower_is_fast ? depths.slow : depths.fast;
    double measured =
        (lower.all_planes + upper.all_planes) / fmax(lower.depth / lower.speed, upper.depth / upper.speed);
    slabs.gain = depths.speed / measured - 1;
    slabs.faster_is_best_alone = fast->ranks * fast->speed > depths.speed;
    return slabs;
}
