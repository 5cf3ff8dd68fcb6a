#include "probes/noise/noise.h"

#include "judge/judge.h"

#include <math.h>
#include <stdlib.h>

#define PERIOD_TOLERANCE 0.05
#define PERIODIC_SHARE 0.6

enum { LEAST_INTERVALS = 6, LAP_BINS = 96, LAP_BINS_PER_DOUBLING = 4 };

/* The usual time between laps above the threshold, if most such times are close to it; else 0. */
static double period_above(const struct laps *laps, double threshold_usec, int *slow_count)
{
    double *intervals = memory_allocate(laps->count, sizeof *intervals), since = 0;
    int count = -1;
    for (int lap = 0; lap < laps->count; lap++) {
        if (laps->usec[lap] > threshold_usec) {
            if (++count > 0)
                intervals[count - 1] = since;
            since = 0;
        }
        since += laps->usec[lap];
    }
    *slow_count = count + 1;
    double usual = count >= LEAST_INTERVALS ? statistics_of(intervals, count).median : 0;
    int close = 0;
    for (int i = 0; i < count; i++)
        close += fabs(intervals[i] - usual) <= PERIOD_TOLERANCE * usual;
    memory_free(intervals);
    return close >= PERIODIC_SHARE * count ? usual : 0;
}

/* Short interruptions at random can hide long regular ones, so the threshold rises until a period shows. */
struct ring_row ring_of(const struct laps *laps)
{
    struct ring_row ring = {.lap_usec = statistics_of(laps->usec, laps->count)};
    double threshold_usec = fmax(2 * ring.lap_usec.median, ring.lap_usec.median + 1e-3 * GAP_NANOSECONDS);
    ring.period_usec = period_above(laps, threshold_usec, &ring.slow_laps);
    for (int left = ring.slow_laps; ring.period_usec == 0 && left > LEAST_INTERVALS;) {
        threshold_usec *= 2;
        ring.period_usec = period_above(laps, threshold_usec, &left);
    }
    return ring;
}

/* The last bin takes all longer laps. */
void ring_add_histogram(const struct laps *laps, double least_usec, struct table *bins)
{
    int counts[LAP_BINS] = {0};
    for (int lap = 0; lap < laps->count; lap++)
        counts[(int)fmin(fmax(LAP_BINS_PER_DOUBLING * log2(laps->usec[lap] / least_usec), 0),
                         LAP_BINS - 1)]++;
    for (int bin = 0; bin < LAP_BINS; bin++)
        if (counts[bin] > 0)
            table_add(bins,
                      &(struct lap_bin){least_usec * exp2((double)bin / LAP_BINS_PER_DOUBLING),
                                        least_usec * exp2((bin + 1.0) / LAP_BINS_PER_DOUBLING), counts[bin]});
}

double noise_steady_loss(const double lost_fractions[SPINS])
{
    double least = INFINITY, second = INFINITY;
    for (int i = 0; i < SPINS; i++) {
        second = fmin(second, fmax(least, lost_fractions[i]));
        least = fmin(least, lost_fractions[i]);
    }
    return second;
}

static int by_falling_loss(const void *left, const void *right)
{
    double a = ((const struct interruptions *)left)->steady_lost_fraction;
    double b = ((const struct interruptions *)right)->steady_lost_fraction;
    return (a < b) - (a > b);
}

/* The reference may be no loss at all, so the factor is over the limit. */
static struct judgement judge_loss(enum policy_name policy, double lost_fraction, struct reference reference)
{
    struct judgement judgement = judge(&policies[policy], 100 * lost_fraction, reference);
    judgement.factor = judgement.value / judgement.limit;
    return judgement;
}

struct judgement noise_judge_alone(double lost_fraction)
{
    return judge_loss(POLICY_ANY_NOISE, lost_fraction, (struct reference){0});
}

/* Work on every core leaves no quiet peer. Then the evidence is a process that /proc shows, since the ranks
   of containers on one machine cannot see each other, and would pass for noise. */
double noise_judge_ranks(struct interruptions *ranks, int count)
{
    qsort(ranks, count, sizeof *ranks, by_falling_loss);
    double *percents = memory_allocate(count, sizeof *percents);
    for (int i = 0; i < count; i++)
        percents[i] = 100 * ranks[i].steady_lost_fraction;
    struct reference peers = reference_of_peers(&policies[POLICY_NOISE], percents, count, count);
    memory_free(percents);
    for (struct interruptions *rank = ranks; rank < ranks + count; rank++) {
        rank->judgement = judge_loss(POLICY_NOISE, rank->steady_lost_fraction, peers);
        if (rank->judgement.outcome != JUDGED_WORSE && rank->busiest.kind == BUSIEST_PROCESS)
            rank->judgement = noise_judge_alone(rank->steady_lost_fraction);
        rank->noisy = rank->judgement.outcome == JUDGED_WORSE;
    }
    return fmin(judge_loss(POLICY_NOISE, 0, peers).limit, noise_judge_alone(0).limit) / 100;
}

static struct noise_level median_level(const struct noise_level levels[ALTERNATIONS])
{
    double lost[ALTERNATIONS], longest[ALTERNATIONS], lap[ALTERNATIONS];
    for (int i = 0; i < ALTERNATIONS; i++) {
        lost[i] = levels[i].lost_fraction;
        longest[i] = levels[i].longest_usec;
        lap[i] = levels[i].lap_p99_usec;
    }
    return (struct noise_level){statistics_of(lost, ALTERNATIONS).median,
                                statistics_of(longest, ALTERNATIONS).median,
                                statistics_of(lap, ALTERNATIONS).median};
}

void noise_judge_remedy(struct remedy *remedy, const struct noise_level before[ALTERNATIONS],
                        const struct noise_level after[ALTERNATIONS])
{
    remedy->without = median_level(before);
    remedy->with = median_level(after);
    remedy->helps = true;
    for (int i = 0; i < ALTERNATIONS; i++)
        remedy->helps &=
            after[i].lost_fraction < fmin(0.7 * before[i].lost_fraction, before[i].lost_fraction - 0.005);
}
