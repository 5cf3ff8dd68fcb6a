/* Which rank owns which rows, on one multigrid level. */
#pragma once

#include "problem/box.h"

#include <stdbool.h>

enum { LEVELS = 4 };

/* Local row numbers are 32-bit. The margin lets a kernel round a row count up. */
#define MAX_LOCAL_ROWS 2000000000

/* The places of the process grid are numbered as the reference numbers its ranks: ipx + npx * (ipy + npy *
   ipz). The lists give each rank's place, and the reverse. */
struct rank_order {
    int *place_of, *rank_at;
};

struct geometry {
    int rank;
    int grid[3];
    int local[3]; /* local[2] is ignored if pz > 0 */
    int pz;       /* 0, or ranks with ipz < pz have depth zl and the others zu */
    int zl, zu;
    struct rank_order *order; /* NULL if every rank has the place of its own number */
};

/* Of any rank in the process grid: ipx, ipy and ipz. */
void geometry_position(const struct geometry *geometry, int rank, int position[3]);

/* -1 outside the grid. */
int geometry_rank_at(const struct geometry *geometry, const int position[3]);

struct box geometry_box(const struct geometry *geometry);

/* The same ranks with every side halved `levels` times. */
struct geometry geometry_coarsen(const struct geometry *geometry, int levels);

int geometry_owner(const struct geometry *geometry, int64_t global_row);
int32_t geometry_local_row(const struct box *box, int64_t global_row); /* of a row in that box */

int64_t geometry_global_rows(const struct geometry *geometry);
int64_t geometry_global_nonzeros(const struct geometry *geometry);

/* How ranks are arranged in three dimensions. */

/* Half of the 26 steps to a neighbour, faces first. */
enum { DIRECTIONS = 13 };
extern const int grid_directions[DIRECTIONS][3];

/* The grid that reference HPCG picks for this many ranks. It may break the ratio rule. */
void process_grid_default(int ranks, int grid[3]);

/* HPCG's rule for boxes and process grids alike: smallest side / largest side >= 1/8. */
bool sides_keep_ratio(const int sides[3]);
