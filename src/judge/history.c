/* Turns the trends into charts, and finds their steps and drifts. What most of the machine does at once is
   the machine's change, and each node or device is judged on the rest. */
#include "judge/history.h"

#include "judge/changes.h"
#include "judge/recency.h"

#include <math.h>
#include <stdlib.h>

/* How many of a member's first values set its level, and how many beside a change set the machine's. */
enum { LEVEL_VALUES = 10, NEARBY_VALUES = 9, DAY_SECONDS = 24 * 3600 };

/* A trend, result by result. */
struct columns {
    const struct past *past;
    const struct trend *trend;
    const struct policy *scale;
    int count;
    struct column_of_result {
        int result;
        struct cell *begin, *end;
        double common, error; /* how far the members as a whole have moved, in scores; its standard error */
        bool is_whole;        /* it covers enough of the machine to tell that */
    } * items;
    struct cell {
        const struct observation *point;
        int series;
        double score, move; /* the second since its last value, or NaN */
    } * cells;
    double scatter; /* of a member about the machine; 0 if unknown */
    double *scratch, *errors;
};

static struct columns columns_of(const struct past *past, const struct trend *trend,
                                 const struct metric *metric)
{
    struct columns columns = {past, trend, &policies[metric->policy],
                              .scratch = memory_allocate(trend->count + past->count, sizeof(double)),
                              .errors = memory_allocate(trend->count, sizeof(double))};
    int *ends = memory_allocate(past->count + 2, sizeof *ends);
    for (const struct series *series = trend->series; series < trend->series + trend->count; series++)
        for (int i = 0; i < series->count; i++)
            ends[series->points[i].result + 2]++;
    for (int result = 0; result < past->count; result++)
        ends[result + 2] += ends[result + 1];
    columns.cells = memory_allocate(ends[past->count + 1], sizeof *columns.cells);
    for (int series = 0; series < trend->count; series++) {
        double earlier = NAN;
        for (int i = 0; i < trend->series[series].count; i++) {
            const struct observation *point = &trend->series[series].points[i];
            double score = score_of(columns.scale, point->value);
            columns.cells[ends[point->result + 1]++] = (struct cell){point, series, score, score - earlier};
            earlier = score;
        }
    }
    columns.items = memory_allocate(past->count, sizeof *columns.items);
    for (int result = 0; result < past->count; result++)
        if (ends[result + 1] > ends[result])
            columns.items[columns.count++] = (struct column_of_result){
                result, columns.cells + ends[result], columns.cells + ends[result + 1], .error = NAN};
    memory_free(ends);
    return columns;
}

static void columns_free(struct columns *columns)
{
    memory_free(columns->items);
    memory_free(columns->cells);
    memory_free(columns->scratch);
    memory_free(columns->errors);
}

/* From each member's move since its last value. That needs no more than two results. */
static double pooled_scatter(const struct columns *columns)
{
    double *scatters = memory_allocate(columns->count, sizeof *scatters);
    int known = 0;
    for (int i = 0; i < columns->count; i++) {
        int count = 0;
        for (const struct cell *cell = columns->items[i].begin; cell < columns->items[i].end; cell++)
            if (!isnan(cell->move))
                columns->scratch[count++] = cell->move;
        if (count >= ENOUGH_PEERS)
            scatters[known++] = scatter_of_peers(columns->scratch, count) / M_SQRT2;
    }
    double scatter = median_of(scatters, known);
    memory_free(scatters);
    return scatter;
}

/* The median of the moves that lie near the upper quartile. So up to three quarters of the members may fall
   and be named, before it is the machine that falls. */
static double common_move(double *moves, int count, double band)
{
    sort_ascending(moves, count);
    int quartile = (int)(3L * count / 4), low = quartile, high = quartile;
    while (low > 0 && moves[low - 1] >= moves[quartile] - band)
        low--;
    while (high + 1 < count && moves[high + 1] <= moves[quartile] + band)
        high++;
    return (moves[(low + high) / 2] + moves[(low + high + 1) / 2]) / 2;
}

/* One node of several is never the machine, however many devices it has. */
static bool covers_the_machine(const struct columns *columns, const struct column_of_result *column)
{
    const struct past *past = columns->past;
    long count = column->end - column->begin;
    return count >= ENOUGH_PEERS && 2 * count >= columns->trend->count &&
           (past->results[column->result].digest.node_count > 1 || past->catalog.inventory.host_count == 1);
}

