/* The few settings worth trying on a new card, from the ROCHPCG_GPU_ variables. None changes a result. */
#pragma once

#include "base/message.h"

struct tuning {
    int block_threads; /* of the matrix kernels */
    bool graphs;       /* replay each sweep as one graph */
    bool interleave;   /* products visit the slices of all colours in turn */
};

bool gpu_read_tuning(struct tuning *tuning, struct message *why);
