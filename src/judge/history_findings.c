/* Puts shifts and faults into words, one finding for each cause, with what else changed then. */
#include "judge/history.h"

#include "base/figures.h"
#include "judge/changes.h"
#include "judge/faults.h"
#include "judge/recency.h"
#include "results/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAMED_HOSTS = 4 };

static const struct digest *digest_at(const struct history *history, int result)
{
    return &history->past->results[result].digest;
}

/* With the time, if another result has the same day. */
static struct figure date_of(const struct history *history, int result)
{
    const char *date = digest_at(history, result)->date;
    bool is_shared = false;
    for (int other = result - 1; other <= result + 1; other += 2)
        is_shared |= other >= 0 && other < history->past->count &&
                     strncmp(date, digest_at(history, other)->date, DAY_LENGTH) == 0;
    struct figure text;
    snprintf(text.text, sizeof text.text, "%.*s", is_shared ? 30 : DAY_LENGTH, date);
    return text;
}

static struct message *next_item(struct message *list)
{
    message_append(list, "%s", *list->text ? "; " : "");
    return list;
}

static void names_add_all(struct names *names, const struct names *more)
{
    for (int i = 0; i < more->count; i++)
        names_add(names, more->texts[i]);
}

static void append_hosts(struct message *text, const char *opening, const struct names *hosts, int first)
{
    for (int i = first; i < hosts->count && i < first + NAMED_HOSTS; i++)
        message_append(text, "%s%.80s", i == first ? opening : ", ", hosts->texts[i]);
    if (hosts->count > first + NAMED_HOSTS)
        message_append(text, " and %d more", hosts->count - first - NAMED_HOSTS);
}

struct slot_changes {
    int count;
    const struct slot *old, *now; /* the first */
};

static void note(struct slot_changes *changes, const struct slot *old, const struct slot *now)
{
    if (changes->count++ == 0)
        *changes = (struct slot_changes){1, old, now};
}

static void append_more(struct message *list, const struct slot_changes *changes)
{
    if (changes->count > 1)
        message_append(list, ", and %d more", changes->count - 1);
}

static void list_hardware(const struct history *history, const struct slots *before,
                          const struct slots *after, const struct names *hosts, struct message *list)
{
    const struct slot **in_place =
        memory_allocate(history->past->catalog.inventory.names.count, sizeof(void *));
    for (const struct slot *slot = before->items; slot < before->items + before->count; slot++)
        in_place[slot->place] = slot;
    struct slot_changes cards = {0}, limits = {0};
    for (const struct slot *now = after->items; now < after->items + after->count; now++) {
        const struct slot *old = in_place[now->place];
        if (!old || (hosts->count > 0 && names_find(hosts, now->host_name) == NONE))
            continue;
        if (old->device != now->device || old->model != now->model)
            note(&cards, old, now);
        if (old->power_limit_watts > 0 && now->power_limit_watts > 0 &&
            old->power_limit_watts != now->power_limit_watts)
            note(&limits, old, now);
    }
    if (cards.count > 0) {
        bool is_other_model = cards.old->model != cards.now->model;
        message_append(next_item(list), "%s on %.80s from %.80s to %.80s",
                       cards.now->is_gpu ? "card" : "processor", cards.now->host_name,
                       is_other_model ? cards.old->model : cards.old->label,
                       is_other_model ? cards.now->model : cards.now->label);
        append_more(list, &cards);
    }
    if (limits.count > 0) {
        message_append(next_item(list), "power limit on %.80s from %g to %g W", limits.now->host_name,
                       limits.old->power_limit_watts, limits.now->power_limit_watts);
        append_more(list, &limits);
    }
    memory_free(in_place);
}

/* Of the hardware, only that of these hosts, if there are any. */
static struct message changes_between(const struct history *history, int before, int after,
                                      const struct names *hosts)
{
    struct message list = {""};
    if (before == NONE)
        return list;
    const struct digest *old = digest_at(history, before), *now = digest_at(history, after);
    for (int i = 0; i < SETTING_COUNT; i++)
        if (settings[i].role == SETTING_CAUSE && old->settings[i] != now->settings[i] && *old->settings[i] &&
            *now->settings[i])
            message_append(next_item(&list), "%s from %.70s to %.70s", settings[i].name, old->settings[i],
                           now->settings[i]);
    list_hardware(history, &old->slots, &now->slots, hosts, &list);
    return list;
}

/* What a job of one node did is that node's doing. */
static struct history_finding *add_finding(struct history *history, struct history_finding finding)
{
    const struct digest *digest = digest_at(history, finding.result);
    if (finding.hosts.count == 0 && digest->node_count == 1)
        names_add(&finding.hosts, digest->slots.items->host_name);
    history->findings = room_for_one_more(history->findings, history->finding_count, sizeof finding);
    history->findings[history->finding_count] = finding;
    return &history->findings[history->finding_count++];
}

