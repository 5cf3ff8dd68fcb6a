/* Builds the halo and one-sided tables. */
#pragma once

#include "network/results.h"
#include "network/sampling.h"

/* The row is valid until the next is added. */
struct timing *timings_add(struct timings *timings, const char *group, const char *name, const char *sync,
                           size_t bytes);

/* Tries the operation once, on the tolerant communicator of the team, and samples it unless it is refused. */
void timing_measure(struct timing *row, const struct team *team, MPI_Comm comm,
                    const struct operation *operation, double seconds);

/* The leader's share of the time left for one of `rows_left` rows. Just after `end` a row still gets one
   sample. Long after, the share is 0 and the row is skipped. */
double timing_allot(struct timing *row, const struct team *team, double end, int rows_left);
