#include "judge/baseline.h"

#include "base/figures.h"
#include "judge/changes.h"

#include <math.h>
#include <stdlib.h>

enum { RECENT_RESULTS = 5 };

/* Until the figures tell better, a check takes one to scatter by this share of its threshold, which is 2% for
   a rating. That guess weighs as much as so many figures. */
#define GUESSED_SCATTER_SHARE 0.4
enum { GUESS_WEIGHT = 4 };

/* The best that is known of a host or device before the last result. */
enum standing { ABSENT, FAILED, SOUND };

struct baseline {
    const struct past *past;
    const struct digest *last;
    struct thresholds thresholds;
    bool is_pair;
    enum standing *hosts, *devices;
    double *scratch;
    double *own_scatters; /* for each sample of the last result, of its past; 0 if that is short */
};

static bool had_failed(const struct digest *digest, int slot)
{
    return digest->slot_failures[slot] & (1U << FAILURE_DEVICE | 1U << FAILURE_NODE);
}

static void find_standings(struct baseline *baseline)
{
    const struct past *past = baseline->past;
    baseline->hosts = memory_allocate(past->catalog.inventory.host_count, sizeof *baseline->hosts);
    baseline->devices = memory_allocate(past->catalog.inventory.device_count, sizeof *baseline->devices);
    for (int result = 0; result < past->count - 1; result++) {
        const struct digest *digest = &past->results[result].digest;
        for (int index = 0; index < digest->slots.count; index++) {
            const struct slot *slot = &digest->slots.items[index];
            enum standing now = had_failed(digest, index) ? FAILED : SOUND;
            enum standing *host = &baseline->hosts[slot->host], *device = &baseline->devices[slot->device];
            *host = *host > now ? *host : now;
            *device = *device > now ? *device : now;
        }
    }
}

static void explain_gap(const struct baseline *baseline, struct held_figure *figure, const struct slot *slot)
{
    const struct past *past = baseline->past;
    enum standing host = baseline->hosts[slot->host];
    enum standing own = figure->metric->subject == SUBJECT_DEVICE ? baseline->devices[slot->device] : host;
    figure->gap = own == SOUND     ? GAP_NOT_MEASURED
                  : own == FAILED  ? GAP_FAILED
                  : host == ABSENT ? GAP_HOST_ABSENT
                                   : GAP_NEW_DEVICE;
    for (int other = 0; other < past->trend_count && own == SOUND && figure->gap != GAP_FAILED; other++) {
        const struct metric *metric = &past->catalog.metrics[other];
        const struct series *series =
            metric->name == figure->metric->name ? past_series(past, other, slot) : NULL;
        if (!series || series->points[0].result == past->count - 1)
            continue;
        figure->gap = metric == figure->metric ? GAP_FAILED : GAP_OTHER_CONDITIONS;
        figure->other_conditions = metric->conditions;
    }
}

static void set_reference(const struct baseline *baseline, struct held_figure *figure, double reference,
                          const struct observation *earlier)
{
    const struct policy *scale = &policies[figure->metric->policy];
    figure->judgement.reference = reference;
    figure->loss = score_of(scale, reference) - score_of(scale, figure->judgement.value);
    figure->error = error_of_change(past_sample(baseline->past, earlier)->error, figure->sample->error);
}

/* The usual level is the median of the whole past, or of the last results if they are better, as after an
   upgrade. */
