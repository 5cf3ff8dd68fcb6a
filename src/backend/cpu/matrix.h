/* The CPU back end's matrix, and its making. Rows are stored thread by thread and tile by tile. The functions
   named cpu_ are those of backend.h. */
#pragma once

#include "backend/cpu/boundary.h"
#include "backend/cpu/coarse_points.h"
#include "backend/cpu/schedule.h"
#include "backend/cpu/slices.h"
#include "backend/host/host_device.h"
#include "backend/host/host_halo.h"

/* On a cache line of its own. */
struct partial_sum {
    double value, unused[7];
};

struct matrix {
    struct device *device;
    int32_t rows;
    int64_t nonzeros;
    struct sparse_matrix source; /* until it is optimized */
    struct host_halo halo;

    enum rules rules;
    int threads; /* the device's, or 1 on a level too small to share */
    struct schedule schedule;
    int32_t *natural_rows, *positions; /* inverse to each other */
    struct slicing slicing;            /* the rows of a slice are independent */
    struct sliced_terms lower, upper;
    double *diagonal;
    struct boundary boundary;
    int32_t *tile_slices, *tile_boundaries; /* where each tile starts in the slicing and in the boundary */
    struct coarse_points coarse;
    double *t;
    struct partial_sum *partial_sums; /* one for each share */
};

struct vector {
    struct matrix *matrix;
    double *values; /* one more than there are rows, for padding to point at */
};

static inline int32_t share_first_row(const struct matrix *a, int share)
{
    return a->schedule.tile_rows[a->schedule.share_tiles[share]];
}

struct matrix *cpu_generate(struct device *device, const struct box *box, bool has_coarse_level);
struct matrix *cpu_import(struct device *device, const struct sparse_matrix *source);
void cpu_destroy(struct matrix *a);
int64_t *cpu_list_ghosts(struct matrix *a, int32_t *count);
void cpu_connect(struct matrix *a, const int32_t *slots, const int32_t *send_rows, int32_t send_count);
void cpu_optimize(struct matrix *a, const struct matrix *coarse, enum row_order order, enum rules rules);
void cpu_sweep_order(const struct matrix *a, int32_t *natural_rows);
