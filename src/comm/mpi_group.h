/* For code that calls MPI itself. */
#pragma once

#include <mpi.h>

enum { TAG_QUESTIONS = 1, TAG_HALO, TAG_HANDOVER };

/* The ranks that comm_rank and comm_size speak of. An error on it is a fault, so calls need no check. */
MPI_Comm comm_group(void);
