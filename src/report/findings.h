/* What holds a machine back, in plain words. The list is the JSON result's `findings` array. */
#pragma once

#include "base/message.h"

#include <jansson.h>
#include <stdio.h>

/* The kind that sums up the list, and so stays its last. */
#define FINDING_GAP_TO_LIMIT "gap_to_limit"

/* `kind` is a fixed word for scripts, such as slow_link. */
void findings_add(json_t *findings, const char *kind, const int *ranks, int rank_count,
                  const struct message *text);

/* Prints nothing for an empty list. */
void findings_print(FILE *stream, const json_t *findings);
