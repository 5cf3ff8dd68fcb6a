#include "judge/past.h"

#include "judge/changes.h"
#include "results/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { READING_THREADS = 4 };

struct past_result *past_add(struct past *past, const struct tables *tables, const char *path)
{
    struct digest digest = digest_of(&past->catalog, tables);
    past->results = room_for_one_more(past->results, past->count, sizeof *past->results);
    past->results[past->count] = (struct past_result){digest, names_keep(&past->catalog.texts, path),
                                                      .seconds = seconds_of_date(digest.date)};
    return &past->results[past->count++];
}

void past_drop_last(struct past *past)
{
    digest_free(&past->results[--past->count].digest);
}

static int by_date(const void *left, const void *right)
{
    const struct past_result *a = left, *b = right;
    int order = (a->seconds > b->seconds) - (a->seconds < b->seconds);
    return order ? order : strverscmp(a->path, b->path);
}

static bool is_copy(const struct digest *a, const struct digest *b)
{
    bool is_same = a->sample_count == b->sample_count && a->slots.count == b->slots.count &&
                   a->finding_count == b->finding_count && a->failures == b->failures;
    for (int i = 0; is_same && i < a->sample_count; i++)
        is_same = a->samples[i].metric == b->samples[i].metric && a->samples[i].value == b->samples[i].value;
    for (int i = 0; is_same && i < a->slots.count; i++)
        is_same = a->slots.items[i].place == b->slots.items[i].place;
    for (int i = 0; is_same && i < a->finding_count; i++)
        is_same = a->findings[i].kind == b->findings[i].kind && a->findings[i].text == b->findings[i].text;
    return is_same;
}

/* A copy or link, such as latest.json, would make the figures seem steadier than they are. */
static void drop_copies(struct past *past)
{
    int kept = 0;
    for (int i = 0; i < past->count; i++) {
        struct digest *digest = &past->results[i].digest;
        bool is_known = false;
        for (int other = kept - 1;
             other >= 0 && !is_known && past->results[other].seconds == past->results[i].seconds; other--)
            is_known = is_copy(&past->results[other].digest, digest);
        if (is_known)
            digest_free(digest);
        else
            past->results[kept++] = past->results[i];
    }
    past->count = kept;
}

static void count_gpus(struct past *past)
{
    past->host_count = past->catalog.inventory.host_count;
    past->gpus = memory_resize(past->gpus, past->host_count, sizeof *past->gpus);
    int *gpus = memory_allocate(past->host_count, sizeof *gpus);
    for (int result = 0; result < past->count; result++) {
        const struct slots *slots = &past->results[result].digest.slots;
        for (const struct slot *slot = slots->items; slot < slots->items + slots->count; slot++)
            gpus[slot->host] += slot->is_gpu && slot->is_first_sharer;
        for (const struct slot *slot = slots->items; slot < slots->items + slots->count; slot++) {
            if (gpus[slot->host] > past->gpus[slot->host])
                past->gpus[slot->host] = gpus[slot->host];
            gpus[slot->host] = 0;
        }
    }
    memory_free(gpus);
}

void past_sort(struct past *past)
{
    if (past->count > 0)
        qsort(past->results, past->count, sizeof *past->results, by_date);
    drop_copies(past);
    count_gpus(past);
}

int past_gpus(const struct past *past, const char *host)
{
    int number = host_of_name(&past->catalog.inventory, host);
    return number != NONE && number < past->host_count ? past->gpus[number] : 0;
}

struct reading {
    struct past *past;
    double since; /* or NaN */
    int earlier_results;
};

static void take_file(void *context, const struct stored_file *file)
{
    struct reading *reading = context;
    struct past *past = reading->past;
    if (file->seconds < reading->since) {
        reading->earlier_results++;
    } else if (file->tables) {
        past_add(past, file->tables, file->path)->modified = file->modified;
    } else {
        past->damaged = room_for_one_more(past->damaged, past->damaged_count, sizeof *past->damaged);
        past->damaged[past->damaged_count++] = (struct damaged_file){
            names_keep(&past->catalog.texts, file->why), names_keep(&past->catalog.texts, file->only_host),
            file->seconds, file->modified};
    }
}

static struct past *read_past(const char *const *paths, int count, const char *since, int threads,
                              struct message *why)
{
    struct reading reading = {memory_allocate(1, sizeof *reading.past), .since = seconds_of_date(since)};
    if (stored_visit(paths, count, threads, take_file, &reading, why)) {
        past_sort(reading.past);
        if (reading.past->count > 0)
            return reading.past;
        message_set(why, "found no result%s%s in %.600s%s", reading.earlier_results ? " since " : "",
                    reading.earlier_results ? since : "", paths[0], count > 1 ? " or the other paths" : "");
    }
    past_free(reading.past);
    return NULL;
}

struct past *past_read(const char *const *paths, int count, struct message *why)
{
    return read_past(paths, count, "", 1, why);
}

struct past *past_read_since(const char *const *paths, int count, const char *since, struct message *why)
{
    return read_past(paths, count, since, READING_THREADS, why);
}

struct observation *trend_add_point(struct trend *trend, int member, struct observation point)
{
    if (member >= trend->member_count) {
        trend->member_count = 2 * member + 1;
        trend->of_member = memory_resize(trend->of_member, trend->member_count, sizeof(int));
    }
    if (trend->of_member[member] == 0) {
        trend->series = room_for_one_more(trend->series, trend->count, sizeof *trend->series);
        trend->of_member[member] = ++trend->count;
    }
    struct series *series = &trend->series[trend->of_member[member] - 1];
    if (series->count == 0 || series->points[series->count - 1].result != point.result) {
        series->points = room_for_one_more(series->points, series->count, sizeof point);
        series->points[series->count++] = point;
    }
    return &series->points[series->count - 1];
}

