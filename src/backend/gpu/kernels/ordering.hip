// Layers, colours and depths from the pattern. A row waits for its earlier neighbours, and the rows that
// become free together form a level set. The order within a level set varies from run to run, but no label
// depends on it.
#include "backend/gpu/kernels/grid.hpp"
#include "base/random.h"

// A level set is small and bound by latency, so small blocks spread it over more of the device.
constexpr int LEVEL_SET_BLOCK_THREADS = 64;

constexpr int COLOUR_WINDOW = 64;

template <typename Visit>
static __device__ inline void for_each_neighbour(const staged_rows &pattern, int32_t row, Visit visit)
{
    for (int32_t first = 0; first < pattern.width; first += STAGED_BATCH) {
        int32_t columns[STAGED_BATCH];
        load_staged(pattern, pattern.columns, row, first, columns);
#pragma unroll
        for (int32_t column : columns)
            if (column != NO_INDEX)
                visit(column);
    }
}

// Nonzeros (i, j) and (j, i) cancel.
static __device__ inline uint64_t signed_hash(int32_t row, int32_t column)
{
    uint64_t low = column < row ? column : row, high = column < row ? row : column;
    uint64_t hash = random_mix(high << 32 | low);
    return column < row ? hash : 0 - hash;
}

static __global__ void survey_rows(level_set_search search, unsigned long long *tally)
{
    uint64_t hash = 0;
    int32_t bandwidth = 0;
    for (int64_t next = thread_number(); next < search.pattern.rows; next += thread_count()) {
        int32_t row = static_cast<int32_t>(next), gap = INT32_MAX;
        for_each_neighbour(search.pattern, row, [&](int32_t column) {
            hash += signed_hash(row, column);
            gap = column < row && row - column < gap ? row - column : gap;
            bandwidth = row - column > bandwidth ? row - column : bandwidth;
        });
        search.waiting[row] = gap; // until the layers are listed
    }
    add_to_tally(tally, hash);
    if (bandwidth > search.survey->bandwidth) // few threads raise it, so few need the atomic
        atomicMax(&search.survey->bandwidth, bandwidth);
}

// The rows that a search covers, and the queue for those of them that become free.
struct Part {
    span rows;
    int32_t *queue, *queued;
};

// Returns whether all the row's neighbours are `near`.
static __device__ inline bool start_row(const level_set_search &search, Part part, int32_t row, span near)
{
    int32_t earlier = 0, far = 0;
    for_each_neighbour(search.pattern, row, [&](int32_t column) {
        earlier += column >= part.rows.first && column < row;
        far += column < near.first || column >= near.end;
    });
    search.waiting[row] = earlier;
    if (earlier == 0)
        part.queue[atomicAdd(part.queued, 1)] = row;
    return far == 0;
}

// Bit c is set if an earlier neighbour has label base + c. With `frees`, the later ones stop waiting for the
// row. Both come from one reading of the row, since its scattered loads are what a search costs.
static __device__ inline uint64_t visit_row(const level_set_search &search, Part part, int32_t row,
                                            int32_t base, bool frees)
{
    uint64_t taken = 0;
    for (int32_t first = 0; first < search.pattern.width; first += STAGED_BATCH) {
        int32_t columns[STAGED_BATCH], labels[STAGED_BATCH], waited_for[STAGED_BATCH];
        load_staged(search.pattern, search.pattern.columns, row, first, columns);
#pragma unroll
        for (int k = 0; k < STAGED_BATCH; k++) {
            bool is_earlier = search.colours && columns[k] >= part.rows.first && columns[k] < row;
            bool is_freed = frees && columns[k] > row && columns[k] < part.rows.end;
            labels[k] = is_earlier ? search.labels[columns[k]] : NO_INDEX;
            waited_for[k] = is_freed ? atomicAdd(&search.waiting[columns[k]], -1) : 0;
        }
#pragma unroll
        for (int k = 0; k < STAGED_BATCH; k++) {
            if (labels[k] >= base && labels[k] < base + COLOUR_WINDOW)
                taken |= uint64_t{1} << (labels[k] - base);
            if (waited_for[k] == 1)
                part.queue[atomicAdd(part.queued, 1)] = columns[k];
        }
    }
    return taken;
}

// Gives the row the first label from `least` on that its earlier neighbours lack.
static __device__ inline int32_t label_row(const level_set_search &search, Part part, int32_t row,
                                           int32_t least)
{
    int32_t label = least;
    uint64_t taken;
    while ((taken = visit_row(search, part, row, label, label == least)) == UINT64_MAX)
        label += COLOUR_WINDOW;
    for (; taken & 1; taken >>= 1)
        label++;
    return search.labels[row] = label;
}

