#include "probes/network/sampling.h"

#include "base/clock.h"
#include "comm/mpi_group.h"
#include "machine/system.h"
#include "probes/network/progress.h"
#include "trace/trace.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define WARM_UP_SHARE 0.15
#define AMPLE_PERIOD_SECONDS 2e-3

enum { WARM_UPS = 100, CLOCK_READS_PER_SAMPLE = 50, MOST_LATE_BLOCKS = 4 };

/* A check moves the buffers between caches, which the next few operations may pay for. */
enum { LEAST_OPERATIONS_PER_CHECK = 256 };

/* The leader's order for the next samples. Doubles, for team_share. */
struct block {
    double count, repeats;
    double first_start, period; /* on rank 0's clock, for a team of all */
};

struct sampler {
    const struct team *team;
    const struct operation *operation;
    double clock_cost_seconds, clock_offset_seconds;
    double *usec; /* of the samples that started on time */
    int count;
    int late_blocks; /* in which most starts were late */
    bool accepts_late, has_late;
    struct statistics last_resort; /* the latest block, while no start has been on time */
    double operations, checked_operations;
};

void compute_for(double seconds)
{
    for (double end = clock_seconds() + seconds; clock_seconds() < end;) {
    }
}

static double clock_cost_seconds(void)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < 32; i++) {
        int64_t first = clock_nanoseconds(), cost = clock_nanoseconds() - first;
        least = cost < least ? cost : least;
    }
    return 1e-9 * (double)least;
}

/* How long this thread has been ready to run without running; 0 if the kernel does not say. */
static double queued_seconds(void)
{
    char text[96] = "";
    system_file_text("/proc/thread-self", "schedstat", "", text, sizeof text);
    return 1e-9 * strtod(text + strcspn(text, " "), NULL); /* the second figure */
}

static void take_step(step_function *step, void *context)
{
    if (step)
        step(context);
}

void operation_run_once(const struct operation *operation)
{
    take_step(operation->before, operation->context);
    operation->timed(operation->context);
    take_step(operation->after, operation->context);
}

/* Returns false if the instant had passed. */
static bool wait_for_start(const struct sampler *sampler, double instant)
{
    double own_instant = instant - sampler->clock_offset_seconds, now;
    while ((now = clock_seconds()) < own_instant)
        if (sampler->team->settings->shares_core)
            sched_yield();
    return now - own_instant < 1e-6;
}

/* Microseconds for one operation. With an instant to start at, `late` tells whether that was missed. */
static double time_once(struct sampler *sampler, int repeats, double instant, double *late)
{
    const struct operation *operation = sampler->operation;
    take_step(operation->before, operation->context);
    if (late)
        *late = !wait_for_start(sampler, instant);
    int64_t start = clock_nanoseconds();
    for (int i = 0; i < repeats; i++)
        operation->timed(operation->context);
    double seconds = 1e-9 * (double)(clock_nanoseconds() - start) - sampler->clock_cost_seconds;
    take_step(operation->after, operation->context);
    sampler->operations += repeats;
    return 1e6 * fmax(seconds, 1e-9) / repeats;
}

/* The first operation is not timed: it absorbs the partner's late arrival. */
static void run_pair_block(struct sampler *sampler, const struct block *block)
{
    time_once(sampler, 1, 0, NULL);
    for (int i = 0; i < block->count; i++)
        sampler->usec[sampler->count++] = time_once(sampler, (int)block->repeats, 0, NULL);
}

static void run_block_together(struct sampler *sampler, struct block *block)
{
    int count = (int)block->count, count_before = sampler->count;
    double *usec = memory_allocate(2 * (size_t)count, sizeof *usec), *late = usec + count;
    for (int i = 0; i < count; i++)
        usec[i] = time_once(sampler, 1, block->first_start + i * block->period, &late[i]);
    MPI_Allreduce(MPI_IN_PLACE, usec, 2 * count, MPI_DOUBLE, MPI_MAX, comm_group());
    for (int i = 0; i < count; i++) {
        if (late[i] > 0 && !sampler->accepts_late)
            continue;
        sampler->has_late |= late[i] > 0;
        sampler->usec[sampler->count++] = usec[i];
    }
    /* More room between starts may help. If it does not, the ranks cannot all run at once. */
    if (2 * (sampler->count - count_before) < count) {
        sampler->accepts_late =
            ++sampler->late_blocks >= MOST_LATE_BLOCKS || block->period > AMPLE_PERIOD_SECONDS;
        block->period *= sampler->accepts_late ? 1 : 2;
    }
    if (sampler->count == 0)
        sampler->last_resort = statistics_of(usec, count);
    memory_free(usec);
}