void trend_free(struct trend *trend)
{
    for (int i = 0; i < trend->count; i++)
        memory_free(trend->series[i].points);
    memory_free(trend->series);
    memory_free(trend->of_member);
    *trend = (struct trend){0};
}

static void free_trends(struct past *past)
{
    for (int i = 0; i < past->trend_count; i++)
        trend_free(&past->trends[i]);
    memory_free(past->trends);
}

static int member_in_slot(const struct past *past, int metric, const struct slot *slot)
{
    return past->catalog.metrics[metric].subject == SUBJECT_NODE
               ? slot->host
               : past->catalog.inventory.lineages[slot->device];
}

static int member_of(const struct past *past, const struct slot *slots, const struct sample *sample,
                     struct names *links)
{
    enum subject subject = past->catalog.metrics[sample->metric].subject;
    if (subject == SUBJECT_JOB)
        return sample->row + 1;
    int member = member_in_slot(past, sample->metric, &slots[sample->slot]);
    if (subject != SUBJECT_LINK)
        return member;
    struct message link;
    message_set(&link, "%d %d", member, member_in_slot(past, sample->metric, &slots[sample->row]));
    return names_add(links, link.text);
}

void past_give_job_figures_to_nodes(struct past *past)
{
    bool *is_seen = memory_allocate(past->catalog.inventory.host_count, sizeof *is_seen), recurs = false;
    int hosts = 0;
    for (const struct past_result *result = past->results; result < past->results + past->count; result++) {
        if (result->digest.node_count != 1)
            continue;
        bool *seen = &is_seen[result->digest.slots.items->host];
        recurs |= *seen;
        hosts += !*seen;
        *seen = true;
    }
    for (int i = 0; i < past->catalog.metric_keys.count; i++)
        if (past->catalog.metrics[i].is_of_one_node)
            past->catalog.metrics[i].subject = recurs && hosts > 1 ? SUBJECT_NODE : SUBJECT_JOB;
    memory_free(is_seen);
}

void past_index(struct past *past)
{
    struct slots **slots = memory_allocate(past->count, sizeof(struct slots *));
    for (int result = 0; result < past->count; result++)
        slots[result] = &past->results[result].digest.slots;
    inventory_trace(&past->catalog.inventory, slots, past->count);
    free_trends(past);
    past->trend_count = past->catalog.metric_keys.count;
    past->trends = memory_allocate(past->trend_count, sizeof *past->trends);
    struct names links = {0};
    for (int result = 0; result < past->count; result++) {
        const struct digest *digest = &past->results[result].digest;
        for (int i = 0; i < digest->sample_count; i++) {
            const struct sample *sample = &digest->samples[i];
            trend_add_point(&past->trends[sample->metric],
                            member_of(past, slots[result]->items, sample, &links),
                            (struct observation){result, i, sample->value});
        }
    }
    names_free(&links);
    memory_free(slots);
}

void past_free(struct past *past)
{
    if (!past)
        return;
    while (past->count > 0)
        past_drop_last(past);
    free_trends(past);
    memory_free(past->results);
    memory_free(past->damaged);
    memory_free(past->gpus);
    catalog_free(&past->catalog);
    memory_free(past);
}

const struct sample *past_sample(const struct past *past, const struct observation *point)
{
    return &past->results[point->result].digest.samples[point->sample];
}

const struct slot *past_slot(const struct past *past, const struct observation *point)
{
    return &past->results[point->result].digest.slots.items[past_sample(past, point)->slot];
}

const struct series *past_series(const struct past *past, int metric, const struct slot *slot)
{
    const struct trend *trend = &past->trends[metric];
    int member = member_in_slot(past, metric, slot);
    return member < trend->member_count && trend->of_member[member]
               ? &trend->series[trend->of_member[member] - 1]
               : NULL;
}

/* In whole percents, as the options take them. */
struct thresholds usual_thresholds(void)
{
    return (struct thresholds){round(100 - 100 / policies[POLICY_PAST_RATING].factor) / 100,
                               round(100 * policies[POLICY_PAST_TIME].factor - 100) / 100};
}

struct policy past_policy(enum policy_name name, struct thresholds thresholds)
{
    double share = name == POLICY_PAST_RATING ? thresholds.rating : thresholds.network;
    struct policy policy = policy_with_threshold(policies[name], share);
    bool is_lenient =
        name == POLICY_PAST_ROW_RATE || name == POLICY_PAST_ROW_TIME || name == POLICY_PAST_TAIL;
    if (is_lenient) {
        policy.factor = fmax(policy.factor, policies[name].factor);
        policy.most_factor = policies[name].most_factor;
    }
    return policy;
}

/* A smaller message takes no longer, so a link's rate falls at most as the size does. A collective may take
   another algorithm on another number of ranks, and takes longer on more. */
double past_excuse_for_size(const struct past *past, const struct metric *metric, int before, int after)
{
    const struct digest *old = &past->results[before].digest, *now = &past->results[after].digest;
    if (metric->buffers) {
        double ratio = old->message_bytes[metric->buffers - 1] / now->message_bytes[metric->buffers - 1];
        return ratio > 0 && isfinite(ratio) && ratio != 1
                   ? fmax(ratio, 1 / ratio) * policies[metric->policy].factor
                   : 1;
    }
    double growth = (double)now->slots.count / old->slots.count;
    return metric->ranks > 0 && !metric->is_per_rank && growth != 1 ? 2 * fmax(growth, 1) : 1;
}

double past_error_of_change(const struct past *past, const struct series *series)
{
    const struct observation *last = &series->points[series->count - 1];
    return series->count > 1
               ? error_of_change(past_sample(past, last - 1)->error, past_sample(past, last)->error)
               : NAN;
}
