#include "backend/cpu/tiling.h"

#include "base/memory.h"

#include <stdlib.h>

/* The widths of the bands that make a pencil. */
struct shape {
    int32_t sheets, line_depths;
};

/* The first measured fastest: it fills its slices, and the x that it needs stays in the core's own cache. The
   thinner ones let more threads work at once. */
static const struct shape shapes[] = {{4, 8}, {4, 4}, {2, 4}};
enum { SHAPE_COUNT = sizeof shapes / sizeof *shapes, TILE_DEPTHS = 8 };

/* A sweep starts and ends with few pencils ready, so threads need more than one each on average. */
#define PENCILS_PER_THREAD 2.0

/* Run i holds items starts[i] up to starts[i + 1]. */
struct runs {
    int32_t count;
    int32_t *starts;
};

static int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* The depth of rows begin to end as one node: past all that it depends on. Those that depend on it through U
   alone cannot see it, so it leaves them their least depth. */
static inline void place_node(const struct sparse_matrix *a, int32_t begin, int32_t end, int32_t *depths)
{
    int32_t depth = 0;
    for (int32_t row = begin; row < end; row++)
        depth = larger(depth, depths[row]);
    for (int64_t term = a->lower.starts[begin]; term < a->lower.starts[end]; term++) {
        int32_t column = a->lower.columns[term];
        depth = larger(depth, depths[column] + (column < begin));
    }
    for (int64_t term = a->upper.starts[begin], last = a->upper.starts[end]; term < last; term++)
        depths[a->upper.columns[term]] = larger(depths[a->upper.columns[term]], depth + 1);
    for (int32_t row = begin; row < end; row++)
        depths[row] = depth;
}

/* With `strictly`, a run ends wherever the depth does not rise. Otherwise only where it falls. */
static struct runs find_rising_runs(const int32_t *depths, int32_t rows, bool strictly)
{
    struct runs runs = {0};
    for (int32_t row = 0; row < rows; row++)
        runs.count += row == 0 || depths[row] < depths[row - 1] + strictly;
    runs.starts = memory_allocate(runs.count + 1, sizeof *runs.starts);
    for (int32_t row = 1, run = 1; row < rows; row++)
        if (depths[row] < depths[row - 1] + strictly)
            runs.starts[run++] = row;
    runs.starts[runs.count] = rows;
    return runs;
}

static int32_t *find_row_depths(const struct sparse_matrix *a)
{
    int32_t *depths = memory_allocate(a->rows, sizeof *depths);
    for (int32_t row = 0; row < a->rows; row++)
        place_node(a, row, row + 1, depths);
    return depths;
}

/* For each row, the depth of its line. */
static int32_t *find_line_depths(const struct sparse_matrix *a, const int32_t *row_depths)
{
    struct runs lines = find_rising_runs(row_depths, a->rows, true);
    int32_t *depths = memory_allocate(a->rows, sizeof *depths);
    for (int32_t line = 0; line < lines.count; line++)
        place_node(a, lines.starts[line], lines.starts[line + 1], depths);
    memory_free(lines.starts);
    return depths;
}

struct extent {
    int32_t least, most;
};

static struct extent extent_of(const int32_t *values, int32_t begin, int32_t end)
{
    struct extent extent = {INT32_MAX, 0};
    for (int32_t i = begin; i < end; i++) {
        extent.least = values[i] < extent.least ? values[i] : extent.least;
        extent.most = larger(extent.most, values[i]);
    }
    return extent;
}

static struct shape choose_shape(int32_t rows, struct shape whole, int32_t row_depths, int shares)
{
    for (int i = 0; i + 1 < SHAPE_COUNT; i++) {
        struct shape shape = shapes[i];
        /* Each wavefront starts a tile behind the one before. */
        double wavefronts =
            (double)whole.sheets / shape.sheets + (double)whole.line_depths / shape.line_depths;
        double critical_rows = (row_depths + TILE_DEPTHS * wavefronts) * shape.sheets * shape.line_depths;
        if (shares == 1 || rows / critical_rows >= PENCILS_PER_THREAD * shares)
            return shape;
    }
    return shapes[SHAPE_COUNT - 1];
}

/* A stable counting sort, by depths[row] / band, of rows begin to end as listed in `from` (or else in order).
 */
