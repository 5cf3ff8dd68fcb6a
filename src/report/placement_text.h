/* Where the ranks run, in words. */
#pragma once

#include "base/message.h"
#include "machine/placement_facts.h"

#include <stdio.h>

/* One line per rank. A long map shows one node of each layout, and is cut at a few dozen lines. */
void placement_print_map(FILE *out, const struct rank_info *ranks, int rank_count);

/* The first few facts of each kind, and how many more there are. */
void placement_print_warnings(FILE *out, const struct rank_info *ranks, int rank_count);

/* One sentence, with host and device. */
void placement_describe_fact(const struct placement_fact *fact, struct message *text);
