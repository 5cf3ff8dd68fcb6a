/* Runs the tables of one-sided measurements, first on a pair of ranks and then on all. */
#include "probes/rma/rma.h"

#include "base/clock.h"
#include "probes/network/payload.h"
#include "probes/network/progress.h"
#include "probes/network/timings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define PAIR_SHARE 0.7
#define PROGRESS_TEST_SECONDS 0.5 /* which it takes whatever its share */

enum { LEAST_SLOW_OPERATIONS = 9, COUNTER_BYTES = 64, LARGEST_UNIT = 256 };
enum { SPANNING_ROW_SHARES = 8 };    /* of the time. One is too little to warm a large transfer up */
enum { MAX_WINDOW_BYTES = 1 << 30 }; /* so that its counts fit an int */
enum { CAPACITIES_PER_RANK = 5 };    /* two in the window, and three buffers */

struct group {
    const char *name;
    const struct rma_measurement *table;
};

static const struct group pair_groups[] = {{"synchronization", rma_synchronization},
                                           {"windows", rma_windows},
                                           {"transfers", rma_transfers},
                                           {"atomics", rma_atomics},
                                           {"behaviour", rma_behaviour},
                                           {"datatypes", rma_datatypes},
                                           {0}};
static const struct group job_groups[] = {
    {"many origins", rma_many_origins}, {"patterns", rma_patterns}, {0}};

/* One row's worth of a measurement. */
struct variant {
    const char *group;
    const struct rma_measurement *measurement;
    int call, epoch;
    int64_t bytes;
};

struct variants {
    struct variant *items;
    int count;
    bool some_left_out; /* for want of a size in the range */
};

struct runner {
    struct rma rma; /* first, so that a step's context is both */
    const struct rma_measurement *measurement;
    struct team team;
    struct table *timings;
};

/* The nearest size in the range that the measurement can take, or -1. */
static int64_t size_in_range(const struct network_settings *settings, const struct variant *variant,
                             size_t bytes)
{
    const struct rma_measurement *m = variant->measurement;
    size_t unit = m->unit_bytes ? m->unit_bytes : 1;
    if (variant->call == CALL_ACCUMULATE)
        unit = sizeof(int64_t);
    size_t least = (settings->least_bytes + unit - 1) / unit * unit;
    size_t greatest = settings->greatest_bytes / unit * unit;
    if (bytes == 0 || (bytes >= least && bytes <= greatest))
        return (int64_t)bytes;
    if (m->keeps_size || least > greatest || (m->unit_bytes && greatest == 0))
        return -1;
    return (int64_t)(bytes < least ? least : greatest);
}

/* Sizes come in rising order, so one that moves onto another is the last that was added. */
static void add_size(const struct network_settings *settings, struct variants *variants,
                     struct variant variant, size_t bytes)
{
    variant.bytes = size_in_range(settings, &variant, bytes);
    variants->some_left_out |= variant.bytes < 0;
    const struct variant *last = variants->count > 0 ? &variants->items[variants->count - 1] : NULL;
    if (variant.bytes < 0 ||
        (last && last->measurement == variant.measurement && last->call == variant.call &&
         last->epoch == variant.epoch && last->bytes == variant.bytes))
        return;
    variants->items = memory_resize(variants->items, variants->count + 1, sizeof variant);
    variants->items[variants->count++] = variant;
}

static size_t largest_capacity(const struct network_settings *settings)
{
    size_t bytes = (size_t)fmin(settings->memory_bytes / CAPACITIES_PER_RANK, MAX_WINDOW_BYTES);
    return bytes > RMA_LARGE_BYTES ? bytes / LARGEST_UNIT * LARGEST_UNIT : RMA_LARGE_BYTES;
}

static void add_sizes(const struct network_settings *settings, struct variants *variants,
                      struct variant variant)
{
    const struct rma_measurement *m = variant.measurement;
    if (m->spans_range && settings->least_is_given)
        add_size(settings, variants, variant, settings->least_bytes);
    for (int i = 0; i < 3 && (i == 0 || m->sizes[i]); i++)
        add_size(settings, variants, variant, m->sizes[i]);
    if (m->spans_range && settings->greatest_is_given &&
        settings->greatest_bytes > largest_capacity(settings))
        add_size(settings, variants, variant, largest_capacity(settings));
    if (m->spans_range && settings->greatest_is_given)
        add_size(settings, variants, variant, settings->greatest_bytes);
}

