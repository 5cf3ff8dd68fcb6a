#include "judge/judge.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <math.h>

/* The false alarms of a check's policies add up to less than one healthy machine in twenty. */
const struct policy policies[POLICY_COUNT] = {
    [POLICY_DEVICE_SPEED] = {"speed", "GFLOP/s", MORE_IS_BETTER, 1.05, .false_alarms = 0.015},
    [POLICY_SHARED_DEVICE_SPEED] = {"speed", "GFLOP/s", MORE_IS_BETTER, 1.5, .false_alarms = 0.015},
    /* A sound device loses a few percent as it warms up, which is told but is no fault. */
    [POLICY_SLOWING] = {"slowing", "% of its first sets' time", LESS_IS_BETTER, 1.03, .false_alarms = 0.003},
    [POLICY_FAILING_SLOWING] = {"slowing", "% of its first sets' time", LESS_IS_BETTER, 1.15,
                                .false_alarms = 0.003},
    /* Sound cards at one power cap differ by several percent. */
    [POLICY_CLOCK] = {"clock", "MHz", MORE_IS_BETTER, 1 / 0.85, .false_alarms = 0.003},
    [POLICY_NODE_SPEED] = {"node_speed", "iterations/s", MORE_IS_BETTER, 1.15, .false_alarms = 0.01},
    [POLICY_NODE_SPEED_AMONG_FEW] = {"node_speed", "iterations/s", MORE_IS_BETTER, 1.35,
                                     .false_alarms = 0.01},
    [POLICY_SHARED_NODE_SPEED] = {"node_speed", "iterations/s", MORE_IS_BETTER, 3, .false_alarms = 0.01},

    [POLICY_UNCORRECTED_ERRORS] = {"ecc_uncorrected", "errors", LESS_IS_BETTER, .factor = 1},
    [POLICY_CORRECTED_ERRORS] = {"ecc_corrected", "errors/s", LESS_IS_BETTER, .factor = 1},
    [POLICY_PCIE_WIDTH] = {"pcie_width", "lanes", MORE_IS_BETTER, .factor = 1},
    [POLICY_PCIE_GENERATION] = {"pcie_generation", "PCIe generation", MORE_IS_BETTER, .factor = 1},
    [POLICY_GPU_LINKS] = {"gpu_links", "links", MORE_IS_BETTER, .factor = 1},
    [POLICY_GPU_COUNT] = {"gpus", "GPUs", MORE_IS_BETTER, .factor = 1},
    /* An H100 reads 95% of what its memory's clock and width promise, but AMD's chiplets lose much more on
       the way. No card whose memory runs at half speed can reach half. */
    [POLICY_PROMISED_BANDWIDTH] = {"bandwidth", "GB/s", MORE_IS_BETTER, .factor = 2},

    /* Links within a node differ by design: some cross sockets, and some share a cache. */
    [POLICY_LATENCY_WITHIN_NODE] = {"latency", "usec", LESS_IS_BETTER, 3, .margin = 2},
    [POLICY_LATENCY_BETWEEN_NODES] = {"latency", "usec", LESS_IS_BETTER, 2, .margin = 2},
    [POLICY_LARGE_SEND_WITHIN_NODE] = {"large_send", "usec", LESS_IS_BETTER, 3, .margin = 20},
    [POLICY_LARGE_SEND_BETWEEN_NODES] = {"large_send", "usec", LESS_IS_BETTER, 1.6, .margin = 20},
    /* Where ranks share cores, or congestion slows the typical link. */
    [POLICY_LATENCY_OF_OUTLIER] = {"latency", "usec", LESS_IS_BETTER, 5, .margin = 30},
    [POLICY_LARGE_SEND_OF_OUTLIER] = {"large_send", "usec", LESS_IS_BETTER, 5, .margin = 500},
    /* Less noise is a finding, but no reason to drain a node. */
    [POLICY_ANY_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 2, .margin = 5},
    [POLICY_SHARED_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 2, .margin = 50},
    /* A job that /proc hides takes half of a core. A hypervisor or a timer takes far less. */
    [POLICY_UNEXPLAINED_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 2, .margin = 25},
    [POLICY_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 2, .margin = 1.5, .false_alarms = 0.002},

    /* On an H100 the factor is 10 at 64^3, 3 at 128^3, and 1.2 or less from 256^3 on. */
    [POLICY_COARSE_LEVEL_RATE] = {"coarse_level_rate", "GB/s", MORE_IS_BETTER, .factor = 2},

    [POLICY_LEAST_RATING] = {"rating", "GFLOP/s", MORE_IS_BETTER, .factor = 1},
    [POLICY_LEAST_BANDWIDTH] = {"bandwidth", "GB/s", MORE_IS_BETTER, .factor = 1},
    [POLICY_LEAST_LINK_RATE] = {"link_rate", "GB/s", MORE_IS_BETTER, .factor = 1},
    [POLICY_MOST_LATENCY] = {"latency", "usec", LESS_IS_BETTER, .factor = 1},

    /* Short network measurements differ far more between runs than their own errors show. */
    [POLICY_PAST_RATING] = {"rating", "GFLOP/s", MORE_IS_BETTER, 1 / 0.95, .false_alarms = 0.005,
                            .most_factor = 1.17},
    [POLICY_PAST_RATE] = {"link_rate", "GiB/s", MORE_IS_BETTER, 1 / 0.75, .false_alarms = 0.005,
                          .most_factor = 2.4},
    [POLICY_PAST_TIME] = {"latency", "usec", LESS_IS_BETTER, 1.25, .false_alarms = 0.005, .most_factor = 2},
    /* Congestion and stalls hit single rows, and the slowest laps of a ring. */
    [POLICY_PAST_ROW_RATE] = {"link_rate", "GiB/s", MORE_IS_BETTER, 3, .false_alarms = 0.005,
                              .most_factor = 30},
    [POLICY_PAST_ROW_TIME] = {"latency", "usec", LESS_IS_BETTER, 3, .false_alarms = 0.005, .most_factor = 30},
    [POLICY_PAST_TAIL] = {"latency", "usec", LESS_IS_BETTER, .factor = 3},
    [POLICY_PAST_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 1.25, .margin = 0.5,
                           .false_alarms = 0.005, .most_factor = 2},
    [POLICY_PAST_NODE_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 1.25, .margin = 1,
                                .false_alarms = 0.005, .most_factor = 2},
    [POLICY_BASELINE_NOISE] = {"noise", "% of the time", LESS_IS_BETTER, 1.25, .margin = 1,
                               .false_alarms = 0.005, .most_factor = 2, .harmless = 5},
    [POLICY_PAST_GPU_LINKS] = {"gpu_links", "links", MORE_IS_BETTER, 1.01, .margin = 0.25},
    [POLICY_PAST_FAULT] = {"factor", "times", LESS_IS_BETTER, .factor = 3},
};

