/* How ranks are arranged in three dimensions. */
#pragma once

#include <stdbool.h>

/* The grid that reference HPCG picks for this many ranks. It may break the ratio rule. */
void process_grid_default(int ranks, int grid[3]);

/* HPCG's rule for boxes and process grids alike: smallest side / largest side >= 1/8. */
bool sides_keep_ratio(const int sides[3]);