/* The caller frees the items. */
static struct variants list_variants(const struct network_settings *settings, const struct group *groups)
{
    struct variants variants = {0};
    for (const struct group *group = groups; group->name; group++)
        for (const struct rma_measurement *m = group->table; m->name; m++)
            for (int call = 0; call < (m->each_call ? CALL_COUNT : 1); call++)
                for (int epoch = 0; epoch < EPOCH_COUNT; epoch++)
                    if (m->epochs >> epoch & 1)
                        add_sizes(settings, &variants, (struct variant){group->name, m, call, epoch, 0});
    return variants;
}

static size_t needed_capacity(const struct variant *variant)
{
    const struct rma_measurement *m = variant->measurement;
    return (size_t)variant->bytes * (m->roles == ALL_RANKS || m->layout ? 2 : 1);
}

/* For the largest row that the memory allows. */
static size_t capacity_for(const struct network_settings *settings, const struct variants *variants)
{
    size_t capacity = RMA_LARGE_BYTES;
    for (int i = 0; i < variants->count; i++) {
        size_t wanted =
            (needed_capacity(&variants->items[i]) + LARGEST_UNIT - 1) / LARGEST_UNIT * LARGEST_UNIT;
        if (wanted > capacity && wanted <= largest_capacity(settings))
            capacity = wanted;
    }
    return capacity;
}

/* Why the window cannot hold the row, or NULL. */
static const char *lack_of_room(const struct rma *rma, const struct variant *variant)
{
    if (needed_capacity(variant) > MAX_WINDOW_BYTES)
        return "a window holds at most 1 GiB";
    if (needed_capacity(variant) > rma->capacity)
        return "the memory has no room for such a window";
    if (variant->measurement->slot_for_each_rank && (size_t)variant->bytes * rma->size > rma->capacity)
        return "the window has no room for so many ranks";
    return NULL;
}

/* A rank may touch its own window only while it holds a lock on it and nobody is transferring. */
static void with_own_window(struct rma *rma, void (*use)(struct rma *rma))
{
    MPI_Barrier(rma->comm);
    MPI_Win_lock(MPI_LOCK_SHARED, rma->rank, 0, rma->window);
    use(rma);
    MPI_Win_unlock(rma->rank, rma->window);
    rma->rounds = 0;
    MPI_Barrier(rma->comm);
}

/* Under flush, the lock that a measurement holds on its partner is given up meanwhile. */
static void check(void *context)
{
    struct runner *runner = context;
    const struct rma_epoch *epoch = runner->rma.epoch;
    if (epoch->end)
        epoch->end(context);
    with_own_window(&runner->rma, runner->measurement->check);
    if (epoch->begin)
        epoch->begin(context);
}

/* No row spreads over more than 4 times its bytes, or a slot for each rank. */
static void wipe(struct rma *rma)
{
    size_t used = (size_t)rma->bytes * (rma->size > 4 ? rma->size : 4);
    memset(rma->base, 0, used < rma->capacity ? used : rma->capacity);
    memset(rma->incoming, 0, rma->bytes);
    memset(rma->base + rma->counter, 0, sizeof(int32_t));
}

static void fill_source(struct rma *rma)
{
    payload_fill(rma->base + rma->source, rma->capacity);
}

static void measure(struct runner *runner, const struct variant *variant, struct timing *row, double seconds)
{
    const struct rma_measurement *m = runner->measurement = variant->measurement;
    struct rma *rma = &runner->rma;
    rma->epoch = &rma_epochs[variant->epoch];
    rma->call = &rma_calls[variant->call];
    rma->bytes = (int)variant->bytes;
    rma->is_origin = m->roles == BOTH_AT_ONCE || rma->leads != (m->roles == TARGET_IS_TIMED);
    rma->is_target = m->roles == BOTH_AT_ONCE || !rma->is_origin;
    rma->layout = m->layout ? m->layout(rma->bytes) : MPI_DATATYPE_NULL;
    rma->fetched = rma->tries = rma->early_arrivals = 0;
    with_own_window(rma, wipe);

    if (rma->epoch->begin)
        rma->epoch->begin(rma);
    struct operation operation = {m->before, m->timed, m->after, m->check ? check : NULL, runner};
    timing_measure(row, &runner->team, rma->comm, &operation,
                   fmax(seconds, LEAST_SLOW_OPERATIONS * m->work_seconds));
    if (rma->epoch->end)
        rma->epoch->end(rma);

    if (m->layout)
        MPI_Type_free(&rma->layout);
    if (*row->skipped)
        return;
    if (m->roles == TAKING_TURNS)
        row->usec = statistics_scaled(row->usec, 0.5);
    row->work_usec = 1e6 * m->work_seconds;
    if (m->answer)
        snprintf(row->answer, sizeof row->answer, "%s", m->answer(rma, &row->usec));
}