/* So that a change of exactly the factor is within it. */
#define ROUNDING 1e-9

/* Healthy peers differ by this much. It counts as some more of them, since a few may agree by luck. */
#define USUAL_SCATTER 0.02
enum { USUAL_SCATTER_WEIGHT = 8, LEAST_PEERS_FOR_SCATTER = 8 };

struct policy policy_with_threshold(struct policy policy, double share)
{
    double factor = policy.better == MORE_IS_BETTER ? 1 / (1 - fmin(share, 1)) : 1 + share;
    policy.margin *= policy.margin > 0 ? (factor - 1) / (policy.factor - 1) : 1;
    policy.most_factor =
        policy.most_factor > 0 ? pow(policy.most_factor, log(factor) / log(policy.factor)) : 0;
    policy.factor = factor;
    return policy;
}

/* The figure at which the factor and the margin ask for the same. */
static double offset_of(const struct policy *policy)
{
    return policy->margin > 0 ? policy->margin / (policy->factor - 1) : 0;
}

double score_of(const struct policy *policy, double value)
{
    return (policy->better == MORE_IS_BETTER ? 1 : -1) * log(value + offset_of(policy));
}

double value_of_score(const struct policy *policy, double score)
{
    return exp(policy->better == MORE_IS_BETTER ? score : -score) - offset_of(policy);
}

