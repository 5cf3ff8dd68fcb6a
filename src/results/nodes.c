#include "results/nodes.h"

#include <math.h>

const char *const verdict_names[] = {
    [VERDICT_FAILED] = "failed", [VERDICT_UNTESTED] = "untested", [VERDICT_PASSED] = "passed", NULL};

static const struct column node_columns[] = {
    {COLUMN(struct node_row, verdict), "verdict", "verdict", .words = verdict_names},
    {COLUMN(struct node_row, rating_gflops), "rating_gflops", "rating", "GFLOP/s", MORE_IS_BETTER,
     .digits = 4},
    {COLUMN(struct node_row, host), "host", "host"},
    {COLUMN(struct node_row, rank_count), "ranks", .is_condition = true},
    {COLUMN(struct node_row, gpus), "gpus"},
};
const struct schema node_schema = {SCHEMA(struct node_row, node_columns), "nodes", SUBJECT_NODE};

static bool has_figure(const void *row)
{
    return ((const struct finding *)row)->judgement.unit != NULL;
}

static bool has_factor(const void *row)
{
    return isnormal(((const struct finding *)row)->judgement.factor);
}

static const struct column cause_columns[] = {
    {COLUMN(struct finding, kind), "kind"},
    {COLUMN(struct finding, text.text), "text"},
    {COLUMN(struct finding, judgement.value), "figure", .applies = has_figure},
    {COLUMN(struct finding, judgement.limit), "limit", .applies = has_figure},
    {COLUMN(struct finding, judgement.factor), "factor", .applies = has_factor},
    {COLUMN(struct finding, judgement.unit), "unit", .applies = has_figure},
};
const struct schema cause_schema = {SCHEMA(struct finding, cause_columns), "causes", SUBJECT_NODE};

static const char *const test_names[] = {
    "peers",          "promised_bandwidth", "gpu_state",        "gpus", "min_gflops", "min_node_gflops",
    "min_memory_gbs", "min_link_gbs",       "max_latency_usec", "past", NULL};

#define CHECK(member) COLUMN(struct check_summary, member)
static const struct column check_columns[] = {
    {CHECK(planned_seconds), "planned_seconds"},
    {CHECK(seconds), "seconds", .presence = PRESENT_IF_KNOWN},
    {CHECK(limits.least_gflops), "limits.min_gflops", .presence = PRESENT_IF_NONZERO},
    {CHECK(limits.least_node_gflops), "limits.min_node_gflops", .presence = PRESENT_IF_NONZERO},
    {CHECK(limits.least_memory_gbs), "limits.min_memory_gbs", .presence = PRESENT_IF_NONZERO},
    {CHECK(limits.gpus), "limits.gpus", .presence = PRESENT_IF_NONZERO},
    {CHECK(limits.least_link_gbs), "limits.min_link_gbs", .presence = PRESENT_IF_NONZERO},
    {CHECK(limits.most_latency_usec), "limits.max_latency_usec", .presence = PRESENT_IF_NONZERO},
    {CHECK(limits.baseline_path), "limits.baseline", .presence = PRESENT_IF_KNOWN},
    {CHECK(tests), "held_against", .flags = test_names},
    {CHECK(tally[VERDICT_FAILED]), "failed", .presence = PRESENT_IF_KNOWN},
    {CHECK(tally[VERDICT_UNTESTED]), "untested", .presence = PRESENT_IF_KNOWN},
    {CHECK(tally[VERDICT_PASSED]), "passed", .presence = PRESENT_IF_KNOWN},
    {CHECK(cut_short), "cut_short", .presence = PRESENT_IF_KNOWN},
};
const struct schema check_schema = {SCHEMA(struct check_summary, check_columns), "check", SUBJECT_JOB,
                                    .is_single = true};

static const char *const step_names[] = {"devices", "node_jobs", "links", "noise", NULL};
static const char *const outcome_names[] = {"done", "not_applicable", "unfinished", NULL};

static const struct column step_columns[] = {
    {COLUMN(struct check_step, name), "name", .words = step_names},
    {COLUMN(struct check_step, planned_seconds), "planned_seconds"},
    {COLUMN(struct check_step, seconds), "seconds", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct check_step, outcome), "outcome", .presence = PRESENT_IF_KNOWN, .words = outcome_names},
    {COLUMN(struct check_step, retests), "retests", .presence = PRESENT_IF_NONZERO},
};
const struct schema check_step_schema = {SCHEMA(struct check_step, step_columns), "check.steps", SUBJECT_JOB};
