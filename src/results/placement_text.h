/* Where the ranks run, in words. */
#pragma once

#include "base/message.h"
#include "machine/rank_info.h"
#include "results/findings.h"

void placement_describe_fact(const struct placement_fact *fact, struct message *text);

/* As in "3 (node7, AMD Instinct MI250X at 0000:c1:00.0)". */
struct message rank_name(const struct rank_info *rank);

/* shared_device, shared_cores and idle_devices. */
void findings_add_placement(struct findings *findings, const struct rank_info *ranks, int rank_count);
