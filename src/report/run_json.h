/* The JSON result: one section for each part of the run that took place. */
#pragma once

#include "report/json_tree.h"
#include "report/run.h"

/* Keys may be added within a format, but never renamed or removed. */
enum { RESULT_FORMAT = 1 };

/* For the caller to release with json_decref. */
json_t *run_json(const struct run *run);

/* Creates or replaces the file, whole or not at all. */
bool run_write_json(const struct run *run, const char *path, struct message *why);