static void sort_rows(int32_t *to, const int32_t *from, int32_t begin, int32_t end, const int32_t *depths,
                      int32_t band)
{
    struct extent extent = extent_of(depths, begin, end);
    int32_t first_key = extent.least / band, keys = extent.most / band - first_key + 1;
    int32_t *next = memory_allocate(keys + 1, sizeof *next);
    for (int32_t row = begin; row < end; row++)
        next[depths[row] / band - first_key + 1]++;
    for (int32_t key = 0; key < keys; key++)
        next[key + 1] += next[key];
    for (int32_t i = begin; i < end; i++) {
        int32_t row = from ? from[i] : i;
        to[begin + next[depths[row] / band - first_key]++] = row;
    }
    memory_free(next);
}

struct cutter {
    struct tiling *tiling;
    const int32_t *line_depths;
    struct runs sheets;
    struct shape shape;
};

static int32_t band_start(const struct cutter *cutter, int32_t band)
{
    int64_t sheet = (int64_t)band * cutter->shape.sheets;
    return cutter->sheets.starts[sheet < cutter->sheets.count ? sheet : cutter->sheets.count];
}

/* Counts the tiles in a sorted band of sheets, and stores them too if there is a place for them. */
static int32_t cut_band(const struct cutter *cutter, int32_t band, struct tile *tiles)
{
    int32_t count = 0, line_band = -1, row_band = -1;
    for (int32_t i = band_start(cutter, band), end = band_start(cutter, band + 1); i < end; i++) {
        int32_t row = cutter->tiling->rows[i];
        int32_t its_line_band = cutter->line_depths[row] / cutter->shape.line_depths;
        int32_t its_row_band = cutter->tiling->depths[row] / TILE_DEPTHS;
        if (its_line_band != line_band || its_row_band != row_band) {
            if (tiles)
                tiles[count] = (struct tile){i, 0, band + its_line_band, its_line_band != line_band};
            line_band = its_line_band, row_band = its_row_band;
            count++;
        }
        if (tiles)
            tiles[count - 1].rows++;
    }
    return count;
}

static int compare_wavefronts(const void *left, const void *right)
{
    const struct tile *a = left, *b = right;
    return a->wavefront != b->wavefront ? a->wavefront - b->wavefront : a->first - b->first;
}

static void cut_tiles(const struct cutter *cutter, int32_t rows, int threads)
{
    struct tiling *tiling = cutter->tiling;
    int32_t bands = (cutter->sheets.count - 1) / cutter->shape.sheets + 1;
    int32_t *by_depth = memory_allocate(rows, sizeof *by_depth);
    int32_t *first_tiles = memory_allocate(bands + 1, sizeof *first_tiles);
    (void)threads;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int32_t band = 0; band < bands; band++) {
        int32_t begin = band_start(cutter, band), end = band_start(cutter, band + 1);
        sort_rows(by_depth, NULL, begin, end, tiling->depths, 1);
        sort_rows(tiling->rows, by_depth, begin, end, cutter->line_depths, cutter->shape.line_depths);
        first_tiles[band + 1] = cut_band(cutter, band, NULL);
    }
    for (int32_t band = 0; band < bands; band++)
        first_tiles[band + 1] += first_tiles[band];

    tiling->tile_count = first_tiles[bands];
    tiling->tiles = memory_allocate(tiling->tile_count, sizeof *tiling->tiles);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int32_t band = 0; band < bands; band++)
        cut_band(cutter, band, tiling->tiles + first_tiles[band]);
    qsort(tiling->tiles, tiling->tile_count, sizeof *tiling->tiles, compare_wavefronts);
    memory_free(first_tiles);
    memory_free(by_depth);
}

struct tiling tiling_create(const struct sparse_matrix *a, int shares, int threads)
{
    struct tiling tiling = {.rows = memory_allocate(a->rows, sizeof(int32_t)), .depths = find_row_depths(a)};
    int32_t *line_depths = find_line_depths(a, tiling.depths);
    struct runs sheets = find_rising_runs(line_depths, a->rows, false);
    struct shape whole = {sheets.count, extent_of(line_depths, 0, a->rows).most + 1};
    struct shape shape = choose_shape(a->rows, whole, extent_of(tiling.depths, 0, a->rows).most + 1, shares);
    cut_tiles(&(struct cutter){&tiling, line_depths, sheets, shape}, a->rows, threads);
    memory_free(sheets.starts);
    memory_free(line_depths);
    return tiling;
}

void tiling_free(struct tiling *tiling)
{
    memory_free(tiling->rows);
    memory_free(tiling->depths);
    memory_free(tiling->tiles);
}
