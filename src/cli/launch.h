/* The start of a command that runs on ranks: the options that all of them take, and mistakes in how the job
   was launched. */
#pragma once

#include "cli/command_line.h"
#include "job/resources.h"

#include <jansson.h>

#define LEAST_NET_SECONDS 0.01
#define MAX_NET_SECONDS 1e6

extern const struct option_spec device_option_table[], fault_option_table[];

struct launch_options {
    struct device_request device;
    double stall_limit_seconds;
    const char *folder, *json_path; /* or NULL */
    int argc;
    char *const *argv;
    const struct warnings *warnings; /* about the line */
};

/* The command must have both tables, --out and --json. The result points into the line. */
struct launch_options launch_options_read(const struct command_line *line);

/* Runs the dry run of a described job, without MPI, which cannot start at all on some login nodes. A shell in
   an allocation has a launcher's variables too, so they are no mistake here: the first task plans, and any
   other ends. */
int launch_described(const struct command_line *line, int (*command)(const void *options),
                     const void *options);

/* Claims a GPU, starts MPI, checks that every rank accepted its line and that their options agree, and runs
   the command under the supervisor and any profile or trace. Returns the exit code. */
int launch_run(const struct command_line *line, double stall_limit_seconds,
               int (*command)(const void *options), const void *options);

/* For a job that ends with no results, but with the supervisor's roll: adds to the JSON, and writes the
   command's other files. False, with the reason, if the JSON must not be written. */
typedef bool launch_conclusion(const void *options, const struct message *cut_short, time_t started,
                               json_t *result, struct message *why);

/* For a command that must outlive a broken device and name lost ranks. It touches no GPU beforehand. With a
   conclusion, which may be NULL, a job that ends with no results has exit code 1. */
int launch_survey(const struct command_line *line, double stall_limit_seconds,
                  int (*command)(const void *options), launch_conclusion *conclude, const void *options);
