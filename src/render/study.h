/* A study as text and as files. */
#pragma once

#include "probes/hpcg/diagnosis.h"
#include "results/study.h"

#include <stdio.h>

/* The points that will run, and why each of the others will not. */
void study_print_steps(FILE *out, const struct table *steps);

/* Of one point, as soon as it has run. */
void study_print_outcome(FILE *out, const struct run *run);

/* The table, and the points that it lacks. There may be no steps. */
void study_print_points(FILE *out, const struct table *points, const struct table *steps);

/* Ends with the command line. */
void study_print_best(FILE *out, const struct study_summary *summary);

/* Creates or replaces the file. */
bool study_write_csv(const struct table *points, const char *path, struct message *why);
