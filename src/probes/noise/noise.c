#include "probes/noise/noise.h"

#include "base/clock.h"
#include "probes/network/payload.h"
#include "probes/network/progress.h"
#include "probes/network/sampling.h"

#ifdef HAVE_MPI
#include "comm/mpi_group.h"
#endif

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define RING_SHARE 0.12
#define SPIN_SHARE 0.33
#define REMEDY_SHARE 0.45
#define LONGEST_REMEDY_SECONDS 0.2 /* at a time, which limits real-time scheduling */

enum { MAX_LAPS = 1 << 21, LAST_LAP = -1, MAX_CPU_SETS = 8 };

#ifdef HAVE_MPI
static void pass(int token)
{
    MPI_Send(&token, 1, MPI_INT, (comm_rank() + 1) % comm_size(), TAG_CONTROL, comm_group());
}

static int take(void)
{
    int token;
    MPI_Recv(&token, 1, MPI_INT, (comm_rank() + comm_size() - 1) % comm_size(), TAG_CONTROL, comm_group(),
             MPI_STATUS_IGNORE);
    return token;
}

static void go_round(int token)
{
    pass(token);
    if (take() != token)
        payload_count_corrupted(comm_size() - 1, 0, sizeof token);
}

/* A token goes round all ranks, so that any rank's interruption lengthens a lap. No laps but on rank 0, and
   none with one rank. Collective. */
static struct laps ring_pass_token(double seconds)
{
    struct laps laps = {0};
    for (int token = 0; comm_rank() > 0 && token != LAST_LAP; pass(token))
        token = take();
    if (comm_rank() > 0 || comm_size() == 1)
        return laps;

    /* Touched now, so that no page fault passes for noise. No lap is quicker than 0.2 microseconds. */
    int capacity = seconds * 5e6 < MAX_LAPS ? (int)(seconds * 5e6) + 1 : MAX_LAPS;
    laps.usec = memory_allocate(capacity, sizeof *laps.usec);
    payload_fill(laps.usec, capacity * sizeof *laps.usec);
    go_round(0);
    int64_t last = clock_nanoseconds(), end = last + (int64_t)(1e9 * seconds);
    do {
        go_round(laps.count);
        int64_t now = clock_nanoseconds();
        laps.usec[laps.count++] = 1e-3 * (double)(now - last);
        last = now;
    } while (last < end && laps.count < capacity);
    go_round(LAST_LAP);
    return laps;
}
#else
static struct laps ring_pass_token(double seconds)
{
    (void)seconds;
    return (struct laps){0};
}
#endif

static struct interruptions spin(int64_t nanoseconds)
{
    int64_t start = clock_nanoseconds(), last = start, count = 0, lost = 0, longest = 0;
    do {
        int64_t now = clock_nanoseconds(), gap = now - last;
        if (gap > GAP_NANOSECONDS) {
            count++;
            lost += gap;
            longest = gap > longest ? gap : longest;
        }
        last = now;
    } while (last < start + nanoseconds);
    return (struct interruptions){.count = count,
                                  .lost_fraction = (double)lost / fmax(1, (double)(last - start)),
                                  .longest_usec = 1e-3 * (double)longest};
}

/* What the worst thread sees. One alone would be moved to a core that other work leaves free. */
static struct interruptions spin_on_threads(int threads, int64_t nanoseconds)
{
    (void)threads; /* without OpenMP */
    struct interruptions worst = {.lost_fraction = -1};
#pragma omp parallel num_threads(threads)
    {
        struct interruptions own = spin(nanoseconds);
#pragma omp critical
        if (own.lost_fraction > worst.lost_fraction)
            worst = own;
    }
    return worst;
}

/* Ranks that share cores take turns, or each would only measure the others. Collective. */
static struct interruptions spin_in_turn(const struct network_settings *settings, int threads, double seconds)
{
    int turns = settings->shares_core ? comm_node_size() : 1;
    int64_t turn = (int64_t)(1e9 * seconds) / turns;
    comm_barrier();
    int64_t start = clock_nanoseconds(), margin = turns > 1 ? turn / 10 : 0;
    clock_sleep_until(start + comm_node_rank() % turns * turn + margin);
    struct interruptions own = spin_on_threads(threads, turn - 2 * margin);
    clock_sleep_until(start + turns * turn);
    return own;
}

/* On the rank's own processor first. Work on its other ones can drive the job's threads together there. */
static struct busiest busiest_for_rank(const struct activities *before, const struct activities *after,
                                       int own_cpu, double loss, const int *job_pids)
{
    struct busiest own = busiest_between(before, after, own_cpu, loss, job_pids, comm_node_size());
    cpu_set_t allowed[MAX_CPU_SETS] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    for (int cpu = 0; cpu < MAX_CPU_SETS * CPU_SETSIZE && own.kind != BUSIEST_PROCESS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
            continue;
        struct busiest other = busiest_between(before, after, cpu, loss, job_pids, comm_node_size());
        own = other.kind == BUSIEST_PROCESS ? other : own;
    }
    return own;
}

/* One more spin, during which a suspect watches its processors. Reading /proc is slow and would itself be
   noise, so it is not done while the ranks are judged. Collective. */
