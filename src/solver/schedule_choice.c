#include "solver/schedule_choice.h"

#include "base/clock.h"
#include "solver/hierarchy.h"
#include "solver/transport.h"

#include <math.h>

/* The trials are charged to the rating. The first run also bears the costs of a first use. */
enum { TRIAL_RUNS = 2 };

static const struct sweep_schedules *schedules_of(const struct level *level)
{
    return level->hierarchy->backend->schedules;
}

/* The sweeps that a V-cycle makes on this level, on the ghost values that it has. */
static void run_sweeps(struct level *level)
{
    const struct shortcuts *shortcuts = &level->hierarchy->shortcuts;
    const struct backend *backend = level->hierarchy->backend;
    (shortcuts->symgs_from_zero ? shortcuts->symgs_from_zero : backend->symgs)(level->a, level->r, level->z);
    if (level->coarser && shortcuts->symgs_local)
        shortcuts->symgs_local(level->a, level->z);
    if (level->coarser)
        (shortcuts->symgs_rest ? shortcuts->symgs_rest : backend->symgs)(level->a, level->r, level->z);
}

static void run_overlap(struct level *level)
{
    level->hierarchy->shortcuts.symgs_local(level->a, level->z);
}

static void run_exchange(struct level *level)
{
    level->hierarchy->transport->start_halo(level, level->r);
    level->hierarchy->transport->finish_halo(level);
}

static double least_seconds(struct level *level, void (*work)(struct level *))
{
    const struct hierarchy *hierarchy = level->hierarchy;
    double seconds = INFINITY;
    hierarchy->backend->wait(hierarchy->device);
    for (int run = 0; run < TRIAL_RUNS; run++) {
        double start = clock_seconds();
        work(level);
        hierarchy->backend->wait(hierarchy->device);
        seconds = fmin(seconds, clock_seconds() - start);
    }
    return seconds;
}

/* A sample could hide only a part of the halo exchange, so that is timed alone. */
static double estimate_seconds(struct level *level, int index, double exchange_seconds)
{
    double share = schedules_of(level)->use(level->a, index, true, level->r, level->z);
    double seconds = least_seconds(level, run_sweeps) / share;
    bool overlaps = exchange_seconds > 0 && level->hierarchy->shortcuts.symgs_local;
    return seconds + fmax(0, exchange_seconds - (overlaps ? least_seconds(level, run_overlap) / share : 0));
}

/* Ranks may differ in size or settings, so each runs only the plainest and those that it wants. */
static bool runs_here(const struct level *level, const struct schedule_trial *trial)
{
    return schedules_of(level) && (trial->index == 0 || trial->offer.wanted);
}

static void run_trials(struct level *level)
{
    struct schedule_choice *choice = &level->schedule;
    if (schedules_of(level))
        schedules_of(level)->fill_with_noise(level->r);
    double exchange_seconds =
        level->coarser && level_has_halo(level) ? least_seconds(level, run_exchange) : 0;
    for (struct schedule_trial *trial = choice->trials; trial < choice->trials + choice->count; trial++)
        trial->seconds =
            comm_max(runs_here(level, trial) ? estimate_seconds(level, trial->index, exchange_seconds) : 0);
}

/* The plainest, if no wanted one is left. */
static void use_fastest(struct level *level)
{
    struct schedule_choice *choice = &level->schedule;
    double best_seconds = INFINITY;
    choice->chosen = 0;
    for (int i = 0; i < choice->count; i++)
        if (choice->trials[i].offer.wanted && !choice->trials[i].dropped &&
            choice->trials[i].seconds < best_seconds) {
            choice->chosen = i;
            best_seconds = choice->trials[i].seconds;
        }
    const struct sweep_schedules *schedules = schedules_of(level);
    if (schedules)
        schedules->use(level->a, choice->trials[choice->chosen].index, false, level->r, level->z);

    struct schedule_choice first = *choice;
    comm_broadcast_from((int)comm_min(schedules ? comm_rank() : comm_size()), &first, sizeof first);
    if (!schedules)
        *choice = first;
}

void choose_schedule(struct level *level)
{
    const struct sweep_schedules *schedules = schedules_of(level);
    struct schedule_choice *choice = &level->schedule;
    *choice = (struct schedule_choice){.order = "natural"};
    int offered = (int)comm_max(schedules ? schedules->count : 0);
    if (offered == 0)
        return;
    if (schedules)
        schedules->name_order(level->a, choice->order, sizeof choice->order);
    for (int index = 0; index < offered; index++) {
        struct schedule_offer offer =
            schedules ? schedules->offer(level->a, index) : (struct schedule_offer){0};
        if (index == 0 || comm_max(offer.wanted) > 0)
            choice->trials[choice->count++] = (struct schedule_trial){.index = index, .offer = offer};
    }
    if (choice->count > 1)
        run_trials(level);
    use_fastest(level);
}

static uint64_t hash_of_sweeps(struct level *level, int index)
{
    schedules_of(level)->use(level->a, index, false, level->r, level->z);
    level->hierarchy->backend->zero(level->z); /* or a schedule that does nothing would pass */
    run_sweeps(level);
    return schedules_of(level)->hash(level->z);
}

/* Returns whether the choice has changed. */
static bool check_schedule(struct level *level)
{
    struct schedule_choice *choice = &level->schedule;
    if (schedules_of(level))
        schedules_of(level)->fill_with_noise(level->r);
    uint64_t plain = schedules_of(level) ? hash_of_sweeps(level, 0) : 0;
    for (struct schedule_trial *trial = choice->trials + 1; trial < choice->trials + choice->count; trial++)
        trial->dropped =
            comm_max(runs_here(level, trial) && hash_of_sweeps(level, trial->index) != plain) > 0;
    bool changes = choice->trials[choice->chosen].dropped;
    use_fastest(level);
    return changes;
}

double check_schedules(struct hierarchy *hierarchy)
{
    double seconds = 0;
    for (struct level *level = hierarchy->levels; level; level = level->coarser) {
        double start = clock_seconds();
        if (level->schedule.count > 1 && check_schedule(level))
            seconds += clock_seconds() - start;
    }
    return comm_max(seconds);
}
