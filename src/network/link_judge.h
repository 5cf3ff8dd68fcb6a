/* Whether a link is slow for its class. Pure functions. */
#pragma once

#include "network/results.h"

/* Costs in steps of 4.4%, from 2^-30 to 2^30. Histograms of different ranks add up. */
enum { BINS_PER_OCTAVE = 16, COST_BINS = 60 * BINS_PER_OCTAVE };

struct cost_histogram {
    int64_t counts[2][FIGURE_COUNT][COST_BINS]; /* by same_node */
};

/* From the medians. */
struct link_costs link_costs_of(const struct link *link);

void histogram_add(struct cost_histogram *histogram, const struct link *link);

/* The typical cost is the lower median within a node, and the lower tercile between nodes. So of two
   directions the better one sets the standard. */
struct link_class histogram_class(const struct cost_histogram *histogram, bool same_node);

/* A link's cost over the most that is tolerated. Above 1 is slow. */
struct severity {
    double apparent;             /* the worst figure as measured */
    double proven[FIGURE_COUNT]; /* without what waiting for a processor could explain */
    double worst_proven;
};

struct severity link_severity(const struct link *link, const struct link_costs *typical, bool shares_core);

/* Adds a link that stayed slow when tested alone. A round trip is slow in both directions if it is in one, so
   a pair of ranks gets one entry, in the direction that the sender's own times blame. */
void survey_add_slow_link(struct link_survey *survey, const struct slow_link *found);

bool slow_link_has_direction(const struct slow_link *found);
