/* The order of the sweep, from the pattern of A + A^T alone: by first-fit colour, or by depth, which keeps
   the natural order's dependencies. */
#include "backend/gpu/arrays.h"
#include "backend/gpu/colour_order.h"
#include "backend/gpu/matrix.h"
#include "base/fault.h"

/* A level has thousands of fronts, so the host looks at the queue only once for this many. */
enum { FRONTS_PER_BATCH = 64 };

static struct staged_rows with_transpose(struct device *device, struct staged_rows staged)
{
    int32_t *counts = gpu_allocate_zeros(device, staged.rows + 1, sizeof *counts);
    int32_t longest_column;
    launch_count_columns(device->queue, staged, counts, counts + staged.rows);
    gpu_copy_out(device, &longest_column, counts + staged.rows, sizeof longest_column);

    struct staged_rows both = {.rows = staged.rows, .width = staged.width + longest_column};
    both.columns = gpu_allocate_no_indices(device, staged_row_start(&both, both.rows));
    launch_add_transpose(device->queue, staged, counts, both);
    gpu_release(device, counts);
    return both;
}

/* Returns whether the pattern is symmetric, as the search needs it to be. */
static bool start_search(struct device *device, const struct front_search *search)
{
    GPU_CHECK(hipMemsetAsync(search->fronts, 0, FRONT_RING * sizeof *search->fronts, device->queue.stream));
    unsigned long long *tally = gpu_start_tally(device);
    launch_first_front(device->queue, search, tally);
    return gpu_finish_tally(device, tally) == 0;
}

/* Returns a bound on the depths. */
static int32_t finish_search(struct device *device, const struct front_search *search)
{
    int32_t rows = search->pattern.rows;
    for (int32_t depth = 0;;) {
        struct front next;
        gpu_copy_out(device, &next, search->fronts + depth % FRONT_RING, sizeof next);
        if (next.start == rows)
            return depth;
        if (next.count == 0)
            fault("ordering the rows stalled after %d of %d", next.start, rows);
        /* A guess at the batch's largest front. If it is too low, threads take more than one row. */
        int64_t threads = 2 * (int64_t)next.count + rows / 512;
        threads = threads < rows ? threads : rows;
        for (int i = 0; i < FRONTS_PER_BATCH; i++)
            launch_front(device->queue, search, depth++, threads);
    }
}

/* Returns a bound on the places. */
static int32_t replace_colours_by_places(const struct matrix *a, const struct front_search *search)
{
    struct device *device = a->device;
    const int *order = COLOUR_ORDER[a->levels_below < ORDERED_LEVELS ? a->levels_below : ORDERED_LEVELS - 1];
    int32_t count = ORDERED_COLOURS + search->pattern.width;
    int32_t *places = memory_allocate(count, sizeof *places);
    for (int32_t place = 0; place < count; place++)
        places[place < ORDERED_COLOURS ? order[place] : place] = place;
    int32_t *table = gpu_upload(device, places, count, sizeof *places);
    launch_look_up(device->queue, search->pattern.rows, search->labels, table, search->labels);
    gpu_release(device, table);
    memory_free(places);
    return count;
}

/* Gives each row a label that grows with its class's place in the sweep, and returns a bound on them. */
static int32_t label_rows(const struct matrix *a, int32_t *labels)
{
    struct device *device = a->device;
    struct front_search search = {
        .pattern = a->staged,
        .waiting = gpu_allocate(device, a->staged.rows, sizeof(int32_t)),
        .queue = gpu_allocate(device, a->staged.rows, sizeof(int32_t)),
        .fronts = gpu_allocate(device, FRONT_RING, sizeof(struct front)),
        .labels = labels,
        .colours = a->order == ROW_ORDER_TUNED,
    };
    bool symmetric = start_search(device, &search);
    if (!symmetric) {
        search.pattern = with_transpose(device, a->staged);
        start_search(device, &search);
    }
    int32_t bound = finish_search(device, &search);
    if (search.colours)
        bound = replace_colours_by_places(a, &search);

    if (!symmetric)
        gpu_release(device, search.pattern.columns);
    gpu_release(device, search.waiting);
    gpu_release(device, search.queue);
    gpu_release(device, search.fronts);
    return bound;
}

void gpu_order_rows(struct matrix *a)
{
    struct device *device = a->device;
    int32_t *labels = gpu_allocate(device, a->staged.rows, sizeof *labels);
    int32_t bound = label_rows(a, labels);
    struct sorted sorted = gpu_sort_indices(device, labels, 1, a->staged.rows, bound);
    gpu_release(device, labels);
    a->row_at = sorted.origins;

    struct runs classes = gpu_find_runs(device, sorted.keys, a->staged.rows);
    a->class_count = classes.count;
    a->class_starts = gpu_download(device, classes.starts, classes.count + 1, sizeof(int64_t));
    gpu_release(device, classes.starts);
    gpu_release(device, classes.keys);
    gpu_release(device, sorted.keys);
}