/* Too few nodes cannot tell the machine's move from their own, but their many devices can. */
static bool is_of_the_machine(const struct history *history, const struct shift *shift)
{
    if (!shift->member->host || shift->chart->member_count >= ENOUGH_PEERS)
        return false;
    for (const struct shift *other = history->shifts; other < history->shifts + history->shift_count; other++)
        if (!other->member->host && other->chart->member_count > 0 &&
            other->chart->metric.aspect == shift->chart->metric.aspect &&
            other->first.result <= shift->last.result && shift->first.result <= other->last.result &&
            other->lasts == shift->lasts && fabs(other->loss - shift->loss) <= 1)
            return true;
    return false;
}

/* Steps of one date have one cause, and so have the drifts of one node. */
static int compare_causes(const struct shift *a, const struct shift *b)
{
    int differences[] = {a->is_drift - b->is_drift,
                         a->is_worse - b->is_worse,
                         a->lasts - b->lasts,
                         !a->member->host - !b->member->host,
                         (int)a->chart->metric.aspect - (int)b->chart->metric.aspect,
                         a->is_drift ? 0 : a->first.result - b->first.result};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] != 0)
            return differences[i];
    return a->is_drift && a->member->host && b->member->host ? strcmp(a->member->host, b->member->host) : 0;
}

/* A finding speaks of its first shift: a device's before a node's, and then the largest. */
static int by_cause(const void *left, const void *right)
{
    const struct shift *a = left, *b = right;
    double larger = fabs(a->loss) - fabs(b->loss);
    int order = compare_causes(a, b);
    order = order ? order : (int)b->chart->metric.subject - (int)a->chart->metric.subject;
    order = order ? order : (larger < -1e-9) - (larger > 1e-9);
    return order                  ? order
           : a->chart != b->chart ? (int)(a->chart - b->chart)
                                  : a->member->place - b->member->place;
}

static void describe_shift(const struct history *history, const struct shift *shift, struct message *text)
{
    const struct metric *metric = &shift->chart->metric;
    const struct member *member = shift->member;
    bool fell = shift->after < shift->before;
    message_set(text, "%.100s%s%.100s: %s %s", member->host ? member->host : "The machine",
                member->device ? ", " : "", member->device ? member->device : "", metric->name,
                shift->is_drift ? (fell ? "drifted down" : "drifted up") : (fell ? "fell" : "rose"));
    if (metric->aspect != ASPECT_NOISE)
        message_append(text, " by %.0f%%", 100 * fabs(shift->after / shift->before - 1));
    message_append(text, " %s %s", shift->is_drift ? "between" : "on",
                   date_of(history, shift->first.result).text);
    if (shift->is_drift)
        message_append(text, " and %s", date_of(history, shift->last.result).text);
    message_append(text, ", from %s to %s %s.", figure_fixed(fmax(shift->before, 0), 3).text,
                   figure_fixed(fmax(shift->after, 0), 3).text, metric->unit);
}

static void append_circumstances(const struct history *history, const struct shift *shift,
                                 struct history_finding *finding)
{
    const struct series *series = &shift->member->series;
    if (shift->ended != NONE)
        message_append(&finding->text, " That ended on %s.", date_of(history, shift->ended).text);
    else if (!shift->lasts)
        message_append(&finding->text, " It was last measured on %s.",
                       date_of(history, series->points[series->count - 1].result).text);
    struct message changed =
        changes_between(history, shift->prior.result, shift->last.result, &finding->hosts);
    const struct slot *old = past_slot(history->past, &shift->prior);
    if (shift->member->device && old->host != past_slot(history->past, &shift->last)->host)
        message_append(next_item(&changed), "the card came from %.80s", old->host_name);
    if (*changed.text)
        message_append(&finding->text, " Changed %s: %s.", shift->is_drift ? "meanwhile" : "then",
                       changed.text);
}

static void add_cause(struct history *history, const struct shift *shifts, int count)
{
    struct names hosts = {0};
    for (const struct shift *shift = shifts; shift < shifts + count && shift->member->host; shift++)
        names_add(&hosts, shift->member->host);
    struct history_finding *finding =
        add_finding(history, (struct history_finding){shifts->is_drift ? "drift" : "step", shifts->is_worse,
                                                      shifts->lasts, shifts->first.result, hosts,
                                                      .shift_count = count, .shifts = shifts});
    describe_shift(history, shifts, &finding->text);
    if (count > 1) {
        message_append(&finding->text, " %d more figure%s moved with it", count - 1, plural(count - 1));
        append_hosts(&finding->text, ", also on ", &hosts, 1);
        message_append(&finding->text, ".");
    }
    append_circumstances(history, shifts, finding);
}

static void add_causes(struct history *history)
{
    struct shift *shifts = memory_allocate(history->shift_count, sizeof *shifts);
    int count = 0;
    for (int i = 0; i < history->shift_count; i++)
        if (!is_of_the_machine(history, &history->shifts[i]))
            shifts[count++] = history->shifts[i];
    memory_free(history->shifts);
    history->shifts = shifts;
    history->shift_count = count;
    qsort(shifts, count, sizeof *shifts, by_cause);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && compare_causes(&shifts[begin], &shifts[end]) == 0)
            end++;
        add_cause(history, &shifts[begin], end - begin);
    }
}

