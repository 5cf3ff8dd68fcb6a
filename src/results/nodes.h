/* The stored tables of a health check: nodes[] with their causes[], and check with its steps[]. */
#pragma once

#include "results/findings.h"
#include "results/network.h"

enum verdict { VERDICT_FAILED, VERDICT_UNTESTED, VERDICT_PASSED, VERDICT_COUNT };

extern const char *const verdict_names[];

/* The ranks that have one host name. */
struct node_row {
    const char *host;
    enum verdict verdict;
    double rating_gflops; /* of its own job, or of its only rank; NaN without one */
    int rank_count, gpus;

    /* Only while it is judged and written. */
    const int *ranks;                   /* ascending */
    const struct host_links_row *links; /* its worst row; NULL unless they were measured */
    struct link_figures sent;           /* with buffers on the host, or NaN */
    struct findings causes;
};

/* The failed ones are stored first. */
extern const struct schema node_schema;

/* Rows of struct finding. Its key lies within an entry of nodes[], so load it from that entry. */
extern const struct schema cause_schema;

/* 0 or NULL where none is given. */
struct check_limits {
    double least_gflops, least_link_gbs, most_latency_usec;
    const char *baseline_path;
    int gpus;
    double least_node_gflops, least_memory_gbs;
};

/* Bit flags: what nodes may be held against, besides HPCG's checks. */
enum node_test {
    TEST_PEERS = 1 << 0,
    TEST_PROMISE = 1 << 1,
    TEST_GPU_STATE = 1 << 2,
    TEST_GPUS = 1 << 3,
    TEST_LEAST_RATING = 1 << 4,
    TEST_LEAST_NODE_RATING = 1 << 5,
    TEST_LEAST_BANDWIDTH = 1 << 6,
    TEST_LEAST_LINK_RATE = 1 << 7,
    TEST_MOST_LATENCY = 1 << 8,
    TEST_PAST = 1 << 9,
};

/* What only a check that ran has is unknown in a plan. */
struct check_summary {
    double planned_seconds, seconds;
    struct check_limits limits;
    int tally[VERDICT_COUNT];
    const char *cut_short; /* why the check did not finish, or NULL */
    unsigned tests;        /* that apply */
};

enum step { STEP_DEVICES, STEP_NODE_JOBS, STEP_LINKS, STEP_NOISE, STEP_COUNT };
enum step_outcome { STEP_DONE, STEP_NOT_APPLICABLE, STEP_UNFINISHED };

struct check_step {
    enum step name;
    double planned_seconds, seconds;
    int outcome; /* enum step_outcome, or -1 in a plan */
    int retests;
};

extern const struct schema check_schema, check_step_schema;
