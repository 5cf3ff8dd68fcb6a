/* The trends of a past, and the steps, drifts and faults in them. All judging is done once, into a struct
   history, which points into the past. */
#pragma once

#include "judge/past.h"

#include <stdio.h>

/* A node or device in a chart. */
struct member {
    const struct series *series;
    const char *host, *device; /* as they were last; a node has no device */
    double usual, latest;
};

/* A trend as it is shown. */
struct chart {
    struct measure measure;
    int scale;      /* the values' factor: the newest job's ranks, for a figure that is kept per rank */
    bool is_scaled; /* from jobs of other sizes */
    int count;
    int *results;
    double *values; /* of the machine: its own, or the median of the members */
    double usual;
    int member_count;
    struct member *members;  /* the one that has lost most first */
    struct trend node_means; /* holds the series of a chart that is only shown, as its devices are judged */
};

/* A step or drift of one series. */
struct shift {
    int chart, member; /* NONE for the machine */
    bool is_drift, is_worse, lasts;
    struct observation prior, first, last,
        newest; /* the last before it, its first and last, the series' last */
    int ended;  /* a result, or NONE */
    double before, after, loss;
};

struct history_finding {
    const char *kind;
    bool is_worse, lasts; /* if both, the newest result is worse than its past */
    int result;           /* in which it first shows */
    json_t *hosts;
    struct message text;
    double loss, factor;
    int chart;       /* NONE for a fault */
    json_t *members; /* of that chart */
};

struct history {
    const struct past *past;
    struct thresholds thresholds;
    bool *is_newest;         /* for each result */
    struct message *changed; /* for each result, since the one of its kind before it */
    int chart_count;
    struct chart *charts;
    int finding_count;
    struct history_finding *findings; /* those that make it worse first */
    bool is_worse;
    bool has_past; /* a figure of the newest result has an earlier value */
};

/* The past holds at least one result. */
void history_judge(const struct past *past, struct thresholds thresholds, struct history *history);
void history_free(struct history *history);

/* Of many nodes or devices it prints the worst, unless `all`. The last line is the verdict. */
void history_print(FILE *out, const struct history *history, bool all);

/* Without the provenance. For json_decref. */
json_t *history_json(const struct history *history);

/* A step of history_judge. */
struct shifts {
    int count;
    struct shift *items;
};

void history_make_findings(struct history *history, struct shifts *shifts);
