#include "base/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static int compare_nan_last(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

void sort_ascending(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_nan_last);
}

static double quantile(const double *sorted, size_t count, double fraction)
{
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position, above = (size_t)ceil(position);
    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

struct statistics statistics_of(const double *samples, size_t count)
{
    struct statistics result = {.count = count};
    if (count == 0)
        return result;

    /* Summing departures from the first sample gives equal samples a variance of exactly 0. */
    double departure = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        departure += samples[i] - samples[0];
    result.mean = samples[0] + departure / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - result.mean) * (samples[i] - result.mean);
    result.variance = squares / (double)count;
    result.error = count > 1 ? sqrt(result.variance / (double)(count - 1)) : 0;

    double *sorted = memory_duplicate(samples, count, sizeof *sorted);
    sort_ascending(sorted, count);
    result.min = sorted[0];
    result.median = quantile(sorted, count, 0.5);
    result.p99 = quantile(sorted, count, 0.99);
    result.max = sorted[count - 1];
    memory_free(sorted);
    return result;
}

struct statistics statistics_scaled(struct statistics figures, double factor)
{
    double *linear[] = {&figures.mean,   &figures.error, &figures.min,
                        &figures.median, &figures.p99,   &figures.max};
    for (size_t i = 0; i < sizeof linear / sizeof *linear; i++)
        *linear[i] *= factor;
    figures.variance *= factor * factor;
    return figures;
}

struct typical typical_of(const double *samples, size_t count)
{
    double median = statistics_of(samples, count).median;
    double *distances = memory_allocate(count, sizeof *distances);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(samples[i] - median);
    struct typical typical = {median, 1.4826 * statistics_of(distances, count).median};
    memory_free(distances);
    return typical;
}

double relative_error_of_series(const double *samples, size_t count)
{
    double means[8] = {0};
    size_t batches = count < sizeof means / sizeof *means ? count : sizeof means / sizeof *means;
    for (size_t batch = 0; batch < batches; batch++) {
        size_t begin = batch * count / batches, end = (batch + 1) * count / batches;
        for (size_t i = begin; i < end; i++)
            means[batch] += samples[i] / (double)(end - begin);
    }
    struct statistics statistics = statistics_of(means, batches);
    double robust_error = typical_of(means, batches).deviation / sqrt((double)batches);
    return batches > 1 ? fmin(statistics.error, robust_error) / statistics.mean : NAN;
}

double deviations_for_chance(double chance)
{
    /* The judge asks the same for each of a machine's devices. */
    static _Thread_local double last_chance = -1, last_deviations;
    if (chance == last_chance)
        return last_deviations;
    double low = 0, high = 10;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) / 2 > chance ? &low : &high) = middle;
    }
    last_chance = chance;
    return last_deviations = high;
}

#define LEAST_SHORTFALL (1 - 1 / 1.05) /* 5% more time */
#define USUAL_SCATTER 0.02
enum { LEAST_PEERS_FOR_SCATTER = 8, USUAL_SCATTER_WEIGHT = 8 };

struct peer_limit peer_limit_of(const double *speeds, size_t count, double chance)
{
    /* The upper median is a sound peer even if half are slow. */
    double *sorted = memory_duplicate(speeds, count, sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_nan_last);
    double typical = sorted[count / 2], n = (double)count;
    memory_free(sorted);

    /* A few peers may agree by luck, so the usual scatter counts as some more of them. They cannot show a
       greater one, since the slow ones would cause it. The factors in n allow for the estimates' errors. */
    double scatter = typical_of(speeds, count).deviation / typical, small = fmin(scatter, USUAL_SCATTER);
    double pooled = sqrt((USUAL_SCATTER_WEIGHT * USUAL_SCATTER * USUAL_SCATTER + n * small * small) /
                         (USUAL_SCATTER_WEIGHT + n));
    double deviation =
        fmax(pooled * sqrt(1 + 2 / n), count < LEAST_PEERS_FOR_SCATTER ? 0 : scatter * (1 + 9 / (n + 16)));
    double shortfall = fmax(LEAST_SHORTFALL, deviations_for_chance(chance) * deviation);
    /* A wide scatter must not excuse every speed, so past a quarter the limit falls ever more slowly. */
    double share = shortfall < 0.25 ? 1 - shortfall : 0.75 * 0.75 / (0.5 + shortfall);
    return (struct peer_limit){typical, share * typical};
}
