#include "judge/comparison.h"

#include "judge/changes.h"
#include "judge/faults.h"
#include "results/hpcg.h"
#include "results/stored.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct compared *add_figure(struct comparison *comparison, const char *name, double base,
                                   double new_value)
{
    comparison->figures =
        room_for_one_more(comparison->figures, comparison->count, sizeof *comparison->figures);
    struct compared *figure = &comparison->figures[comparison->count++];
    *figure = (struct compared){.base = base, .new_value = new_value, .spread = NAN};
    snprintf(figure->name, sizeof figure->name, "%.*s", (int)sizeof figure->name - 1, name);
    return figure;
}

/* Each rank has the same work, so a figure that is kept per rank is scaled to the new run's. With messages of
 * another size, only a loss that they cannot explain counts. */
static struct compared *add_judged(struct comparison *comparison, struct message name,
                                   const struct metric *metric, struct judgement judgement, double explained)
{
    int scale = metric->is_per_rank ? comparison->newer->slots.count : 1;
    message_append(&name, " (%s)", metric->unit);
    if (metric->is_per_rank && scale != comparison->base->slots.count)
        message_append(&name, ", the base scaled to %d rank%s", scale, plural(scale));
    struct compared *figure =
        add_figure(comparison, name.text, scale * judgement.reference, scale * judgement.value);
    figure->spread = policies[metric->policy].better == MORE_IS_BETTER ? 1 - 1 / explained : explained - 1;
    figure->outcome = judgement.outcome;
    figure->metric = metric;
    if (metric->buffers && past_excuse_for_size(comparison->past, metric, 0, 1) > 1 &&
        figure->outcome != JUDGED_WORSE) {
        figure->outcome = NOT_JUDGED;
        remark(&comparison->differences,
               "%s: not compared, since the runs took messages of %.0f and of %.0f bytes",
               metric->table ? metric->table : metric->name,
               comparison->base->message_bytes[metric->buffers - 1],
               comparison->newer->message_bytes[metric->buffers - 1]);
    }
    return figure;
}

/* The median of the members' references, moved by the median of their changes. */
static struct compared *add_median(struct comparison *comparison, struct message name,
                                   struct held_figures group)
{
    const struct metric *metric = group.items->metric;
    const struct policy *scale = &policies[metric->policy];
    double *bases = memory_allocate(group.count, 3 * sizeof *bases);
    double *losses = bases + group.count, *errors = losses + group.count;
    for (int i = 0; i < group.count; i++) {
        bases[i] = group.items[i].judgement.reference;
        losses[i] = group.items[i].loss;
        errors[i] = group.items[i].error;
    }
    struct class_change loss = class_change_of(losses, errors, group.count);
    struct reference base = {
        median_of(bases, group.count),
        .excused = fmax(excuse_for_error(loss.error), past_excuse_for_size(comparison->past, metric, 0, 1))};
    memory_free(bases);
    double value = group.count == 1   ? group.items->judgement.value
                   : loss.change == 0 ? base.value
                                      : value_of_score(scale, score_of(scale, base.value) - loss.change);
    struct policy policy = past_policy(metric->policy, comparison->thresholds);
    return add_judged(comparison, name, metric, judge(&policy, value, base),
                      base.excused > 1 || !isnan(loss.error) ? base.excused : NAN);
}

static void add_worst_row(struct comparison *comparison, const struct held_figure *worst)
{
    const struct metric *metric = worst->metric;
    struct message name;
    message_set(&name, "%s, worst row: ", metric->name);
    const struct slot *to =
        metric->subject == SUBJECT_LINK ? &comparison->newer->slots.items[worst->sample->row] : NULL;
    const char *row = to ? "" : comparison->past->catalog.rows.texts[worst->sample->row];
    if (to)
        message_append(&name, "rank %d to %d", worst->rank, to->rank);
    message_append(&name, "%.*s", (int)strcspn(row, "\n"), row);
    struct compared *figure = add_judged(comparison, name, metric, worst->judgement, worst->explained);
    figure->hosts[0] = to ? worst->host : NULL;
    figure->hosts[1] = to ? to->host_name : NULL;
}

static bool is_of_run(const struct metric *metric)
{
    return metric->aspect == ASPECT_RATING && metric->is_per_rank;
}

