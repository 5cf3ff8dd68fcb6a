/* Takes each collective through the sizes, within the time and the memory. */
#include "probes/collectives/collectives.h"

#include "backend/nccl.h"
#include "base/clock.h"
#include "probes/network/sampling.h"

#include <math.h>

#define SPARE_SECONDS 3.0

/* A warm-up, one sample with its room before and after, new buffers and the check. */
enum { LEAST_CALLS_PER_POINT = 8, FIRST_CAPACITY = 4096 };

struct series_of_collectives {
    struct collective_call call;
    struct team team;
    struct operation operation;
    double end, curve_end; /* only rank 0's count */
    double spare_seconds;  /* by which they may still be put off */
};

/* Every size is a multiple of this. */
static size_t unit_bytes(const struct collective *collective)
{
    if (collective_has_blocks(collective))
        return comm_size();
    return collective->shape == SHAPE_SUM ? sizeof(double) : 1;
}

/* The step rounded down, as nccl-tests does, or up if that would leave the range. It may still lie outside.
 */
static size_t rounded_size(const struct network_settings *settings, size_t step, size_t unit)
{
    size_t bytes = step / unit * unit;
    return bytes < settings->least_bytes ? bytes + unit : bytes;
}

/* Libraries connect ranks when a call first needs it, which can take longer than a whole curve. So time that
   the calls do not explain is not taken from the sizes that follow. */
static void make_up_for(struct series_of_collectives *table, double lost_seconds)
{
    double seconds = fmin(fmax(lost_seconds, 0), table->spare_seconds);
    table->spare_seconds -= seconds;
    table->curve_end += seconds;
    table->end += seconds;
}

static double least_seconds_of_point(const struct statistics *usec)
{
    return LEAST_CALLS_PER_POINT * 1e-6 * usec->min;
}

static void add_point(struct series_of_collectives *table, struct collective_curve *curve, size_t bytes,
                      double seconds)
{
    double end = clock_seconds() + seconds;
    collective_prepare(&table->call, bytes);
    struct samples samples = sample(&table->team, &table->operation, end - clock_seconds());
    make_up_for(table, clock_seconds() - end - least_seconds_of_point(&samples.usec));
    double rate = bytes > 0 ? 1e-3 * (double)bytes / samples.usec.mean : NAN;
    curve->points[curve->count++] =
        (struct collective_point){.bytes = bytes,
                                  .block_bytes = table->call.block_bytes,
                                  .usec = samples.usec,
                                  .late_starts = samples.late_starts,
                                  .algorithm_GBps = rate,
                                  .bus_GBps = rate * curve->collective->bus_factor(comm_size()),
                                  .total_GBps = curve->senders > 0 ? rate * curve->senders : NAN};
}

/* Rank 0's answer, on all ranks, as if time grew with size. The first size is always measured. */
static bool has_time_for(const struct series_of_collectives *table, const struct collective_curve *curve,
                         size_t bytes)
{
    if (curve->count == 0)
        return true;
    const struct collective_point *last = &curve->points[curve->count - 1];
    double growth = last->bytes > 0 ? (double)bytes / (double)last->bytes : 1;
    double fits = clock_seconds() + least_seconds_of_point(&last->usec) * growth < table->curve_end;
    team_share(&table->team, &fits, 1);
    return fits > 0;
}

static void step_through_sizes(struct series_of_collectives *table, struct collective_curve *curve)
{
    const struct network_settings *settings = table->call.settings;
    size_t unit = unit_bytes(curve->collective), step = settings->least_bytes;
    for (int left = sizes_from(settings, step); left > 0; left--, step = next_size(settings, step)) {
        size_t bytes = curve->skipped_bytes = rounded_size(settings, step, unit);
        if (bytes > settings->greatest_bytes ||
            (curve->count > 0 && bytes == curve->points[curve->count - 1].bytes))
            continue;
        if ((double)bytes > settings->memory_bytes / 2)
            curve->skipped = "from this size on there was no room in memory";
        else if (!has_time_for(table, curve, bytes))
            curve->skipped = "from this size on no time was left; see --net-time";
        if (curve->skipped)
            return;
        /* Large sizes need most of the time, so each step leaves enough for those above it. */
        add_point(table, curve, bytes, (table->curve_end - clock_seconds()) / (2 * left - 1));
    }
    if (curve->count == 0)
        curve->skipped = collective_has_blocks(curve->collective)
                             ? "no size in the range divides among the ranks; see --max-bytes"
                             : "no size in the range is a whole number of doubles; see --max-bytes";
}

static void measure_table(struct series_of_collectives table, enum buffer_kind kind, bool by_nccl,
                          double seconds, const struct net_report *report)
{
    const struct network_settings *settings = table.call.settings;
    table.end = clock_seconds() + seconds;
    table.call.outgoing = buffer_create(settings, kind, FIRST_CAPACITY);
    table.call.incoming = buffer_create(settings, kind, FIRST_CAPACITY);
    table.operation = (struct operation){.timed = by_nccl ? collective_through_nccl : collective_through_mpi,
                                         .check = collective_check,
                                         .context = &table.call};
    if (net_report_begin()) {
        collectives_report_heading(report, by_nccl ? settings->nccl_backend->nccl->library().text : "MPI",
                                   kind);
        net_report_end(report);
    }
    bool has_late_starts = false;
    for (int i = 0; i < COLLECTIVE_COUNT; i++) {
        const struct collective *collective = table.call.collective = &collectives[i];
        struct collective_curve curve = {
            .collective = collective,
            .transport = by_nccl ? "nccl" : "mpi",
            .kind = kind,
            .senders = collective->shape == SHAPE_CROSSING ? table.call.crossing.senders : 0};
        double now = clock_seconds(), curve_seconds = (table.end - now) / (COLLECTIVE_COUNT - i);
        table.curve_end = now + curve_seconds;
        if (collective->shape == SHAPE_EMPTY)
            add_point(&table, &curve, 0, curve_seconds / 4);
        else
            step_through_sizes(&table, &curve);
        for (int point = 0; point < curve.count; point++)
            has_late_starts |= curve.points[point].late_starts;
        if (net_report_begin()) {
            collectives_report_curve(report, &curve);
            if (has_late_starts && i + 1 == COLLECTIVE_COUNT)
                net_explain_late_starts(report);
            net_report_end(report);
        }
        if (settings->progress)
            settings->progress((i + 1.0) / COLLECTIVE_COUNT);
    }
    buffer_destroy(&table.call.outgoing);
    buffer_destroy(&table.call.incoming);
}

void collectives_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                     const struct net_report *report)
{
    bool has_mpi = !settings->only_nccl, has_nccl = kind != BUFFER_HOST && settings->nccl_backend;
    double share = has_mpi && has_nccl ? 0.5 : 1;
    struct series_of_collectives table = {.call = {.settings = settings, .crossing = crossing_find()},
                                          .team = team_of_all(settings),
                                          .spare_seconds = share * SPARE_SECONDS};
    if (has_mpi)
        measure_table(table, kind, false, share * seconds, report);
    if (has_nccl)
        measure_table(table, BUFFER_GPU, true, share * seconds, report);
}
