/* Prints where the ranks run. */
#pragma once

#include "machine/rank_info.h"

#include <stdio.h>

/* One line per rank. A long map shows one node of each layout, and is cut at a few dozen lines. */
void placement_print_map(FILE *out, const struct rank_info *ranks, int rank_count);

/* The first few facts of each kind, and how many more there are. */
void placement_print_warnings(FILE *out, const struct rank_info *ranks, int rank_count);
