/* Turns the trends into charts, and finds their steps and drifts. What most of the machine does at once is
   the machine's change, and each node or device is judged on the rest. */
#include "judge/history.h"

#include "judge/changes.h"

#include <math.h>
#include <stdlib.h>

/* How many of a member's first values set its level, and how many beside a change set the machine's. */
enum { LEVEL_VALUES = 10, NEARBY_VALUES = 9 };

static const struct seat *seat_at(const struct past *past, const struct observation *point)
{
    return &past->results[point->result].digest.seats.items[point->seat];
}

/* The points of a trend's series, result by result. */
struct columns {
    int *begins; /* for each result and one more */
    struct cell {
        int series, index;
    } * cells;
};

static struct columns columns_of(const struct past *past, const struct trend *trend)
{
    struct columns columns = {.begins = memory_allocate(past->count + 2, sizeof(int))};
    for (const struct series *series = trend->series; series < trend->series + trend->count; series++)
        for (int i = 0; i < series->count; i++)
            columns.begins[series->points[i].result + 2]++;
    for (int result = 0; result < past->count; result++)
        columns.begins[result + 2] += columns.begins[result + 1];
    columns.cells = memory_allocate(columns.begins[past->count + 1], sizeof *columns.cells);
    for (int series = 0; series < trend->count; series++)
        for (int i = 0; i < trend->series[series].count; i++)
            columns.cells[columns.begins[trend->series[series].points[i].result + 1]++] =
                (struct cell){series, i};
    return columns;
}

static void columns_free(struct columns *columns)
{
    memory_free(columns->begins);
    memory_free(columns->cells);
}

static const struct observation *point_of(const struct trend *trend, struct cell cell)
{
    return &trend->series[cell.series].points[cell.index];
}

static struct member member_of(const struct past *past, const struct measure *measure,
                               const struct series *series, double *scratch)
{
    const struct inventory *inventory = &past->catalog.inventory;
    const struct observation *last = &series->points[series->count - 1];
    for (int i = 0; i < series->count; i++)
        scratch[i] = series->points[i].value;
    return (struct member){series, inventory->hosts.texts[seat_at(past, last)->host],
                           measure->scope == SCOPE_DEVICE ? inventory->names.texts[seat_at(past, last)->label]
                                                          : NULL,
                           median_of(scratch, series->count), last->value};
}

static int by_falling_loss(const void *left, const void *right, void *measure)
{
    const struct member *a = left, *b = right;
    double more = merit_of(measure, a->usual) - merit_of(measure, a->latest) -
                  (merit_of(measure, b->usual) - merit_of(measure, b->latest));
    return more != 0 ? (more < 0) - (more > 0) : (a->series > b->series) - (a->series < b->series);
}

static void fill_chart(const struct past *past, const struct trend *trend, const struct columns *columns,
                       struct chart *chart)
{
    double *scratch = memory_allocate(trend->count + past->count, sizeof *scratch);
    for (int result = 0; result < past->count; result++) {
        int count = columns->begins[result + 1] - columns->begins[result];
        for (int i = 0; i < count; i++)
            scratch[i] = point_of(trend, columns->cells[columns->begins[result] + i])->value;
        if (count == 0)
            continue;
        chart->results = room_for_one_more(chart->results, chart->count, sizeof *chart->results);
        chart->values = room_for_one_more(chart->values, chart->count, sizeof *chart->values);
        chart->results[chart->count] = result;
        chart->values[chart->count++] = median_of(scratch, count);
        int scale = chart->measure.is_per_rank ? past->results[result].digest.seats.count : 1;
        chart->is_scaled |= chart->count > 1 && scale != chart->scale;
        chart->scale = scale;
    }
    chart->usual = median_of(chart->values, chart->count);
    chart->member_count = chart->measure.scope == SCOPE_MACHINE ? 0 : trend->count;
    chart->members = memory_allocate(chart->member_count, sizeof *chart->members);
    for (int i = 0; i < chart->member_count; i++)
        chart->members[i] = member_of(past, &chart->measure, &trend->series[i], scratch);
    qsort_r(chart->members, chart->member_count, sizeof *chart->members, by_falling_loss, &chart->measure);
    memory_free(scratch);
}