/* Each member counts by its move from its own first values. So it does not matter which nodes are drained, or
   at which size a curve ran out of time. */
static void find_common(struct columns *columns, bool is_of_job, double allowed)
{
    struct level {
        double score;
        int values;
    } *levels = memory_allocate(columns->trend->count, sizeof *levels);
    double band = fmax(5 * columns->scatter, allowed / 2), common = 0;
    for (struct column_of_result *column = columns->items; column < columns->items + columns->count;
         column++) {
        int count = 0;
        for (const struct cell *cell = column->begin; cell < column->end; cell++) {
            if (is_of_job && !isnan(cell->move))
                columns->errors[count] = error_of_change(past_sample(columns->past, cell->point - 1)->error,
                                                         past_sample(columns->past, cell->point)->error);
            if (!isnan(cell->move))
                columns->scratch[count++] = cell->score - levels[cell->series].score;
        }
        column->is_whole = is_of_job || covers_the_machine(columns, column);
        if (is_of_job && count > 0) {
            struct class_change change = class_change_of(columns->scratch, columns->errors, count);
            common = change.change;
            column->error = change.error;
        } else if (column->is_whole && count >= ENOUGH_PEERS) {
            common = common_move(columns->scratch, count, band);
        }
        column->common = common;
        for (const struct cell *cell = column->begin; cell < column->end; cell++) {
            struct level *level = &levels[cell->series];
            double move = cell->score - common - level->score;
            if (level->values == 0 || (level->values < LEVEL_VALUES && fabs(move) <= band))
                level->score += move / ++level->values;
        }
    }
    memory_free(levels);
}

static double median_between(const struct observation *begin, const struct observation *end, double *scratch)
{
    for (const struct observation *point = begin; point < end; point++)
        scratch[point - begin] = point->value;
    return median_of(scratch, (int)(end - begin));
}

static struct member member_of(struct series series, double *scratch)
{
    return (struct member){series,
                           .usual = median_between(series.points, series.points + series.count, scratch),
                           .first_loss = NONE, .outcome = series.count > 1 ? JUDGED_SAME : NOT_JUDGED};
}

/* A class of rows starts at the geometric mean of its first ones. */
static void fill_chart(struct chart *chart, const struct columns *columns)
{
    const struct trend *trend = columns->trend;
    bool is_of_job = chart->metric.subject == SUBJECT_JOB;
    double start = 0;
    for (const struct cell *cell = columns->items->begin; cell < columns->items->end; cell++)
        start += cell->score / (double)(columns->items->end - columns->items->begin);
    struct series whole = {columns->count, memory_allocate(columns->count, sizeof *whole.points)};
    for (int i = 0; i < columns->count; i++) {
        const struct column_of_result *column = &columns->items[i];
        for (const struct cell *cell = column->begin; cell < column->end; cell++)
            columns->scratch[cell - column->begin] = cell->point->value;
        whole.points[i] = *column->begin->point;
        whole.points[i].value = is_of_job && trend->count > 1
                                    ? value_of_score(columns->scale, start + column->common)
                                    : median_of(columns->scratch, (int)(column->end - column->begin));
        int scale = chart->metric.is_per_rank ? columns->past->results[column->result].digest.slots.count : 1;
        chart->is_scaled |= i > 0 && scale != chart->scale;
        chart->scale = scale;
    }
    chart->machine = member_of(whole, columns->scratch);
    chart->member_count = is_of_job ? 0 : trend->count;
    chart->members = memory_allocate(chart->member_count, sizeof *chart->members);
    for (int i = 0; i < chart->member_count; i++) {
        const struct slot *slot =
            past_slot(columns->past, &trend->series[i].points[trend->series[i].count - 1]);
        chart->members[i] = member_of(trend->series[i], columns->scratch);
        chart->members[i].host = slot->host_name;
        chart->members[i].device = chart->metric.subject == SUBJECT_DEVICE ? slot->label : NULL;
    }
}

/* A series as it is fitted, and what must be added to that to give the scores of its points. */
struct trial {
    struct chart *chart;
    struct member *member;
    struct series series;
    double *fitted, *offsets;
    double error; /* of its last change, by the measurements themselves */
    struct policy policy;
    struct sensitivity sensitivity;
};