/* Returns the seconds that one operation took with all its steps. */
static double warm_up(struct sampler *sampler, double seconds)
{
    double end = clock_seconds() + seconds, count = 1, each = 0;
    double wanted = fmin(WARM_UPS, sampler->team->settings->rule.greatest);
    while (count > 0) {
        double start = clock_seconds();
        for (int i = 0; i < count; i++)
            time_once(sampler, 1, 0, NULL);
        double now = clock_seconds();
        each = (now - start) / count;
        count = fmin(fmin(4 * count, wanted - sampler->operations), floor((end - now) / each));
        team_share(sampler->team, &count, 1);
        progress_tick();
    }
    /* The root of a broadcast may be done long before the others. */
    return sampler->team->partner == EVERYONE ? comm_max(each) : each;
}

static int batch_size(const struct sampler *sampler, double each_seconds)
{
    const struct operation *operation = sampler->operation;
    if (operation->before || operation->after || sampler->team->partner == EVERYONE)
        return 1;
    return (int)fmax(1, ceil(CLOCK_READS_PER_SAMPLE * sampler->clock_cost_seconds / each_seconds));
}

/* Unless fewer than `least` operations have run since the last check. */
static void check_payload(struct sampler *sampler, int least)
{
    if (sampler->operations < sampler->checked_operations + least)
        return;
    sampler->checked_operations = sampler->operations;
    take_step(sampler->operation->check, sampler->operation->context);
    if (sampler->team->partner == EVERYONE) /* or a rank with more to check would miss the next start */
        MPI_Barrier(comm_group());
}

static void take_samples(struct sampler *sampler, double each_seconds, double end)
{
    const struct team *team = sampler->team;
    bool together = team->partner == EVERYONE;
    struct block block = {.repeats = batch_size(sampler, each_seconds), .period = 2 * each_seconds + 5e-6};
    double sample_seconds = together ? block.period : block.repeats * each_seconds;
    for (bool first = true;; first = false) {
        struct statistics so_far = statistics_of(sampler->usec, team->leads ? sampler->count : 0);
        double start = clock_seconds();
        block.count = sampling_next_count(&team->settings->rule, &so_far, sample_seconds, end - start);
        if (!first && start + sample_seconds > end)
            block.count = 0;
        block.first_start = clock_seconds() + block.period + 20e-6;
        team_share(team, &block.count, sizeof block / sizeof block.count);
        if (block.count == 0)
            return;
        if (together)
            run_block_together(sampler, &block);
        else
            run_pair_block(sampler, &block);
        check_payload(sampler, LEAST_OPERATIONS_PER_CHECK);
        progress_tick();
        sample_seconds = fmax((clock_seconds() - start) / (block.count + 1), together ? block.period : 0);
    }
}

struct samples sample(const struct team *team, const struct operation *operation, double seconds)
{
    bool was_tracing = trace_enter_opaque(REGION_NET_SAMPLES);
    double end = clock_seconds() + seconds, queued_before = queued_seconds();
    struct sampler sampler = {.team = team,
                              .operation = operation,
                              .accepts_late = team->settings->shares_core,
                              .clock_cost_seconds = clock_cost_seconds(),
                              .clock_offset_seconds = team->partner == EVERYONE ? clock_offset_seconds() : 0,
                              .usec = memory_allocate(team->settings->rule.greatest, sizeof(double))};
    take_samples(&sampler, warm_up(&sampler, WARM_UP_SHARE * seconds), end);
    check_payload(&sampler, 1);
    struct samples samples = {.usec = sampler.count ? statistics_of(sampler.usec, sampler.count)
                                                    : sampler.last_resort,
                              .queued_usec = 1e6 * (queued_seconds() - queued_before) / sampler.operations,
                              .late_starts = sampler.count == 0 || sampler.has_late};
    memory_free(sampler.usec);
    trace_leave_opaque(was_tracing);
    return samples;
}
