/* noise: the ring's laps, each rank's own interruptions, and what each remedy does to them. */
#include "network/network.h"

#include "base/clock.h"
#include "network/noise_judge.h"
#include "network/remedies.h"

#include <math.h>
#include <stdio.h>

#define RING_SHARE 0.12
#define SPIN_SHARE 0.33
#define REMEDY_SHARE 0.45
#define LONGEST_REMEDY_SECONDS 0.2 /* at a time, which limits real-time scheduling */

enum { GAP_NANOSECONDS = 5000 };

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

/* Ranks that share cores take turns, or each would only measure the others. Collective. */
static struct interruptions spin_in_turn(const struct network_settings *settings, double seconds)
{
    int turns = settings->shares_core ? comm_node_size() : 1;
    int64_t turn = (int64_t)(1e9 * seconds) / turns;
    comm_barrier();
    int64_t start = clock_nanoseconds(), margin = turns > 1 ? turn / 10 : 0;
    clock_sleep_until(start + comm_node_rank() % turns * turn + margin);
    struct interruptions own = spin(turn - 2 * margin);
    clock_sleep_until(start + turns * turn);
    return own;
}

static void measure_ranks(const struct network_settings *settings, struct noise *noise, double seconds)
{
    struct interruptions own = {.rank = comm_rank()};
    double lost[SPELLS];
    for (int i = 0; i < SPELLS; i++) {
        struct interruptions spell = spin_in_turn(settings, seconds / SPELLS);
        lost[i] = spell.lost_fraction;
        own.count += spell.count;
        own.longest_usec = fmax(own.longest_usec, spell.longest_usec);
    }
    own.lost_fraction = statistics_of(lost, SPELLS).mean;
    own.steady_lost_fraction = noise_steady_loss(lost);
    struct interruptions *all = comm_gather_new(&own, sizeof own);
    if (all)
        noise_judge_ranks(noise, all, comm_size());
    memory_free(all);
}

static struct noise_level measure_level(const struct network_settings *settings, double seconds)
{
    struct interruptions own = spin_in_turn(settings, 0.8 * seconds);
    struct laps laps = ring_pass_token(0.1 * seconds);
    struct noise_level level = {comm_max(own.lost_fraction), comm_max(own.longest_usec),
                                statistics_of(laps.usec, laps.count).p99};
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
    struct remedy remedy = {.name = method->name};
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

struct noise network_measure_noise(const struct network_settings *settings, double seconds)
{
    struct noise noise = {.gap_usec = 1e-3 * GAP_NANOSECONDS,
                          .remedy_count = settings->brief ? 0 : REMEDY_COUNT};
    if (settings->brief)
        seconds /= RING_SHARE + SPIN_SHARE;
    struct laps laps = ring_pass_token(RING_SHARE * seconds);
    if (laps.count > 0)
        noise_judge_laps(&noise, &laps);
    memory_free(laps.usec);
    measure_ranks(settings, &noise, SPIN_SHARE * seconds);
    for (int i = 0; i < noise.remedy_count; i++) {
        if (settings->progress)
            settings->progress(1 - REMEDY_SHARE + REMEDY_SHARE * i / REMEDY_COUNT);
        noise.remedies[i] = try_remedy(settings, &remedy_methods[i], REMEDY_SHARE * seconds / REMEDY_COUNT);
    }
    return noise;
}