static struct timing *add_row(struct table *timings, const struct variant *variant)
{
    const struct rma_measurement *m = variant->measurement;
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", m->each_call ? rma_calls[variant->call].name : "",
             m->each_call ? ", " : "", m->name);
    return timings_add(timings, variant->group, name, rma_epochs[variant->epoch].name, variant->bytes);
}

static void run_variants(struct runner *runner, const struct variants *variants, const struct timing *opening,
                         double end)
{
    int count = variants->count;
    for (int i = 0; i < count; i++) {
        const struct variant *variant = &variants->items[i];
        struct timing *row = add_row(runner->timings, variant);
        int shares = variant->measurement->spans_range ? SPANNING_ROW_SHARES : 1;
        double seconds = timing_allot(row, &runner->team, end, (count - i + shares - 1) / shares);
        const char *lack = lack_of_room(&runner->rma, variant);
        if (opening->skipped[0])
            memcpy(row->skipped, opening->skipped, sizeof row->skipped);
        else if (lack)
            snprintf(row->skipped, sizeof row->skipped, "%s", lack);
        else if (seconds > 0)
            measure(runner, variant, row, seconds);
        progress_show(runner->team.partner != EVERYONE ? PAIR_SHARE * i / count
                                                       : PAIR_SHARE + (1 - PAIR_SHARE) * i / count);
    }
}

static void run_groups(struct team team, MPI_Comm comm, const struct variants *variants,
                       struct table *timings, double end)
{
    struct runner runner = {.rma = {.comm = comm, .leads = team.leads, .world_peer = team.partner},
                            .team = team,
                            .timings = timings};
    struct rma *rma = &runner.rma;
    MPI_Comm_rank(comm, &rma->rank);
    MPI_Comm_size(comm, &rma->size);
    rma->peer = rma->rank == 0;
    MPI_Group all;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, &rma->peer, &rma->peer_group);
    rma->capacity = capacity_for(team.settings, variants);
    rma->source = (MPI_Aint)rma->capacity;
    rma->counter = 2 * rma->source;
    struct buffer outgoing = buffer_create(team.settings, BUFFER_HOST, rma->capacity);
    struct buffer incoming = buffer_create(team.settings, BUFFER_HOST, rma->capacity);
    rma->outgoing = outgoing.host;
    rma->incoming = incoming.host;
    rma->ones = memory_allocate(rma->capacity, 1);
    for (size_t i = 0; i < rma->capacity / sizeof *rma->ones; i++)
        rma->ones[i] = 1;

    struct timing opening = {0};
    rma->window = tolerant_window(comm, rma->counter + COUNTER_BYTES, &rma->base);
    bool has_window = !was_refused(comm, "a window", &opening);
    if (has_window) {
        with_own_window(rma, fill_source);
        was_refused(comm, "a lock", &opening);
    }
    run_variants(&runner, variants, &opening, end);

    if (has_window)
        MPI_Win_free(&rma->window);
    buffer_destroy(&outgoing);
    buffer_destroy(&incoming);
    memory_free(rma->ones);
    MPI_Group_free(&rma->peer_group);
    MPI_Group_free(&all);
    MPI_Comm_free(&comm);
}

void rma_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
             struct record *record)
{
    double start = clock_seconds();
    struct table timings = {.schema = &rma_schema};
    struct variants of_pair = list_variants(settings, pair_groups),
                    of_job = list_variants(settings, job_groups);
    int from = settings->between[0], to = settings->between[1];
    if (from == to) {
        int remote = nearest_rank(false);
        to = remote > 0 ? remote : 1;
    }
    MPI_Comm pair = tolerant_comm(comm_rank() == from || comm_rank() == to, comm_rank() == to);
    if (pair != MPI_COMM_NULL)
        run_groups(team_of_pair(settings, from, to), pair, &of_pair, &timings,
                   start + PAIR_SHARE * seconds - PROGRESS_TEST_SECONDS);
    sleep_until_all(0);
    while (timings.count < of_pair.count)
        table_add(&timings, &(struct timing){0});
    comm_broadcast_from(from, timings.rows, timings.count * sizeof(struct timing));

    run_groups(team_of_all(settings), tolerant_comm(true, comm_rank()), &of_job, &timings,
               clock_seconds() + (1 - PAIR_SHARE) * seconds);
    if (publish_begin()) {
        table_add(tables_get(&record->tables, &rma_pair_schema),
                  &(struct rma_pair_row){from, to, of_pair.some_left_out || of_job.some_left_out});
        publish_end();
    }
    timings_publish(&timings, kind, record);
    memory_free(of_pair.items);
    memory_free(of_job.items);
}
