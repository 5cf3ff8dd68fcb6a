/* Any number of bytes as MPI takes them, whose counts end at 2 GiB. */
#pragma once

#include "comm/mpi_group.h"

#include <limits.h>

struct span {
    int count;
    MPI_Datatype type;
};

/* The type holds until it is asked for another size. */
MPI_Datatype type_of_many_bytes(size_t bytes);

static inline struct span span_of(size_t bytes)
{
    struct span span = {1, MPI_BYTE};
    if (bytes <= INT_MAX)
        span.count = (int)bytes;
    else
        span.type = type_of_many_bytes(bytes);
    return span;
}