/* Few peers cannot show a greater scatter than the usual, since the bad ones would cause it. The factors in n
   allow for the errors of the estimates. */
struct reference reference_of_peers(const struct policy *policy, const double *values, int count,
                                    double comparisons)
{
    double *sorted = memory_duplicate(values, count, sizeof *sorted);
    sort_ascending(sorted, count);
    double median = sorted[policy->better == MORE_IS_BETTER ? count / 2 : (count - 1) / 2], n = count;
    double seen = typical_of(sorted, count).deviation / (median + offset_of(policy));
    memory_free(sorted);
    double small = fmin(seen, USUAL_SCATTER);
    double pooled = sqrt((USUAL_SCATTER_WEIGHT * USUAL_SCATTER * USUAL_SCATTER + n * small * small) /
                         (USUAL_SCATTER_WEIGHT + n));
    double scatter =
        fmax(pooled * sqrt(1 + 2 / n), count < LEAST_PEERS_FOR_SCATTER ? 0 : seen * (1 + 9 / (n + 16)));
    return (struct reference){median, scatter, .comparisons = comparisons};
}

/* Speeds scatter evenly, which gives times a long tail. A wide scatter must not excuse every figure, so past
   a quarter the factor grows only in proportion. */
static double factor_by_chance(const struct policy *policy, struct reference reference)
{
    if (!(reference.scatter > 0 && policy->false_alarms > 0))
        return 1;
    double shortfall =
        reference.scatter * deviations_for_chance(policy->false_alarms / fmax(reference.comparisons, 1));
    double factor = shortfall < 0.25 ? 1 / (1 - shortfall) : (0.5 + shortfall) / (0.75 * 0.75);
    return policy->most_factor > 0 ? fmin(factor, policy->most_factor) : factor;
}

double factor_explained(const struct policy *policy, struct reference reference)
{
    return fmax(factor_by_chance(policy, reference), reference.excused);
}

/* The limits that a figure must pass on one side of the reference: 1 for above, and -1 for below. */
struct limits {
    double least, with_scatter;
};

static double scaled(double value, double factor, double side)
{
    return side > 0 ? value * factor : value / factor;
}

static struct limits limits_on_side(const struct policy *policy, struct reference reference, double side)
{
    double value = reference.value, offset = offset_of(policy);
    double least = fmax(side * scaled(value, policy->factor, side), side * value + policy->margin);
    least = side > 0 && policy->harmless > 0 ? fmax(least, policy->harmless) : least;
    double explained = factor_explained(policy, reference);
    double with_scatter = fmax(least, side * (scaled(value + offset, explained, side) - offset));
    return (struct limits){side * least, side * with_scatter};
}

static bool passes(double value, double limit, double side)
{
    return side * (value - limit) > ROUNDING * fabs(limit);
}

struct judgement judge(const struct policy *policy, double value, struct reference reference)
{
    double bad_side = policy->better == MORE_IS_BETTER ? -1 : 1;
    struct limits bad = limits_on_side(policy, reference, bad_side);
    struct judgement judgement = {.metric = policy->metric,
                                  .unit = policy->unit,
                                  .value = value,
                                  .reference = reference.value,
                                  .limit = bad.with_scatter,
                                  .factor = bad_side > 0 ? value / reference.value : reference.value / value};
    if (isnan(value) || isnan(reference.value))
        return judgement;
    double side = value > reference.value ? 1 : -1;
    struct limits own = side == bad_side ? bad : limits_on_side(policy, reference, side);
    judgement.outcome = !passes(value, own.least, side)          ? JUDGED_SAME
                        : !passes(value, own.with_scatter, side) ? JUDGED_WITHIN_SCATTER
                        : side == bad_side                       ? JUDGED_WORSE
                                                                 : JUDGED_BETTER;
    return judgement;
}

struct judgement judge_limit(const struct policy *policy, double value, double limit)
{
    return judge(policy, value, (struct reference){.value = limit});
}
