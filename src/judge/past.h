/* Stored results in the order of their dates, and each figure of each node and device over time. */
#pragma once

#include "judge/digest.h"

struct observation {
    int result, seat;
    double value;
};

/* One node or device, or the machine. */
struct series {
    int count;
    struct observation *points;
};

/* All series of one measure. */
struct trend {
    int count;
    struct series *series;
    int subject_count;
    int *of_subject; /* the index of its series, plus 1 */
};

/* Returns the series' last point. That is an earlier one, if it has one of this result already. */
struct observation *trend_add_point(struct trend *trend, int subject, struct observation point);
void trend_free(struct trend *trend);

struct past_result {
    struct digest digest;
    char *path;
    int before; /* the last earlier result of its kind that measured any of the same things, or NONE */
};

/* It starts as {0}. */
struct past {
    struct catalog catalog;
    int count;
    struct past_result *results;
    int trend_count;      /* the rest is from past_order */
    struct trend *trends; /* one for each measure */
    int line_count;
    int *lines;
    int host_count;
    int *gpus; /* for each host, the most that it had */
};

/* From files, and from folders with all that is below them. Says on stderr what it skips. NULL, with the
   reason, if a path does not exist or there is no result. */
struct past *past_read(const char *const *paths, int count, struct message *why);

/* The same of the results from a date on, which is written as in 2026-03-01. It starts threads, which a rank
 * that is yet to be bound to its cores must not. */
struct past *past_read_since(const char *const *paths, int count, const char *since, struct message *why);

/* The steps of past_read, for results that are in no file. The past comes from memory_allocate, and takes
   over the digest. */
void past_add(struct past *past, const struct digest *digest, const char *path);
void past_order(struct past *past);

void past_free(struct past *past);

/* For each result, whether it is the newest. A night's job may write several, so the last of each sort within
   12 hours of the newest count too. For memory_free. */
bool *past_newest(const struct past *past);

/* The most GPUs that ranks on this host had in one result. */
int past_gpus(const struct past *past, const char *host);
bool past_had_gpus(const struct past *past, const char *host);

enum setback_kind { SETBACK_DEVICE, SETBACK_NODE, SETBACK_LINK, SETBACK_NOISE };

/* A figure that is worse than the same node's or device's past. */
struct setback {
    const char *host, *unit; /* the past owns them */
    int rank;                /* -1 for a figure of the node */
    enum setback_kind kind;
    double value, usual, limit;
    struct message text;
};

struct setbacks {
    int count;
    struct setback *items; /* for memory_free */
    int held, unheld;      /* the figures that had a past under the same conditions, and the others */
};

/* Holds the devices and nodes of a new result against their own pasts, in which failed ones do not count. Any
   part of the result may be absent, such as the nodes' verdicts. */
struct setbacks past_hold(struct past *past, const json_t *result);
