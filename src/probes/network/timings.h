/* Measures rows of timings. What the MPI library refuses becomes a skipped row instead of a fault. */
#pragma once

#include "comm/mpi_group.h"
#include "probes/network/probes.h"
#include "probes/network/sampling.h"

/* A communicator on which an MPI error is only noted, of the ranks that pass `member`, in the order of `key`;
 * MPI_COMM_NULL on the others. Collective. */
MPI_Comm tolerant_comm(bool member, int key);

/* MPI_WIN_NULL if refused. */
MPI_Win tolerant_window(MPI_Comm comm, size_t bytes, void *base_pointer);

/* Whether a call failed on any rank of `comm` since the last time. If so, the row is skipped with the reason.
   Collective. */
bool was_refused(MPI_Comm comm, const char *what, struct timing *row);

/* The row is valid until the next is added. */
struct timing *timings_add(struct table *timings, const char *group, const char *name, const char *sync,
                           size_t bytes);

/* Tries the operation once, on the tolerant communicator of the team, and samples it unless it is refused. */
void timing_measure(struct timing *row, const struct team *team, MPI_Comm comm,
                    const struct operation *operation, double seconds);

/* The leader's share of the time left for one of `rows_left` rows. Just after `end` a row still gets one
   sample. Long after, the share is 0 and the row is skipped. */
double timing_allot(struct timing *row, const struct team *team, double end, int rows_left);

/* Adds the rows to the record's table of their schema, and frees them. Collective. */
void timings_publish(struct table *timings, enum buffer_kind kind, struct record *record);
