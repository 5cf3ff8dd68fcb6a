/* Profiles and traces a command that runs on ranks, as rank 0's environment asks. */
#pragma once

#include "cli/options/command_line.h"

/* Runs the command and returns the exit code. Collective. */
int experiment_run(const struct command_line *line);
