/* The rows of a level that the next coarser one has too, in the finer level's storage order. */
#pragma once

#include "backend/cpu/boundary.h"
#include "backend/cpu/slices.h"

struct matrix;

struct coarse_points {
    int32_t count;
    int32_t *fine_rows, *coarse_rows;
    struct slicing slicing;
    /* For the vendor rule set, their rows of L and H again: picking them out would read most of the whole. */
    struct sliced_terms lower;
    struct boundary boundary; /* its rows are coarse rows */
    double *products;
};

/* While `a` is ordered but still has its source. `ghost` is H in natural order, or has no starts. */
struct coarse_points coarse_points_create(const struct matrix *a, const struct matrix *coarse,
                                          const struct sparse_rows *ghost);
void coarse_points_free(struct coarse_points *points);
