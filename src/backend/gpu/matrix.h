/* A level's matrix and vectors, and the functions of the back end's table that work on them.
   Arrays are on the device unless a comment says otherwise. */
#pragma once

#include "backend/gpu/device.h"
#include "backend/gpu/graphs.h"

struct halo {
    int32_t nonzero_count, ghost_count, send_count;
    int64_t *ghost_columns;  /* until connected */
    int32_t *send_positions; /* rows, until the matrix is optimized */
    double *send;
    double *pinned_send, *pinned_receive; /* on the host; NULL if MPI takes device memory */
    hipEvent_t packed, arrived;           /* NULL if there is nothing to exchange */
};

struct sweep_schedule {
    enum ordering ordering;
    bool upper_inside; /* the forward half computes U x, and so leaves nothing to overlap the halo exchange */
    bool graph;
};

/* A stage is a stretch of positions whose rows do not depend on each other: a level set, a colour, or one
   colour of every period'th layer. A lane is some neighbouring runs of `period` layers. Lanes touch only at
   their ends, so they can be swept side by side if they meet before stage `join`. */
struct stages {
    int32_t count, most_rows;
    int32_t period; /* 0 unless the order is in layers */
    int32_t lanes, lane_runs, join;
    int32_t *starts; /* on the host; of each lane in each stage, and then the end */
};

struct matrix {
    struct device *device;
    struct stored_matrix stored;
    struct halo halo;

    /* Until optimized. The diagonal and the boundary are then still by natural row. */
    struct staged_rows staged;
    int32_t *coarse_point_rows;

    /* Once optimized. */
    enum row_order order;
    enum rules rules;
    int levels_below;
    int32_t *row_at; /* each position's natural row */
    struct stages stages;
    int64_t lower_nonzeros, upper_nonzeros; /* with padding */
    struct coarse_points coarse;
    double *t; /* of the vendor rules. It also holds U x before t, and the partial sums of a product */
    struct sweep_schedule schedule;
    int32_t swept_stages; /* all, except in a trial */
    struct flags flags;   /* without windows, unless planned */
    struct graph_cache graphs;
};

static inline int32_t stage_start(const struct matrix *a, int32_t stage)
{
    return a->stages.starts[(int64_t)stage * a->stages.lanes];
}

struct vector {
    struct matrix *matrix;
    double *values; /* by position, and then one zero for the padding nonzeros */
};

/* matrix.c */
struct matrix *gpu_new_matrix(struct device *device, int32_t rows, int32_t width); /* with no arrays yet */
void gpu_destroy(struct matrix *a);
int64_t gpu_nonzeros(const struct matrix *a);
struct matrix *gpu_import(struct device *device, const struct sparse_matrix *source);

/* generate.c */
struct matrix *gpu_generate(struct device *device, const struct box *box, bool has_coarse_level);
void gpu_generate_rhs(struct vector *b, const struct box *box);

/* halo.c. gpu_adopt_ghost_nonzeros takes over device arrays. */
void gpu_adopt_ghost_nonzeros(struct matrix *a, struct ghost_nonzeros nonzeros);
int64_t *gpu_list_ghosts(struct matrix *a, int32_t *count);
void gpu_connect(struct matrix *a, const int32_t *slots, const int32_t *send_rows, int32_t send_count);
void gpu_reorder_halo(struct matrix *a, const int32_t *position_of);
void gpu_destroy_halo(struct matrix *a);
void gpu_gather_halo(struct matrix *a, const struct vector *x); /* into `send`, without staging */
void gpu_pack(struct matrix *a, const struct vector *x);
struct halo_buffers gpu_halo_buffers(struct matrix *a);
void gpu_unpack(struct matrix *a);

/* ordering.c. gpu_order_rows sets row_at, the stages and the slices' order, for a->order. gpu_period gives a
   stage about stage_rows rows, and is 0 where colours are better. */
enum { ORDERED_COLOURS = 8 };
extern const int COLOUR_ORDER[LEVELS][ORDERED_COLOURS];
void gpu_order_rows(struct matrix *a);
int32_t gpu_period(double stage_rows, double rows, int32_t layers);

/* optimize.c */
void gpu_optimize(struct matrix *a, const struct matrix *coarse, enum row_order order, enum rules rules);
void gpu_sweep_order(const struct matrix *a, int32_t *natural_rows);

/* schedules.c and flags.c. gpu_plan_schedules readies those that are worth a trial. */
extern const struct sweep_schedules GPU_SCHEDULES;
void gpu_plan_schedules(struct matrix *a);
void gpu_plan_flags(struct matrix *a);

/* symgs.c. gpu_prepare_sweeps captures the graphs that a V-cycle on these vectors will replay. */
void gpu_symgs(struct matrix *a, const struct vector *r, struct vector *x);
void gpu_symgs_from_zero(struct matrix *a, const struct vector *r, struct vector *x);
void gpu_symgs_local(struct matrix *a, const struct vector *x);
void gpu_symgs_rest(struct matrix *a, const struct vector *r, struct vector *x);
void gpu_prepare_sweeps(struct matrix *a, const struct vector *r, struct vector *x);

/* vector.c */
struct vector *gpu_create_vector(struct matrix *a);
void gpu_destroy_vector(struct vector *x);
void gpu_write_vector(struct vector *x, const double *host);
void gpu_read_vector(const struct vector *x, double *host);
void gpu_write_diagonal(struct matrix *a, const double *host);
void gpu_read_diagonal(const struct matrix *a, double *host);
void gpu_zero(struct vector *x);
void gpu_copy(struct vector *to, const struct vector *from);
void gpu_waxpby(struct vector *w, const struct vector *x, struct ratio factor, const struct vector *y);
void gpu_dot(const struct vector *x, const struct vector *y, enum scalar result);
void gpu_update_with_norm(struct vector *r, struct ratio factor, const struct vector *y, enum scalar result);
void gpu_fill_with_noise(struct vector *x);
uint64_t gpu_hash(const struct vector *x);
double gpu_read_scalar(struct device *device, enum scalar scalar);
void gpu_write_scalar(struct device *device, enum scalar scalar, double value);

/* traffic.c and footprint.c */
struct traffic gpu_traffic(const struct matrix *a);
double gpu_predict_peak_bytes(const struct geometry *geometry);
double gpu_predict_matrix_bytes(const struct geometry *geometry, enum rules rules);
