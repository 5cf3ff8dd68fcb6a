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
        {"untested_links", SEVERITY_DOUBT},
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
    findings->items = memory_resize(findings->items, findings->count + 1, sizeof *findings->items);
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

void finding_add_host(struct finding *finding, const char *host)
{
    finding->hosts = memory_resize(finding->hosts, finding->host_count + 1, sizeof *finding->hosts);
    snprintf(finding->hosts[finding->host_count++], sizeof *finding->hosts, "%s", host);
}

void findings_free(struct findings *findings)
{
    for (int i = 0; i < findings->count; i++) {
        memory_free(findings->items[i].hosts);
        json_decref(findings->items[i].details);
    }
    memory_free(findings->items);
    *findings = (struct findings){0};
}
