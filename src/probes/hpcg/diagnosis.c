#include "probes/hpcg/diagnosis.h"
#include "base/figures.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "judge/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_WINDOW = 3 };
#define CLEAR_DEVIATIONS 2

static double seconds_of(const struct timed_set *set, enum set_time time)
{
    return set->seconds - (time == SET_COMPUTE_TIME ? set->wait_seconds : 0);
}

static struct typical typical_seconds(const struct timed_set *sets, int count, enum set_time time)
{
    double *seconds = memory_allocate(count, sizeof *seconds);
    for (int i = 0; i < count; i++)
        seconds[i] = seconds_of(&sets[i], time);
    struct typical typical = typical_of(seconds, count);
    memory_free(seconds);
    return typical;
}

/* A device heats up within a minute or two, so the first window is short. */
static int first_window(int count)
{
    return count / 30 > LEAST_WINDOW ? count / 30 : LEAST_WINDOW;
}

static int last_window(int count)
{
    return count / 4;
}

double set_slowing(const struct timed_set *sets, int count, enum set_time time)
{
    if (last_window(count) < LEAST_WINDOW)
        return 0;
    struct typical first = typical_seconds(sets, first_window(count), time);
    struct typical last = typical_seconds(sets + count - last_window(count), last_window(count), time);
    double least_seconds = CLEAR_DEVIATIONS * (first.deviation + last.deviation);
    return last.value - first.value > least_seconds ? last.value / first.value - 1 : 0;
}

/* Neither a step nor a drift widens the changes' scatter. A median of n samples has pi / 2n of their
   variance, and a change has twice a sample's. */
double set_slowing_error(const struct timed_set *sets, int count, enum set_time time)
{
    if (last_window(count) < LEAST_WINDOW)
        return 0;
    double *changes = memory_allocate(count - 1, sizeof *changes);
    for (int i = 1; i < count; i++)
        changes[i - 1] = log(seconds_of(&sets[i], time) / seconds_of(&sets[i - 1], time));
    double deviation = typical_of(changes, count - 1).deviation / M_SQRT2;
    memory_free(changes);
    return deviation * sqrt(M_PI_2 / first_window(count) + M_PI_2 / last_window(count));
}

static bool same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

struct stray_sets stray_sets_of(const struct timed_set *sets, int count)
{
    /* Boyer and Moore's vote finds the majority, if there is one. */
    struct stray_sets strays = {0};
    for (int set = 0, lead = 0; set < count; set++) {
        if (lead == 0)
            strays.usual_residual = sets[set].scaled_residual;
        lead += same_number(sets[set].scaled_residual, strays.usual_residual) ? 1 : -1;
    }
    for (int set = 0; set < count; set++)
        if (!same_number(sets[set].scaled_residual, strays.usual_residual) && strays.count++ == 0)
            strays.first = set;
    return strays;
}

struct rank_result rank_result_of(const struct rank_info *info, const struct geometry *geometry,
                                  const struct result *result)
{
    struct box box = geometry_box(geometry);
    double *seconds = memory_allocate(result->set_count, sizeof *seconds);
    for (int set = 0; set < result->set_count; set++)
        seconds[set] = seconds_of(&result->sets[set], SET_COMPUTE_TIME);
    struct rank_result rank = {
        .info = *info,
        .compute_seconds = result->total.seconds - result->wait_seconds,
        .wait_seconds = result->wait_seconds,
        .rows = box_rows(&box),
        .surface_share = 2.0 / box.nx + 2.0 / box.ny + 2.0 / box.nz,
        .compute_slowing = set_slowing(result->sets, result->set_count, SET_COMPUTE_TIME),
        .slowing_error = set_slowing_error(result->sets, result->set_count, SET_COMPUTE_TIME),
        .memory_fraction = result->own_memory_fraction,
        .first_set_seconds =
            typical_of(seconds, (size_t)fmin(first_window(result->set_count), result->set_count)).value,
        .relative_error = relative_error_of_series(seconds, result->set_count),
        .quickest_factor = mean_over_least_batch(seconds, result->set_count),
        .telemetry = result->telemetry,
    };
    geometry_position(geometry, geometry->rank, rank.position);
    memory_free(seconds);
    return rank;
}

/* How long each rank would compute if the work were dealt out by speed. For one back end that is the mean. */
static double balanced_seconds(const struct rank_result *ranks, int rank_count)
{
    struct mix mix = mix_of(ranks, rank_count);
    double rows = 0, rows_per_second = 0;
    for (const struct backend_part *part = mix.parts; part < mix.parts + mix.count; part++) {
        rows += (double)part->rows;
        rows_per_second += (double)part->rows / part->compute_seconds;
    }
    return rows / rows_per_second;
}

/* All waiting is taken off the coarse levels, so that a slow network is not mistaken for a small problem. */
struct judgement coarse_levels_judgement(const struct result *result)
{
    const struct level_result *finest = result->levels;
    double bytes = 0, seconds = -result->wait_seconds;
    for (const struct level_result *level = finest + 1; level < finest + LEVELS; level++) {
        bytes += level->moved_bytes;
        seconds += level->seconds;
    }
    return judge(&policies[POLICY_COARSE_LEVEL_RATE], seconds > 0 ? giga_per_second(bytes, seconds) : NAN,
                 (struct reference){.value = giga_per_second(finest->moved_bytes, finest->seconds)});
}

/* SpMV is one large launch, so its rate shows best what the kernels reach when they have enough work. */
static double too_small_share(const struct result *result, double compute_seconds, double kernels_share)
{
    if (coarse_levels_judgement(result).outcome != JUDGED_WORSE ||
        result->data_fraction >= OFFICIAL_MEMORY_FRACTION)
        return 0;
    double busy_seconds = 1e-9 * result->total.moved_bytes / work_moved_gbs(&result->kernels[KERNEL_SPMV]);
    double credited = (double)REFERENCE_ITERATIONS / result->iterations;
    return fmax(0,
                fmin(kernels_share, credited * (compute_seconds - busy_seconds) / result->charged_seconds));
}

/* The charged time shrinks to the limit's time as one loss after another is taken away. */
struct gap gap_to_limit(const struct result *result, const struct rank_result *ranks, int rank_count)
{
    struct gap gap = {0};
    double mean_seconds = balanced_seconds(ranks, rank_count), seconds = result->total.seconds;
    for (int rank = 0; rank < rank_count; rank++)
        if (ranks[rank].compute_seconds > ranks[gap.busiest_rank].compute_seconds)
            gap.busiest_rank = rank;
    double credited = (double)REFERENCE_ITERATIONS / result->iterations;
    double seconds_without[LOSS_COUNT + 1] = {
        [LOSS_COUNT] = result->charged_seconds,
        [LOSS_SETUP] = seconds,
        [LOSS_ITERATIONS] = credited * seconds,
        [LOSS_COMMUNICATION] = credited * fmin(ranks[gap.busiest_rank].compute_seconds, seconds),
        [LOSS_IMBALANCE] = credited * fmin(mean_seconds, seconds),
        [LOSS_KERNELS] = credited * 1e-9 * result->total.moved_bytes / result->bandwidth_gbs,
        [LOSS_TRAFFIC] = result->fraction_of_limit * result->charged_seconds,
    };
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        gap.shares[loss] = (seconds_without[loss + 1] - seconds_without[loss]) / result->charged_seconds;
    gap.too_small = too_small_share(result, fmin(mean_seconds, seconds), gap.shares[LOSS_KERNELS]);
    return gap;
}
