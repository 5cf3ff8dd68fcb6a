/* The names of one run's files. */
#pragma once

#include "report/output_file.h"

#include <time.h>

struct run_files {
    char text[PATH_MAX], log[PATH_MAX], json[PATH_MAX], page[PATH_MAX];
};

/* Names the files after the first second from `started` that no other run in the folder has taken, and takes
   it by creating the log. Returns the open log, or NULL with the reason. */
FILE *run_files_claim(struct run_files *files, const char *folder, time_t started, struct message *why);
