/* What rank 0 writes around the measurements: the heading, what went wrong, the findings and the files. */
#pragma once

#include "probes/network/payload.h"
#include "probes/network/results.h"
#include "render/result_files.h"

/* The heading, and the findings about placement. */
void net_report_announce(const struct net_report *report);
void net_report_progress(const char *part, double share_done);
void net_report_left_out(const struct net_report *report, const char *part);
void net_report_corruption(const struct net_report *report, const char *part,
                           const struct corruption *corruption);
void net_report_unfinished(const struct net_report *report, const char *what, const struct message *why);

struct net_files {
    struct result_files result;
    const char *csv; /* or NULL */
};

/* Finds out whether the files can be written. Any of the paths may be NULL. */
bool net_files_prepare(struct net_files *files, const char *folder, const char *json, const char *csv,
                       time_t started, struct message *why);

/* Prints the findings and writes the files. */
bool net_report_finish(const struct net_report *report, struct net_files *files, struct message *why);

/* One CSV table, with a line for each row of the JSON sections. The first column names the table, and the
   others are the keys that any row has, with a dot after the key of an enclosing object. */
bool net_csv_write(json_t *sections, const char *path, struct message *why);
