/* The one place that decides whether a figure is worse than its reference: its peers, its past or a limit.
   Callers choose the figures and word the findings. A caller may also say what a known cause excuses. */
#pragma once

#include "results/findings.h"
#include "results/table.h"

/* A figure is worse only if it passes all of the factor, the margin and what its scatter explains. */
struct policy {
    const char *metric, *unit; /* as a finding stores them */
    enum better better;
    double factor;       /* by which it must be worse than the reference */
    double margin;       /* and by how much, in its unit */
    double false_alarms; /* the share of healthy machines on which scatter may get anyone accused */
    double most_factor;  /* that scatter can excuse; 0 for any */
    double harmless;     /* if less is better, a figure up to this is never worse */
};

enum policy_name {
    /* Against peers. Ranks that take turns on a core or a GPU are at the mercy of its scheduler. */
    POLICY_DEVICE_SPEED,
    POLICY_SHARED_DEVICE_SPEED,
    POLICY_SLOWING, /* against its own first sets */
    POLICY_FAILING_SLOWING,
    POLICY_CLOCK,
    POLICY_NODE_SPEED,
    POLICY_NODE_SPEED_AMONG_FEW,
    POLICY_SHARED_NODE_SPEED,

    /* Against what the hardware should offer. */
    POLICY_UNCORRECTED_ERRORS,
    POLICY_CORRECTED_ERRORS,
    POLICY_PCIE_WIDTH,
    POLICY_PCIE_GENERATION,
    POLICY_GPU_LINKS,
    POLICY_GPU_COUNT,
    POLICY_PROMISED_BANDWIDTH,

    POLICY_LATENCY_WITHIN_NODE,
    POLICY_LATENCY_BETWEEN_NODES,
    POLICY_LATENCY_OF_OUTLIER,
    POLICY_LARGE_SEND_WITHIN_NODE,
    POLICY_LARGE_SEND_BETWEEN_NODES,
    POLICY_LARGE_SEND_OF_OUTLIER,
    POLICY_NOISE,
    POLICY_ANY_NOISE, /* against none at all, as are the next two */
    POLICY_SHARED_NOISE,
    POLICY_UNEXPLAINED_NOISE,

    /* Against the finest level of the same run. */
    POLICY_COARSE_LEVEL_RATE,

    /* Against a limit that the user gave. */
    POLICY_LEAST_RATING,
    POLICY_LEAST_BANDWIDTH,
    POLICY_LEAST_LINK_RATE,
    POLICY_MOST_LATENCY,

    /* Against the past. */
    POLICY_PAST_RATING,
    POLICY_PAST_RATE, /* of a class of links or messages, or of a node's links */
    POLICY_PAST_TIME,
    POLICY_PAST_ROW_RATE, /* of one link or size among many */
    POLICY_PAST_ROW_TIME,
    POLICY_PAST_TAIL,
    POLICY_PAST_NOISE, /* on the typical rank */
    POLICY_PAST_NODE_NOISE,
    POLICY_BASELINE_NOISE, /* the same in a check, where it would drain the node */
    POLICY_PAST_GPU_LINKS,
    POLICY_PAST_FAULT, /* the factor of a finding that the past has too */

    POLICY_COUNT
};

extern const struct policy policies[POLICY_COUNT];

/* The same with another factor, for an option that lets a figure fall, or rise, by this share. */
struct policy policy_with_threshold(struct policy policy, double share);

/* A limit is a reference with nothing but a value. */
struct reference {
    double value;
    double scatter;     /* the standard deviation of a healthy figure's score about it; 0 if unknown */
    double comparisons; /* that share the policy's false alarms in the whole machine; 0 counts as 1 */
    double excused;     /* a factor that a known cause explains, such as a speed that wanders; or 0 */
};

/* The median of at least one peer, or of two middle ones the better, which is sound even if half are not. */
struct reference reference_of_peers(const struct policy *policy, const double *values, int count,
                                    double comparisons);

struct judgement judge(const struct policy *policy, double value, struct reference reference);

/* How many times worse a figure may be by its scatter or by a known cause, whatever the policy's own factor.
 */
double factor_explained(const struct policy *policy, struct reference reference);

struct judgement judge_limit(const struct policy *policy, double value, double limit);

/* The scale on which scatter is measured and trends are fitted: a logarithm, with the sign that makes more
   better. Figures that are small beside the policy's margin hardly differ on it. */
double score_of(const struct policy *policy, double value);
double value_of_score(const struct policy *policy, double score);