static double level_between(const struct trial *trial, double fitted, int begin, int end)
{
    return value_of_score(&policies[trial->chart->metric.policy],
                          fitted + median_of(trial->offsets + begin, end - begin));
}

/* The machine's own newest result may be one of a few nodes. */
static bool has_recent_value(const struct history *history, const struct chart *chart,
                             const struct member *member)
{
    const struct observation *last = &member->series.points[member->series.count - 1];
    return is_recent(history->recency, last->result,
                     member == &chart->machine ? NONE : past_slot(history->past, last)->host);
}

/* The judge has the last word, on the figure itself: it must not count just because the others moved. Two
   values show no scatter, so their own errors stand in for it. */
static void judge_change(struct history *history, const struct trial *trial, const struct change *change)
{
    const struct observation *points = trial->series.points;
    const struct metric *metric = &trial->chart->metric;
    int early = (int)fmax(change->since, change->first - NEARBY_VALUES);
    int late = change->is_drift ? (int)fmax(change->first, change->last + 1 - NEARBY_VALUES) : change->last;
    double before = level_between(trial, change->before, early, change->first);
    double after = level_between(trial, change->after, late, (int)fmin(change->until, late + NEARBY_VALUES));
    double excused = fmax(trial->series.count == 2 ? excuse_for_error(trial->error) : 0,
                          past_excuse_for_size(history->past, metric, points[change->first - 1].result,
                                               points[change->until - 1].result));
    enum judged outcome =
        judge(&trial->policy, after, (struct reference){before, .excused = excused}).outcome;
    if (outcome != (change->after < change->before ? JUDGED_WORSE : JUDGED_BETTER))
        return;
    const struct policy *scale = &policies[metric->policy];
    history->shifts = room_for_one_more(history->shifts, history->shift_count, sizeof *history->shifts);
    history->shifts[history->shift_count++] = (struct shift){
        trial->chart,
        trial->member,
        change->is_drift,
        outcome == JUDGED_WORSE,
        .lasts = change->ended == NONE && has_recent_value(history, trial->chart, trial->member),
        .prior = points[change->first - 1],
        .first = points[change->first],
        .last = points[change->last],
        .ended = change->ended == NONE ? NONE : points[change->ended].result,
        .before = trial->chart->scale * before,
        .after = trial->chart->scale * after,
        .loss = (score_of(scale, before) - score_of(scale, after)) / log(scale->factor)};
    struct member *member = trial->member;
    if (outcome == JUDGED_WORSE && member->first_loss == NONE)
        member->first_loss = points[change->first].result;
    if (change->ended == NONE && outcome > member->outcome)
        member->outcome = outcome;
}

static void fit(struct history *history, const struct trial *trial)
{
    struct change *changes = memory_allocate(trial->series.count, sizeof *changes);
    int count = changes_find(trial->fitted, trial->series.count, trial->sensitivity, changes);
    for (int i = 0; i < count; i++)
        judge_change(history, trial, &changes[i]);
    memory_free(changes);
}

/* The machine is fitted by its members' common move. */
static void fit_machine(struct history *history, const struct columns *columns, struct trial trial)
{
    trial.member = &trial.chart->machine;
    trial.series = (struct series){0, memory_allocate(columns->count, sizeof(struct observation))};
    for (int i = 0; i < columns->count; i++) {
        const struct observation *point = &trial.member->series.points[i];
        if (!columns->items[i].is_whole)
            continue;
        trial.error = trial.chart->member_count ? past_error_of_change(history->past, &trial.member->series)
                                                : columns->items[i].error;
        trial.fitted[trial.series.count] = columns->items[i].common;
        trial.offsets[trial.series.count] = score_of(columns->scale, point->value) - columns->items[i].common;
        trial.series.points[trial.series.count++] = *point;
    }
    trial.sensitivity.scatter = scatter_of_series(trial.fitted, trial.series.count);
    trial.sensitivity.false_alarms = trial.policy.false_alarms / history->past->trend_count;
    fit(history, &trial);
    memory_free(trial.series.points);
}

