#include "probes/hpcg/instance.h"
#include "probes/hpcg/phase.h"

#include "base/clock.h"
#include "base/fault.h"
#include "solver/cg.h"
#include "solver/ops.h"

#include <math.h>

/* After that many iterations on that side, the residual is still far above rounding. */
enum { CROSS_CHECK_SIDE = 16, CROSS_CHECK_ITERATIONS = 8 };
#define CROSS_CHECK_LIMIT 1e-8

struct processor {
    const struct backend *backend;
    struct device *device;
};

static struct instance build_in_natural_order(struct processor processor, const struct geometry *geometry)
{
    struct instance instance = instance_generate(processor.backend, processor.device, geometry, RULES_STRICT);
    instance_optimize(&instance, ROW_ORDER_NATURAL);
    return instance;
}

static void solve_small_problem(const struct benchmark *benchmark, struct processor processor,
                                double *residuals)
{
    struct geometry small = benchmark->plan->geometry;
    small.local[0] = small.local[1] = small.local[2] = small.zl = small.zu = CROSS_CHECK_SIDE;
    struct instance instance = build_in_natural_order(processor, &small);
    instance_solve_recorded(&instance, benchmark, CROSS_CHECK_ITERATIONS, 0, residuals);
    instance_free(&instance);
}

static void cross_check(struct benchmark *benchmark, struct processor tuned, struct processor host)
{
    phase_begin(benchmark, PHASE_CROSS_CHECK);
    double expected[CROSS_CHECK_ITERATIONS] = {0}, found[CROSS_CHECK_ITERATIONS] = {0}, error = 0;
    solve_small_problem(benchmark, host, expected);
    solve_small_problem(benchmark, tuned, found);
    for (int i = 0; i < CROSS_CHECK_ITERATIONS; i++)
        error = worse_error(error, fabs(found[i] - expected[i]) / expected[i]);
    benchmark->result->validation.cross_check_error = error;
    record_check(&benchmark->result->validation, CHECK_CROSS, error <= CROSS_CHECK_LIMIT);
    phase_end(benchmark);
}

static double time_product_and_vcycle(const struct instance *instance, int repeats)
{
    const struct linear_system *system = &instance->system;
    struct device *device = instance->hierarchy->device;
    instance->backend->wait(device);
    double start = clock_seconds();
    for (int i = 0; i < repeats; i++) {
        ops_spmv(system->level, system->p, system->level->r);
        vcycle(system->level);
    }
    instance->backend->wait(device);
    return (clock_seconds() - start) / repeats;
}

static void find_tolerance(struct benchmark *benchmark, struct processor processor)
{
    struct result *result = benchmark->result;
    phase_begin(benchmark, PHASE_REFERENCE);
    phase_step(benchmark, "building the levels in natural order");
    struct instance instance = build_in_natural_order(processor, &benchmark->plan->geometry);

    phase_step(benchmark, "matrix and smoother checks");
    check_matrices(&instance, &result->validation);
    check_smoother(&instance, &result->validation);

    phase_step(benchmark, "timing SpMV and the V-cycle");
    result->reference_step_seconds =
        time_product_and_vcycle(&instance, benchmark->plan->runtime_seconds > 0 ? 10 : 1);

    struct cg_outcome outcome =
        instance_solve_recorded(&instance, benchmark, REFERENCE_ITERATIONS, 0, result->reference_residuals);
    result->reference_iterations = outcome.iterations;
    result->tolerance = outcome.scaled_residual;
    instance_free(&instance);
    result->reference_seconds = phase_end(benchmark);
}

void run_reference_phase(struct benchmark *benchmark)
{
    struct message why;
    struct processor chosen = {benchmark->plan->backend, benchmark->device},
                     host = {reference_backend(), NULL};
    host.device = host.backend->open(&(struct device_options){.threads = 1}, &why);
    if (!host.device)
        fault("%s", why.text);

    if (benchmark->plan->verify_on_host || comm_min(chosen.backend->is_reference) > 0) {
        find_tolerance(benchmark, host);
    } else {
        cross_check(benchmark, chosen, host);
        find_tolerance(benchmark, chosen);
    }
    host.backend->close(host.device);
}
