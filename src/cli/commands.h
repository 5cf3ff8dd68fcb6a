/* The program's commands, and what they share: --help, --version and the refusal of a bad line. */
#pragma once

#include "cli/command_line.h"
#include "comm/comm.h"

extern const struct command run_command;
extern const struct command study_command;
extern const struct command check_command;
extern const struct command score_command;
extern const struct command net_command;
extern const struct command report_command;
extern const struct command compare_command;
extern const struct command history_command;

/* The benchmark itself, if the word names no other. */
const struct command *command_named(const char *word);

/* Runs the command that the arguments name, and returns the exit code. */
int commands_dispatch(int argc, char **argv);
