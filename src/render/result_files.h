/* Names the files of a command that measures, and writes its JSON and its page. */
#pragma once

#include "results/files.h"

#include <time.h>

/* Creates or replaces the file. */
bool page_write(const json_t *result, const char *path, struct message *why);

/* The names of one run's files. */
struct run_files {
    char text[PATH_MAX], log[PATH_MAX], json[PATH_MAX], page[PATH_MAX];
};

/* Names the files after the first second from `started` that no other run in the folder has taken, and takes
   it by creating the log. Returns the open log, or NULL with the reason. */
FILE *run_files_claim(struct run_files *files, const char *folder, time_t started, struct message *why);

/* The JSON and the page, which every measuring command writes. */
struct result_files {
    const char *folder, *json_path;
    time_t started;
};

/* Creates the folder, and finds out by a trial whether the files can be written. Either path may be NULL for
   the default, and must outlive `files`. */
bool result_files_prepare(struct result_files *files, const char *folder, const char *json_path,
                          time_t started, struct message *why);

/* Writes them under names that no other run has, and says so on the console. The page holds the whole result,
   so it is tried even if the JSON fails. */
bool result_files_write(const struct result_files *files, const json_t *result, FILE *console,
                        struct message *why);
