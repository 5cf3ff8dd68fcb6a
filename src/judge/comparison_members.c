/* Holds each device and node against itself in the base. */
#include "judge/comparison.h"

#include "judge/changes.h"
#include "results/reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct pair {
    int seat;         /* in the new run */
    bool is_stand_in; /* the base's figure is that of another */
    double base, new_value, loss;
};

/* The devices or nodes of the new run whose figure can be held against one of the base. */
struct pairs {
    const struct measure *measure;
    int count;
    struct pair *items; /* the greatest loss first */
    double *scratch;
};

static int by_falling_loss(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return a->loss != b->loss ? (a->loss < b->loss) - (a->loss > b->loss) : a->seat - b->seat;
}

/* A result's readings of one figure, by the model of the device and then from the worst. */
struct ranking {
    int count;
    struct ranked {
        const struct reading *reading;
        int model, subject;
        double merit;
    } * items;
};

static int by_model_and_merit(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->model != b->model)
        return a->model - b->model;
    return a->merit != b->merit ? (a->merit > b->merit) - (a->merit < b->merit) : a->subject - b->subject;
}

/* By the name alone: compare_conditions has seen to the conditions. */
static struct ranking ranking_of(const struct run_pair *runs, const struct digest *digest,
                                 const struct measure *measure)
{
    struct ranking ranking = {0, memory_allocate(digest->reading_count, sizeof *ranking.items)};
    for (const struct reading *reading = digest->readings; reading < digest->readings + digest->reading_count;
         reading++)
        if (runs->catalog.measures[reading->measure].name == measure->name)
            ranking.items[ranking.count++] =
                (struct ranked){reading, digest->seats.items[reading->seat].model,
                                reading_subject(&runs->catalog, digest, reading, runs->lines),
                                merit_of(measure, reading->value)};
    qsort(ranking.items, ranking.count, sizeof *ranking.items, by_model_and_merit);
    return ranking;
}

/* The first from `begin` on whose model is not below this one. */
static int start_of_model(const struct ranking *ranking, int begin, int model)
{
    while (begin < ranking->count && ranking->items[begin].model < model)
        begin++;
    return begin;
}

/* One that the base lacks, as in a job on other nodes, is held against the one of its model that stands as
   high in the base's ranking. */
static struct pairs pair_readings(const struct run_pair *runs, const struct measure *measure)
{
    const struct inventory *inventory = &runs->catalog.inventory;
    struct ranking base = ranking_of(runs, &runs->base.digest, measure);
    struct ranking newer = ranking_of(runs, &runs->newer.digest, measure);
    const struct ranked **earlier =
        memory_allocate(inventory->device_count + inventory->hosts.count, sizeof(void *));
    for (const struct ranked *old = base.items; old < base.items + base.count; old++)
        earlier[old->subject] = old;
    struct pairs pairs = {measure, 0, memory_allocate(newer.count, sizeof *pairs.items),
                          memory_allocate(newer.count, sizeof *pairs.scratch)};
    for (int begin = 0, end, old_end = 0; begin < newer.count; begin = end) {
        int model = newer.items[begin].model, old_begin = start_of_model(&base, old_end, model);
        old_end = start_of_model(&base, old_begin, model + 1);
        end = start_of_model(&newer, begin, model + 1);
        for (int i = begin; i < end; i++) {
            const struct ranked *own = &newer.items[i], *old = earlier[own->subject];
            bool is_stand_in = !old && old_end > old_begin;
            if (is_stand_in)
                old = &base.items[old_begin + (int64_t)(i - begin) * (old_end - old_begin) / (end - begin)];
            if (old)
                pairs.items[pairs.count++] =
                    (struct pair){own->reading->seat, is_stand_in, old->reading->value, own->reading->value,
                                  old->merit - own->merit};
        }
    }
    qsort(pairs.items, pairs.count, sizeof *pairs.items, by_falling_loss);
    memory_free(earlier);
    memory_free(base.items);
    memory_free(newer.items);
    return pairs;
}

/* Two standard errors of a rating's change, from the scatter of the sets. */
static double chance_of_sets(const struct run_pair *runs, const struct measure *measure)
{
    double base = result_number(runs->base.result, "solo.relative_error");
    double newer = result_number(runs->newer.result, "solo.relative_error");
    if (measure->aspect != ASPECT_RATING || (isnan(base) && isnan(newer)))
        return NAN;
    return -log1p(-fmin(2 * hypot(fmax(base, 0), fmax(newer, 0)), 0.5));
}

static struct message name_of(const struct measure *measure, const char *which)
{
    struct message name;
    if (measure->aspect == ASPECT_RATING)
        message_set(&name, "%s %s (%s)", which, measure->scope == SCOPE_NODE ? "node" : "device",
                    measure->unit);
    else
        message_set(&name, "%s, %c%s node (%s)", measure->name, tolower(*which), which + 1, measure->unit);
    return name;
}

