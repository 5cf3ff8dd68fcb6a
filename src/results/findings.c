#include "results/findings.h"

#include "base/memory.h"

#include <string.h>

const char *const severity_names[] = {
    [SEVERITY_NOTE] = "note", [SEVERITY_DOUBT] = "doubt", [SEVERITY_FAULT] = "fault", NULL};

enum severity severity_of_kind(const char *kind)
{
    static const struct {
        const char *kind;
        enum severity severity;
    } milder[] = {
        {FINDING_GAP_TO_LIMIT, SEVERITY_NOTE}, {"extra_iterations", SEVERITY_NOTE},
        {"setup_cost", SEVERITY_NOTE},         {"small_problem", SEVERITY_NOTE},
        {"slab_depths", SEVERITY_NOTE},        {"imbalance", SEVERITY_DOUBT},
        {"shared_cores", SEVERITY_DOUBT},      {"idle_devices", SEVERITY_DOUBT},
        {"untested_links", SEVERITY_DOUBT},    {"shared_device", SEVERITY_DOUBT},
        {"no_baseline", SEVERITY_DOUBT},
    };
    for (size_t i = 0; i < sizeof milder / sizeof *milder; i++)
        if (strcmp(milder[i].kind, kind) == 0)
            return milder[i].severity;
    return SEVERITY_FAULT;
}

void rank_list_add(struct rank_list *list, int rank)
{
    if (list->count < LISTED_RANKS)
        list->ranks[list->count] = rank;
    list->count++;
}

struct finding *findings_add(struct findings *findings, const char *kind, const int *ranks, int rank_count,
                             const struct message *text)
{
    findings->items = room_for_one_more(findings->items, findings->count, sizeof *findings->items);
    struct finding *place = &findings->items[findings->count++];
    if (findings->count > 1 && strcmp(place[-1].kind, FINDING_GAP_TO_LIMIT) == 0) {
        *place = place[-1];
        place--;
    }
    *place = (struct finding){.kind = kind, .severity = severity_of_kind(kind), .text = *text};
    for (int i = 0; i < rank_count && i < LISTED_RANKS; i++)
        rank_list_add(&place->ranks, ranks[i]);
    return place;
}

void findings_add_first(struct findings *findings, const struct findings *cases, const char *kind,
                        int spelled_out)
{
    struct finding *last = NULL;
    int count = 0;
    for (const struct finding *one = cases->items; one < cases->items + cases->count; one++) {
        if (strcmp(one->kind, kind) != 0)
            continue;
        if (count++ <= spelled_out || !last) {
            last = findings_add(findings, kind, NULL, 0, &one->text);
            last->severity = one->severity;
            last->judgement = one->judgement;
        }
        for (int i = 0; i < one->ranks.count && last->ranks.count < LISTED_RANKS; i++)
            rank_list_add(&last->ranks, one->ranks.ranks[i]);
        for (int i = 0; i < one->host_count && last->host_count < LISTED_RANKS; i++)
            finding_add_host(last, one->hosts[i]);
    }
    if (last && count > spelled_out + 1)
        message_append(&last->text, " There %s %d more such case%s.", count > spelled_out + 2 ? "are" : "is",
                       count - spelled_out - 1, plural(count - spelled_out - 1));
}

void finding_add_host(struct finding *finding, const char *host)
{
    finding->hosts = memory_resize(finding->hosts, finding->host_count + 1, sizeof *finding->hosts);
    snprintf(finding->hosts[finding->host_count++], sizeof *finding->hosts, "%s", host);
}

/* With a NULL kind, all. */
void findings_remove(struct findings *findings, const char *kind)
{
    int kept = 0;
    for (struct finding *one = findings->items; one < findings->items + findings->count; one++) {
        if (kind && strcmp(one->kind, kind) != 0) {
            memmove(&findings->items[kept++], one, sizeof *one);
        } else {
            memory_free(one->hosts);
            json_decref(one->details);
        }
    }
    findings->count = kept;
}

void findings_free(struct findings *findings)
{
    findings_remove(findings, NULL);
    memory_free(findings->items);
    *findings = (struct findings){0};
}
