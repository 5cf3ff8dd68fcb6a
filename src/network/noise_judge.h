/* What the noise measurements mean. Pure functions. */
#pragma once

#include "network/results.h"
#include "network/ring.h"

/* Fills in the distribution of the laps, the count of slow ones and their period. */
void noise_judge_laps(struct noise *noise, const struct laps *laps);

/* The loss in the second quietest spell, so that a burst neither accuses a rank nor raises the standard. */
enum { SPELLS = 6 };
double noise_steady_loss(const double lost_fractions[SPELLS]);

/* Marks the ranks that steadily lose far more time than the typical one, and keeps all or the worst, in rank
   order. Reorders `ranks`. */
void noise_judge_ranks(struct noise *noise, struct interruptions *ranks, int count);

/* From levels measured in turn without and with the remedy. */
enum { ALTERNATIONS = 3 };
void noise_judge_remedy(struct remedy *remedy, const struct noise_level before[ALTERNATIONS],
                        const struct noise_level after[ALTERNATIONS]);
