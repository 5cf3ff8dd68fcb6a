/* Tells a real change from scatter. All figures here are scores (see judge.h), so a difference is the
   logarithm of a ratio, and less is worse. */
#pragma once

#include "base/statistics.h"

#include <stdbool.h>

/* Fewer nodes or devices than this cannot tell each other's scatter. */
enum { ENOUGH_PEERS = 8 };

double median_of(const double *values, int count);

/* The standard deviation of normal values, from their densest half, so that the other half may lie anywhere.
   0 for too few. */
double scatter_of_peers(const double *values, int count);

/* The same of values in time, from the differences of neighbours, which a step or drift does not widen. */
double scatter_of_series(const double *values, int count);

/* Its own scatter is known poorly from few values, so it counts only if it is clearly wider than its peers'.
 */
double scatter_among_peers(double own, int values, double of_peers);

/* The standard error of a change between two measurements. Each is NaN if unknown. */
double error_of_change(double before, double after);

/* The change of a class of rows is the median of theirs. Its error comes from their scatter, or from their
   own errors if those are larger. */
struct class_change {
    double change, error;
};

struct class_change class_change_of(const double *changes, const double *errors, int count);

/* The factor that two standard errors explain, which is at most 2; 0 for NaN. */
double excuse_for_error(double error);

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
    double false_alarms; /* how often scatter alone may give this series a change */
};

/* The steps and drifts of a series, in order, but no improvement that only ends a loss. A stray of one or two
   values is no step, unless it is the first or the newest. `changes` has room for `count`. Returns their
   number. */
int changes_find(const double *values, int count, struct sensitivity sensitivity, struct change *changes);
