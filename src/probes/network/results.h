/* What the measurements' results and their writers share. Times are in microseconds. A result is whole on
   rank 0 only. */
#pragma once

#include "base/figures.h"
#include "base/statistics.h"
#include "probes/network/settings.h"
#include "results/record.h"

#include <stdio.h>

/* A larger job has only its worst links printed, or stored. */
enum { MAX_PRINTED_RANKS = 16, MAX_STORED_RANKS = 256, MAX_WORST_ROWS = 16 };

struct net_verdicts;

/* Where rank 0 writes. The CSV is made from the record's JSON sections. */
struct net_report {
    struct record *record;
    FILE *stream;
    bool brief;                    /* after an HPCG run: only every fourth message size is printed */
    struct net_verdicts *verdicts; /* if not NULL, p2p and noise also fill this (verdicts.h) */
};

/* True on rank 0, which then writes and calls net_report_end. Meanwhile the supervisor cannot read the
 * report.
 */
bool net_report_begin(void);
void net_report_end(const struct net_report *report);

/* The JSON array under `key`, which is added if it is new. */
json_t *net_section(const struct net_report *report, const char *key);

/* A new row with the pair's ranks and the kind of buffer. */
json_t *net_append_pair(json_t *rows, int from, int to, enum buffer_kind kind);
void net_put_times(json_t *row, const struct statistics *usec);

const char *buffer_kind_name(enum buffer_kind kind);
const char *net_host(const struct net_report *report, int rank);

/* Cells of a text table. A figure that is not finite is left blank, and an error of 0 is a dash, since one
   sample says nothing of its error. */
struct figure cell(double value);
struct figure error_cell(double error);
struct message host_cell(const struct net_report *report, int rank);

/* The rows of a table to print, by their numbers. */
struct printed_rows {
    int count;
    int rows[MAX_PRINTED_RANKS * MAX_PRINTED_RANKS];
};

/* All in their order, or else the MAX_WORST_ROWS of greatest cost, worst first. Overwrites the costs. */
struct printed_rows choose_printed_rows(double *costs, int count, bool all);

/* A row of timings. Plain data, so that it can be broadcast. */
struct timing {
    char group[16], name[64], sync[16];
    size_t bytes;
    struct statistics usec;
    bool late_starts;  /* are among the samples, because the ranks cannot start together */
    double work_usec;  /* for which a rank computed meanwhile */
    char answer[48];   /* to a question about the library's behaviour, or empty */
    char skipped[160]; /* the reason, or empty */
};

struct timings {
    int count;
    struct timing *rows; /* for memory_free */
};

/* Prints the table, with or without a line for each group's name, and adds its rows to the section `key`. */
void net_report_timings(const struct net_report *report, const char *key, enum buffer_kind kind,
                        const struct timings *timings, bool names_groups);

/* Under a table that has such rows. */
void net_explain_late_starts(const struct net_report *report);
