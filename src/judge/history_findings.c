/* Puts shifts and faults into words, one finding for each cause, with what else changed then. */
#include "judge/history.h"

#include "base/figures.h"
#include "judge/faults.h"
#include "results/json_tree.h"
#include "results/reader.h"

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
    const char *date = digest_date(digest_at(history, result));
    bool is_shared = false;
    for (int other = result - 1; other <= result + 1; other += 2)
        is_shared |= other >= 0 && other < history->past->count &&
                     strncmp(date, digest_date(digest_at(history, other)), DAY_LENGTH) == 0;
    struct figure text;
    snprintf(text.text, sizeof text.text, "%.*s", is_shared ? 30 : DAY_LENGTH, date);
    return text;
}

static struct message *next_item(struct message *list)
{
    message_append(list, "%s", *list->text ? "; " : "");
    return list;
}

static void list_software(const struct digest *before, const struct digest *after, struct message *list)
{
    static const char *const keys[][2] = {{"GPU driver", "driver"},       {"MPI", "mpi_library"},
                                          {"build version", "version"},   {"build commit", "commit"},
                                          {"build compiler", "compiler"}, {"build kernels", "kernels"}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *old = result_text(before->provenance, keys[i][1]),
                   *now = result_text(after->provenance, keys[i][1]);
        if (strcmp(old, now) != 0)
            message_append(next_item(list), "%s from %.70s to %.70s", keys[i][0], old, now);
    }
    if (before->transport && after->transport && before->transport != after->transport)
        message_append(next_item(list), "transport from %.40s to %.40s", before->transport, after->transport);
    double old = result_number(before->plan, "threads"), now = result_number(after->plan, "threads");
    if (islessgreater(old, now))
        message_append(next_item(list), "threads from %g to %g", old, now);
}

struct seat_changes {
    int count;
    const struct seat *old, *now; /* the first */
};

static void note(struct seat_changes *changes, const struct seat *old, const struct seat *now)
{
    if (changes->count++ == 0)
        *changes = (struct seat_changes){1, old, now};
}

static void append_more(struct message *list, const struct seat_changes *changes)
{
    if (changes->count > 1)
        message_append(list, ", and %d more", changes->count - 1);
}

/* On the hosts that `hosts` has, or on all if it has none. */
static void list_hardware(const struct inventory *inventory, const struct digest *before,
                          const struct digest *after, const struct names *hosts, struct message *list)
{
    const struct seat **in_place = memory_allocate(inventory->names.count, sizeof(void *));
    for (const struct seat *seat = before->seats.items; seat < before->seats.items + before->seats.count;
         seat++)
        in_place[seat->place] = seat;
    struct seat_changes cards = {0}, limits = {0};
    for (const struct seat *now = after->seats.items; now < after->seats.items + after->seats.count; now++) {
        const struct seat *old = in_place[now->place];
        if (!old || (hosts->count > 0 && names_find(hosts, inventory->hosts.texts[now->host]) == NONE))
            continue;
        if (old->device != now->device || old->model != now->model)
            note(&cards, old, now);
        if (islessgreater(old->power_limit_watts, now->power_limit_watts))
            note(&limits, old, now);
    }
    const char **names = inventory->names.texts;
    if (cards.count > 0) {
        bool is_other_model = cards.old->model != cards.now->model;
        message_append(next_item(list), "%s on %.80s from %.80s to %.80s",
                       cards.now->is_gpu ? "card" : "processor", inventory->hosts.texts[cards.now->host],
                       names[is_other_model ? cards.old->model : cards.old->label],
                       names[is_other_model ? cards.now->model : cards.now->label]);
        append_more(list, &cards);
    }
    if (limits.count > 0) {
        message_append(next_item(list), "power limit on %.80s from %g to %g W",
                       inventory->hosts.texts[limits.now->host], limits.old->power_limit_watts,
                       limits.now->power_limit_watts);
        append_more(list, &limits);
    }
    memory_free(in_place);
}

static struct message changes_between(const struct history *history, int before, int after,
                                      const json_t *hosts)
{
    struct names named = {0};
    for (size_t i = 0; i < json_array_size(hosts); i++)
        names_add(&named, json_string_value(json_array_get(hosts, i)));
    struct message list = {""};
    list_software(digest_at(history, before), digest_at(history, after), &list);
    list_hardware(&history->past->catalog.inventory, digest_at(history, before), digest_at(history, after),
                  &named, &list);
    names_free(&named);
    return list;
}

static struct history_finding *add_finding(struct history *history, struct history_finding finding)
{
    history->findings = room_for_one_more(history->findings, history->finding_count, sizeof finding);
    history->findings[history->finding_count] = finding;
    return &history->findings[history->finding_count++];
}

