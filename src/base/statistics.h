/* Summaries of samples. */
#pragma once

#include <stddef.h>

struct statistics {
    size_t count;
    double mean;
    double variance; /* of the samples, over count */
    double error;    /* standard error of the mean; 0 for a single sample */
    double min, median, p99, max;
};

/* With NaN last. */
void sort_ascending(double *values, size_t count);

/* All zero for no samples. A NaN among them gives a NaN mean and variance. */
struct statistics statistics_of(const double *samples, size_t count);

/* Of the same samples, each times a positive factor. */
struct statistics statistics_scaled(struct statistics figures, double factor);

/* What outliers do not move: the median, and the median distance from it, scaled to be the standard deviation
   of normal samples. */
struct typical {
    double value, deviation;
};

struct typical typical_of(const double *samples, size_t count);

/* The standard error of the mean, over the mean, for samples in time. Neighbours are alike, so it is taken
   from the means of a few batches. One stall does not widen it, and so cannot excuse itself. NaN for one
   sample. */
double relative_error_of_series(const double *samples, size_t count);

/* Of the same batches: the mean of all samples over that of the least batch. 1 without samples. */
double mean_over_least_batch(const double *samples, size_t count);

/* The standard deviations that one normal sample exceeds, on one side, with this chance. */
double deviations_for_chance(double chance);
