/* Everything that rank 0 prints and writes about an HPCG run. */
#pragma once

#include "probes/hpcg/benchmark.h"
#include "probes/hpcg/diagnosis.h"
#include "results/json_tree.h"

#include <stdio.h>

/* One section for each part of the run that took place. For the caller to release with json_decref. */
json_t *run_json(const struct run *run);

/* What the devices drew, or one line on why that is not known. Nothing for a run that is not diagnosed. */
void energy_print(FILE *stream, const struct run *run);
void energy_put_json(json_t *section, const struct run *run);

/* Creates or replaces the file, whole or not at all. */
bool run_write_json(const struct run *run, const char *path, struct message *why);

/* Creates the folder if need be, claims file names that no other run has, and starts the log. `json_path` may
   be NULL for the default. Returns NULL with the reason if a file cannot be written. */
struct run_report *run_report_open(const char *folder, const char *json_path, const struct plan *plan,
                                   time_t started, struct message *why);

/* Shows progress on standard output and in the log. */
struct observer run_report_observer(struct run_report *report);

/* Writes the text report, the JSON and the page, and ends the log. False with the reason if one fails. */
bool run_report_write(struct run_report *report, const struct run *run, struct message *why);

/* All the output of a run that was cut short. There may be only a second for it, so the page is left out, and
   so is the summary, which scripts would take for a score. */
void run_report_cut_short(struct run_report *report, const struct run *run);

/* Writes the JSON and the page again, with what was measured since. One that fails stays as it was, with a
   warning. */
void run_report_replace_json(const struct run_report *report, const struct run *run);

/* Prints the traffic, the findings, the verdict and the summary, with which standard output ends. */
void run_report_conclude(const struct run_report *report, const struct run *run);

void run_report_close(struct run_report *report);

/* What rank 0 prints and keeps of a --solo run. Nothing in it reads like HPCG's report, log or summary, so no
   parser can take it for the machine's rating. `devices` are run->record.rank_count, worst first. */

/* For the caller to release with json_decref. */
json_t *solo_json(const struct run *run, const struct solo_device *devices); /* the whole result */

/* The worst devices, the findings and the verdict. */
void solo_print(FILE *out, const struct run *run, const struct solo_device *devices);

/* Keeps a copy of rank 0's result as of the last finished set or step, which the supervisor can write while
   the benchmark is in the middle of a kernel or waits for other ranks. */
struct reported_run {
    struct run_report *report; /* NULL but on rank 0 */
    struct run run;
};

struct cut_short {
    const struct reported_run *live;
    struct rank_result *ranks;
    struct result saved;
};

/* Sets the emergency save, and takes over `ranks`. The observer shows the progress too. */
struct observer cut_short_prepare(struct cut_short *state, const struct reported_run *live,
                                  struct rank_result *ranks);

/* Once another emergency save is set. */
void cut_short_free(struct cut_short *state);

/* Progress as plain, flushed lines: all of it in the log, and signs of life on the console. */
struct progress_text {
    FILE *console, *log; /* the log may be NULL */
    double runtime_seconds;
    double shown_seconds; /* how far the phase was at the console's last line */
};

/* An observer's `notify`, whose context is a struct progress_text. */
void progress_text_notify(void *context, const struct progress *progress);
