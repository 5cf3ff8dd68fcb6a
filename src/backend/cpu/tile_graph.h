/* The dependencies between the tiles of different shares. */
#pragma once

#include "backend/cpu/schedule.h"

/* Fills in the schedule's `earlier` and `later` from the pattern of A + A^T. */
void link_tiles(struct schedule *schedule, const struct sparse_matrix *a, const int32_t *natural_rows,
                int threads);
