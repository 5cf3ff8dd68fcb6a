/* The tables of a study: HPCG at several sizes and rank counts, run in one launch or read from stored
 * results. */
#pragma once

#include "base/message.h"
#include "results/table.h"

/* What a run's charged time went into. */
enum time_part {
    TIME_COMPUTING,
    TIME_IMBALANCE,
    TIME_COMMUNICATION,
    TIME_ITERATIONS,
    TIME_SETUP,
    TIME_PARTS
};

/* One finished run. */
struct study_point {
    int local[3], grid[3];
    int ranks, nodes, iterations;
    bool valid, emulated, has_slabs;
    double rating_gflops, gflops_per_rank, fraction_of_limit, data_fraction;
    double relative_error; /* of the sets' mean time; NaN for one set */
    double time_shares[TIME_PARTS];
    char backend[32], rules[16], device[128];

    /* From study_rate, and unknown for a run that is not valid or has slabs. */
    double efficiency;       /* its rating per rank, over that of the fewest ranks at this size */
    double lost[TIME_PARTS]; /* to each part. With the efficiency they add up to 1 */
    int main_loss;           /* an enum time_part; -1 if little was lost */
    char kind[192];          /* the device, back end and rules, if the points differ in them */
};

/* One run that was planned. */
struct study_step {
    int local[3], grid[3];
    int ranks, nodes;
    double data_fraction, halo_share, seconds; /* predicted */
    bool is_finished;
    struct message left_out; /* why, or empty */
};

struct study_summary {
    double runtime;        /* of each point, in seconds; NaN for stored results */
    const char *cut_short; /* why some points have not run, or NULL */
    struct message best, best_command;
};

extern const struct schema study_schema, study_step_schema, study_summary_schema;

/* Adds the run of a result, or the points of a study. False, with a clause, if it has no finished run. */
bool study_add_result(struct table *points, const json_t *result, struct message *why);

/* Sorts the points by kind, size and ranks, and sets their efficiencies. */
void study_rate(struct table *points);

/* Names the best official run that the points promise. `options` are added to its command line. */
void study_recommend(const struct table *points, const char *options, struct study_summary *summary);
