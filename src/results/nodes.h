/* The stored tables of a health check: nodes[] with their causes[], and check with its steps[]. */
#pragma once

#include "results/findings.h"
#include "results/table.h"

enum verdict { VERDICT_FAILED, VERDICT_UNTESTED, VERDICT_PASSED, VERDICT_COUNT };

extern const char *const verdict_names[];

/* The ranks that have one host name. */
struct node_row {
    const char *host;
    enum verdict verdict;
    double rating_gflops; /* of its own job, or of its only rank; NaN without one */
    int rank_count, gpus;
};

/* The failed ones are stored first. */
extern const struct schema node_schema;

/* Rows of struct finding. Its key lies within an entry of nodes[], so load it from that entry. */
extern const struct schema cause_schema;

/* 0 or NULL where none is given. */
struct check_limits {
    double least_gflops, least_link_gbs, most_latency_usec;
    const char *baseline_path;
};

/* What only a check that ran has is unknown in a plan. */
struct check_summary {
    double planned_seconds, seconds;
    struct check_limits limits;
    int tally[VERDICT_COUNT];
    const char *cut_short; /* why the check did not finish, or NULL */
};

enum step { STEP_DEVICES, STEP_NODE_JOBS, STEP_LINKS, STEP_NOISE, STEP_COUNT };
enum step_outcome { STEP_DONE, STEP_NOT_APPLICABLE, STEP_UNFINISHED };

struct check_step {
    enum step name;
    double planned_seconds, seconds;
    int outcome; /* enum step_outcome, or -1 in a plan */
};

extern const struct schema check_schema, check_step_schema;
