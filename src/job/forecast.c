#include "job/forecast.h"

#include "job/request.h"
#include "probes/hpcg/result.h"

#include <math.h>

/* Low on purpose: a job that ends early costs little, and one that is cut off is lost. */
#define GPU_BYTES_PER_SECOND 500e9
#define THREAD_BYTES_PER_SECOND 3e9
#define RANK_BYTES_PER_SECOND 100e9 /* what any number of threads is trusted to reach */
#define EMULATED_BYTES_PER_SECOND 0.02e9

#define BYTES_PER_ROW_AND_ITERATION 2500.0 /* with the strict kernels */
#define UNTIMED_SETS 5.0 /* reference 2, setup and validation 1, counting 1, the last set's overrun 1 */
#define LAUNCH_SECONDS 60.0

static double rows_of(const struct geometry *geometry)
{
    return (double)geometry->local[0] * geometry->local[1] * slab_depth(geometry);
}

static double peak_bytes(const struct backend *backend, const struct geometry *geometry)
{
    return rows_of(geometry) > MAX_LOCAL_ROWS ? INFINITY : backend->predict_peak_bytes(geometry);
}

struct peak_range sizing_peak_range(const struct backend *backend, const struct geometry *geometry)
{
    const int *grid = geometry->grid;
    int inner_in_layer = grid[0] / 2 + grid[0] * (grid[1] / 2);
    int layers[] = {0, geometry->pz / 2, (geometry->pz + grid[2]) / 2, grid[2] - 1};
    struct peak_range range = {INFINITY, 0, 0};
    struct geometry sample = *geometry;
    sample.order = NULL;
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) {
        sample.rank = layers[i] * grid[0] * grid[1];
        range.least_bytes = fmin(range.least_bytes, peak_bytes(backend, &sample));
        sample.rank += inner_in_layer;
        double bytes = peak_bytes(backend, &sample);
        if (bytes > range.most_bytes) {
            range.most_bytes = bytes;
            range.fullest_rank = geometry->order ? geometry->order->rank_at[sample.rank] : sample.rank;
        }
    }
    return range;
}

double sizing_data_bytes(const struct plan *plan)
{
    double vector_rows = 4 * rows_of(&plan->geometry); /* CG's b, x, p and A p */
    for (int depth = 0; depth < LEVELS; depth++) {
        bool keeps_product = plan->rules == RULES_STRICT && depth + 1 < LEVELS;
        vector_rows += (2 + keeps_product) * rows_of(&plan->geometry) / pow(8, depth); /* r, z and A z */
    }
    return plan->backend->predict_matrix_bytes(&plan->geometry, plan->rules) + sizeof(double) * vector_rows;
}

/* Along an axis, ranks are alike but at its ends and across the border of the slabs. */
static int end_of_alike(const struct geometry *geometry, int axis, int first)
{
    int last = geometry->grid[axis] - 1;
    if (first == 0 || first == last)
        return first + 1;
    return axis == 2 && first < geometry->pz ? geometry->pz : last;
}

double sizing_mean_data_bytes(const struct plan *plan)
{
    struct plan sample = *plan;
    sample.geometry.order = NULL;
    const int *grid = plan->geometry.grid;
    double bytes = 0;
    for (int z = 0, z_end; z < grid[2]; z = z_end) {
        z_end = end_of_alike(&plan->geometry, 2, z);
        for (int y = 0, y_end; y < grid[1]; y = y_end) {
            y_end = end_of_alike(&plan->geometry, 1, y);
            for (int x = 0, x_end; x < grid[0]; x = x_end) {
                x_end = end_of_alike(&plan->geometry, 0, x);
                sample.geometry.rank = x + grid[0] * (y + grid[1] * z);
                bytes += sizing_data_bytes(&sample) * (x_end - x) * (y_end - y) * (z_end - z);
            }
        }
    }
    return bytes / grid[0] / grid[1] / grid[2];
}

struct geometry sizing_near_cube(struct geometry geometry, int step)
{
    for (int i = 0; i < 3; i++)
        geometry.local[i] = LEAST_SIDE + SIDE_STEP * ((step + i) / 3);
    geometry.pz = 0;
    return geometry;
}

void sizing_grow(struct geometry *geometry)
{
    const int *sides = geometry->local;
    *geometry =
        sizing_near_cube(*geometry, (sides[0] + sides[1] + sides[2] - 3 * LEAST_SIDE) / SIDE_STEP + 1);
}

static void name_largest_size(const struct backend *backend, const struct geometry *geometry,
                              double available_bytes, struct message *why)
{
    int fitting = 0;
    for (;; fitting++) {
        struct geometry next = sizing_near_cube(*geometry, fitting);
        if (sizing_peak_range(backend, &next).most_bytes > available_bytes)
            break;
    }
    struct geometry largest = sizing_near_cube(*geometry, fitting > 0 ? fitting - 1 : 0);
    message_append(why,
                   fitting > 0 ? ". The largest near-cubic size that fits is %d x %d x %d"
                               : ". Not even %d x %d x %d fits",
                   largest.local[0], largest.local[1], largest.local[2]);
}

bool sizing_check(const struct backend *backend, const struct geometry *geometry, struct room room,
                  struct message *why)
{
    double needed_bytes = peak_bytes(backend, geometry);
    if (needed_bytes <= room.bytes)
        return true;
    message_set(why, "the local size %d x %d x %d is too large: ", geometry->local[0], geometry->local[1],
                slab_depth(geometry));
    if (isinf(needed_bytes))
        message_append(why, "it has %.3g rows, and one rank can hold %.3g in any amount of memory",
                       rows_of(geometry), (double)MAX_LOCAL_ROWS);
    else
        message_append(why, "rank %d needs %.3f GB of %s, and %.3f GB are available to it", room.rank,
                       1e-9 * needed_bytes, room.memory_name, 1e-9 * room.bytes);
    name_largest_size(backend, geometry, room.least_bytes, why);
    return false;
}