static struct busiest find_busiest(const struct network_settings *settings, double steady_loss, double limit,
                                   double seconds)
{
    bool is_suspect = steady_loss > limit;
    int own_pid = getpid(), *pids = memory_allocate(comm_node_size(), sizeof *pids), cpu = sched_getcpu();
    comm_node_allgather(&own_pid, sizeof own_pid, pids);
    struct activities before = is_suspect ? activities_read("", cpu) : (struct activities){0};
    spin_in_turn(settings, settings->threads, seconds);
    struct activities after = is_suspect ? activities_read("", cpu) : (struct activities){0};
    struct busiest busiest = busiest_for_rank(&before, &after, cpu, steady_loss, pids);
    memory_free(before.items);
    memory_free(after.items);
    memory_free(pids);
    return busiest;
}

/* On rank 0, all ranks from the worst down, for memory_free. */
static struct interruptions *measure_ranks(const struct network_settings *settings, double seconds)
{
    struct interruptions own = {.rank = comm_rank(), .busiest = unknown_busiest};
    double lost[SPINS];
    for (int i = 0; i < SPINS; i++) {
        struct interruptions one = spin_in_turn(settings, settings->threads, seconds / SPINS);
        lost[i] = one.lost_fraction;
        own.count += one.count;
        own.longest_usec = fmax(own.longest_usec, one.longest_usec);
    }
    own.lost_fraction = statistics_of(lost, SPINS).mean;
    own.steady_lost_fraction = noise_steady_loss(lost);
    struct interruptions *all = comm_gather_new(&own, sizeof own);
    double limit = all ? noise_judge_ranks(all, comm_size()) : 0;
    comm_broadcast(&limit, sizeof limit);
    if (comm_max(own.steady_lost_fraction) <= limit)
        return all;
    own.busiest = find_busiest(settings, own.steady_lost_fraction, limit, seconds / SPINS);
    comm_gather(&own, sizeof own, all);
    if (all)
        noise_judge_ranks(all, comm_size());
    return all;
}

static struct noise_level measure_level(const struct network_settings *settings, double seconds)
{
    struct interruptions own = spin_in_turn(settings, 1, 0.8 * seconds);
    struct laps laps = ring_pass_token(0.1 * seconds);
    struct noise_level level = {comm_max(own.lost_fraction), comm_max(own.longest_usec),
                                laps.count > 0 ? statistics_of(laps.usec, laps.count).p99 : NAN};
    memory_free(laps.usec);
    return level;
}

/* On all ranks or on none. */
static bool apply(const struct network_settings *settings, const struct remedy_method *method,
                  struct remedy *remedy)
{
    struct message why;
    bool applied = method->apply(settings, &why);
    if (comm_agree(applied, &why))
        return true;
    if (applied)
        method->undo();
    snprintf(remedy->skipped, sizeof remedy->skipped, "%.159s", why.text);
    return false;
}

static struct remedy try_remedy(const struct network_settings *settings, const struct remedy_method *method,
                                double seconds)
{
    struct remedy remedy = {method->name, .without = {NAN, NAN, NAN}, .with = {NAN, NAN, NAN}};
    struct noise_level before[ALTERNATIONS], after[ALTERNATIONS];
    double level_seconds = fmin(seconds / (2 * ALTERNATIONS), LONGEST_REMEDY_SECONDS);
    for (int i = 0; i < ALTERNATIONS; i++) {
        if (!apply(settings, method, &remedy))
            return remedy;
        after[i] = measure_level(settings, level_seconds);
        method->undo();
        before[i] = measure_level(settings, level_seconds);
    }
    noise_judge_remedy(&remedy, before, after);
    return remedy;
}

void noise_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
               struct record *record)
{
    (void)kind;
    int remedy_count = settings->brief ? 0 : REMEDY_COUNT;
    if (settings->brief)
        seconds /= RING_SHARE + SPIN_SHARE;
    struct laps laps = ring_pass_token(RING_SHARE * seconds);
    struct interruptions *ranks = measure_ranks(settings, SPIN_SHARE * seconds);
    struct remedy remedies[REMEDY_COUNT];
    for (int i = 0; i < remedy_count; i++) {
        progress_show(1 - REMEDY_SHARE + REMEDY_SHARE * i / REMEDY_COUNT);
        remedies[i] = try_remedy(settings, &remedy_methods[i], REMEDY_SHARE * seconds / REMEDY_COUNT);
    }
    if (publish_begin()) {
        struct tables *tables = &record->tables;
        if (laps.count > 0) {
            struct ring_row ring = ring_of(&laps);
            table_add(tables_get(tables, &ring_schema), &ring);
            ring_add_histogram(&laps, ring.lap_usec.min, tables_get(tables, &lap_histogram_schema));
        }
        struct table *tried = tables_get(tables, &remedies_schema);
        for (int i = 0; i < remedy_count; i++)
            table_add(tried, &remedies[i]);
        noise_add_ranks(record, ranks, comm_size());
        publish_end();
    }
    memory_free(laps.usec);
    memory_free(ranks);
}
