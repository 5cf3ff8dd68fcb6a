#include "probes/links/p2p.h"

#include <math.h>

/* No scheduler keeps a rank waiting longer than this for each message. */
#define LONGEST_QUEUED_USEC 1e5

/* A slow link exceeds the typical one by both. */
struct tolerance {
    double factor, usec;
};

/* Links within a node differ by design: some cross sockets, and some share a cache. */
static struct tolerance tolerance_of(enum link_figure figure, bool same_node, bool is_lenient)
{
    if (is_lenient)
        return figure == FIGURE_LARGE ? (struct tolerance){5, 500} : (struct tolerance){5, 30};
    if (figure == FIGURE_LARGE)
        return (struct tolerance){same_node ? 3 : 1.6, 20};
    return (struct tolerance){same_node ? 3 : 2, 2};
}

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

/* One bad node of three spoils two thirds of the links between nodes. Within a node, a third of the links may
   be far faster than the rest by design. */
static int64_t typical_place(int64_t links, bool same_node)
{
    return same_node ? (links + 1) / 2 : (links + 2) / 3;
}

struct link_class histogram_class(const struct cost_histogram *histogram, bool same_node)
{
    struct link_class summary = {0};
    for (int bin = 0; bin < COST_BINS; bin++)
        summary.links += histogram->counts[same_node][0][bin];
    for (int figure = 0; figure < FIGURE_COUNT && summary.links > 0; figure++) {
        double typical =
            cost_at(histogram->counts[same_node][figure], typical_place(summary.links, same_node));
        summary.best.of[figure] = 1 / histogram->extremes[same_node][figure].inverse_cost;
        summary.worst.of[figure] = histogram->extremes[same_node][figure].cost;
        summary.typical.of[figure] = fmin(fmax(typical, summary.best.of[figure]), summary.worst.of[figure]);
    }
    return summary;
}

/* The median wait is at most twice the mean wait. A small send needs no partner, so even on a crowded
   processor its fastest sample is the link's own time. */
static double proven_usec(const struct link *link, enum link_figure figure)
{
    const struct statistics *usec = &link->usec[figure];
    double running_usec = usec->median - fmin(2 * link->queued_usec[figure], LONGEST_QUEUED_USEC);
    return fmax(running_usec, figure == FIGURE_SEND ? usec->min : 0);
}

struct link_excess link_severity(const struct link *link, const struct link_costs *typical, bool is_lenient)
{
    struct link_excess severity = {0};
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        struct tolerance tolerance = tolerance_of(figure, link->same_node, is_lenient);
        double usual_usec = typical->of[figure] * units_of(link, figure);
        double limit_usec = fmax(tolerance.factor * usual_usec, usual_usec + tolerance.usec);
        severity.limits.of[figure] = limit_usec / units_of(link, figure);
        severity.apparent = fmax(severity.apparent, link->usec[figure].median / limit_usec);
        severity.proven[figure] = proven_usec(link, figure) / limit_usec;
        severity.proven_factor[figure] = proven_usec(link, figure) / usual_usec;
        severity.worst_proven = fmax(severity.worst_proven, severity.proven[figure]);
    }
    return severity;
}

bool is_clear_outlier(const struct link_costs *costs, const struct link *beside)
{
    struct link_costs usual = link_costs_of(beside), limits = link_severity(beside, &usual, true).limits;
    bool exceeds = false;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        exceeds |= costs->of[figure] > limits.of[figure];
    return exceeds;
}

double link_suspicion(const struct link_survey *survey, const struct link *link)
{
    struct link_excess severity =
        link_severity(link, &survey->classes[link->same_node].typical, survey->shares_core);
    return severity.worst_proven > 1 ? PROVEN_SUSPICION * severity.worst_proven : severity.apparent;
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
