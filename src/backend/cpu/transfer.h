/* Between a level and the next coarser one. The functions named cpu_ are those of backend.h. */
#pragma once

#include "backend/cpu/matrix.h"

void cpu_coarse_residual_local(struct matrix *a, const struct vector *r, const struct vector *x,
                               struct vector *coarse_r);
void cpu_coarse_residual_rest(struct matrix *a, struct vector *coarse_r);
void cpu_restrict_difference(struct matrix *a, const struct vector *r, const struct vector *ax,
                             struct vector *coarse_r);
void cpu_prolong(struct matrix *a, const struct vector *coarse_x, struct vector *x);
