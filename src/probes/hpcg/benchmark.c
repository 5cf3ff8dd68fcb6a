#include "probes/hpcg/benchmark.h"
#include "probes/hpcg/instance.h"

#include "backend/nccl.h"
#include "comm/activity.h"
#include "probes/hpcg/phase.h"
#include "supervisor/supervisor.h"
#include "trace/regions.h"

#include <math.h>
#include <string.h>

/* Far beyond any cache. */
#define MAX_BANDWIDTH_BUFFER_BYTES 4e9

/* About the size of the finest matrix, so that caches help both alike. */
double benchmark_bandwidth_bytes(const struct plan *plan)
{
    return fmin(plan->backend->predict_peak_bytes(&plan->geometry) / 2, MAX_BANDWIDTH_BUFFER_BYTES);
}

/* The ranks of a node learn each other's times through shared memory. So this also serves ranks that are
   jobs of their own, any of which may drop out. */
static void measure_bandwidth(struct benchmark *benchmark)
{
    const struct plan *plan = benchmark->plan;
    phase_begin(benchmark, PHASE_BANDWIDTH);
    struct memory_reads own = {0};
    memcpy(own.pci_address, plan->pci_address, sizeof own.pci_address);
    plan->backend->time_reads(benchmark->device, (size_t)benchmark_bandwidth_bytes(plan), supervisor_meet,
                              own.passes);
    node_activity.own->reads = own;
    supervisor_meet();

    struct memory_reads joint = own;
    for (const struct activity *slot = node_activity.slots; slot < node_activity.slots + node_activity.count;
         slot++)
        if (slot != node_activity.own)
            memory_reads_join(&joint, &own, &slot->reads);
    benchmark->result->bandwidth_gbs = 1e-9 * comm_sum(memory_reads_share(&joint, &own));
    phase_end(benchmark);
}

/* At once, so that a run which is cut short, or a solo run, tells it too. */
static void warn_of_dropped_schedules(const struct level *level)
{
    for (int index = 0; index < level->schedule.count && comm_rank() == 0; index++) {
        if (!level->schedule.trials[index].dropped)
            continue;
        struct message text;
        message_set(&text,
                    "warning: on level %d, the schedule \"%s\" does not give the bits of plain launches%s%s, "
                    "and is dropped",
                    level->depth, level->schedule.trials[index].offer.name, comm_size() == 1 ? " on " : "",
                    comm_size() == 1 ? comm_host_name() : "");
        message_print(&text);
    }
}

static struct instance set_up_and_optimize(struct benchmark *benchmark)
{
    const struct plan *plan = benchmark->plan;
    struct result *result = benchmark->result;
    phase_begin(benchmark, PHASE_SETUP);
    struct instance instance =
        instance_generate(plan->backend, benchmark->device, &plan->geometry, plan->rules);
    result->setup_seconds = phase_end(benchmark);

    phase_begin(benchmark, PHASE_OPTIMIZE);
    instance.transport_request = plan->transport;
    instance_optimize(&instance, ROW_ORDER_TUNED);
    result->optimize_seconds = phase_end(benchmark);
    result->optimize_seconds += check_schedules(instance.hierarchy);
    result->transport = instance.transport_choice;
    /* A failure in a library that has lost must not end the run. */
    if (result->transport.was_timed && result->transport.chosen != TRANSPORT_NCCL)
        plan->backend->nccl->leave();

    for (const struct level *level = instance.system.level; level; level = level->coarser) {
        struct level_result *sizes = &result->levels[level->depth];
        sizes->equations = geometry_global_rows(&level->geometry);
        sizes->nonzeros = comm_sum_count(plan->backend->nonzeros(level->a));
        sizes->memory_bytes = comm_sum(level->memory_bytes);
        sizes->schedule = level->schedule;
        warn_of_dropped_schedules(level);
    }
    return instance;
}

static void count_iterations(struct benchmark *benchmark, const struct instance *instance)
{
    struct result *result = benchmark->result;
    phase_begin(benchmark, PHASE_COUNT_ITERATIONS);
    struct cg_outcome outcome = instance_solve_recorded(instance, benchmark, MAX_ITERATIONS,
                                                        result->tolerance, result->optimized_residuals);
    record_check(&result->validation, CHECK_ITERATION_COUNT, outcome.converged);
    result->initial_residual = outcome.initial_residual;
    result->counted_iterations = outcome.iterations;
    result->iterations =
        outcome.iterations > REFERENCE_ITERATIONS ? outcome.iterations : REFERENCE_ITERATIONS;
    phase_end(benchmark);
}

static void measure_memory(const struct benchmark *benchmark)
{
    const struct plan *plan = benchmark->plan;
    double peak_bytes = (double)plan->backend->memory_use(benchmark->device).peak_bytes;
    benchmark->result->peak_bytes_per_rank = comm_max(peak_bytes);
    double job_memory_bytes = comm_sum(plan->memory_bytes);
    benchmark->result->memory_fraction = comm_sum(peak_bytes) / job_memory_bytes;
    benchmark->result->data_fraction = result_data_bytes(benchmark->result) / job_memory_bytes;
}

static void judge(const struct plan *plan, struct result *result)
{
    bool valid = !plan->has_tolerance;
    for (int check = 0; check < CHECK_COUNT; check++)
        valid = valid && result->validation.outcomes[check] != OUTCOME_FAILED;
    result->valid = comm_min(valid) > 0;

    if (!result->valid)
        result->shortfalls |= SHORTFALL_VALIDITY;
    if (comm_min(result->total.seconds) < OFFICIAL_SECONDS)
        result->shortfalls |= SHORTFALL_RUNTIME;
    if (!(result->data_fraction >= OFFICIAL_MEMORY_FRACTION))
        result->shortfalls |= SHORTFALL_MEMORY;
    if (comm_max(plan->backend->vendor == GPU_VENDOR_EMULATED) > 0)
        result->shortfalls |= SHORTFALL_EMULATED;
}

void benchmark_run(const struct plan *plan, struct device *device, const struct observer *observer,
                   struct result *result)
{
    struct benchmark benchmark = {.plan = plan, .device = device, .observer = observer, .result = result};
    *result = (struct result){.tolerance = plan->tolerance};

    measure_bandwidth(&benchmark);
    /* Once for the whole run. A GPU-aware MPI can keep memory mapped after it is freed, so a second arena
       might not fit. */
    if (plan->backend->reserve)
        plan->backend->reserve(device, (size_t)plan->backend->predict_peak_bytes(&plan->geometry));
    if (!plan->has_tolerance)
        run_reference_phase(&benchmark);
    struct instance instance = set_up_and_optimize(&benchmark);
    if (!plan->has_tolerance)
        validate(&benchmark, &instance);
    count_iterations(&benchmark, &instance);
    run_timed_sets(&benchmark, &instance);
    instance_free(&instance);
    if (plan->backend->reserve)
        plan->backend->reserve(device, 0);

    measure_memory(&benchmark);
    judge(plan, result);
    node_activity.own->phase = REGION_PROGRAM;
}
