/* Takes each collective through the sizes, within the time and the memory. */
#include "probes/collectives/collectives.h"

#include "backend/nccl.h"
#include "base/clock.h"
#include "probes/network/progress.h"
#include "probes/network/sampling.h"

#include <math.h>
#include <stdio.h>

#define SPARE_SECONDS 3.0

/* A warm-up, one sample with its room before and after, new buffers and the check. */
enum { LEAST_CALLS_PER_POINT = 8, FIRST_CAPACITY = 4096 };

struct series_of_collectives {
    struct collective_call call;
    struct team team;
    struct operation operation;
    double end, curve_end;         /* only rank 0's count */
    double spare_seconds;          /* by which they may still be put off */
    struct collective_point blank; /* what all its rows have in common */
    struct collective_point last;  /* of the running curve; without a name before its first */
    struct record *record;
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

static void add_row(const struct series_of_collectives *table, const struct collective_point *row)
{
    if (publish_begin()) {
        table_add(tables_get(&table->record->tables, &collectives_schema), row);
        publish_end();
    }
}

static void skip_from(const struct series_of_collectives *table, size_t bytes, const char *reason)
{
    struct collective_point row = table->blank;
    row.bytes = bytes;
    row.skipped = reason;
    add_row(table, &row);
}

static void add_point(struct series_of_collectives *table, size_t bytes, double seconds)
{
    const struct collective *collective = table->call.collective;
    double end = clock_seconds() + seconds;
    collective_prepare(&table->call, bytes);
    struct samples samples = sample(&table->team, &table->operation, end - clock_seconds());
    make_up_for(table, clock_seconds() - end - least_seconds_of_point(&samples.usec));
    struct collective_point point = table->blank;
    point.bytes = bytes;
    point.block_bytes = collective_has_blocks(collective) ? (int64_t)table->call.block_bytes : -1;
    point.usec = samples.usec;
    point.late_starts = samples.late_starts;
    point.algorithm_GBps = bytes > 0 ? 1e-3 * (double)bytes / samples.usec.mean : NAN;
    point.bus_GBps = point.algorithm_GBps * collective->bus_factor(comm_size());
    if (collective->shape == SHAPE_CROSSING && bytes > 0) {
        point.senders = table->call.crossing.senders;
        point.total_GBps = point.algorithm_GBps * point.senders;
    }
    table->last = point;
    add_row(table, &point);
}

/* Rank 0's answer, on all ranks, as if time grew with size. The first size is always measured. */
static bool has_time_for(const struct series_of_collectives *table, size_t bytes)
{
    const struct collective_point *last = &table->last;
    if (!last->name || table->call.settings->takes_every_size)
        return true;
    double growth = last->bytes > 0 ? (double)bytes / (double)last->bytes : 1;
    double fits = clock_seconds() + least_seconds_of_point(&last->usec) * growth < table->curve_end;
    team_share(&table->team, &fits, 1);
    return fits > 0;
}

static void step_through_sizes(struct series_of_collectives *table)
{
    const struct network_settings *settings = table->call.settings;
    size_t unit = unit_bytes(table->call.collective), step = settings->least_bytes, bytes = 0;
    table->last.name = NULL;
    for (int left = sizes_from(settings, step); left > 0; left--, step = next_size(settings, step)) {
        bytes = rounded_size(settings, step, unit);
        if (bytes > settings->greatest_bytes || (table->last.name && bytes == table->last.bytes))
            continue;
        bool has_room = bytes <= largest_message_bytes(settings);
        if (!has_room || !has_time_for(table, bytes)) {
            skip_from(table, bytes,
                      has_room ? "from this size on no time was left; see --net-time"
                               : "from this size on there was no room in memory");
            return;
        }
        /* Large sizes need most of the time, so each step leaves enough for those above it. */
        add_point(table, bytes, (table->curve_end - clock_seconds()) / (2 * left - 1));
    }
    if (!table->last.name)
        skip_from(table, bytes,
                  collective_has_blocks(table->call.collective)
                      ? "no size in the range divides among the ranks; see --max-bytes"
                      : "no size in the range is a whole number of doubles; see --max-bytes");
}

static void measure_table(struct series_of_collectives table, enum buffer_kind kind, bool by_nccl,
                          double seconds)
{
    const struct network_settings *settings = table.call.settings;
    table.end = clock_seconds() + seconds;
    table.call.outgoing = buffer_create(settings, kind, FIRST_CAPACITY);
    table.call.incoming = buffer_create(settings, kind, FIRST_CAPACITY);
    table.operation = (struct operation){.timed = by_nccl ? collective_through_nccl : collective_through_mpi,
                                         .check = collective_check,
                                         .context = &table.call};
    table.blank = (struct collective_point){.transport = by_nccl ? "nccl" : "mpi",
                                            .buffers = kind,
                                            .ranks = comm_size(),
                                            .block_bytes = -1,
                                            .usec = no_times,
                                            .algorithm_GBps = NAN,
                                            .bus_GBps = NAN,
                                            .total_GBps = NAN};
    if (by_nccl)
        snprintf(table.blank.library, sizeof table.blank.library, "%.47s",
                 settings->nccl_backend->nccl->library().text);
    for (int i = 0; i < COLLECTIVE_COUNT; i++) {
        table.call.collective = &collectives[i];
        table.blank.name = collectives[i].name;
        double now = clock_seconds(), curve_seconds = (table.end - now) / (COLLECTIVE_COUNT - i);
        table.curve_end = now + curve_seconds;
        if (collectives[i].shape == SHAPE_EMPTY)
            add_point(&table, 0, curve_seconds / 4);
        else
            step_through_sizes(&table);
        progress_show((i + 1.0) / COLLECTIVE_COUNT);
    }
    buffer_destroy(&table.call.outgoing);
    buffer_destroy(&table.call.incoming);
}

void collectives_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                     struct record *record)
{
    bool has_mpi = !settings->only_nccl, has_nccl = kind != BUFFER_HOST && settings->nccl_backend;
    double share = has_mpi && has_nccl ? 0.5 : 1;
    struct series_of_collectives table = {.call = {.settings = settings, .crossing = crossing_find()},
                                          .team = team_of_all(settings),
                                          .spare_seconds = share * SPARE_SECONDS,
                                          .record = record};
    if (has_mpi)
        measure_table(table, kind, false, share * seconds);
    if (has_nccl)
        measure_table(table, BUFFER_GPU, true, share * seconds);
}
