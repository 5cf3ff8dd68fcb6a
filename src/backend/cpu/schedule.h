/* Shares tiles among threads. Each thread owns one stretch of the storage, takes its tiles in order, and
   waits only for those tiles of other threads that the next one touches. There is no barrier in a sweep. */
#pragma once

#include "backend/cpu/tiling.h"

/* Tile i lists tiles[starts[i]] up to tiles[starts[i + 1]]. */
struct tile_lists {
    int64_t *starts;
    int32_t *tiles;
};

/* Tiles and rows are numbered in storage order here. */
struct schedule {
    int shares;
    int32_t *share_tiles; /* where each share starts, and the last ends */
    int32_t tile_count;
    int32_t *tile_rows;               /* where each tile starts, and the last ends */
    struct tile_lists earlier, later; /* its neighbours in other shares */
    struct tile_flag *flags;
    uint64_t halves_swept;
};

/* Also gives the storage order: the natural row at each position. */
struct schedule schedule_create(const struct sparse_matrix *a, const struct tiling *tiling, int shares,
                                int threads, int32_t *natural_rows);
void schedule_free(struct schedule *schedule);

typedef void tile_work(const void *context, int32_t tile);

/* All tiles forward, then all backward. It needs at least as many threads as there are shares. */
void schedule_sweep(struct schedule *schedule, int threads, tile_work *forward, tile_work *backward,
                    const void *context);
