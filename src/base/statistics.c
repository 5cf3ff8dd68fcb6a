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

enum { BATCHES = 8 };

/* Adds to `means`, and returns how many there are. */
static size_t batch_means(const double *samples, size_t count, double means[BATCHES])
{
    size_t batches = count < BATCHES ? count : BATCHES;
    for (size_t batch = 0; batch < batches; batch++) {
        size_t begin = batch * count / batches, end = (batch + 1) * count / batches;
        for (size_t i = begin; i < end; i++)
            means[batch] += samples[i] / (double)(end - begin);
    }
    return batches;
}

double mean_over_least_batch(const double *samples, size_t count)
{
    double means[BATCHES] = {0};
    struct statistics statistics = statistics_of(means, batch_means(samples, count, means));
    return statistics.min > 0 ? statistics.mean / statistics.min : 1;
}

double relative_error_of_series(const double *samples, size_t count)
{
    double means[BATCHES] = {0};
    size_t batches = batch_means(samples, count, means);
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
