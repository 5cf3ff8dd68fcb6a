/* A history and a comparison, in words and as JSON. The last line of the words is the verdict. The trees are
   for json_decref. */
#pragma once

#include "judge/comparison.h"
#include "judge/history.h"

#include <stdio.h>

/* Of many nodes or devices it prints the worst, unless `all`. */
void history_print(FILE *out, const struct history *history, bool all);

/* Without the provenance. */
json_t *history_json(const struct history *history);

/* The results supply only their provenances. */
void comparison_print(FILE *out, const struct comparison *comparison, const json_t *base,
                      const json_t *new_result);
json_t *comparison_json(const struct comparison *comparison, const json_t *base, const json_t *new_result);

/* What the two share. */
extern const char *const outcome_words[];
json_t *names_json(const struct names *names);
