/* Communicators and windows on which an MPI error is noted instead of being a fault. */
#pragma once

#include "comm/mpi_group.h"
#include "network/results.h"

/* Of the ranks that pass `member`, in the order of `key`; MPI_COMM_NULL on the others. Collective. */
MPI_Comm tolerant_comm(bool member, int key);

/* MPI_WIN_NULL if refused. */
MPI_Win tolerant_window(MPI_Comm comm, size_t bytes, void *base_pointer);

/* Whether a call failed on any rank of `comm` since the last time. If so, the row is skipped with the reason.
   Collective. */
bool was_refused(MPI_Comm comm, const char *what, struct timing *row);
