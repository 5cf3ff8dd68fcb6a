/* The trends of a past, and the steps, drifts and faults in them. All judging is done once, into a struct
   history, which points into the past. */
#pragma once

#include "judge/past.h"

/* A node or device in a chart, or the machine. */
struct member {
    struct series series;
    const char *host, *device; /* as they were last; a node has no device, and the machine neither */
    double usual;              /* the median */
    double reference;          /* the level before its first loss, or else the usual one */
    int first_loss;            /* the result in which that shows, or NONE */
    enum judged outcome;       /* by the changes that have not ended */
    int place;                 /* in the chart's order */
};

/* A trend as it is shown. */
struct chart {
    struct metric metric;
    int scale;      /* the values' factor: the newest job's ranks, for a figure that is kept per rank */
    bool is_scaled; /* from jobs of other sizes */
    struct member machine; /* its own figure, the level of a class of rows, or the median of the members */
    int member_count;
    struct member *members;
    int *order;              /* of the members, from the one that has lost most */
    struct trend node_means; /* holds the series of a chart that is only shown, as its devices are judged */
};

/* A step or drift of one series. */
struct shift {
    const struct chart *chart;
    const struct member *member;
    bool is_drift, is_worse, lasts;
    struct observation prior, first, last; /* the last before it, its first and its last */
    int ended;                             /* a result, or NONE */
    double before, after;
    double loss; /* of the score, over the one that the policy allows */
};

struct history_finding {
    const char *kind;
    bool is_worse, lasts; /* if both, the newest result is worse than its past */
    int result;           /* in which it first shows */
    struct names hosts;
    struct message text;
    int shift_count;            /* 0 for a fault */
    const struct shift *shifts; /* the first is the one that the text tells of */
};

struct history {
    const struct past *past;
    struct thresholds thresholds;
    struct recency *recency;
    int chart_count, shift_count, finding_count;
    struct chart *charts;
    struct shift *shifts;
    struct history_finding *findings; /* those that make it worse first, from the greatest loss */
    struct message *changed;          /* for each result, since the one before it */
    bool is_worse;
    bool has_past;          /* a figure of a newest result has an earlier value */
    const char *unreadable; /* why a file that should be a newest result cannot be read, or NULL */
};

/* The past holds at least one result. `now` is in seconds since 1970. */
struct history history_of(struct past *past, struct thresholds thresholds, double now);
void history_free(struct history *history);

/* A step of history_of. */
void history_make_findings(struct history *history);
