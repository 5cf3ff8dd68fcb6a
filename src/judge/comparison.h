/* Two results side by side: a past of two, and what keeps them from being compared. */
#pragma once

#include "judge/baseline.h"

/* A figure of the whole job, or the summary of a metric's members. */
struct compared {
    char name[200]; /* with its unit */
    double base, new_value;
    double spread; /* the change for the worse that chance explains, as a share; NaN if unknown */
    enum judged outcome;
    const struct metric *metric; /* NULL if it is only shown */
    int rows;                    /* of a network table's class */
    bool is_listed;              /* it is the worst of the nodes or devices, which are listed one by one */
    const char *hosts[2];        /* of a single link that has regressed */
};

enum comparison_verdict { COMPARISON_NO_REGRESSION, COMPARISON_REGRESSION, COMPARISON_NOT_COMPARABLE };

struct comparison {
    struct past *past;
    const struct digest *base, *newer;
    struct thresholds thresholds;
    enum comparison_verdict verdict;
    int count;
    struct compared *figures;
    struct held_figures regressions; /* of nodes and devices; of each metric the worst first */
    struct names obstacles;          /* why the runs are not comparable. With any, no figure is judged */
    struct names differences;        /* that may explain a change */
    bool *is_new;                    /* for each finding of the new run */
    const struct past_finding *first_new_fault;
};

struct comparison comparison_of(const struct tables *base, const struct tables *newer,
                                struct thresholds thresholds);
void comparison_free(struct comparison *comparison);

/* A step of comparison_of: it adds the obstacles, and the differences in settings, hosts and cards. */
void comparison_note_conditions(struct comparison *comparison);

void remark(struct names *remarks, const char *format, ...) __attribute__((format(printf, 2, 3)));