static struct trend mean_by_node(const struct past *past, const struct trend *devices,
                                 const struct columns *columns)
{
    struct trend nodes = {0};
    int *counts = memory_allocate(past->catalog.inventory.hosts.count, sizeof *counts);
    for (const struct cell *cell = columns->cells; cell < columns->cells + columns->begins[past->count];
         cell++) {
        const struct observation *point = point_of(devices, *cell);
        int host = seat_at(past, point)->host;
        struct observation *mean = trend_add_point(&nodes, host, *point);
        counts[host] = mean->seat == point->seat ? 1 : counts[host] + 1;
        mean->value += (point->value - mean->value) / counts[host];
    }
    memory_free(counts);
    return nodes;
}

static struct chart *add_chart(struct history *history, struct measure measure)
{
    struct chart *chart = &history->charts[history->chart_count++];
    chart->measure = measure;
    return chart;
}

static void add_charts(struct history *history, const struct measure *measure, const struct trend *trend)
{
    const struct past *past = history->past;
    struct columns columns = columns_of(past, trend);
    fill_chart(past, trend, &columns, add_chart(history, *measure));
    struct trend nodes =
        measure->scope == SCOPE_DEVICE ? mean_by_node(past, trend, &columns) : (struct trend){0};
    columns_free(&columns);
    if (nodes.count < 2 || nodes.count >= trend->count) {
        trend_free(&nodes);
        return;
    }
    struct chart *chart = add_chart(history, *measure);
    chart->measure.name = "Mean of a node's devices";
    chart->measure.scope = SCOPE_NODE;
    chart->node_means = nodes;
    columns = columns_of(past, &nodes);
    fill_chart(past, &nodes, &columns, chart);
    columns_free(&columns);
}

static void make_charts(struct history *history)
{
    const struct past *past = history->past;
    history->charts = memory_allocate(2 * past->trend_count, sizeof *history->charts);
    for (enum aspect aspect = ASPECT_RATING; aspect <= ASPECT_NOISE; aspect++)
        for (int i = 0; i < past->trend_count; i++)
            if (past->catalog.measures[i].aspect == aspect && past->trends[i].count > 0)
                add_charts(history, &past->catalog.measures[i], &past->trends[i]);
}

/* A chart's members beside each other. All figures are merits. */
struct crowd {
    const struct chart *chart;
    struct trend trend; /* the members' series, in their order */
    struct columns columns;
    double *scratch;
    double scatter; /* of a member about the machine; 0 if unknown */
    double *common; /* for each result, how far the machine as a whole has moved */
    bool *is_whole; /* for each result, whether it covers enough of the machine to tell that */
};

static double merit_at(const struct crowd *crowd, struct cell cell)
{
    return merit_of(&crowd->chart->measure, point_of(&crowd->trend, cell)->value);
}

