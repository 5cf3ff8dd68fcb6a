/* For code that calls MPI itself. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* MPICH's MPI_STATUSES_IGNORE is the address 1, which gcc takes for an array that is too short. */
#if defined(MPICH_VERSION) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

enum { TAG_QUESTIONS = 1, TAG_HALO, TAG_HANDOVER, TAG_CLOCK, TAG_POST = 32767 };

/* The ranks that comm_rank and comm_size speak of. An error on it is a fault, so calls need no check. */
MPI_Comm comm_group(void);
MPI_Comm comm_job_group(void);  /* all that are not left out, solo or not */
MPI_Comm comm_node_group(void); /* likewise, for comm_node_rank and comm_node_size */

/* While set, this thread's calls return their errors instead. */
extern __thread bool comm_returns_errors;

/* MPI_Waitall, unless node_activity has something to do while waiting. */
void comm_wait_all(int count, MPI_Request *requests);

/* A new communicator, in the same order of ranks. It may part a machine's ranks, as Open MPI 5 does under a
   Slurm whose node names are not the host names. */
MPI_Comm comm_split_by_shared_memory(MPI_Comm comm);

/* The two sides of comparing clocks. The server adds its own offset to what it reads. The client gets what to
   add to its clock_nanoseconds: exactly 0 if the round trips cannot tell the two apart. */
void comm_tell_time(MPI_Comm comm, int client, int64_t offset_nanoseconds);
int64_t comm_ask_time(MPI_Comm comm, int server);
