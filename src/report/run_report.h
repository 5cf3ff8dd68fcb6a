/* Everything that rank 0 prints and writes about an HPCG run. */
#pragma once

#include "benchmark/diagnosis/rank_result.h"
#include "benchmark/plan.h"
#include "benchmark/progress.h"
#include "machine/provenance.h"
#include "report/findings.h"

struct run {
    const struct plan *plan; /* NULL for network measurements alone, and then so is `result` */
    const struct provenance *provenance;
    const struct result *result; /* NULL for a dry run, and then so is `ranks` */
    int rank_count;
    const struct rank_result *ranks;
    json_t *findings;      /* NULL for a dry run. Later measurements add theirs with findings_add */
    const char *cut_short; /* why the benchmark did not finish, or NULL */
    json_t *network;       /* sections to add to the JSON, or NULL */
};

/* Creates the folder if need be, claims file names that no other run has, and starts the log. `json_path` may
   be NULL for the default. Returns NULL with the reason if a file cannot be written. */
struct run_report *run_report_open(const char *folder, const char *json_path, const struct plan *plan,
                                   time_t started, struct message *why);

/* Shows progress on standard output and in the log. */
struct observer run_report_observer(struct run_report *report);

/* Writes the text report, the JSON and the page, and ends the log. Returns false with the reason if one is
 * not written.
 */
bool run_report_write(struct run_report *report, const struct run *run, struct message *why);

/* All the output of a run that was cut short. There may be only a second for it, so the page is left out, and
   so is the summary, which scripts would take for a score. */
void run_report_cut_short(struct run_report *report, const struct run *run);

/* Writes the JSON and the page again, with what was measured since. If that fails, the first one stays, with
 * a warning. */
void run_report_replace_json(const struct run_report *report, const struct run *run);

/* Prints the findings, the verdict and the summary, with which standard output ends. */
void run_report_conclude(const struct run_report *report, const struct run *run);

void run_report_close(struct run_report *report);

/* The JSON alone, for a dry run. */
bool run_write_json(const struct run *run, const char *path, struct message *why);
