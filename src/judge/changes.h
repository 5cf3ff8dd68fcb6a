/* Tells a real change from scatter. All figures here are merits (see digest.h), so a difference is the
   logarithm of a ratio, and less is worse. */
#pragma once

#include "base/statistics.h"

#include <stdbool.h>

/* How often a healthy machine may have anything accused of a change. */
#define FALSE_ALARM_CHANGE 0.005

/* Fewer nodes or devices than this cannot tell each other's scatter. */
enum { CROWD = 8 };

double median_of(const double *values, int count);

/* The standard deviation of normal values, from their densest half, so that the other half may lie anywhere.
   0 for fewer than a crowd. */
double scatter_of_crowd(const double *values, int count);

/* The same of values in time, from the differences of neighbours, which a step or drift does not widen. */
double scatter_of_series(const double *values, int count);

/* Its own scatter is known poorly from few values, so it counts only if it is clearly wider than its peers'.
 */
double scatter_among_peers(double own, int values, double of_peers);

/* The loss that one of `judged` healthy things may show by chance, where their losses scatter so. However
   wide the scatter, it does not excuse three times the loss that the threshold allows. */
double loss_by_chance(double scatter, int judged, double allowed_loss);

struct change {
    bool is_drift;
    int first, last;      /* the first value that shows it, and the one that completes it */
    int since, until;     /* the values in [since, first) and [last, until) are free of other changes */
    double before, after; /* the levels */
    int ended;            /* the value from which it is undone for good, or -1 */
};

struct sensitivity {
    double scatter;
    double allowed_loss; /* smaller changes, for better or worse, are not told */
    int series_count;    /* that share FALSE_ALARM_CHANGE */
};

/* The steps and drifts of a series, in order, but no improvement that only ends a loss. A stray of one or two
   values is no step, unless it is the first or the newest. `changes` has room for `count`. Returns their
   number. */
int changes_find(const double *values, int count, struct sensitivity sensitivity, struct change *changes);
