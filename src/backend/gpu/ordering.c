/* The order of the sweep, from the pattern of A + A^T alone: in layers, by colour, or by depth, which keeps
   the natural order's dependencies. docs/backends.md describes each. */
#include "backend/gpu/arrays.h"
#include "backend/gpu/matrix.h"
#include "base/fault.h"

#include <math.h>

/* The order in which the forward half of a sweep takes the first eight colours. Any others follow.
   Colour 0 holds the coarse points, and has to come last: the colour swept first has no residual left to
   restrict. These are the best of the 840 orders that end in colour 0 and differ by more than a swap of axes,
   at 64^3 to 256^3. By the number of levels below, so the finest is last. */
const int COLOUR_ORDER[LEVELS][ORDERED_COLOURS] = {
    {2, 5, 6, 3, 4, 1, 7, 0},
    {7, 1, 6, 2, 5, 4, 3, 0},
    {7, 3, 4, 5, 2, 6, 1, 0},
    {7, 3, 4, 5, 6, 2, 1, 0},
};

/* The same within an even and an odd layer. */
enum { LAYER_COLOURS = 4 };
static const int LAYER_COLOUR_ORDER[2][LAYER_COLOURS] = {{3, 1, 2, 0}, {3, 0, 2, 1}};

/* A shorter period converges hardly better than colours. */
enum { LEAST_PERIOD = 8, MAX_LAYERS = 1 << 20 };

/* A longer period converges better, so a stage may fall this far short of the size that the card wants. */
#define LEAST_STAGE_SHARE 0.85

/* A level has thousands of level sets, so the host looks at the queue only once for this many. */
enum { LEVEL_SETS_PER_BATCH = 64 };

int32_t gpu_period(double stage_rows, double rows, int32_t layers)
{
    double runs = stage_rows * LAYER_COLOURS * layers / rows;
    int32_t period = 2 * (int32_t)ceil(layers / fmax(floor(runs), ceil(LEAST_STAGE_SHARE * runs)) / 2);
    return period < LEAST_PERIOD ? 0 : period;
}

static int32_t choose_period(const struct matrix *a, int32_t layers)
{
    int32_t forced = a->device->tuning.period;
    if (forced == 0 || (forced > 0 && a->levels_below == LEVELS - 1))
        return forced < layers ? forced : layers + layers % 2;
    return gpu_period(a->device->stage_rows, a->staged.rows, layers);
}

static struct staged_rows with_transpose(struct device *device, struct staged_rows staged)
{
    int32_t *counts = gpu_allocate_zeros(device, staged.rows + 1, sizeof *counts);
    int32_t longest_column;
    launch_count_columns(device->queue, staged, counts, counts + staged.rows);
    gpu_copy_out(device, &longest_column, counts + staged.rows, sizeof longest_column);

    struct staged_rows both = staged_shape(staged.rows, staged.width + longest_column);
    both.columns = gpu_allocate_no_indices(device, staged_row_start(&both, both.rows));
    launch_add_transpose(device->queue, staged, counts, both);
    gpu_release(device, counts);
    return both;
}

/* Returns whether the pattern is symmetric, as the search needs it to be. */
static bool start_search(struct device *device, struct level_set_search search)
{
    GPU_CHECK(hipMemsetAsync(search.survey, 0, sizeof *search.survey, device->queue.stream));
    unsigned long long *tally = gpu_start_tally(device);
    launch_survey_rows(device->queue, search, tally);
    return gpu_finish_tally(device, tally) == 0;
}

/* Returns how many there are, or 0 if the matrix has none. */
static int32_t search_layers(struct device *device, struct level_set_search search)
{
    int32_t layers;
    gpu_copy_out(device, &layers, &search.survey->layers, sizeof layers);
    if (layers < 2 || layers > MAX_LAYERS)
        return 0;
    struct sorted starts = gpu_sort_indices(device, search.queue, 1, layers, search.pattern.rows);
    launch_colour_layers(device->queue, search, layers, starts.keys);
    gpu_copy_out(device, &layers, &search.survey->layers, sizeof layers);
    gpu_release(device, starts.keys);
    gpu_release(device, starts.origins);
    return layers;
}

/* Returns a bound on the depths. */
static int32_t search_all_rows(struct device *device, struct level_set_search search)
{
    int32_t rows = search.pattern.rows;
    launch_first_level_set(device->queue, search);
    for (int32_t depth = 0;;) {
        struct level_set next;
        gpu_copy_out(device, &next, search.survey->level_sets + depth % LEVEL_SET_RING, sizeof next);
        if (next.start == rows)
            return depth;
        if (next.count == 0)
            fault("ordering the rows stalled after %d of %d", next.start, rows);
        /* A guess at the batch's largest level set. If it is too low, threads take more than one row. */
        int64_t threads = 2 * (int64_t)next.count + rows / 512;
        threads = threads < rows ? threads : rows;
        for (int i = 0; i < LEVEL_SETS_PER_BATCH; i++)
            launch_level_set(device->queue, search, depth++, threads);
    }
}

/* Returns a bound on the labels. Where there are no layers they are depths, or first-fit colours. */
static int32_t label_rows(const struct matrix *a, int32_t *labels, int32_t *layers)
{
    struct device *device = a->device;
    struct level_set_search search = {
        .pattern = a->staged,
        .waiting = gpu_allocate(device, a->staged.rows, sizeof(int32_t)),
        .queue = gpu_allocate(device, a->staged.rows, sizeof(int32_t)),
        .survey = gpu_allocate(device, 1, sizeof(struct survey)),
        .labels = labels,
        .colours = a->order == ROW_ORDER_TUNED,
    };
    bool symmetric = start_search(device, search);
    if (!symmetric) {
        search.pattern = with_transpose(device, a->staged);
        start_search(device, search);
    }
    *layers = search.colours ? search_layers(device, search) : 0;
    int32_t bound = *layers > 0 ? *layers * LAYER_LABELS : search_all_rows(device, search);

    if (!symmetric)
        gpu_release(device, search.pattern.columns);
    gpu_release(device, search.waiting);
    gpu_release(device, search.queue);
    gpu_release(device, search.survey);
    return bound;
}

