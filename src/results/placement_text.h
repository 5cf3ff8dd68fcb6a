/* Where the ranks run, in words. */
#pragma once

#include "base/message.h"
#include "machine/rank_info.h"
#include "results/findings.h"

#include <stdio.h>

/* One line per rank. A long map shows one node of each layout, and is cut at a few dozen lines. */
void placement_print_map(FILE *out, const struct rank_info *ranks, int rank_count);

/* The first few facts of each kind, and how many more there are. */
void placement_print_warnings(FILE *out, const struct rank_info *ranks, int rank_count);

/* As in "3 (node7, AMD Instinct MI250X at 0000:c1:00.0)". */
struct message rank_name(const struct rank_info *rank);

/* shared_device, shared_cores and idle_devices. */
void findings_add_placement(struct findings *findings, const struct rank_info *ranks, int rank_count);
