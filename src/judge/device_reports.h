/* What a GPU reports of itself: in words, and judged for memory errors and degraded links. */
#pragma once

#include "judge/peers.h"
#include "results/ranks.h"

/* A sentence on its throttling, clock, power and heat. Nothing if it does not say whether it throttles. */
void device_report_append(struct message *text, const struct telemetry *device);

/* Adds ecc_errors and degraded_link, once for all ranks on a card. The rows begin with a struct rank_result.
 */
void device_states_judge(struct findings *cases, const struct table *devices, const struct peers *peers);
