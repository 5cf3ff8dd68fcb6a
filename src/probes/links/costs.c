#include "probes/links/links.h"

#include "judge/judge.h"

#include <math.h>

/* No scheduler keeps a rank waiting longer than this for each small message. */
#define LONGEST_QUEUED_USEC 1e5

/* A round trip that waits this long for a processor measures the scheduler, even if all others do too. */
#define SPOILING_QUEUED_USEC 200

/* A large message begins and ends with small ones, which weigh more the shorter it is. */
enum { LATENCIES_IN_A_LARGE_SEND = 10 };

static double units_of(const struct link *link, enum link_figure figure)
{
    return figure == FIGURE_LARGE ? (double)link->large_bytes : 1;
}

struct link_costs link_costs_of(const struct link *link)
{
    struct link_costs costs;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        costs.of[figure] = link->usec[figure].median / units_of(link, figure);
    return costs;
}

double link_figure_value(const struct link_costs *costs, enum link_figure figure)
{
    return figure == FIGURE_LARGE ? GIB_PER_SECOND_AT_BYTE_PER_USEC / costs->of[figure] : costs->of[figure];
}

struct link_figures link_figures_of(const struct link_costs *costs)
{
    return (struct link_figures){costs->of[FIGURE_SEND], costs->of[FIGURE_ONE_WAY],
                                 link_figure_value(costs, FIGURE_LARGE)};
}

void histogram_add(struct cost_histogram *histogram, const struct link *link)
{
    struct link_costs costs = link_costs_of(link);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double bin = round(BINS_PER_OCTAVE * log2(costs.of[figure])) + 0.5 * COST_BINS;
        histogram->counts[link->same_node][figure][(int)fmin(fmax(bin, 0), COST_BINS - 1)]++;
        struct cost_extremes *extremes = &histogram->extremes[link->same_node][figure];
        extremes->cost = fmax(extremes->cost, costs.of[figure]);
        extremes->inverse_cost = fmax(extremes->inverse_cost, 1 / costs.of[figure]);
    }
}

/* Of the link at this place in the order of cost, counting from 1. */
static double cost_at(const int64_t *counts, int64_t place)
{
    int bin = 0;
    while ((place -= counts[bin]) > 0)
        bin++;
    return exp2((bin - 0.5 * COST_BINS) / BINS_PER_OCTAVE);
}

/* One bad node of three spoils two thirds of the links between nodes, as one rank of three does the round
   trips. Else, within a node, a third of the links may be far faster than the rest by design. */
static int64_t typical_place(int64_t links, bool same_node, enum link_figure figure)
{
    bool is_of_three_ranks = figure == FIGURE_ONE_WAY && links <= 6;
    return same_node && !is_of_three_ranks ? (links + 1) / 2 : (links + 2) / 3;
}

struct link_class histogram_class(const struct cost_histogram *histogram, bool same_node)
{
    struct link_class summary = {0};
    for (int bin = 0; bin < COST_BINS; bin++)
        summary.links += histogram->counts[same_node][0][bin];
    for (int figure = 0; figure < FIGURE_COUNT && summary.links > 0; figure++) {
        double typical =
            cost_at(histogram->counts[same_node][figure], typical_place(summary.links, same_node, figure));
        summary.best.of[figure] = 1 / histogram->extremes[same_node][figure].inverse_cost;
        summary.worst.of[figure] = histogram->extremes[same_node][figure].cost;
        summary.typical.of[figure] = fmin(fmax(typical, summary.best.of[figure]), summary.worst.of[figure]);
    }
    return summary;
}

/* The median wait is at most twice the mean wait. A small send needs no partner, so even on a busy processor
   its fastest sample is the link's own time, and a large send or a whole round trip takes at least that. */
struct link_costs link_proven_costs(const struct link *link)
{
    struct link_costs proven;
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double median = link->usec[figure].median;
        double waiting =
            fmin(2 * link->queued_usec[figure], figure == FIGURE_LARGE ? INFINITY : LONGEST_QUEUED_USEC);
        double least = fmin(link->usec[FIGURE_SEND].min / (figure == FIGURE_ONE_WAY ? 2 : 1), median);
        double latencies = figure == FIGURE_LARGE && link->is_shortened ? LATENCIES_IN_A_LARGE_SEND : 0;
        double usec = fmax(median - waiting, least) - latencies * link->usec[FIGURE_ONE_WAY].median;
        proven.of[figure] = fmax(usec, 0) / units_of(link, figure);
    }
    return proven;
}

