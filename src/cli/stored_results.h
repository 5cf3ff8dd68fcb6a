/* What the commands that judge stored results share. They are defined in compare_command.c. */
#pragma once

#include "cli/command_line.h"
#include "judge/past.h"

extern const struct option_spec threshold_options[];

struct thresholds read_thresholds(const struct command_line *line);

/* Finds out whether an output file can be written, and refuses one that would replace a result. */
bool probe_beside_results(const char *path, struct message *why);

/* Where to print: stderr if the output file, which may be NULL, is standard output. */
FILE *console_beside(const char *path);
