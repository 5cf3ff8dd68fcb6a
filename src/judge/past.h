/* Results in the order of their dates, and each figure of each node, device, link and row over time. */
#pragma once

#include "judge/digest.h"

struct observation {
    int result, sample;
    double value;
};

/* One member of a metric. */
struct series {
    int count;
    struct observation *points;
};

/* All series of one metric. It starts as {0}. */
struct trend {
    int count;
    struct series *series;
    int member_count;
    int *of_member; /* the index of its series, plus 1 */
};

/* Returns the series' last point. That is an earlier one, if it has one of this result already. */
struct observation *trend_add_point(struct trend *trend, int member, struct observation point);
void trend_free(struct trend *trend);

struct past_result {
    struct digest digest;
    const char *path;
    double seconds, modified; /* of its date and of its file, since 1970 */
};

/* A file that seems to have held a result. */
struct damaged_file {
    const char *why, *only_host; /* the host is empty unless it names just one */
    double seconds, modified;    /* the first is NaN if unknown */
};

/* It starts as {0}, from memory_allocate. */
struct past {
    struct catalog catalog;
    int count, damaged_count;
    struct past_result *results;
    struct damaged_file *damaged;
    int host_count; /* from past_sort */
    int *gpus;      /* for each host, the most that it had */
    int trend_count;
    struct trend *trends; /* from past_index: one for each metric */
};

/* From files, and from folders with all that is below them. Says on stderr what it skips. NULL, with the
   reason, if a path does not exist or there is no result. */
struct past *past_read(const char *const *paths, int count, struct message *why);

/* The same of the results from a day on, which is written as in 2026-03-01, or empty. It starts threads,
   which a rank that is yet to be bound to its cores must not. */
struct past *past_read_since(const char *const *paths, int count, const char *since, struct message *why);

/* The steps of past_read, for results that are in no file. */
struct past_result *past_add(struct past *past, const struct tables *tables, const char *path);
void past_sort(struct past *past);

void past_drop_last(struct past *past);

/* Where nodes run jobs of their own again and again, as in an epilog, a job's figures are its node's. */
void past_give_job_figures_to_nodes(struct past *past);

/* Makes the trends anew. */
void past_index(struct past *past);
void past_free(struct past *past);

/* The most GPUs that ranks on this host had in one result. */
int past_gpus(const struct past *past, const char *host);

const struct sample *past_sample(const struct past *past, const struct observation *point);
const struct slot *past_slot(const struct past *past, const struct observation *point);

/* The series that a node's or device's sample would have under another metric, or NULL. */
const struct series *past_series(const struct past *past, int metric, const struct slot *slot);

/* As shares. */
struct thresholds {
    double rating, network;
};

struct thresholds usual_thresholds(void); /* the policies' own */

/* A threshold never tightens the policy of a single row or of a tail. */
struct policy past_policy(enum policy_name name, struct thresholds thresholds);

/* The factor by which a figure may change between two results because their jobs or messages differ in size,
 * or 1. */
double past_excuse_for_size(const struct past *past, const struct metric *metric, int before, int after);

/* The standard error of a series' last change, by the two measurements themselves; NaN if unknown. */
double past_error_of_change(const struct past *past, const struct series *series);
