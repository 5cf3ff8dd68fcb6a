/* Fills in what a run measured. */
#pragma once

#include "results/hpcg.h"

/* Also adds its time to the total. */
void result_add_set(struct result *result, struct timed_set set);
void result_free(struct result *result);

/* A check that is made more than once must pass every time. */
void record_check(struct validation *validation, enum check check, bool passed);

/* The larger error, where NaN is the largest of all. */
double worse_error(double first, double second);

/* Fills in the work and every rate from the result's level sizes, iterations, sets, times and bandwidth.
   The levels' traffic is summed over the ranks. */
void rate(struct result *result, const struct traffic traffic[LEVELS]);