static struct held_figure hold(const struct baseline *baseline, const struct metric *metric,
                               const struct series *series)
{
    const struct past *past = baseline->past;
    const struct policy *scale = &policies[metric->policy];
    const struct observation *last = &series->points[series->count - 1];
    const struct slot *slot = past_slot(past, last);
    bool is_of_rank = metric->subject == SUBJECT_DEVICE || metric->subject == SUBJECT_LINK;
    struct held_figure figure = {
        metric,      past_sample(past, last),      slot->host_name,
        slot->label, is_of_rank ? slot->rank : -1, .judgement = {.value = last->value, .reference = NAN}};
    double *scores = baseline->scratch;
    for (const struct observation *point = series->points; point < last; point++)
        if (baseline->is_pair ||
            (!had_failed(&past->results[point->result].digest, past_sample(past, point)->slot) &&
             (!is_of_rank || past_slot(past, point)->device == slot->device)))
            scores[figure.results++] = score_of(scale, point->value);
    int count = figure.results, recent = count < RECENT_RESULTS ? count : RECENT_RESULTS;
    if (baseline->is_pair && count > 0)
        set_reference(baseline, &figure, last[-1].value, last - 1);
    else if (count > 0)
        set_reference(
            baseline, &figure,
            value_of_score(scale, fmax(median_of(scores, count), median_of(scores + count - recent, recent))),
            last - 1);
    else if (!baseline->is_pair)
        explain_gap(baseline, &figure, slot);
    baseline->own_scatters[last->sample] = count >= RECENT_RESULTS ? scatter_of_series(scores, count) : 0;
    return figure;
}

struct ranked {
    const char *model;
    const struct observation *point;
    double score;
    struct held_figure *figure; /* of the second result */
};

static int by_model_and_score(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->model != b->model)
        return (a->model > b->model) - (a->model < b->model);
    return a->score != b->score ? (a->score > b->score) - (a->score < b->score)
                                : a->point->sample - b->point->sample;
}

/* The members that one result of a pair has, by model and then from the worst. Returns their number. */
static int rank_members(const struct past *past, int result, struct held_figures group, bool by_model,
                        struct ranked *ranking)
{
    const struct metric *metric = group.items->metric;
    const struct trend *trend = &past->trends[metric - past->catalog.metrics];
    int count = 0;
    for (const struct series *series = trend->series; series < trend->series + trend->count; series++) {
        const struct observation *point = &series->points[result == 0 ? 0 : series->count - 1];
        if (point->result != result)
            continue;
        ranking[count] = (struct ranked){by_model ? past_slot(past, point)->model : NULL, point,
                                         score_of(&policies[metric->policy], point->value),
                                         result == 0 ? NULL : &group.items[count]};
        count++;
    }
    qsort(ranking, count, sizeof *ranking, by_model_and_score);
    return count;
}

static int end_of_model(const struct ranked *ranking, int begin, int count, const char *model)
{
    while (begin < count && ranking[begin].model == model)
        begin++;
    return begin;
}

/* A member's stand-in is of its model, and has the same place in the order from worst to best. */
static void find_stand_ins(const struct baseline *baseline, struct held_figures group, bool by_model)
{
    const struct past *past = baseline->past;
    struct ranked *base = memory_allocate(past->results[0].digest.sample_count, sizeof *base);
    struct ranked *newer = memory_allocate(group.count, sizeof *newer);
    int base_count = rank_members(past, 0, group, by_model, base);
    rank_members(past, 1, group, by_model, newer);
    for (int begin = 0, end, old_begin = 0; begin < group.count; begin = end) {
        const char *model = newer[begin].model;
        while (old_begin < base_count && base[old_begin].model < model)
            old_begin++;
        int64_t olds = end_of_model(base, old_begin, base_count, model) - old_begin;
        end = end_of_model(newer, begin, group.count, model);
        for (int i = begin; i < end && olds > 0; i++) {
            const struct observation *stand_in = base[old_begin + (i - begin) * olds / (end - begin)].point;
            if (newer[i].figure->results > 0)
                continue;
            newer[i].figure->results = 1;
            newer[i].figure->has_stand_in = true;
            set_reference(baseline, newer[i].figure, stand_in->value, stand_in);
        }
    }
    memory_free(base);
    memory_free(newer);
}

int held_figures_with_reference(struct held_figures figures)
{
    int count = 0;
    for (int i = 0; i < figures.count; i++)
        count += figures.items[i].results > 0;
    return count;
}