/* From each member's move since its last value. That needs no more than two results. */
static double pooled_scatter(const struct crowd *crowd)
{
    double *scatters = memory_allocate(crowd->chart->count, sizeof *scatters);
    int known = 0;
    for (const int *result = crowd->chart->results; result < crowd->chart->results + crowd->chart->count;
         result++) {
        int count = 0;
        for (int i = crowd->columns.begins[*result]; i < crowd->columns.begins[*result + 1]; i++) {
            struct cell cell = crowd->columns.cells[i];
            if (cell.index > 0)
                crowd->scratch[count++] =
                    merit_at(crowd, cell) - merit_at(crowd, (struct cell){cell.series, cell.index - 1});
        }
        if (count >= CROWD)
            scatters[known++] = scatter_of_crowd(crowd->scratch, count) / M_SQRT2;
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

/* Each member counts by its move from its own first values, so it does not matter which of them are drained.
 */
static void find_common(struct crowd *crowd, double allowed)
{
    struct level {
        double merit;
        int values;
    } *levels = memory_allocate(crowd->trend.count, sizeof *levels);
    double band = fmax(5 * crowd->scatter, allowed / 2), common = 0;
    for (const int *result = crowd->chart->results; result < crowd->chart->results + crowd->chart->count;
         result++) {
        const struct cell *begin = crowd->columns.cells + crowd->columns.begins[*result];
        const struct cell *end = crowd->columns.cells + crowd->columns.begins[*result + 1];
        int count = 0;
        for (const struct cell *cell = begin; cell < end; cell++)
            if (levels[cell->series].values > 0)
                crowd->scratch[count++] = merit_at(crowd, *cell) - levels[cell->series].merit;
        crowd->is_whole[*result] = end - begin >= CROWD && 2 * (end - begin) >= crowd->trend.count;
        if (crowd->is_whole[*result] && count >= CROWD)
            common = common_move(crowd->scratch, count, band);
        crowd->common[*result] = common;
        for (const struct cell *cell = begin; cell < end; cell++) {
            struct level *level = &levels[cell->series];
            double move = merit_at(crowd, *cell) - common - level->merit;
            if (level->values == 0 || (level->values < LEVEL_VALUES && fabs(move) <= band))
                level->merit += move / ++level->values;
        }
    }
    memory_free(levels);
}

/* A series as it is judged, and what must be added to that to give the merits of its points. */
struct trial {
    int chart, member;
    int count;
    const struct observation *points;
    double *judged, *offsets;
    struct sensitivity sensitivity;
};

static double offset_between(const struct trial *trial, int begin, int end)
{
    return median_of(trial->offsets + begin, end - begin);
}

/* A change counts only if the figure itself shows it, and not just because the others moved. */
static void add_shift(const struct history *history, const struct trial *trial, const struct change *change,
                      struct shifts *shifts)
{
    int early = (int)fmax(change->since, change->first - NEARBY_VALUES);
    int begin = change->is_drift ? (int)fmax(change->first, change->last + 1 - NEARBY_VALUES) : change->last;
    double before = change->before + offset_between(trial, early, change->first);
    double after =
        change->after + offset_between(trial, begin, (int)fmin(change->until, begin + NEARBY_VALUES));
    if (!((after - before) * copysign(1, change->after - change->before) > trial->sensitivity.allowed_loss))
        return;
    const struct chart *chart = &history->charts[trial->chart];
    const struct observation *points = trial->points, *newest = &points[trial->count - 1];
    shifts->items = room_for_one_more(shifts->items, shifts->count, sizeof *shifts->items);
    shifts->items[shifts->count++] =
        (struct shift){.chart = trial->chart,
                       .member = trial->member,
                       .is_drift = change->is_drift,
                       .is_worse = after < before,
                       .lasts = change->ended == NONE && history->is_newest[newest->result],
                       .prior = points[change->first - 1],
                       .first = points[change->first],
                       .last = points[change->last],
                       .newest = *newest,
                       .ended = change->ended == NONE ? NONE : points[change->ended].result,
                       .before = chart->scale * value_of_merit(&chart->measure, before),
                       .after = chart->scale * value_of_merit(&chart->measure, after),
                       .loss = before - after};
}

static void try_series(const struct history *history, const struct trial *trial, struct shifts *shifts)
{
    struct change *changes = memory_allocate(trial->count, sizeof *changes);
    int count = changes_find(trial->judged, trial->count, trial->sensitivity, changes);
    for (int i = 0; i < count; i++)
        add_shift(history, trial, &changes[i], shifts);
    memory_free(changes);
}

/* A figure of the machine's own is judged as it is, and one of its members by their common move. */
static void try_machine(const struct history *history, const struct crowd *crowd, struct trial trial,
                        struct shifts *shifts)
{
    const struct chart *chart = &history->charts[trial.chart];
    struct observation *points = memory_allocate(chart->count, sizeof *points);
    trial.points = points;
    for (int i = 0; i < chart->count; i++) {
        int result = chart->results[i];
        if (chart->member_count > 0 && !crowd->is_whole[result])
            continue;
        double merit = merit_of(&chart->measure, chart->values[i]);
        points[trial.count] = (struct observation){result, NONE, chart->values[i]};
        trial.judged[trial.count] = chart->member_count > 0 ? crowd->common[result] : merit;
        trial.offsets[trial.count] = merit - trial.judged[trial.count];
        trial.count++;
    }
    trial.sensitivity.scatter = scatter_of_series(trial.judged, trial.count);
    try_series(history, &trial, shifts);
    memory_free(points);
}

static void try_member(const struct history *history, const struct crowd *crowd, struct trial trial,
                       struct shifts *shifts)
{
    const struct series *series = &crowd->trend.series[trial.member];
    trial.points = series->points;
    trial.count = series->count;
    for (int i = 0; i < series->count; i++) {
        trial.offsets[i] = crowd->common[series->points[i].result];
        trial.judged[i] = merit_of(&crowd->chart->measure, series->points[i].value) - trial.offsets[i];
    }
    double own = scatter_of_series(trial.judged, trial.count);
    trial.sensitivity.scatter =
        crowd->scatter > 0 ? scatter_among_peers(own, trial.count, crowd->scatter) : own;
    try_series(history, &trial, shifts);
}

static void try_chart(const struct history *history, int index, int all_members, struct shifts *shifts)
{
    const struct past *past = history->past;
    const struct chart *chart = &history->charts[index];
    struct crowd crowd = {
        .chart = chart,
        .trend = {chart->member_count, .series = memory_allocate(chart->member_count, sizeof(struct series))},
        .scratch = memory_allocate(chart->member_count, sizeof(double)),
        .common = memory_allocate(past->count, sizeof(double)),
        .is_whole = memory_allocate(past->count, sizeof(bool))};
    for (int i = 0; i < chart->member_count; i++)
        crowd.trend.series[i] = *chart->members[i].series;
    crowd.columns = columns_of(past, &crowd.trend);
    crowd.scatter = pooled_scatter(&crowd);
    struct trial trial = {.chart = index,
                          .member = NONE,
                          .judged = memory_allocate(chart->count, sizeof(double)),
                          .offsets = memory_allocate(chart->count, sizeof(double)),
                          .sensitivity = {.allowed_loss = allowed_loss(&chart->measure, history->thresholds),
                                          .series_count = history->chart_count}};
    find_common(&crowd, trial.sensitivity.allowed_loss);
    try_machine(history, &crowd, trial, shifts);
    trial.sensitivity.series_count = all_members;
    for (trial.member = 0; trial.member < chart->member_count; trial.member++)
        try_member(history, &crowd, trial, shifts);
    columns_free(&crowd.columns);
    void *blocks[] = {crowd.trend.series, crowd.scratch, crowd.common,
                      crowd.is_whole,     trial.judged,  trial.offsets};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        memory_free(blocks[i]);
}

/* Too few nodes cannot tell the machine's move from their own, but their many devices can. */
static bool is_of_the_machine(const struct history *history, const struct shift *shift,
                              const struct shifts *shifts)
{
    const struct chart *chart = &history->charts[shift->chart];
    if (shift->member == NONE || chart->member_count >= CROWD)
        return false;
    for (const struct shift *other = shifts->items; other < shifts->items + shifts->count; other++) {
        const struct chart *of_other = &history->charts[other->chart];
        if (other->member == NONE && of_other->member_count > 0 &&
            of_other->measure.aspect == chart->measure.aspect && other->first.result <= shift->last.result &&
            shift->first.result <= other->last.result && other->lasts == shift->lasts &&
            fabs(other->loss - shift->loss) <= allowed_loss(&chart->measure, history->thresholds))
            return true;
    }
    return false;
}

static struct shifts find_shifts(const struct history *history)
{
    int all_members = 0;
    for (int i = 0; i < history->chart_count; i++)
        all_members += history->charts[i].member_count - history->charts[i].node_means.count;
    struct shifts shifts = {0};
    for (int i = 0; i < history->chart_count; i++)
        if (history->charts[i].node_means.count == 0)
            try_chart(history, i, all_members, &shifts);
    struct shifts own = {0, memory_allocate(shifts.count, sizeof *own.items)};
    for (const struct shift *shift = shifts.items; shift < shifts.items + shifts.count; shift++)
        if (!is_of_the_machine(history, shift, &shifts))
            own.items[own.count++] = *shift;
    memory_free(shifts.items);
    return own;
}

void history_judge(const struct past *past, struct thresholds thresholds, struct history *history)
{
    *history = (struct history){.past = past, .thresholds = thresholds, .is_newest = past_newest(past)};
    make_charts(history);
    for (const struct chart *chart = history->charts; chart < history->charts + history->chart_count;
         chart++) {
        history->has_past |= chart->member_count == 0 && chart->count > 1 &&
                             history->is_newest[chart->results[chart->count - 1]];
        for (int i = 0; i < chart->member_count; i++) {
            const struct series *series = chart->members[i].series;
            history->has_past |=
                series->count > 1 && history->is_newest[series->points[series->count - 1].result];
        }
    }
    struct shifts shifts = find_shifts(history);
    history_make_findings(history, &shifts);
    memory_free(shifts.items);
    history->is_worse =
        history->finding_count > 0 && history->findings[0].is_worse && history->findings[0].lasts;
}

void history_free(struct history *history)
{
    for (struct chart *chart = history->charts; chart < history->charts + history->chart_count; chart++) {
        memory_free(chart->results);
        memory_free(chart->values);
        memory_free(chart->members);
        trend_free(&chart->node_means);
    }
    for (int i = 0; i < history->finding_count; i++) {
        json_decref(history->findings[i].hosts);
        json_decref(history->findings[i].members);
    }
    memory_free(history->charts);
    memory_free(history->findings);
    memory_free(history->is_newest);
    memory_free(history->changed);
}