/* Steps of one date have one cause, and so have the drifts of one node. */
static int compare_causes(const struct shift *a, const struct shift *b, const struct history *history)
{
    const struct chart *one = &history->charts[a->chart], *other = &history->charts[b->chart];
    int differences[] = {a->is_drift - b->is_drift,
                         a->is_worse - b->is_worse,
                         a->lasts - b->lasts,
                         (a->member == NONE) - (b->member == NONE),
                         (int)one->measure.aspect - (int)other->measure.aspect,
                         a->is_drift ? 0 : a->first.result - b->first.result};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] != 0)
            return differences[i];
    return a->is_drift && a->member != NONE
               ? strcmp(one->members[a->member].host, other->members[b->member].host)
               : 0;
}

/* A finding speaks of its first shift: a device's before a node's, and then the largest. */
static int by_cause(const void *left, const void *right, void *context)
{
    const struct shift *a = left, *b = right;
    const struct history *history = context;
    int order = compare_causes(a, b, history);
    order = order
                ? order
                : (int)history->charts[b->chart].measure.scope - (int)history->charts[a->chart].measure.scope;
    order = order ? order : (fabs(a->loss) < fabs(b->loss)) - (fabs(a->loss) > fabs(b->loss));
    return order ? order : a->chart != b->chart ? a->chart - b->chart : a->member - b->member;
}

static void describe_shift(const struct history *history, const struct shift *shift, struct message *text)
{
    const struct chart *chart = &history->charts[shift->chart];
    const struct member *member = shift->member == NONE ? NULL : &chart->members[shift->member];
    if (!member)
        message_set(text, "The machine");
    else
        message_set(text, "%.100s%s%.100s", member->host, member->device ? ", " : "",
                    member->device ? member->device : "");
    bool fell = shift->after < shift->before;
    message_append(text, ": %s %s", chart->measure.name,
                   shift->is_drift ? (fell ? "drifted down" : "drifted up") : (fell ? "fell" : "rose"));
    if (chart->measure.offset == 0)
        message_append(text, " by %.0f%%", 100 * fabs(shift->after / shift->before - 1));
    message_append(text, " %s %s", shift->is_drift ? "between" : "on",
                   date_of(history, shift->first.result).text);
    if (shift->is_drift)
        message_append(text, " and %s", date_of(history, shift->last.result).text);
    message_append(text, ", from %s to %s %s.", figure_fixed(fmax(shift->before, 0), 3).text,
                   figure_fixed(fmax(shift->after, 0), 3).text, chart->measure.unit);
}

static void append_circumstances(const struct history *history, const struct shift *shift,
                                 struct history_finding *finding)
{
    if (shift->ended != NONE)
        message_append(&finding->text, " That ended on %s.", date_of(history, shift->ended).text);
    else if (!shift->lasts)
        message_append(&finding->text, " It was last measured on %s.",
                       date_of(history, shift->newest.result).text);
    struct message changed =
        changes_between(history, shift->prior.result, shift->last.result, finding->hosts);
    if (shift->member != NONE) {
        const struct catalog *catalog = &history->past->catalog;
        const char *old = digest_host(catalog, digest_at(history, shift->prior.result), shift->prior.seat);
        if (old != digest_host(catalog, digest_at(history, shift->last.result), shift->last.seat))
            message_append(next_item(&changed), "the card came from %.80s", old);
    }
    if (*changed.text)
        message_append(&finding->text, " Changed %s: %s.", shift->is_drift ? "meanwhile" : "then",
                       changed.text);
}

static void add_cause(struct history *history, const struct shift *shifts, int count)
{
    struct history_finding *finding =
        add_finding(history, (struct history_finding){.kind = shifts->is_drift ? "drift" : "step",
                                                      .is_worse = shifts->is_worse,
                                                      .lasts = shifts->lasts,
                                                      .result = shifts->first.result,
                                                      .hosts = json_array(),
                                                      .loss = shifts->loss,
                                                      .factor = shifts->after / shifts->before,
                                                      .chart = shifts->chart,
                                                      .members = json_array()});
    struct names hosts = {0};
    const struct digest *first = digest_at(history, shifts->first.result);
    if (shifts->member == NONE && first->node_count == 1)
        names_add(&hosts, digest_host(&history->past->catalog, first, 0));
    for (const struct shift *shift = shifts; shift < shifts + count && shift->member != NONE; shift++) {
        names_add(&hosts, history->charts[shift->chart].members[shift->member].host);
        if (shift->chart == finding->chart)
            json_array_append_new(finding->members, json_integer(shift->member));
    }
    for (int i = 0; i < hosts.count; i++)
        json_array_append_new(finding->hosts, tree_text(hosts.texts[i]));
    describe_shift(history, shifts, &finding->text);
    if (count > 1)
        message_append(&finding->text, " %d more figure%s moved with it", count - 1, plural(count - 1));
    for (int i = 1; i < hosts.count && i <= NAMED_HOSTS; i++)
        message_append(&finding->text, "%s%.40s", i == 1 ? ", also on " : ", ", hosts.texts[i]);
    if (hosts.count > NAMED_HOSTS + 1)
        message_append(&finding->text, " and %d more", hosts.count - NAMED_HOSTS - 1);
    message_append(&finding->text, "%s", count > 1 ? "." : "");
    append_circumstances(history, shifts, finding);
    names_free(&hosts);
}