static int32_t place_in(const int *order, int count, int32_t colour)
{
    for (int place = 0; place < count; place++)
        if (order[place] == colour)
            return place;
    return colour;
}

/* Rows are sorted by key. It grows with the stage, and its remainder by the number of lanes is the lane. */
static int32_t key_of(const struct matrix *a, int32_t label, int32_t layers)
{
    const struct stages *stages = &a->stages;
    int32_t layer = label / LAYER_LABELS, colour = label % LAYER_LABELS;
    if (a->order == ROW_ORDER_NATURAL)
        return label;
    if (stages->period == 0) {
        /* Odd layers get colours of their own. */
        int32_t in_matrix = colour + LAYER_COLOURS * (colour / LAYER_COLOURS + layer % 2);
        return place_in(COLOUR_ORDER[a->levels_below], ORDERED_COLOURS, layers > 0 ? in_matrix : label);
    }
    int32_t stage = LAYER_LABELS * (stages->period - 1 - layer % stages->period) +
                    place_in(LAYER_COLOUR_ORDER[layer % 2], LAYER_COLOURS, colour);
    return stage * stages->lanes + layer / stages->period / stages->lane_runs;
}

static struct sorted sort_rows(const struct matrix *a, const int32_t *labels, int32_t bound, int32_t layers)
{
    struct device *device = a->device;
    int32_t *key_by_label = memory_allocate(bound, sizeof(int32_t)), largest = 0;
    for (int32_t label = 0; label < bound; label++) {
        key_by_label[label] = key_of(a, label, layers);
        largest = key_by_label[label] > largest ? key_by_label[label] : largest;
    }
    int32_t *table = gpu_upload(device, key_by_label, bound, sizeof *table);
    int32_t *keys = gpu_allocate_staged(device, a->staged.rows, sizeof *keys);
    launch_look_up(device->queue, a->staged.rows, keys, table, labels);
    gpu_release(device, table);
    memory_free(key_by_label);
    struct sorted sorted = gpu_sort_indices(device, keys, 1, a->staged.rows, largest);
    gpu_release(device, keys);
    return sorted;
}

static void list_stages(struct matrix *a, const int64_t *sorted_keys)
{
    struct stages *stages = &a->stages;
    struct runs pieces = gpu_find_runs(a->device, sorted_keys, a->staged.rows);
    int64_t *starts = gpu_download(a->device, pieces.starts, pieces.count + 1, sizeof *starts);
    int64_t *keys = gpu_download(a->device, pieces.keys, pieces.count, sizeof *keys);
    int32_t lanes = stages->lanes, filled = 0;
    stages->starts = memory_allocate((size_t)pieces.count * lanes + 1, sizeof(int32_t));
    for (int32_t i = 0; i < pieces.count; i++) {
        stages->count += i == 0 || keys[i] / lanes != keys[i - 1] / lanes;
        if (keys[i] / lanes / LAYER_LABELS < stages->period / 2)
            stages->join = stages->count;
        while (filled <= (int64_t)(stages->count - 1) * lanes + keys[i] % lanes)
            stages->starts[filled++] = (int32_t)starts[i];
        int32_t rows = (int32_t)starts[i + 1] - stage_start(a, stages->count - 1);
        stages->most_rows = rows > stages->most_rows ? rows : stages->most_rows;
    }
    while (filled <= stages->count * lanes)
        stages->starts[filled++] = a->staged.rows;
    memory_free(starts);
    memory_free(keys);
    gpu_release(a->device, pieces.starts);
    gpu_release(a->device, pieces.keys);
}

/* By each slice's first row: by its layer and colour in the layered order, and else by its natural number. */
static void interleave_slices(struct matrix *a, int32_t *labels)
{
    int32_t rows = a->staged.rows, *keys = gpu_allocate_staged(a->device, rows, sizeof *keys);
    launch_look_up(a->device->queue, rows, keys, labels, a->row_at);
    struct sorted sorted = gpu_sort_indices(a->device, a->stages.period > 0 ? keys : a->row_at, SLICE_ROWS,
                                            slice_count(rows), INT32_MAX);
    gpu_release(a->device, keys);
    gpu_release(a->device, sorted.keys);
    a->stored.slice_order = sorted.origins;
}

void gpu_order_rows(struct matrix *a)
{
    int32_t *labels = gpu_allocate_staged(a->device, a->staged.rows, sizeof *labels), layers;
    int32_t bound = label_rows(a, labels, &layers), period = layers > 0 ? choose_period(a, layers) : 0;
    int32_t runs = period > 0 ? (layers - 1) / period + 1 : 1, lane_runs = (runs - 1) / MAX_LANES + 1;
    a->stages =
        (struct stages){.period = period, .lane_runs = lane_runs, .lanes = (runs - 1) / lane_runs + 1};

    struct sorted sorted = sort_rows(a, labels, bound, layers);
    a->row_at = sorted.origins;
    list_stages(a, sorted.keys);
    gpu_release(a->device, sorted.keys);
    /* Neighbouring depths are next to each other already. */
    if (a->order == ROW_ORDER_TUNED && a->device->tuning.interleave)
        interleave_slices(a, labels);
    gpu_release(a->device, labels);
}