bool sizing_fill(const struct backend *backend, double fraction, struct capacity memory,
                 struct geometry *geometry, struct message *why)
{
    struct peak_range peaks = {0};
    for (int step = 0; peaks.least_bytes < fraction * memory.total_bytes || step == 0; step++) {
        *geometry = sizing_near_cube(*geometry, step);
        peaks = sizing_peak_range(backend, geometry);
    }
    if (peaks.most_bytes <= memory.available_bytes)
        return true;
    message_set(why, "--mem=%g%% is too large: ", 100 * fraction);
    if (isinf(peaks.most_bytes))
        message_append(why,
                       "one rank can hold %.3g rows, which fill less of its %.3f GB, so start more ranks",
                       (double)MAX_LOCAL_ROWS, 1e-9 * memory.total_bytes);
    else
        message_append(why, "a rank would need %.3f GB, and %.3f GB of its %.3f GB of memory are available",
                       1e-9 * peaks.most_bytes, 1e-9 * memory.available_bytes, 1e-9 * memory.total_bytes);
    name_largest_size(backend, geometry, memory.available_bytes, why);
    return false;
}

/* How far a side and the peak may stray from those of the near-cubic size, and what that has to gain. */
#define SIDE_SLACK 0.15
#define PEAK_SLACK 0.03
#define LEAST_PERIOD_GAIN 0.1

/* The very longest periods barely keep a device busy, so a size is judged as if for one that is a little
 * faster. */
#define BANDWIDTH_MARGIN 1.12

/* Makes the box just deep enough to hold as much as `least` does. */
static void deepen(struct plan *plan, const struct plan *least)
{
    int *sides = plan->geometry.local;
    sides[2] = SIDE_STEP * (int)ceil(rows_of(&least->geometry) / sides[0] / sides[1] / SIDE_STEP);
    while (sizing_mean_data_bytes(plan) < sizing_mean_data_bytes(least) ||
           sizing_peak_range(plan->backend, &plan->geometry).least_bytes <
               sizing_peak_range(plan->backend, &least->geometry).least_bytes)
        sides[2] += SIDE_STEP;
}

void sizing_lengthen_period(struct plan *plan, double promised_gbs, double available_bytes)
{
    const struct backend *backend = plan->backend;
    if (!backend->predict_period || promised_gbs == 0)
        return;
    struct plan cube = *plan, other = *plan;
    double most_bytes =
        fmin(available_bytes, (1 + PEAK_SLACK) * sizing_peak_range(backend, &cube.geometry).most_bytes);
    double period_to_beat = (1 + LEAST_PERIOD_GAIN) * backend->predict_period(&cube.geometry, promised_gbs);
    int side = cube.geometry.local[0], slack = (int)(SIDE_SLACK * side / SIDE_STEP) * SIDE_STEP;
    int *sides = other.geometry.local;
    for (sides[0] = side - slack; sides[0] <= side + slack; sides[0] += SIDE_STEP)
        for (sides[1] = sides[0]; sides[1] <= side + slack; sides[1] += SIDE_STEP) {
            deepen(&other, &cube);
            double period = backend->predict_period(&other.geometry, BANDWIDTH_MARGIN * promised_gbs);
            if (period > period_to_beat &&
                sizing_peak_range(backend, &other.geometry).most_bytes <= most_bytes) {
                plan->geometry = other.geometry;
                period_to_beat = period;
            }
        }
}

static double bytes_per_second(const struct backend *backend, int threads)
{
    if (backend->vendor == GPU_VENDOR_EMULATED)
        return EMULATED_BYTES_PER_SECOND;
    if (backend->list_devices)
        return GPU_BYTES_PER_SECOND;
    return fmin(threads * THREAD_BYTES_PER_SECOND, RANK_BYTES_PER_SECOND);
}

double forecast_untimed_seconds(const struct plan *plan, int threads)
{
    double set_bytes = rows_of(&plan->geometry) * REFERENCE_ITERATIONS * BYTES_PER_ROW_AND_ITERATION;
    double host_seconds = plan->verify_on_host ? 2 * set_bytes / THREAD_BYTES_PER_SECOND : 0;
    return host_seconds + UNTIMED_SETS * set_bytes / bytes_per_second(plan->backend, threads);
}

long forecast_request_minutes(double seconds)
{
    return lround(ceil((LAUNCH_SECONDS + seconds) / 60));
}

struct forecast forecast_of(const struct plan *plan, double data_fraction, int threads)
{
    double seconds = 1.02 * plan->runtime_seconds + forecast_untimed_seconds(plan, threads);
    struct forecast forecast = {data_fraction, 0, seconds, forecast_request_minutes(seconds)};
    if (plan->has_tolerance)
        forecast.shortfalls |= SHORTFALL_VALIDITY;
    if (plan->runtime_seconds < OFFICIAL_SECONDS)
        forecast.shortfalls |= SHORTFALL_RUNTIME;
    if (data_fraction < OFFICIAL_MEMORY_FRACTION)
        forecast.shortfalls |= SHORTFALL_MEMORY;
    if (plan->backend->vendor == GPU_VENDOR_EMULATED)
        forecast.shortfalls |= SHORTFALL_EMULATED;
    return forecast;
}
