#include "probes/hpcg/phase.h"

#include "base/clock.h"
#include "comm/activity.h"
#include "supervisor/supervisor.h"
#include "trace/trace.h"

_Static_assert(REGION_BANDWIDTH + (int)PHASE_TIMED_SETS == REGION_TIMED_SETS, "each phase has its region");

void phase_notify(const struct benchmark *benchmark, struct progress progress)
{
    progress.phase = benchmark->phase;
    supervisor_keep_in_touch();
    if (benchmark->observer && benchmark->observer->notify)
        benchmark->observer->notify(benchmark->observer->context, &progress);
}

static double phase_seconds(const struct benchmark *benchmark)
{
    return clock_seconds() - benchmark->phase_start_seconds;
}

void phase_begin(struct benchmark *benchmark, enum phase phase)
{
    benchmark->phase = phase;
    node_activity.own->phase = REGION_BANDWIDTH + (int)phase;
    phase_notify(benchmark, (struct progress){.kind = PROGRESS_PHASE_BEGUN});
    supervisor_meet();
    trace_enter(REGION_BANDWIDTH + (int)phase);
    benchmark->phase_start_seconds = clock_seconds();
}

void phase_step(const struct benchmark *benchmark, const char *step)
{
    phase_notify(benchmark,
                 (struct progress){.kind = PROGRESS_STEP, .seconds = phase_seconds(benchmark), .step = step});
}

void phase_iteration(const struct benchmark *benchmark, int iteration, double scaled_residual)
{
    phase_notify(benchmark, (struct progress){.kind = PROGRESS_ITERATION,
                                              .seconds = phase_seconds(benchmark),
                                              .number = iteration,
                                              .scaled_residual = scaled_residual});
}

double phase_end(const struct benchmark *benchmark)
{
    benchmark->plan->backend->wait(benchmark->device);
    /* The next phase starts together, so the wait for the slowest rank belongs to this one. */
    comm_barrier();
    double seconds = phase_seconds(benchmark);
    trace_leave_at_checkpoint();
    phase_notify(benchmark, (struct progress){.kind = PROGRESS_PHASE_ENDED, .seconds = seconds});
    return seconds;
}