/* It takes over the hosts. */
static void add_fault(struct history *history, struct names hosts, int first, const char *text)
{
    struct history_finding *finding =
        add_finding(history, (struct history_finding){"fault", true, true, first, .hosts = hosts});
    struct message changed =
        changes_between(history, result_before(history->recency, first), first, &finding->hosts);
    message_set(&finding->text, "Since %s: %.600s", date_of(history, first).text, text);
    if (*changed.text)
        message_append(&finding->text, " Changed then: %s.", changed.text);
}

static bool has_failed(const struct digest *digest, enum failure failure, const struct slot *slot)
{
    for (int i = 0; slot && i < digest->slots.count; i++)
        if (digest->slots.items[i].host == slot->host && digest->slot_failures[i] & 1U << failure)
            return true;
    return !slot && digest->failures & 1U << failure;
}

/* A failure never passes, however old it is. It is dated by its first host. */
static void add_failure(struct history *history, int result, enum failure failure)
{
    const struct digest *digest = digest_at(history, result);
    const struct slot *named = NULL;
    struct names hosts = {0};
    bool has_slot = false;
    for (int i = 0; i < digest->slots.count; i++) {
        const struct slot *slot = &digest->slots.items[i];
        has_slot |= digest->slot_failures[i] >> failure & 1;
        if (digest->slot_failures[i] & 1U << failure &&
            is_newest_of_kind(history->recency, result, slot->host) &&
            names_add(&hosts, slot->host_name) == 0)
            named = slot;
    }
    if (has_slot ? !named : !is_newest_of_kind(history->recency, result, NONE))
        return;
    int first = result;
    for (int prior; (prior = result_before(history->recency, first)) != NONE &&
                    has_failed(digest_at(history, prior), failure, named);)
        first = prior;
    for (int i = 0; !named && i < digest->finding_count; i++)
        if (strcmp(digest->findings[i].kind,
                   failure == FAILURE_CORRUPTION ? "corrupted_payload" : "job_unfinished") == 0)
            names_add_all(&hosts, &digest->findings[i].hosts);
    if (!named && digest->node_count == 1)
        names_add(&hosts, digest->slots.items->host_name);
    struct message text = failure_text(failure, "newest");
    append_hosts(&text, ": ", &hosts, 0);
    message_append(&text, ".");
    add_fault(history, hosts, first, text.text);
}

static bool is_newest_of_a_host(const struct history *history, int result, const struct names *hosts)
{
    for (int i = 0; i < hosts->count; i++)
        if (is_newest_of_kind(history->recency, result,
                              host_of_name(&history->past->catalog.inventory, hosts->texts[i])))
            return true;
    return hosts->count == 0 && is_newest_of_kind(history->recency, result, NONE);
}

/* A newest result's findings of a fault, but not those that all results before it have too. */
static void add_new_faults(struct history *history, int result)
{
    const struct digest *digest = digest_at(history, result);
    bool *is_open = memory_allocate(digest->finding_count, sizeof *is_open);
    int open = 0;
    for (int i = 0; i < digest->finding_count; i++)
        open += is_open[i] = digest->findings[i].severity == SEVERITY_FAULT &&
                             strcmp(digest->findings[i].kind, "job_unfinished") != 0 &&
                             is_newest_of_a_host(history, result, &digest->findings[i].hosts);
    for (int first = result, prior; open > 0 && (prior = result_before(history->recency, first)) != NONE;
         first = prior) {
        bool *is_new = findings_are_new(digest, digest_at(history, prior));
        for (int i = 0; i < digest->finding_count; i++) {
            if (!is_open[i] || !is_new[i])
                continue;
            is_open[i] = false;
            open--;
            struct names hosts = {0};
            names_add_all(&hosts, &digest->findings[i].hosts);
            add_fault(history, hosts, first, digest->findings[i].text);
        }
        memory_free(is_new);
    }
    memory_free(is_open);
}

/* What makes it worse comes first: the losses by their size, and then the faults. The rest is by date. */
static int by_urgency(const void *left, const void *right)
{
    const struct history_finding *a = left, *b = right;
    double larger = a->shifts && b->shifts ? a->shifts->loss - b->shifts->loss : 0;
    int by_loss = (larger < 0) - (larger > 0), order = (b->is_worse && b->lasts) - (a->is_worse && a->lasts);
    order = order ? order : !a->shifts - !b->shifts;
    order = order ? order : a->is_worse && a->lasts ? by_loss : 0;
    order = order ? order : b->result - a->result;
    order = order ? order : by_loss;
    return order ? order : strcmp(a->text.text, b->text.text);
}

void history_make_findings(struct history *history)
{
    add_causes(history);
    history->changed = memory_allocate(history->past->count, sizeof *history->changed);
    for (int result = 0; result < history->past->count; result++) {
        history->changed[result] =
            changes_between(history, result_before(history->recency, result), result, &(struct names){0});
        for (enum failure failure = 0; failure < FAILURE_KINDS; failure++)
            if (digest_at(history, result)->failures & 1U << failure)
                add_failure(history, result, failure);
        add_new_faults(history, result);
    }
    if (history->finding_count > 0)
        qsort(history->findings, history->finding_count, sizeof *history->findings, by_urgency);
}
