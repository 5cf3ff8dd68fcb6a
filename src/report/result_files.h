/* The JSON and the page of a run that has no HPCG report or log. */
#pragma once

#include "report/run_files.h"

#include <jansson.h>

struct result_files {
    const char *folder, *json_path;
    time_t started;
};

/* Finds out whether the files can be written. Either path may be NULL for the default, and must outlive
   `files`. */
bool result_files_prepare(struct result_files *files, const char *folder, const char *json_path,
                          time_t started, struct message *why);

/* Writes them under names that no other run has, and says so on the console. The page holds the whole result,
   so it is tried even if the JSON fails. */
bool result_files_write(const struct result_files *files, const json_t *result, FILE *console,
                        struct message *why);