struct held_figures held_figures_of_metric(struct held_figures figures, int first)
{
    struct held_figures group = {0, figures.items + first};
    while (first + group.count < figures.count && group.items[group.count].metric == group.items->metric)
        group.count++;
    return group;
}

/* How the members of one metric have changed. Stand-ins tell nothing of that, as they are chosen to be alike.
 */
struct peers {
    int count;
    double scatter;
    double second_gain;
};

static struct peers peers_of(struct held_figures group)
{
    double *losses = memory_allocate(group.count, sizeof *losses), best_gain = 0;
    struct peers peers = {0};
    for (const struct held_figure *figure = group.items; figure < group.items + group.count; figure++) {
        if (figure->results == 0 || figure->has_stand_in)
            continue;
        losses[peers.count++] = figure->loss;
        peers.second_gain = fmax(peers.second_gain, fmin(best_gain, -figure->loss));
        best_gain = fmax(best_gain, -figure->loss);
    }
    peers.scatter = scatter_of_peers(losses, peers.count);
    memory_free(losses);
    return peers;
}

static void decide(struct held_figure *figure, const struct policy *policy, struct reference reference)
{
    reference.value = figure->judgement.reference;
    figure->judgement = judge(policy, figure->judgement.value, reference);
    figure->judgement.unit = figure->metric->unit;
    figure->explained =
        reference.scatter > 0 || reference.excused > 0 ? factor_explained(policy, reference) : NAN;
}

/* The scatter of a loss, from the figure's own past, from its peers' losses and from the guess. */
static void judge_in_check(const struct baseline *baseline, struct held_figure *figure, struct peers peers,
                           int comparisons)
{
    enum policy_name name = figure->metric->policy;
    const struct policy *policy = &policies[name == POLICY_PAST_NODE_NOISE ? POLICY_BASELINE_NOISE : name];
    int results = figure->results;
    double widening = sqrt(1 + 1.0 / results), guess = widening * GUESSED_SCATTER_SHARE * log(policy->factor);
    double own = widening * baseline->own_scatters[figure->sample - baseline->last->samples];
    double seen = peers.count >= ENOUGH_PEERS ? scatter_among_peers(own, results, peers.scatter) : own;
    int weight = (peers.count >= ENOUGH_PEERS ? peers.count : 0) + (results >= RECENT_RESULTS ? results : 0);
    double scatter = sqrt((weight * seen * seen + GUESS_WEIGHT * guess * guess) / (weight + GUESS_WEIGHT));
    decide(figure, policy, (struct reference){.scatter = scatter, .comparisons = comparisons});
}

/* One row or link of many is judged more leniently, since congestion and stalls hit single ones. Chance goes
   both ways, so those that gained show how far it reaches, though the best may be a repair. */
static void judge_in_pair(const struct baseline *baseline, struct held_figure *figure, struct peers peers,
                          int comparisons)
{
    const struct metric *metric = figure->metric;
    double for_size = past_excuse_for_size(baseline->past, metric, 0, 1);
    if (metric->subject == SUBJECT_DEVICE || metric->subject == SUBJECT_NODE) {
        struct policy policy = past_policy(metric->policy, baseline->thresholds);
        decide(figure, &policy,
               (struct reference){0, peers.scatter, comparisons,
                                  for_size > 1 ? for_size : excuse_for_error(figure->error)});
        return;
    }
    bool is_rate = policies[metric->policy].better == MORE_IS_BETTER;
    struct policy policy =
        past_policy(is_rate ? POLICY_PAST_ROW_RATE : POLICY_PAST_ROW_TIME, baseline->thresholds);
    double chance = fmin(fmax(exp(2 * peers.second_gain), policy.factor), policy.most_factor);
    decide(figure, &policy,
           (struct reference){0, fmax(peers.scatter, figure->error), peers.count, chance * for_size});
}