/* Each class gives a figure, and one more if a single row has grown far worse. */
static void add_class(struct comparison *comparison, struct held_figures group)
{
    const struct metric *metric = group.items->metric;
    struct message name;
    message_set(&name, "%s", is_of_run(metric) ? "Rating" : metric->name);
    if (group.items->sample->row != NONE)
        message_append(&name, ", %d row%s", group.count, plural(group.count));
    struct compared *figure = add_median(comparison, name, group);
    figure->rows = group.count;
    int worst = NONE, worse = 0;
    for (int i = group.count - 1; i >= 0 && group.count > 1 && figure->outcome != JUDGED_WORSE; i--)
        if (group.items[i].judgement.outcome == JUDGED_WORSE) {
            worst = i;
            worse++;
        }
    if (worse >= (metric->is_brief ? 2 : 1))
        add_worst_row(comparison, &group.items[worst]);
}

static struct message name_of(const struct metric *metric, const char *which)
{
    struct message name;
    if (metric->aspect == ASPECT_RATING)
        message_set(&name, "%s %s", which, metric->subject == SUBJECT_NODE ? "node" : "device");
    else
        message_set(&name, "%s, %c%s node", metric->name, tolower(*which), which + 1);
    return name;
}

static void add_slowest(struct comparison *comparison, struct held_figures group)
{
    const struct held_figure *worst = group.items;
    struct reference base = {INFINITY, .excused = fmax(worst->explained, 0)};
    double value = INFINITY;
    for (int i = 0; i < group.count; i++) {
        base.value = fmin(base.value, group.items[i].judgement.reference);
        value = fmin(value, group.items[i].judgement.value);
    }
    struct policy policy = past_policy(worst->metric->policy, comparison->thresholds);
    add_judged(comparison, name_of(worst->metric, "Slowest"), worst->metric, judge(&policy, value, base),
               worst->explained);
}

static void add_members(struct comparison *comparison, struct held_figures group)
{
    const struct held_figure *worst = group.items;
    const struct metric *metric = worst->metric;
    if (metric->aspect == ASPECT_RATING)
        add_median(comparison, name_of(metric, "Median"), group);
    if (metric->subject == SUBJECT_DEVICE)
        add_slowest(comparison, group);
    add_judged(comparison, name_of(metric, "Worst change of a"), metric, worst->judgement, worst->explained)
        ->is_listed = true;
    struct held_figures *list = &comparison->regressions;
    for (int i = 0; i < group.count; i++)
        if (group.items[i].judgement.outcome == JUDGED_WORSE) {
            list->items = room_for_one_more(list->items, list->count, sizeof *list->items);
            list->items[list->count++] = group.items[i];
        }
}

static void add_shown(struct comparison *comparison, const char *name, double base, double new_value)
{
    if (base >= 0 && new_value >= 0)
        add_figure(comparison, name, base, new_value);
}

/* What explains the rating of a run. */
static void add_explanations(struct comparison *comparison, const struct tables *base,
                             const struct tables *newer)
{
    static const struct {
        const char *name;
        const struct schema *schema;
        const char *key;
    } shown[] = {
        {"  Iterations per set", &hpcg_schema, "iterations"},
        {"  Setup (s)", &hpcg_schema, "setup_seconds"},
        {"  Optimization (s)", &hpcg_schema, "optimize_seconds"},
        {"  Read bandwidth (GB/s)", &hpcg_schema, "bandwidth_gbs"},
        {"  Mean power (W)", &run_facts_schema, "mean_watts"},
    };
    struct table old = tables_find(base, &kernel_schema), now = tables_find(newer, &kernel_schema);
    for (int kernel = 0; kernel < KERNEL_COUNT && kernel < old.count && kernel < now.count; kernel++) {
        struct message name;
        message_set(&name, "  %s (GFLOP/s)", kernel_title(kernel));
        add_shown(comparison, name.text, work_gflops(table_row(&old, kernel)),
                  work_gflops(table_row(&now, kernel)));
    }
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++) {
        const struct column *column = column_of(shown[i].schema, shown[i].key);
        old = tables_find(base, shown[i].schema);
        now = tables_find(newer, shown[i].schema);
        if (old.count > 0 && now.count > 0)
            add_shown(comparison, shown[i].name, cell_number(column, old.rows),
                      cell_number(column, now.rows));
    }
}

/* A bit for each of the two results that has the metric. */
static unsigned results_with(const struct past *past, int metric)
{
    unsigned results = 0;
    for (int i = 0; i < past->trends[metric].count; i++)
        for (int point = 0; point < past->trends[metric].series[i].count; point++)
            results |= 1U << past->trends[metric].series[i].points[point].result;
    return results;
}

