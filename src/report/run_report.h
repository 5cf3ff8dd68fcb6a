/* Everything that rank 0 prints and writes about an HPCG run. */
#pragma once

#include "benchmark/progress.h"
#include "report/run.h"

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
