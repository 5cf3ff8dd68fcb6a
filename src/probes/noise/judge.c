#include "probes/noise/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOISY_FACTOR 2
#define NOISY_MARGIN 0.015           /* of the time */
#define FALSE_ALARM_NOISY_RANK 0.002 /* for a whole healthy job */
#define PERIOD_TOLERANCE 0.05
#define PERIODIC_SHARE 0.6

enum { LEAST_INTERVALS = 6, LEAST_RANKS_FOR_SCATTER = 32 };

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
void noise_judge_laps(struct noise *noise, const struct laps *laps)
{
    noise->lap_usec = statistics_of(laps->usec, laps->count);
    for (int bin = 0; bin < LAP_BINS; bin++)
        noise->lap_histogram[bin] =
            (struct lap_bin){.from_usec = noise->lap_usec.min * exp2((double)bin / LAP_BINS_PER_DOUBLING),
                             .to_usec = noise->lap_usec.min * exp2((bin + 1.0) / LAP_BINS_PER_DOUBLING)};
    for (size_t lap = 0; lap < noise->lap_usec.count; lap++) {
        double bin = LAP_BINS_PER_DOUBLING * log2(laps->usec[lap] / noise->lap_usec.min);
        noise->lap_histogram[(int)fmin(fmax(bin, 0), LAP_BINS - 1)].laps++;
    }
    double threshold_usec = fmax(2 * noise->lap_usec.median, noise->lap_usec.median + noise->gap_usec);
    noise->period_usec = period_above(laps, threshold_usec, &noise->slow_laps);
    for (int left = noise->slow_laps; noise->period_usec == 0 && left > LEAST_INTERVALS;) {
        threshold_usec *= 2;
        noise->period_usec = period_above(laps, threshold_usec, &left);
    }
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

static int by_rank(const void *left, const void *right)
{
    return ((const struct interruptions *)left)->rank - ((const struct interruptions *)right)->rank;
}

/* Among very many ranks some lose much by chance, so the limit also grows with their scatter and number. */
static double noisy_loss(const struct interruptions *ranks, int count, double typical)
{
    double limit = fmax(NOISY_FACTOR * typical, typical + NOISY_MARGIN);
    if (count < LEAST_RANKS_FOR_SCATTER)
        return limit;
    double *losses = memory_allocate(count, sizeof *losses);
    for (int i = 0; i < count; i++)
        losses[i] = ranks[i].steady_lost_fraction;
    double deviation = typical_of(losses, count).deviation;
    memory_free(losses);
    return fmax(limit, typical + deviations_for_chance(FALSE_ALARM_NOISY_RANK / count) * deviation);
}

void noise_judge_ranks(struct noise *noise, struct interruptions *ranks, int count)
{
    qsort(ranks, count, sizeof *ranks, by_falling_loss);
    /* Of two ranks, the quieter. */
    double typical = noise->typical_lost_fraction = ranks[count / 2].steady_lost_fraction;
    noise->noisy_machine = typical > NOISY_MACHINE_LOSS;
    noise->noisy_lost_fraction = noisy_loss(ranks, count, typical);
    noise->noisy_count = 0;
    for (struct interruptions *rank = ranks; rank < ranks + count; rank++) {
        rank->noisy = rank->steady_lost_fraction > noise->noisy_lost_fraction;
        noise->noisy_count += rank->noisy;
    }
    noise->rank_count = count < MAX_NOISE_RANKS ? count : MAX_NOISE_RANKS;
    memcpy(noise->ranks, ranks, noise->rank_count * sizeof *ranks);
    qsort(noise->ranks, noise->rank_count, sizeof *ranks, by_rank);
    double losses[MAX_NOISE_RANKS] = {0};
    for (int i = 0; i < noise->rank_count; i++)
        losses[i] = noise->ranks[i].lost_fraction;
    noise->printed_ranks = choose_printed_rows(losses, noise->rank_count, count <= MAX_PRINTED_RANKS);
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
    remedy->before = median_level(before);
    remedy->after = median_level(after);
    remedy->helps = true;
    for (int i = 0; i < ALTERNATIONS; i++)
        remedy->helps &=
            after[i].lost_fraction < fmin(0.7 * before[i].lost_fraction, before[i].lost_fraction - 0.005);
}
