/* What an HPCG run measured, and its tables. Times are the rank's own; sums and verdicts are the same on all
   ranks. */
#pragma once

#include "backend/backend.h"
#include "machine/telemetry.h"
#include "problem/geometry.h"
#include "results/table.h"
#include "solver/schedule_choice.h"
#include "solver/timeline.h"
#include "solver/transport.h"

#include <time.h>

#define OFFICIAL_SECONDS 1800.0
#define OFFICIAL_MEMORY_FRACTION 0.25

enum {
    REFERENCE_ITERATIONS = 50,
    MAX_ITERATIONS = 500,
    SPECTRAL_PLAIN_LIMIT = 12,
    SPECTRAL_PRECONDITIONED_LIMIT = 2,
};

/* The first four are HPCG's own. */
enum check {
    CHECK_SPECTRAL,
    CHECK_SYMMETRY,
    CHECK_ITERATION_COUNT,
    CHECK_REPRODUCIBILITY,
    CHECK_MATRIX,       /* on every level, the nonzero count and A * 1 = b, in natural and tuned order */
    CHECK_SMOOTHER,     /* sweeps against plain products, at full size, in both orders */
    CHECK_CROSS,        /* the natural-order kernels against the reference back end, on a small problem */
    CHECK_SET_RESIDUAL, /* no timed set ends far above the tolerance, or not finite */
    CHECK_COUNT
};

enum outcome { OUTCOME_SKIPPED, OUTCOME_PASSED, OUTCOME_FAILED };

struct validation {
    enum outcome outcomes[CHECK_COUNT];
    int spectral_plain_iterations, spectral_preconditioned_iterations; /* the most of two runs */
    double spmv_departure, mg_departure;                               /* from symmetry; the limit is 1 */
    double matrix_error;                                               /* largest entry of |A * 1 - b| */
    double smoother_error;                                             /* largest relative error */
    double cross_check_error; /* largest relative difference of the residuals */
    int first_bad_set;        /* if CHECK_SET_RESIDUAL failed */
};

/* Bit flags: what keeps a run from being official. */
enum shortfall {
    SHORTFALL_VALIDITY = 1,
    SHORTFALL_RUNTIME = 2,
    SHORTFALL_MEMORY = 4,
    SHORTFALL_EMULATED = 8,
    SHORTFALL_COMPLETION = 16, /* it was cut short */
};

struct timed_set {
    double seconds;
    double scaled_residual;
    double wait_seconds;
};

/* Over all timed sets. Work is summed over the ranks. */
struct work {
    double seconds;
    double flops;                     /* as HPCG credits them */
    double read_bytes, written_bytes; /* HPCG's model, which counts more than a good code moves */
    double moved_bytes;               /* the back end's count for its own schedule */
};

struct level_result {
    int64_t equations, nonzeros;
    double memory_bytes;         /* held during the timed sets, on all ranks; level 0 includes CG's vectors */
    double seconds, moved_bytes; /* this level's share of KERNEL_MG */
    struct schedule_choice schedule;
};

struct result {
    bool valid;
    unsigned shortfalls; /* 0 for an official run */
    struct validation validation;

    double tolerance, initial_residual;
    int reference_iterations; /* 0 under --tol */
    double reference_residuals[REFERENCE_ITERATIONS];
    int counted_iterations; /* needed to reach the tolerance */
    double optimized_residuals[MAX_ITERATIONS];
    int iterations; /* per set */

    int set_count;
    struct timed_set *sets;
    double residual_mean, residual_variance;
    time_t started, ended; /* of the timed sets; 0 before the first has ended */
    struct telemetry telemetry;

    double setup_seconds, optimize_seconds;
    double reference_seconds;      /* the whole reference phase */
    double reference_step_seconds; /* one natural-order SpMV plus V-cycle */
    double wait_seconds;           /* of total.seconds, idle in halo exchanges and reductions */
    double allreduce_min_seconds, allreduce_mean_seconds, allreduce_max_seconds; /* over the ranks */

    struct work kernels[KERNEL_COUNT], total;
    struct level_result levels[LEVELS];
    struct transport_choice transport;

    double credited_flops;      /* total.flops * 50 / iterations */
    double charged_seconds;     /* total.seconds + sets * (setup + optimize) / 10 */
    double rating_gflops;       /* credited_flops / charged_seconds */
    double rating_2_4_gflops;   /* without the charge for setup */
    double rated_gbs;           /* HPCG's modelled bytes, scaled like the rating */
    double raw_gflops;          /* total.flops / total.seconds */
    double bytes_per_iteration; /* moved, on all ranks */
    double bandwidth_gbs;       /* read bandwidth, measured on all ranks at once and summed */
    double limit_gflops;        /* that bandwidth at the least traffic that the vendor rule set allows */
    double fraction_of_limit;   /* rating_gflops / limit_gflops */

    double peak_bytes_per_rank; /* on the rank with the most */
    double memory_fraction;     /* of the devices' memory that the ranks' peaks fill together */
    double data_fraction;       /* that the levels fill during the timed sets: HPCG's measure */
    double own_memory_fraction; /* of this rank's share, that its own peak fills */
};

/* Where the gap between the rating and the bandwidth's limit went. */
enum loss {
    LOSS_TRAFFIC,       /* the kernels move more bytes than the limit assumes */
    LOSS_KERNELS,       /* they move them more slowly than the measured bandwidth */
    LOSS_IMBALANCE,     /* waiting for the busiest rank */
    LOSS_COMMUNICATION, /* the waiting that even that rank does */
    LOSS_ITERATIONS,    /* beyond the 50 that are credited */
    LOSS_SETUP,         /* and optimization */
    LOSS_COUNT
};

struct gap {
    /* Of the charged time. With fraction_of_limit they add up to 1. The first two are negative where the run
       beats the limit's assumption, as in cache. */
    double shares[LOSS_COUNT];
    double too_small; /* the part of LOSS_KERNELS that a problem too small for the device explains, or 0 */
    int busiest_rank;
};

/* The data of the CG loop, on all ranks. */
double result_data_bytes(const struct result *result);

double work_gflops(const struct work *work);
double work_model_gbs(const struct work *work);
double work_moved_gbs(const struct work *work);

const char *kernel_title(enum kernel kernel);
const char *check_name(enum check check);       /* as the JSON has it */
const char *outcome_name(enum outcome outcome); /* likewise */

struct plan_row {
    const char *backend; /* or those of the ranks, as in gpu+cpu */
    const char *rules;
    int local[3], grid[3], global[3];
    int pz, zl, zu;   /* 0 without slabs */
    double runtime;   /* in seconds */
    double tolerance; /* NaN without --tol */
    double halo_share;
    int idle_ranks;
    bool solo, verify_on_host;
    const char *transport_note;
    int threads;
    double bytes_per_rank, memory_bytes;
};

struct hpcg_row {
    struct result result;
    struct gap gap; /* NaN if it was cut short */
    bool official, emulated;
    const char *cut_short; /* why */
};

/* Each of one row: `plan`, and the figures and checks of `hpcg`. */
extern const struct schema plan_schema, hpcg_schema;

/* Of struct work and struct level_result. */
extern const struct schema kernel_schema, level_schema;

/* Each is false if the result lacks the section. A run comes with its kernels and levels, but without its
   residuals, sets, trials and shortfalls. */
bool plan_load(const json_t *root, struct plan_row *plan);
bool hpcg_load(const json_t *root, struct hpcg_row *run);

/* With its kernels and levels. */
void hpcg_store(const struct hpcg_row *run, json_t *root);