static void fit_members(struct history *history, const struct columns *columns, struct trial trial,
                        int all_members)
{
    double *common = memory_allocate(history->past->count, sizeof *common);
    for (int i = 0; i < columns->count; i++)
        common[columns->items[i].result] = columns->items[i].common;
    trial.sensitivity.false_alarms = trial.policy.false_alarms / all_members;
    for (int index = 0; index < trial.chart->member_count; index++) {
        trial.member = &trial.chart->members[index];
        trial.series = trial.member->series;
        for (int i = 0; i < trial.series.count; i++) {
            trial.offsets[i] = common[trial.series.points[i].result];
            trial.fitted[i] = score_of(columns->scale, trial.series.points[i].value) - trial.offsets[i];
        }
        double own = scatter_of_series(trial.fitted, trial.series.count);
        trial.sensitivity.scatter =
            columns->scatter > 0 ? scatter_among_peers(own, trial.series.count, columns->scatter) : own;
        trial.error = past_error_of_change(history->past, &trial.series);
        fit(history, &trial);
    }
    memory_free(common);
}

/* A member also has the losses of what it is judged with: the machine's, or for a node its devices'. */
static void inherit(struct member *member, const struct member *from)
{
    if (from->first_loss != NONE && (member->first_loss == NONE || from->first_loss < member->first_loss))
        member->first_loss = from->first_loss;
}

static void set_reference(struct member *member, double *scratch)
{
    const struct observation *begin = member->series.points, *end = begin;
    while (end < begin + member->series.count && end->result < member->first_loss)
        end++;
    member->reference =
        end == begin
            ? member->usual
            : median_between(end - begin > NEARBY_VALUES ? end - NEARBY_VALUES : begin, end, scratch);
}

static double latest_of(const struct member *member)
{
    return member->series.points[member->series.count - 1].value;
}

/* A member shares the outcome of what it is judged with only as far as its own figure shows it. */
static void share_outcome(const struct history *history, const struct chart *chart, struct member *member,
                          enum judged outcome)
{
    struct policy policy = past_policy(chart->metric.policy, history->thresholds);
    if (outcome > member->outcome &&
        judge_limit(&policy, latest_of(member), member->reference).outcome == outcome)
        member->outcome = outcome;
}

static int by_falling_loss(const void *left, const void *right, void *context)
{
    const struct chart *chart = context;
    const struct policy *scale = &policies[chart->metric.policy];
    const struct member *a = &chart->members[*(const int *)left], *b = &chart->members[*(const int *)right];
    double more = score_of(scale, a->reference) - score_of(scale, latest_of(a)) -
                  (score_of(scale, b->reference) - score_of(scale, latest_of(b)));
    return more != 0 ? (more < 0) - (more > 0) : (a > b) - (a < b);
}

static void finish_chart(const struct history *history, struct chart *chart, double *scratch)
{
    set_reference(&chart->machine, scratch);
    chart->order = memory_allocate(chart->member_count, sizeof *chart->order);
    for (int i = 0; i < chart->member_count; i++) {
        inherit(&chart->members[i], &chart->machine);
        set_reference(&chart->members[i], scratch);
        share_outcome(history, chart, &chart->members[i], chart->machine.outcome);
        chart->order[i] = i;
    }
    qsort_r(chart->order, chart->member_count, sizeof *chart->order, by_falling_loss, chart);
    for (int i = 0; i < chart->member_count; i++)
        chart->members[chart->order[i]].place = i;
}

static struct trend mean_by_node(const struct columns *columns)
{
    const struct past *past = columns->past;
    struct trend nodes = {0};
    int *counts = memory_allocate(past->catalog.inventory.host_count, sizeof *counts);
    for (const struct cell *cell = columns->cells; cell < columns->items[columns->count - 1].end; cell++) {
        int host = past_slot(past, cell->point)->host;
        struct observation *mean = trend_add_point(&nodes, host, *cell->point);
        counts[host] = mean->sample == cell->point->sample ? 1 : counts[host] + 1;
        mean->value += (cell->point->value - mean->value) / counts[host];
    }
    memory_free(counts);
    return nodes;
}

static void add_node_means(struct history *history, const struct chart *devices, struct trend nodes)
{
    if (nodes.count < 2 || nodes.count >= devices->member_count) {
        trend_free(&nodes);
        return;
    }
    struct chart *chart = &history->charts[history->chart_count++];
    *chart = (struct chart){devices->metric, .node_means = nodes};
    chart->metric.name = "Mean of a node's devices";
    chart->metric.subject = SUBJECT_NODE;
    struct columns columns = columns_of(history->past, &nodes, &chart->metric);
    fill_chart(chart, &columns);
    inherit(&chart->machine, &devices->machine);
    chart->machine.outcome = devices->machine.outcome;
    for (const struct member *device = devices->members; device < devices->members + devices->member_count;
         device++) {
        const struct slot *slot = past_slot(history->past, &device->series.points[device->series.count - 1]);
        struct member *node = &chart->members[nodes.of_member[slot->host] - 1];
        inherit(node, device);
        set_reference(node, columns.scratch);
        share_outcome(history, chart, node, device->outcome);
    }
    finish_chart(history, chart, columns.scratch);
    columns_free(&columns);
}

