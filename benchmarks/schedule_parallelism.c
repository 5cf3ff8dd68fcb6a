/* Prints the parallelism that the CPU back end's sweep schedule offers for a cube of the side given: its work
   divided by its critical path, counted in rows. It plans for more threads than this machine need have. */
#include "backend/cpu/schedule.h"
#include "base/memory.h"
#include "problem/generator.h"

#include <stdio.h>
#include <stdlib.h>

/* When a tile can start, or -1 while one that it waits for has no end yet. */
static int64_t start_of(const struct schedule *schedule, const int64_t *ends, int32_t tile,
                        int64_t share_free)
{
    int64_t start = share_free;
    for (int64_t i = schedule->earlier.starts[tile]; i < schedule->earlier.starts[tile + 1]; i++) {
        int64_t end = ends[schedule->earlier.tiles[i]];
        if (end == 0)
            return -1;
        start = end > start ? end : start;
    }
    return start;
}

/* Of a forward half sweep, with each share taking its tiles in order. */
static int64_t critical_rows(const struct schedule *schedule)
{
    int64_t *ends = memory_allocate(schedule->tile_count, sizeof *ends), latest = 0;
    int32_t *next = memory_duplicate(schedule->share_tiles, schedule->shares, sizeof *next);
    for (int32_t finished = 0; finished < schedule->tile_count;) {
        for (int share = 0; share < schedule->shares; share++) {
            for (int32_t tile = next[share]; tile < schedule->share_tiles[share + 1];
                 tile = ++next[share], finished++) {
                int64_t start =
                    start_of(schedule, ends, tile, tile > schedule->share_tiles[share] ? ends[tile - 1] : 0);
                if (start < 0)
                    break;
                ends[tile] = start + schedule->tile_rows[tile + 1] - schedule->tile_rows[tile];
                latest = ends[tile] > latest ? ends[tile] : latest;
            }
        }
    }
    memory_free(next);
    memory_free(ends);
    return latest;
}

int main(int argc, char **argv)
{
    long side = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (side < 16 || side > 512) {
        fprintf(stderr, "usage: %s SIDE, from 16 to 512\n", argv[0]);
        return 2;
    }
    struct box box = {(int32_t)side, (int32_t)side, (int32_t)side, 0, 0, 0, side, side, side};
    struct sparse_matrix a = generate_matrix(&box, false, 1);
    int32_t *order = memory_allocate(a.rows, sizeof *order);
    const int thread_counts[] = {2, 4, 16, 32, 64, 100, 256, 1024};
    puts("threads  work / critical path");
    for (size_t i = 0; i < sizeof thread_counts / sizeof *thread_counts; i++) {
        struct tiling tiling = tiling_create(&a, thread_counts[i], 1);
        struct schedule schedule = schedule_create(&a, &tiling, thread_counts[i], 1, order);
        printf("%7d  %.2f\n", thread_counts[i], a.rows / (double)critical_rows(&schedule));
        schedule_free(&schedule);
        tiling_free(&tiling);
    }
    memory_free(order);
    sparse_matrix_free(&a);
    return 0;
}