static struct held_figures hold_all(const struct baseline *baseline)
{
    const struct past *past = baseline->past;
    struct held_figures figures = {0, memory_allocate(baseline->last->sample_count, sizeof *figures.items)};
    for (int index = 0; index < past->trend_count; index++) {
        const struct metric *metric = &past->catalog.metrics[index];
        const struct trend *trend = &past->trends[index];
        struct held_figures group = {0, figures.items + figures.count};
        bool is_of_job = metric->subject == SUBJECT_JOB;
        for (const struct series *series = trend->series; series < trend->series + trend->count; series++)
            if (series->points[series->count - 1].result == past->count - 1 &&
                (baseline->is_pair || !is_of_job))
                group.items[group.count++] = hold(baseline, metric, series);
        figures.count += group.count;
        if (baseline->is_pair && !is_of_job && held_figures_with_reference(group) < group.count)
            find_stand_ins(baseline, group, true);
        if (baseline->is_pair && !is_of_job && group.count > 0 && held_figures_with_reference(group) == 0)
            find_stand_ins(baseline, group, false);
    }
    return figures;
}

static struct held_figures judge_last(struct past *past, struct thresholds thresholds)
{
    past_index(past);
    const struct digest *last = &past->results[past->count - 1].digest;
    struct baseline baseline = {past,
                                last,
                                thresholds,
                                past->catalog.is_pair,
                                .scratch = memory_allocate(past->count, sizeof(double)),
                                .own_scatters = memory_allocate(last->sample_count, sizeof(double))};
    find_standings(&baseline);
    struct held_figures figures = hold_all(&baseline), group;
    int comparisons = 0;
    for (const struct held_figure *figure = figures.items; figure < figures.items + figures.count; figure++)
        comparisons += figure->results > 0 && !figure->metric->table;
    for (int first = 0; first < figures.count; first += group.count) {
        group = held_figures_of_metric(figures, first);
        struct peers peers = peers_of(group);
        for (struct held_figure *figure = group.items; figure < group.items + group.count; figure++)
            if (figure->results > 0)
                (baseline.is_pair ? judge_in_pair : judge_in_check)(&baseline, figure, peers, comparisons);
    }
    memory_free(baseline.hosts);
    memory_free(baseline.devices);
    memory_free(baseline.scratch);
    memory_free(baseline.own_scatters);
    return figures;
}

struct held_figures baseline_judge_pair(struct past *past, struct thresholds thresholds)
{
    return judge_last(past, thresholds);
}

struct held_figures baseline_judge(struct past *past, const struct tables *live)
{
    past_add(past, live, "");
    struct held_figures figures = judge_last(past, usual_thresholds());
    for (int i = 0; i < figures.count; i++)
        figures.items[i].sample = NULL;
    past_drop_last(past);
    return figures;
}

struct message held_figure_text(const struct held_figure *figure)
{
    static const char *const reasons[] = {
        [GAP_HOST_ABSENT] = "lacks this host",
        [GAP_NEW_DEVICE] = "lacks this device",
        [GAP_FAILED] = "has it only from results in which it failed",
        [GAP_NOT_MEASURED] = "lacks this figure",
    };
    const struct metric *metric = figure->metric;
    const struct judgement *judgement = &figure->judgement;
    struct message text;
    message_set(&text, "%s%s%s", metric->name, figure->rank >= 0 ? " of " : "",
                figure->rank >= 0 ? figure->device : "");
    if (figure->gap == GAP_NONE)
        message_append(&text, ": %s %s, against %s in %d earlier result%s of its own. The limit is %s.",
                       figure_fixed(judgement->value, 4).text, metric->unit,
                       figure_fixed(judgement->reference, 4).text, figure->results, plural(figure->results),
                       figure_fixed(judgement->limit, 4).text);
    else if (figure->gap == GAP_OTHER_CONDITIONS)
        message_append(&text, " has no past: the baseline has it only under other conditions (%s; now %s).",
                       *figure->other_conditions ? figure->other_conditions : "unknown", metric->conditions);
    else
        message_append(&text, " has no past: the baseline %s.", reasons[figure->gap]);
    return text;
}
