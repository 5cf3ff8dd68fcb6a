/* HPCG's validation phase, on the optimized kernels. */
#pragma once

#include "benchmark/instance.h"

void validate(struct benchmark *benchmark, const struct instance *instance);