static void add_charts(struct history *history, const struct metric *metric, const struct trend *trend,
                       int all_members)
{
    struct chart *chart = &history->charts[history->chart_count++];
    chart->metric = *metric;
    struct columns columns = columns_of(history->past, trend, metric);
    struct trial trial = {chart, .fitted = memory_allocate(columns.count, sizeof(double)),
                          .offsets = memory_allocate(columns.count, sizeof(double)),
                          .policy = past_policy(metric->policy, history->thresholds)};
    trial.sensitivity.allowed_loss = log(trial.policy.factor);
    columns.scatter = pooled_scatter(&columns);
    find_common(&columns, metric->subject == SUBJECT_JOB, trial.sensitivity.allowed_loss);
    fill_chart(chart, &columns);
    fit_machine(history, &columns, trial);
    fit_members(history, &columns, trial, all_members);
    finish_chart(history, chart, columns.scratch);
    for (const struct series *series = trend->series; series < trend->series + trend->count; series++) {
        const struct observation *last = &series->points[series->count - 1];
        history->has_past |= series->count > 1 && is_recent(history->recency, last->result, NONE);
    }
    if (metric->subject == SUBJECT_DEVICE)
        add_node_means(history, chart, mean_by_node(&columns));
    memory_free(trial.fitted);
    memory_free(trial.offsets);
    columns_free(&columns);
}

static struct history judge_all(struct past *past, struct thresholds thresholds)
{
    past_give_job_figures_to_nodes(past);
    past_index(past);
    struct history history = {past, thresholds, recency_of(past),
                              .charts = memory_allocate(past->trend_count, 2 * sizeof(struct chart))};
    int all_members = 0;
    for (int i = 0; i < past->trend_count; i++)
        if (past->catalog.metrics[i].subject != SUBJECT_JOB &&
            past->catalog.metrics[i].aspect <= ASPECT_NOISE)
            all_members += past->trends[i].count;
    for (enum aspect aspect = ASPECT_RATING; aspect <= ASPECT_NOISE; aspect++)
        for (int i = 0; i < past->trend_count; i++)
            if (past->catalog.metrics[i].aspect == aspect && past->trends[i].count > 0)
                add_charts(&history, &past->catalog.metrics[i], &past->trends[i], all_members);
    history_make_findings(&history);
    history.is_worse = history.finding_count > 0 && history.findings[0].is_worse && history.findings[0].lasts;
    const struct damaged_file *damaged = newest_damaged_file(history.recency);
    history.unreadable = damaged ? damaged->why : NULL;
    return history;
}

/* A result from a clock that runs ahead must not hide the results that are really the newest. If it is worse
   itself, that counts whenever it was made. */
struct history history_of(struct past *past, struct thresholds thresholds, double now)
{
    struct history history = judge_all(past, thresholds);
    double tomorrow = now + DAY_SECONDS;
    if (history.is_worse || past->results[past->count - 1].seconds <= tomorrow ||
        past->results[0].seconds > tomorrow)
        return history;
    history_free(&history);
    while (past->results[past->count - 1].seconds > tomorrow) {
        const struct past_result *result = &past->results[past->count - 1];
        struct message text;
        message_set(&text, "%.600s is dated %.30s, which lies in the future. It is skipped", result->path,
                    result->digest.date);
        message_print(&text);
        past_drop_last(past);
    }
    return judge_all(past, thresholds);
}

void history_free(struct history *history)
{
    for (struct chart *chart = history->charts; chart < history->charts + history->chart_count; chart++) {
        memory_free(chart->machine.series.points);
        memory_free(chart->members);
        memory_free(chart->order);
        trend_free(&chart->node_means);
    }
    for (int i = 0; i < history->finding_count; i++)
        names_free(&history->findings[i].hosts);
    recency_free(history->recency);
    memory_free(history->charts);
    memory_free(history->shifts);
    memory_free(history->findings);
    memory_free(history->changed);
}
