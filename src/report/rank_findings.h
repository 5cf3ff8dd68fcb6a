/* The findings about single ranks. Each kind spells out its worst few cases and counts the rest. */
#pragma once

#include "benchmark/diagnosis/rank_result.h"
#include "report/findings.h"

/* As in "3 (node7, AMD Instinct MI250X at 0000:c1:00.0)". */
struct message rank_name(const struct rank_info *rank);

/* slow_rank and imbalance. */
void findings_add_lags(json_t *findings, const struct rank_result *ranks, int rank_count);

/* throttling, if any rank's compute time grew over the run. Returns whether one did. */
bool findings_add_throttling(json_t *findings, const struct rank_result *ranks, int rank_count);

/* shared_device, shared_cores and idle_devices. */
void findings_add_placement(json_t *findings, const struct rank_result *ranks, int rank_count);
