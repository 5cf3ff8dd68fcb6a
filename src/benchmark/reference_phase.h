/* Finds the tolerance: the residual after 50 iterations in natural order, with the strict kernels. */
#pragma once

#include "benchmark/phase.h"

/* Builds its own levels and frees them. Unless the reference back end runs it, the kernels are first compared
   with that back end on a small problem, so that a broken kernel cannot set its own tolerance. */
void run_reference_phase(struct benchmark *benchmark);
