/* The kernels, as C functions that queue them on a stream. Pointers are to device memory. */
#pragma once

#include "backend/gpu/kernels/storage.h"
#include "backend/gpu/runtime.h"
#include "problem/box.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_ROW_BLOCK_THREADS = 512 };

struct queue {
    hipStream_t stream;
    int row_block_threads; /* of sparse.hip and symgs.hip: a multiple of SLICE_ROWS */
};

/* sparse.hip: the products of the timed phase. */

/* The fused products leave a partial sum of x . y for each group of so many rows. */
enum { SUMMED_ROWS = 32 };

SHARED_INLINE int32_t summed_groups(int32_t rows)
{
    return (rows + SUMMED_ROWS - 1) / SUMMED_ROWS;
}

/* y = (L + D + U) x */
void launch_spmv(struct queue queue, const struct stored_matrix *a, const double *x, double *y);
/* y += H g */
void launch_ghost_spmv(struct queue queue, const struct stored_matrix *a, double *y);
/* The same two, with partial sums of x . (what they add to y): for the rows, and for the boundary rows. */
void launch_spmv_dot(struct queue queue, const struct stored_matrix *a, const double *x, double *y,
                     double *sums);
void launch_ghost_spmv_dot(struct queue queue, const struct stored_matrix *a, const double *x, double *y,
                           double *sums);
/* Sets boundary.sums, from which the sweeps take H g. */
void launch_ghost_sums(struct queue queue, const struct stored_matrix *a);
/* u = U x */
void launch_upper_spmv(struct queue queue, const struct stored_matrix *a, const double *x, double *u);
/* coarse_r = r - t - L x */
void launch_coarse_residual(struct queue queue, const struct stored_matrix *a, struct coarse_points points,
                            const double *r, const double *t, const double *x, double *coarse_r);
/* coarse_r -= H g */
void launch_coarse_ghost_residual(struct queue queue, const struct stored_matrix *a,
                                  struct coarse_points points, double *coarse_r);
/* w = x + U x / D, and then y = (D + L) w */
void launch_undo_symgs(struct queue queue, const struct stored_matrix *a, const double *x, double *w,
                       double *y);

/* symgs.hip: the halves of a Gauss-Seidel sweep. */

enum row_update {
    FORWARD_FROM_ZERO,   /* t = r - L x, x = t / D */
    FORWARD_AFTER_UPPER, /* t = r - H g - L x, x = (t - u) / D, where t overwrites u = U x */
    FORWARD_WITH_UPPER,  /* t = r - H g - L x, x = (t - U x) / D */
    BACKWARD,            /* x = (t - U x) / D */
    RELAX,               /* x = (r - H g - L x - U x) / D */
    ROW_UPDATES
};

struct half_sweep {
    enum row_update update;
    const double *r;
    double *t, *x;
};

/* The counter that all blocks draw from has a cache line to itself. */
enum { DRAWN_WORDS = 32 };

/* A group starts when all groups that are so many or more before it in the half sweep are done. */
struct windows {
    int32_t forward, backward;
};

/* How the blocks of one launch wait for each other. Each draws a ticket, for the next ticket_rows positions
   from the first or the last. Finished tickets are counted in groups of 2^group_bits: the flags. */
struct flags {
    uint32_t ticket_rows, group_bits, longest_window;
    struct windows *windows;            /* for each group, by position */
    uint32_t *counters;                 /* DRAWN_WORDS, and then a flag for each group */
    uint32_t most_polls;                /* a block that has looked so often at one flag gives up */
    uint32_t *gave_up, *pinned_gave_up; /* it sets both, and then no block waits any more */
};

/* Rows that do not depend on each other. */
void launch_stage(struct queue queue, const struct stored_matrix *a, struct half_sweep half,
                  struct span span);
/* All positions before `end`. */
void launch_with_flags(struct queue queue, const struct stored_matrix *a, struct half_sweep half, int32_t end,
                       bool backward, struct flags flags);

/* vector.hip: the vector operations of the timed phase. */

enum { MAX_PARTIAL_SUMS = 2048 };

struct factor {
    double sign;
    const double *numerator, *denominator;
};

struct reduction {
    double *partial_sums; /* MAX_PARTIAL_SUMS of them */
    double *result;
};

void launch_waxpby(struct queue queue, int32_t count, double *w, const double *x, struct factor factor,
                   const double *y);
void launch_dot(struct queue queue, int32_t count, const double *x, const double *y, struct reduction sum);
void launch_sum(struct queue queue, int32_t count, const double *terms, struct reduction sum);
void launch_update_with_norm(struct queue queue, int32_t count, double *r, struct factor factor,
                             const double *y, struct reduction sum);
void launch_restrict_difference(struct queue queue, struct coarse_points points, const double *r,
                                const double *ax, double *coarse_r);
void launch_prolong(struct queue queue, struct coarse_points points, const double *coarse_x, double *x);
/* to[i] = from[indices[i]] */
void launch_gather(struct queue queue, int32_t count, double *to, const double *from, const int32_t *indices);
/* to[indices[i]] = from[i] */
void launch_scatter(struct queue queue, int32_t count, double *to, const double *from,
                    const int32_t *indices);
/* The tally depends on every bit of x, and on its place. */
void launch_hash(struct queue queue, int32_t count, const double *x, unsigned long long *tally);
void launch_store(struct queue queue, double *address, double value);
/* Returns its status, which shows whether the card can run this build's code. */
hipError_t launch_nothing(hipStream_t stream);

/* bandwidth.hip: the probe of read bandwidth. */

enum { READ_PATTERNS = 3 };

