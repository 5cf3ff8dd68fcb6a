/* Checks beyond HPCG's own, whose symmetry test loses its power as the problem grows. Collective. */
#pragma once

#include "benchmark/instance.h"

/* On every level: the count of nonzeros, and A * 1 = b. */
void check_matrices(const struct instance *instance, struct validation *validation);

/* Both kinds of sweep on the finest level, against plain products. */
void check_smoother(const struct instance *instance, struct validation *validation);