static void add_fault(struct history *history, json_t *hosts, int first, int prior, const char *text)
{
    struct history_finding *finding =
        add_finding(history, (struct history_finding){"fault", true, true, first, hosts, .loss = INFINITY,
                                                      .chart = NONE});
    message_set(&finding->text, "Since %s: %.600s", date_of(history, first).text, text);
    struct message changed =
        prior == NONE ? (struct message){""} : changes_between(history, prior, first, hosts);
    if (*changed.text)
        message_append(&finding->text, " Changed then: %s.", changed.text);
}

/* A failure never passes, however old it is. */
static void add_failure(struct history *history, int newest, enum failure failure)
{
    const struct catalog *catalog = &history->past->catalog;
    json_t *hosts = failure_hosts(failure, catalog, digest_at(history, newest));
    int first = newest, prior = history->past->results[newest].before;
    for (; prior != NONE && digest_at(history, prior)->failures[failure];
         prior = history->past->results[prior].before) {
        json_t *earlier = failure_hosts(failure, catalog, digest_at(history, prior));
        bool is_same = json_equal(earlier, hosts);
        json_decref(earlier);
        if (!is_same)
            break;
        first = prior;
    }
    struct message text = failure_text(failure, "newest");
    size_t count = json_array_size(hosts);
    for (size_t i = 0; i < count && i < NAMED_HOSTS; i++)
        message_append(&text, "%s%.80s", i == 0 ? ": " : ", ", json_string_value(json_array_get(hosts, i)));
    if (count > NAMED_HOSTS)
        message_append(&text, " and %zu more", count - NAMED_HOSTS);
    message_append(&text, ".");
    add_fault(history, hosts, first, prior, text.text);
}

/* The newest result's findings of a fault, but not those that all results before it have too. */
static void add_new_faults(struct history *history, int newest)
{
    const struct digest *digest = digest_at(history, newest);
    size_t count = json_array_size(digest->findings), open = 0;
    bool *is_open = memory_allocate(count, sizeof *is_open);
    for (size_t i = 0; i < count; i++)
        open += is_open[i] = finding_is_fault(json_array_get(digest->findings, i));
    for (int first = newest, prior; open > 0 && (prior = history->past->results[first].before) != NONE;
         first = prior) {
        json_t *accused = digest_accused(digest_at(history, prior));
        for (size_t i = 0; i < count; i++) {
            const json_t *finding = json_array_get(digest->findings, i);
            if (!is_open[i] || !finding_is_new(finding, digest, accused))
                continue;
            is_open[i] = false;
            open--;
            add_fault(history, finding_hosts(finding, &history->past->catalog, digest), first, prior,
                      result_text(finding, "text"));
        }
        json_decref(accused);
    }
    memory_free(is_open);
}

static int by_urgency(const void *left, const void *right)
{
    const struct history_finding *a = left, *b = right;
    int order = (b->is_worse && b->lasts) - (a->is_worse && a->lasts);
    order = order ? order : (a->chart == NONE) - (b->chart == NONE);
    order = order ? order : b->result - a->result;
    order = order ? order : (a->loss < b->loss) - (a->loss > b->loss);
    return order ? order : strcmp(a->text.text, b->text.text);
}

void history_make_findings(struct history *history, struct shifts *shifts)
{
    if (shifts->count > 0)
        qsort_r(shifts->items, shifts->count, sizeof *shifts->items, by_cause, history);
    for (int begin = 0, end = 0; begin < shifts->count; begin = end) {
        while (end < shifts->count &&
               compare_causes(&shifts->items[begin], &shifts->items[end], history) == 0)
            end++;
        add_cause(history, &shifts->items[begin], end - begin);
    }
    const struct past *past = history->past;
    history->changed = memory_allocate(past->count, sizeof *history->changed);
    for (int result = 0; result < past->count; result++) {
        int prior = past->results[result].before;
        if (prior != NONE)
            history->changed[result] = changes_between(history, prior, result, NULL);
        for (enum failure failure = 0; failure < FAILURE_KINDS && history->is_newest[result]; failure++)
            if (digest_at(history, result)->failures[failure])
                add_failure(history, result, failure);
        if (history->is_newest[result])
            add_new_faults(history, result);
    }
    if (history->finding_count > 0)
        qsort(history->findings, history->finding_count, sizeof *history->findings, by_urgency);
}
