/* Reads a JSON result back. */
#pragma once

#include "base/message.h"

#include <jansson.h>

enum { MAX_RESULT_BYTES = 500000000 };

/* For the caller to release with json_decref. NULL, with the reason, unless the file is a whole result of a
   known format that holds measurements. All its numbers are reals. */
json_t *result_read(const char *path, struct message *why);

/* The same, but quicker: it holds only the plan, the provenance, the findings and these paths, which are
   written as json_skim takes them. */
json_t *result_read_parts(const char *path, const char *parts, struct message *why);

/* The value at a path such as hpcg.sets, or NULL. */
json_t *result_at(const json_t *root, const char *path);

/* NaN if it is absent or no number. */
double result_number(const json_t *root, const char *path);

/* Empty if it is absent or no text. */
const char *result_text(const json_t *root, const char *path);
