/* Gives a result of an earlier release the keys that today's have. No other code knows what those lacked. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

void result_upgrade(json_t *root);

/* For a result of which only parts were parsed: whether the upgrade needs latency[] and p2p[] too. */
bool upgrade_needs_links(const json_t *root);