// A block searches a layer, so a barrier parts its level sets where the whole matrix needs a launch.
static __global__ __launch_bounds__(BLOCK_THREADS, 3) void colour_layers(level_set_search search,
                                                                         const int64_t *starts)
{
    __shared__ int32_t queued;
    auto layer = static_cast<int32_t>(blockIdx.x), threads = static_cast<int32_t>(blockDim.x);
    auto start_of = [&](int32_t other) {
        return other < static_cast<int32_t>(gridDim.x) ? static_cast<int32_t>(starts[other])
                                                       : search.pattern.rows;
    };
    Part part = {{start_of(layer), start_of(layer + 1)}, search.queue, &queued};
    span near = {start_of(layer > 0 ? layer - 1 : 0), start_of(layer + 2)};
    if (threadIdx.x == 0)
        queued = part.rows.first;
    __syncthreads();
    bool fits = true;
    for (int32_t row = part.rows.first + static_cast<int32_t>(threadIdx.x); row < part.rows.end;
         row += threads)
        fits &= start_row(search, part, row, near);
    for (int32_t first = NO_INDEX, end = part.rows.first; first < end;) {
        __syncthreads();
        first = end, end = queued;
        __syncthreads();
        for (int32_t i = first + static_cast<int32_t>(threadIdx.x); i < end; i += threads)
            fits &=
                label_row(search, part, search.queue[i], layer * LAYER_LABELS) < (layer + 1) * LAYER_LABELS;
    }
    if (!fits)
        search.survey->layers = 0;
}

static __global__ __launch_bounds__(LEVEL_SET_BLOCK_THREADS) void label_level_set(level_set_search search,
                                                                                  int32_t depth)
{
    level_set *ring = search.survey->level_sets;
    level_set current = ring[depth % LEVEL_SET_RING], *next = &ring[(depth + 1) % LEVEL_SET_RING];
    int32_t end = current.start + current.count;
    if (thread_number() == 0) {
        next->start = end;
        ring[(depth + 2) % LEVEL_SET_RING].count = 0;
    }
    Part all = {{0, search.pattern.rows}, search.queue + end, &next->count};
    for (int64_t i = int64_t{current.start} + thread_number(); i < end; i += thread_count())
        label_row(search, all, search.queue[i], search.colours ? 0 : depth);
}

void launch_survey_rows(queue queue, level_set_search search, unsigned long long *tally)
{
    // Few enough threads that their additions to the tally take no time.
    LAUNCH(survey_rows, queue, striding_threads(blocks_for(search.pattern.rows, 2)), search, tally);
    launch_each(queue, search.pattern.rows, [=] __device__(int32_t row) {
        if (search.waiting[row] > search.survey->bandwidth / 2)
            search.queue[atomicAdd(&search.survey->layers, 1)] = row;
    });
}

void launch_colour_layers(queue queue, level_set_search search, int32_t layers, const int64_t *starts)
{
    // A layer's level sets are far smaller than the layer.
    int threads = search.pattern.rows / layers > 1 << 14 ? BLOCK_THREADS : LEVEL_SET_BLOCK_THREADS;
    LAUNCH_BLOCKS(colour_layers, queue, layers, threads, search, starts);
}

void launch_first_level_set(queue queue, level_set_search search)
{
    Part all = {{0, search.pattern.rows}, search.queue, &search.survey->level_sets[0].count};
    launch_each(queue, all.rows.end, [=] __device__(int32_t row) { start_row(search, all, row, all.rows); });
}

void launch_level_set(queue queue, level_set_search search, int32_t depth, int64_t threads)
{
    LAUNCH_BLOCKS(label_level_set, queue, blocks_for(threads, LEVEL_SET_BLOCK_THREADS),
                  LEVEL_SET_BLOCK_THREADS, search, depth);
}

void launch_count_columns(queue queue, staged_rows staged, int32_t *counts, int32_t *longest)
{
    launch_each(queue, staged.rows, [=] __device__(int32_t row) {
        for_each_neighbour(staged, row,
                           [&](int32_t column) { atomicMax(longest, atomicAdd(&counts[column], 1) + 1); });
    });
}

void launch_add_transpose(queue queue, staged_rows staged, int32_t *counts, staged_rows both)
{
    launch_each(queue, staged.rows, [=] __device__(int32_t row) {
        int32_t *next = both.columns + staged_row_start(&both, row);
        for_each_neighbour(staged, row, [&](int32_t column) {
            int32_t place = atomicAdd(&counts[column], -1) - 1;
            *next++ = column;
            both.columns[staged_row_start(&both, column) + staged.width + place] = row;
        });
    });
}