static struct policy policy_of(enum link_figure figure, const struct link *link,
                               const struct link_costs *typical, bool is_lenient)
{
    if (figure == FIGURE_ONE_WAY)
        return policies[is_lenient        ? POLICY_LATENCY_OF_OUTLIER
                        : link->same_node ? POLICY_LATENCY_WITHIN_NODE
                                          : POLICY_LATENCY_BETWEEN_NODES];
    struct policy policy = policies[is_lenient        ? POLICY_LARGE_SEND_OF_OUTLIER
                                    : link->same_node ? POLICY_LARGE_SEND_WITHIN_NODE
                                                      : POLICY_LARGE_SEND_BETWEEN_NODES];
    if (link->is_shortened)
        policy.margin = fmax(policy.margin, LATENCIES_IN_A_LARGE_SEND * typical->of[FIGURE_ONE_WAY]);
    return policy;
}

/* Over TCP the same healthy link gives a small send of either 1 or 7 usec, so that is no evidence. It only
   shows that the sender is where a link that is slow otherwise loses its time. */
struct link_judgement link_judge(const struct link *link, const struct link_costs *typical, bool is_lenient)
{
    struct link_costs proven = link_proven_costs(link);
    struct link_judgement result = {.limits.of[FIGURE_SEND] = INFINITY};
    double send_delay_usec = proven.of[FIGURE_SEND] - typical->of[FIGURE_SEND];
    double seen_excess = 0, proven_excess = 0;
    bool seems_slow = !link->same_node && fmin(link->usec[FIGURE_ONE_WAY].median,
                                               link->queued_usec[FIGURE_ONE_WAY]) > SPOILING_QUEUED_USEC;
    for (int figure = FIGURE_ONE_WAY; figure < FIGURE_COUNT; figure++) {
        struct policy policy = policy_of(figure, link, typical, is_lenient);
        double units = units_of(link, figure), proven_usec = proven.of[figure] * units;
        struct reference usual = {.value = typical->of[figure] * units};
        struct judgement seen = judge(&policy, link->usec[figure].median, usual);
        seems_slow |= seen.outcome == JUDGED_WORSE;
        result.slow[figure] =
            seen.outcome == JUDGED_WORSE && judge(&policy, proven_usec, usual).outcome == JUDGED_WORSE;
        result.slow[FIGURE_SEND] |= result.slow[figure] && 2 * send_delay_usec > proven_usec - usual.value;
        result.limits.of[figure] = seen.limit / units;
        seen_excess = fmax(seen_excess, seen.value / seen.limit);
        proven_excess = fmax(proven_excess, proven_usec / seen.limit);
    }
    bool is_slow = result.slow[FIGURE_ONE_WAY] || result.slow[FIGURE_LARGE];
    result.state = is_slow ? LINK_SLOW : seems_slow ? LINK_SPOILT : LINK_SOUND;
    result.excess = is_slow ? proven_excess : seen_excess;
    return result;
}

bool is_clear_outlier(const struct link_costs *costs, const struct link *beside)
{
    struct link_costs usual = link_costs_of(beside), limits = link_judge(beside, &usual, true).limits;
    return costs->of[FIGURE_ONE_WAY] > limits.of[FIGURE_ONE_WAY] ||
           costs->of[FIGURE_LARGE] > limits.of[FIGURE_LARGE];
}

double link_suspicion(const struct link_survey *survey, const struct link *link)
{
    struct link_judgement judged =
        link_judge(link, &survey->classes[link->same_node].typical, survey->shares_core);
    return judged.state == LINK_SLOW     ? PROVEN_SUSPICION * judged.excess
           : judged.state == LINK_SPOILT ? 1 + judged.excess
                                         : fmin(judged.excess, 1);
}

/* A large send waits for the receiver's replies, so a slow way back shows in it too, but far less. */
static bool outweighs(const struct slow_link *one, const struct slow_link *other)
{
    if (!one->has_direction || !other->has_direction)
        return one->has_direction;
    return (one->slow[FIGURE_SEND] && !other->slow[FIGURE_SEND]) ||
           one->costs.of[FIGURE_LARGE] > 3 * other->costs.of[FIGURE_LARGE];
}

struct slow_link slow_direction(struct slow_link there, struct slow_link back)
{
    there.has_direction = there.slow[FIGURE_SEND] || there.slow[FIGURE_LARGE];
    back.has_direction = back.slow[FIGURE_SEND] || back.slow[FIGURE_LARGE];
    if (outweighs(&back, &there))
        return back;
    there.slow_back = back.has_direction && !outweighs(&there, &back);
    return there;
}
