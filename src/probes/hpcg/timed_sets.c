#include "probes/hpcg/instance.h"
#include "probes/hpcg/phase.h"

#include "base/clock.h"
#include "base/figures.h"
#include "base/statistics.h"
#include "probes/hpcg/result.h"
#include "supervisor/supervisor.h"

#include <math.h>

#define RESIDUAL_VARIANCE_LIMIT 1e-6
#define SET_RESIDUAL_MARGIN 10 /* times the tolerance */
#define SAMPLE_SECONDS 1.0
#define SAMPLE_PATIENCE_SECONDS 5.0

static double waited_seconds(const struct timeline *timeline)
{
    return timeline->halo_wait_seconds + timeline->allreduce_seconds;
}

static struct timed_set run_set(const struct instance *instance, int iterations)
{
    struct timeline *timeline = &instance->hierarchy->timeline;
    struct cg_options options = {.max_iterations = iterations, .preconditioned = true};
    double start = clock_seconds(), waited_before = waited_seconds(timeline);
    timeline_start(timeline);
    struct cg_outcome outcome = instance_solve(instance, &options);
    double seconds = clock_seconds() - start;
    timeline_stop(timeline);
    return (struct timed_set){seconds, outcome.scaled_residual, waited_seconds(timeline) - waited_before};
}

static void check_residuals(struct result *result)
{
    struct validation *validation = &result->validation;
    double *residuals = memory_allocate(result->set_count, sizeof *residuals);
    for (int set = result->set_count - 1; set >= 0; set--) {
        residuals[set] = result->sets[set].scaled_residual;
        bool passed = isfinite(residuals[set]) && residuals[set] <= SET_RESIDUAL_MARGIN * result->tolerance;
        record_check(validation, CHECK_SET_RESIDUAL, passed);
        if (!passed)
            validation->first_bad_set = set;
    }
    struct statistics statistics = statistics_of(residuals, result->set_count);
    memory_free(residuals);
    result->residual_mean = statistics.mean;
    result->residual_variance = statistics.variance;
    record_check(validation, CHECK_REPRODUCIBILITY, statistics.variance < RESIDUAL_VARIANCE_LIMIT);
}

static void collect_times(const struct timeline *timeline, struct result *result)
{
    for (int kernel = 0; kernel < KERNEL_MG; kernel++)
        result->kernels[kernel].seconds = timeline->seconds[kernel];
    result->kernels[KERNEL_MG].seconds = 0;
    for (int depth = 0; depth < LEVELS; depth++) {
        result->levels[depth].seconds = timeline->seconds[KERNEL_MG + depth];
        result->kernels[KERNEL_MG].seconds += result->levels[depth].seconds;
    }
    result->wait_seconds = waited_seconds(timeline);
}

static void compare_allreduce_times(const struct timeline *timeline, struct result *result)
{
    result->allreduce_min_seconds = comm_min(timeline->allreduce_seconds);
    result->allreduce_mean_seconds = comm_sum(timeline->allreduce_seconds) / comm_size();
    result->allreduce_max_seconds = comm_max(timeline->allreduce_seconds);
}

static void sum_traffic(const struct instance *instance, struct traffic sums[LEVELS])
{
    for (struct level *level = instance->system.level; level; level = level->coarser) {
        struct traffic *sum = &sums[level->depth];
        *sum = instance->backend->traffic(level->a);
        double *parts[] = {&sum->spmv_bytes, &sum->cycle_bytes,    &sum->waxpby_bytes,
                           &sum->dot_bytes,  &sum->spmv_dot_bytes, &sum->update_norm_bytes};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            *parts[i] = comm_sum(*parts[i]);
    }
}

static void run_untimed_iterations(const void *instance)
{
    instance_solve(instance, &(struct cg_options){.max_iterations = 5, .preconditioned = true});
}

/* A slower rank must not finish its sets on a node that has gone quiet. */
static void keep_device_loaded(const struct instance *instance)
{
    supervisor_meet_working(run_untimed_iterations, instance);
}

void run_timed_sets(struct benchmark *benchmark, const struct instance *instance)
{
    struct result *result = benchmark->result;
    struct traffic traffic[LEVELS];
    sum_traffic(instance, traffic);
    const struct plan *plan = benchmark->plan;
    result->own_memory_fraction =
        share_of((double)plan->backend->memory_use(benchmark->device).peak_bytes, plan->memory_bytes);
    phase_begin(benchmark, PHASE_TIMED_SETS);
    telemetry_start(SAMPLE_SECONDS, SAMPLE_PATIENCE_SECONDS);
    time_t started = time(NULL);
    do {
        struct timed_set set = run_set(instance, result->iterations);
        result_add_set(result, set);
        result->started = started;
        result->ended = time(NULL);
        collect_times(&instance->hierarchy->timeline, result);
        rate(result, traffic);
        phase_notify(benchmark, (struct progress){.kind = PROGRESS_SET,
                                                  .seconds = result->total.seconds,
                                                  .number = result->set_count - 1,
                                                  .scaled_residual = set.scaled_residual,
                                                  .rating_gflops = result->rating_gflops});
    } while (comm_min(result->total.seconds) < plan->runtime_seconds);
    result->telemetry = telemetry_stop();
    phase_end(benchmark);
    if (plan->solo)
        keep_device_loaded(instance);
    check_residuals(result);
    compare_allreduce_times(&instance->hierarchy->timeline, result);
}
