#include "results/placement_text.h"

enum { SHOWN_RANGES = 8 };

static void name_ranks(const struct placement_fact *fact, struct message *text)
{
    message_set(text, "rank%s ", plural(fact->rank_count));
    int i = 0;
    for (int ranges = 0; i < fact->rank_count && ranges < SHOWN_RANGES; ranges++, i++) {
        int first = fact->ranks[i];
        while (i + 1 < fact->rank_count && fact->ranks[i + 1] == fact->ranks[i] + 1)
            i++;
        message_append(text, "%s%d", ranges > 0 ? "," : "", first);
        if (fact->ranks[i] > first)
            message_append(text, "-%d", fact->ranks[i]);
    }
    message_append(text, "%s on %s", i < fact->rank_count ? ",..." : "", fact->first.host);
}

void placement_describe_fact(const struct placement_fact *fact, struct message *text)
{
    const struct rank_info *first = &fact->first;
    switch (fact->kind) {
    case PLACEMENT_SHARED_GPU:
        name_ranks(fact, text);
        message_append(text, " share one GPU, the %s at %s", first->device, first->pci_address);
        break;
    case PLACEMENT_SHARED_CORES:
        name_ranks(fact, text);
        message_append(text, " share%s cores: %d thread%s on %.4g physical core%s",
                       fact->rank_count == 1 ? "s" : "", fact->threads, plural(fact->threads), fact->cores,
                       plural(fact->cores));
        break;
    case PLACEMENT_IDLE_GPUS:
        message_set(text, "%d of the %d GPUs on %s %s idle: start one rank per GPU", fact->idle_gpus,
                    first->node_gpus, first->host, fact->idle_gpus == 1 ? "is" : "are");
        break;
    }
}

struct message rank_name(const struct rank_info *rank)
{
    struct message name;
    bool on_gpu = rank->device_index >= 0;
    if (!*rank->device)
        message_set(&name, "%d (%s)", rank->rank, rank->host);
    else
        message_set(&name, "%d (%s, %s%s%s)", rank->rank, rank->host, rank->device,
                    on_gpu ? " at " : ", CPUs ", on_gpu ? rank->pci_address : rank->cpus);
    return name;
}

enum { SPELLED_OUT_FACTS = 3 };

static void add_facts_of_kind(struct findings *findings, const struct placement_facts *facts,
                              enum placement_fact_kind kind)
{
    static const char *const names[] = {[PLACEMENT_SHARED_GPU] = "shared_device",
                                        [PLACEMENT_SHARED_CORES] = "shared_cores",
                                        [PLACEMENT_IDLE_GPUS] = "idle_devices"};
    int total = 0, count = 0;
    for (int i = 0; i < facts->count; i++)
        total += facts->items[i].kind == kind;

    struct rank_list listed = {0};
    struct message text, described;
    for (const struct placement_fact *fact = facts->items; count < total; fact++) {
        if (fact->kind != kind)
            continue;
        if (++count <= SPELLED_OUT_FACTS) {
            placement_describe_fact(fact, &described);
            message_set(&text, "Placement: %s.", described.text);
            listed.count = 0;
        }
        for (int i = 0; i < fact->rank_count; i++)
            rank_list_add(&listed, fact->ranks[i]);
        if (count == total && total > SPELLED_OUT_FACTS)
            message_append(&text, " There are %d such cases in all.", total);
        if (count == total || count < SPELLED_OUT_FACTS)
            findings_add(findings, names[kind], listed.ranks, listed.count, &text);
    }
}

void findings_add_placement(struct findings *findings, const struct rank_info *ranks, int rank_count)
{
    struct placement_facts facts = placement_facts_of(ranks, rank_count);
    for (enum placement_fact_kind kind = PLACEMENT_SHARED_GPU; kind <= PLACEMENT_IDLE_GPUS; kind++)
        add_facts_of_kind(findings, &facts, kind);
    placement_facts_free(&facts);
}
