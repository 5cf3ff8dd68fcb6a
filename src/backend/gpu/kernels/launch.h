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
    int row_block_threads; /* of sparse.hip: a multiple of SLICE_ROWS */
};

/* sparse.hip: the matrix operations of the timed phase. */

/* y = (L + D + U) x */
void launch_product(struct queue queue, const struct stored_matrix *a, const double *x, double *y);
/* y += H g */
void launch_ghost_product(struct queue queue, const struct stored_matrix *a, double *y);
/* Sets boundary.sums, from which launch_forward and launch_relax take H g. */
void launch_ghost_sums(struct queue queue, const struct stored_matrix *a);
/* u = U x */
void launch_upper_product(struct queue queue, const struct stored_matrix *a, const double *x, double *u);
/* t = r - L x, x = t / D */
void launch_forward_from_zero(struct queue queue, const struct stored_matrix *a, struct span span,
                              const double *r, double *t, double *x);
/* t = r - L x - H g, x = (t - u) / D, where t overwrites u */
void launch_forward(struct queue queue, const struct stored_matrix *a, struct span span, const double *r,
                    double *t, double *x);
/* x = (t - U x) / D */
void launch_backward(struct queue queue, const struct stored_matrix *a, struct span span, const double *t,
                     double *x);
/* x = (r - L x - U x - H g) / D */
void launch_relax(struct queue queue, const struct stored_matrix *a, struct span span, const double *r,
                  double *x);
/* coarse_r = r - t - L x */
void launch_coarse_residual(struct queue queue, const struct stored_matrix *a, struct coarse_points points,
                            const double *r, const double *t, const double *x, double *coarse_r);
/* coarse_r -= H g */
void launch_coarse_ghost_residual(struct queue queue, const struct stored_matrix *a,
                                  struct coarse_points points, double *coarse_r);
/* w = x + U x / D, and then y = (D + L) w */
void launch_undo_sweep(struct queue queue, const struct stored_matrix *a, const double *x, double *w,
                       double *y);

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

void launch_combine(struct queue queue, int32_t count, double *w, const double *x, struct factor factor,
                    const double *y);
void launch_dot(struct queue queue, int32_t count, const double *x, const double *y, struct reduction sum);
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
void launch_store(struct queue queue, double *address, double value);
/* Returns its status, which shows whether the card can run this build's code. */
hipError_t launch_nothing(hipStream_t stream);

/* bandwidth.hip: the probe of read bandwidth. */

enum { READ_PATTERNS = 3 };

void launch_fill_with_noise(struct queue queue, int64_t count, double *data);
void launch_read(struct queue queue, int pattern, int64_t count, double *data);

/* generate.hip: HPCG's problem. */

void launch_generate_rows(struct queue queue, const struct box *box, struct staged_rows staged,
                          double *diagonal);
void launch_count_ghost_terms(struct queue queue, const struct box *box, int64_t *counts);
void launch_generate_ghost_terms(struct queue queue, const struct box *box, const int64_t *starts,
                                 int32_t *rows, int64_t *columns, double *values);
void launch_generate_coarse_points(struct queue queue, const struct box *box, int32_t *rows);
void launch_generate_rhs(struct queue queue, const struct box *box, const int32_t *row_at, double *b);

/* ordering.hip: colours and depths from the pattern. */

/* A sum is spread over this many words, which start at zero, so that threads rarely meet at one. */
enum { TALLY_WORDS = 256, FRONT_RING = 3 };

/* A part of the queue of rows. */
struct front {
    int32_t start, count;
};

struct front_search {
    struct staged_rows pattern; /* symmetric */
    int32_t *waiting;           /* for each row, its earlier neighbours that have no label yet */
    int32_t *queue;
    struct front *fronts; /* front f is at f % FRONT_RING; they start as zero */
    int32_t *labels;
    bool colours; /* label rows with their first-fit colour, and not with their depth */
};

/* Fills `waiting` and front 0. The tally is a hash, which is zero if the pattern is symmetric. */
void launch_first_front(struct queue queue, const struct front_search *search, unsigned long long *tally);
/* Labels the rows of one front and queues the next. Any number of threads will do. */
void launch_front(struct queue queue, const struct front_search *search, int32_t depth, int64_t threads);
/* `counts` and `longest` start at zero. */
void launch_count_columns(struct queue queue, struct staged_rows staged, int32_t *counts, int32_t *longest);
/* both = the terms of A, then those of its transpose. `both` starts empty; uses up the counts. */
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
void launch_count_terms(struct queue queue, int64_t count, const int32_t *columns, int32_t padding,
                        unsigned long long *tally);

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