static void add_median(struct pairs *pairs, double chance, struct comparison *comparison)
{
    const struct measure *measure = pairs->measure;
    for (int i = 0; i < pairs->count; i++)
        pairs->scratch[i] = pairs->items[i].base;
    double base = median_of(pairs->scratch, pairs->count);
    double loss = (pairs->items[(pairs->count - 1) / 2].loss + pairs->items[pairs->count / 2].loss) / 2;
    comparison_judge(
        comparison,
        comparison_add(comparison, name_of(measure, "Median").text, base,
                       loss == 0 ? base : value_of_merit(measure, merit_of(measure, base) - loss)),
        measure, loss, chance);
}

static void add_slowest(const struct pairs *pairs, double chance, struct comparison *comparison)
{
    double base = INFINITY, newer = INFINITY;
    for (int i = 0; i < pairs->count; i++) {
        base = fmin(base, pairs->items[i].base);
        newer = fmin(newer, pairs->items[i].new_value);
    }
    comparison_judge(comparison,
                     comparison_add(comparison, name_of(pairs->measure, "Slowest").text, base, newer),
                     pairs->measure, log(base / newer), chance);
}

static void add_fallen(const struct run_pair *runs, const struct pairs *pairs, double chance,
                       struct comparison *comparison)
{
    const struct measure *measure = pairs->measure;
    const struct pair *pair = pairs->items;
    struct compared *worst =
        comparison_add(comparison, name_of(measure, "Worst change of a").text, pair->base, pair->new_value);
    comparison_judge(comparison, worst, measure, pair->loss, chance);
    worst->is_of_fallen = true;
    double limit = fmax(allowed_loss(measure, comparison->thresholds), chance);
    for (; pair < pairs->items + pairs->count && pair->loss > limit; pair++) {
        if (comparison->fallen_count++ >= MAX_FALLEN)
            continue;
        struct fallen *fallen = &comparison->fallen[comparison->fallen_count - 1];
        int rank = runs->newer.digest.seats.items[pair->seat].rank;
        *fallen = (struct fallen){.unit = measure->unit,
                                  .host = host_of_new_seat(runs, pair->seat),
                                  .rank = measure->scope == SCOPE_DEVICE ? rank : NONE,
                                  .is_stand_in = pair->is_stand_in,
                                  .base = pair->base,
                                  .new_value = pair->new_value};
        snprintf(fallen->name, sizeof fallen->name, "%s", measure->name);
    }
}

/* Among thousands of healthy devices some lose more than the threshold, so the spread grows with their
   number. Stand-ins tell nothing of it, as they are chosen to be alike. */
static double chance_of_crowd(const struct run_pair *runs, const struct pairs *pairs,
                              const struct comparison *comparison)
{
    int count = 0;
    for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++)
        if (!pair->is_stand_in)
            pairs->scratch[count++] = pair->loss;
    return count < CROWD
               ? NAN
               : loss_by_chance(scatter_of_crowd(pairs->scratch, count), runs->newer.digest.reading_count,
                                allowed_loss(pairs->measure, comparison->thresholds));
}

/* Returns whether there was any pair. */
static bool compare_measure(const struct run_pair *runs, const struct measure *measure,
                            struct comparison *comparison)
{
    struct pairs pairs = pair_readings(runs, measure);
    if (pairs.count > 0) {
        bool is_link_rate = measure->aspect == ASPECT_LINKS && measure->higher_is_better;
        double of_all = is_link_rate ? loss_by_message_size(runs, comparison) : chance_of_sets(runs, measure);
        double chance = fmax(of_all, chance_of_crowd(runs, &pairs, comparison));
        if (measure->aspect == ASPECT_RATING)
            add_median(&pairs, of_all, comparison);
        if (measure->scope == SCOPE_DEVICE)
            add_slowest(&pairs, chance, comparison);
        add_fallen(runs, &pairs, chance, comparison);
    }
    memory_free(pairs.items);
    memory_free(pairs.scratch);
    return pairs.count > 0;
}

/* An HPCG run is judged by its rating, and its ranks by their findings. */
bool compare_members(const struct run_pair *runs, struct comparison *comparison)
{
    const struct catalog *catalog = &runs->catalog;
    struct names done = {0};
    bool has_devices = false;
    for (int i = 0; i < catalog->measure_keys.count && done.count < MAX_COMPARED; i++) {
        const struct measure *measure = &catalog->measures[i];
        bool is_of_run = measure->scope == SCOPE_DEVICE && runs->newer.digest.kind == RESULT_RUN;
        if (measure->scope == SCOPE_MACHINE || is_of_run || names_find(&done, measure->name) != NONE)
            continue;
        names_add(&done, measure->name);
        has_devices |= compare_measure(runs, measure, comparison) && measure->scope == SCOPE_DEVICE;
    }
    names_free(&done);
    return has_devices;
}