void launch_fill_with_noise(struct queue queue, int64_t count, double *data);
void launch_read(struct queue queue, int pattern, int64_t count, double *data);

/* generate.hip: HPCG's problem. */

void launch_generate_rows(struct queue queue, struct box box, struct staged_rows staged, double *diagonal);
void launch_count_ghost_nonzeros(struct queue queue, struct box box, int64_t *counts);
void launch_generate_ghost_nonzeros(struct queue queue, struct box box, const int64_t *starts, int32_t *rows,
                                    int64_t *columns, double *values);
void launch_generate_coarse_points(struct queue queue, struct box box, int32_t *rows);
void launch_generate_rhs(struct queue queue, struct box box, const int32_t *row_at, double *b);

/* ordering.hip: layers, colours and depths from the pattern. */

/* A sum is spread over this many words, which start at zero, so that threads rarely meet at one. */
enum { TALLY_WORDS = 256, LEVEL_SET_RING = 3 };

/* A part of the queue of rows. */
struct level_set {
    int32_t start, count;
};

/* Starts as zero. */
struct survey {
    int32_t bandwidth, layers;
    struct level_set level_sets[LEVEL_SET_RING]; /* level set f is at f % LEVEL_SET_RING */
};

struct level_set_search {
    struct staged_rows pattern; /* symmetric */
    int32_t *waiting;           /* for each row, its earlier neighbours that have no label yet */
    int32_t *queue;
    struct survey *survey;
    int32_t *labels;
    bool colours; /* label rows with their first-fit colour, and not with their depth */
};

enum { LAYER_LABELS = 16 };

/* Counts and queues, in any order, the rows whose nearest earlier neighbour is over half the bandwidth away:
   each starts a layer. The tally is a hash, which is zero if the pattern is symmetric. */
void launch_survey_rows(struct queue queue, struct level_set_search search, unsigned long long *tally);
/* Labels each row with LAYER_LABELS * its layer + its first-fit colour in the layer. Sets survey->layers to 0
   if a layer needs more colours, or if a nonzero joins layers that are not adjacent. */
void launch_colour_layers(struct queue queue, struct level_set_search search, int32_t layers,
                          const int64_t *starts);
/* Fills `waiting` and level set 0. */
void launch_first_level_set(struct queue queue, struct level_set_search search);
/* Labels the rows of one level set and queues the next. Any number of threads will do. */
void launch_level_set(struct queue queue, struct level_set_search search, int32_t depth, int64_t threads);
/* `counts` and `longest` start at zero. */
void launch_count_columns(struct queue queue, struct staged_rows staged, int32_t *counts, int32_t *longest);
/* both = the nonzeros of A, then those of its transpose. `both` starts empty; uses up the counts. */
void launch_add_transpose(struct queue queue, struct staged_rows staged, int32_t *counts,
                          struct staged_rows both);

/* layout.hip: from staged to sliced rows. */

struct conversion {
    struct staged_rows staged;
    const int32_t *position_of;
    struct sliced_rows lower, upper;
};

/* By position. */
void launch_count_sides(struct queue queue, const struct conversion *conversion, int32_t *lower_counts,
                        int32_t *upper_counts);
void launch_slice_sizes(struct queue queue, int32_t rows, const int32_t *counts, int64_t *sizes);
void launch_convert_values(struct queue queue, const struct conversion *conversion);
void launch_convert_columns(struct queue queue, const struct conversion *conversion);
void launch_count_nonzeros(struct queue queue, int64_t count, const int32_t *columns, int32_t padding,
                           unsigned long long *tally);
/* For each group of positions: L's last column, and rows less U's first column. They start as NO_INDEX. */
void launch_find_nearest(struct queue queue, const struct stored_matrix *a, int32_t group_rows,
                         int32_t *nearest);

/* indices.hip: small steps on index arrays. */

void launch_count_up(struct queue queue, int32_t count, int32_t *to);
/* to[i] = table[indices[i]], where `to` may be `indices` */
void launch_look_up(struct queue queue, int32_t count, int32_t *to, const int32_t *table,
                    const int32_t *indices);
/* to[indices[i]] = i */
void launch_invert(struct queue queue, int32_t count, int32_t *to, const int32_t *indices);
/* to[i] = from[i * stride] */
void launch_widen(struct queue queue, int32_t count, int64_t *to, const int32_t *from, int stride);
void launch_narrow(struct queue queue, int32_t count, int32_t *to, const int64_t *from);
/* 1 where a run of equal keys starts, else 0 */
void launch_flag_runs(struct queue queue, int32_t count, const int64_t *keys, int64_t *flags);
/* From the count + 1 prefix sums of the flags. */
void launch_list_runs(struct queue queue, int32_t count, const int64_t *keys, const int64_t *runs_before,
                      int64_t *run_starts, int64_t *run_keys);
/* run_of[origins[i]] = the run that holds i */
void launch_number_runs(struct queue queue, int32_t runs, const int64_t *run_starts, const int32_t *origins,
                        int32_t *run_of);

/* primitives.hip: the vendor's library. Without `space`, these only say how many bytes they need. */

/* Stable, by the low `bits` of keys that are not negative. */
void launch_sort_pairs(struct queue queue, void *space, size_t *space_bytes, int32_t count, int bits,
                       const int64_t *keys, int64_t *sorted_keys, const int32_t *values,
                       int32_t *sorted_values);
void launch_exclusive_sum(struct queue queue, void *space, size_t *space_bytes, int32_t count,
                          const int64_t *terms, int64_t *sums);

#ifdef __cplusplus
}
#endif