/* A table that only one run has gets one remark, and so has the noise. */
static void remark_left_out(struct comparison *comparison, const struct metric *metric)
{
    enum { BOTH = 3 };
    const struct past *past = comparison->past;
    unsigned with_name = 0, with_table = 0;
    for (int index = 0; index < past->trend_count; index++) {
        const struct metric *other = &past->catalog.metrics[index];
        if (other->name == metric->name)
            with_name |= results_with(past, index);
        if (other->aspect == metric->aspect && other->table == metric->table)
            with_table |= results_with(past, index);
    }
    const char *table = metric->table ? metric->table : metric->name, *class = metric->name + strlen(table);
    bool names_class = *class && with_table == BOTH;
    if (with_name && (metric->aspect != ASPECT_RATING || metric->is_of_study))
        remark(&comparison->differences, "%s: not compared, since %s%s%s%s",
               metric->aspect == ASPECT_NOISE && with_table != BOTH ? "Noise" : table,
               with_name == BOTH ? "the runs took other sizes, ranks or methods" : "only one run has it",
               names_class ? " (" : "", names_class ? class + 2 : "", names_class ? ")" : "");
}

/* Those without a reference come last. */
static int by_falling_loss(const void *left, const void *right)
{
    const struct held_figure *a = left, *b = right;
    if (a->results != b->results)
        return b->results - a->results;
    return a->loss != b->loss ? (a->loss < b->loss) - (a->loss > b->loss) : a->sample->slot - b->sample->slot;
}

static void add_figures(struct comparison *comparison, struct held_figures held, const struct tables *base,
                        const struct tables *newer)
{
    const struct past *past = comparison->past;
    for (int index = 0, first = 0; index < past->trend_count; index++) {
        const struct metric *metric = &past->catalog.metrics[index];
        struct held_figures group = {0};
        if (first < held.count && held.items[first].metric == metric) {
            group = held_figures_of_metric(held, first);
            first += group.count;
            qsort(group.items, group.count, sizeof *group.items, by_falling_loss);
            group.count = held_figures_with_reference(group);
        }
        if (group.count == 0)
            remark_left_out(comparison, metric);
        else if (metric->subject == SUBJECT_NODE || metric->subject == SUBJECT_DEVICE)
            add_members(comparison, group);
        else
            add_class(comparison, group);
        if (is_of_run(metric))
            add_explanations(comparison, base, newer);
    }
}

static void find_new_findings(struct comparison *comparison)
{
    const struct digest *newer = comparison->newer;
    comparison->is_new = findings_are_new(newer, comparison->base);
    for (int i = newer->finding_count - 1; i >= 0; i--) {
        comparison->is_new[i] &= strcmp(newer->findings[i].kind, FINDING_GAP_TO_LIMIT) != 0;
        if (comparison->is_new[i] && newer->findings[i].severity == SEVERITY_FAULT)
            comparison->first_new_fault = &newer->findings[i];
    }
}

static bool has_outcome(const struct comparison *comparison, enum judged least)
{
    for (int i = 0; i < comparison->count; i++)
        if (comparison->figures[i].outcome >= least)
            return true;
    return false;
}

/* A nightly check must not pass on runs that it could not judge. */
static void conclude(struct comparison *comparison)
{
    if (comparison->obstacles.count == 0 && !comparison->first_new_fault &&
        !has_outcome(comparison, JUDGED_SAME))
        remark(&comparison->obstacles, "they have no measurement in common");
    if (comparison->obstacles.count > 0) {
        comparison->verdict = COMPARISON_NOT_COMPARABLE;
        comparison->regressions.count = 0;
        for (int i = 0; i < comparison->count; i++)
            comparison->figures[i].outcome = NOT_JUDGED;
    } else if (comparison->first_new_fault || comparison->regressions.count > 0 ||
               has_outcome(comparison, JUDGED_WORSE)) {
        comparison->verdict = COMPARISON_REGRESSION;
    }
    if (comparison->newer->failures)
        comparison->verdict = COMPARISON_REGRESSION;
}

struct comparison comparison_of(const struct tables *base, const struct tables *newer,
                                struct thresholds thresholds)
{
    struct past *past = memory_allocate(1, sizeof *past);
    past->catalog.is_pair = true;
    past_add(past, base, "");
    past_add(past, newer, "");
    struct comparison comparison = {past, &past->results[0].digest, &past->results[1].digest,
                                    .thresholds = thresholds};
    struct held_figures held = baseline_judge_pair(past, thresholds);
    comparison_note_conditions(&comparison);
    add_figures(&comparison, held, base, newer);
    memory_free(held.items);
    find_new_findings(&comparison);
    conclude(&comparison);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    past_free(comparison->past);
    memory_free(comparison->figures);
    memory_free(comparison->regressions.items);
    memory_free(comparison->is_new);
    names_free(&comparison->obstacles);
    names_free(&comparison->differences);
}
