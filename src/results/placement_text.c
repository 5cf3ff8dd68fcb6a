#include "results/placement_text.h"

#include "base/memory.h"
#include "base/message.h"

#include <string.h>

enum { UNFOLDED_RANKS = 16, SHOWN_RANKS_PER_NODE = 8, SHOWN_LAYOUTS = 4, SHOWN_FACTS = 3, SHOWN_RANGES = 8 };

static void print_rank(FILE *out, const struct rank_info *rank)
{
    fprintf(out, "  rank %-3d %s  ", rank->rank, printable(rank->host).text);
    if (rank->device_index >= 0)
        fprintf(out, "GPU %d at %s  ", rank->device_index, rank->pci_address);
    fprintf(out, "%s  CPUs %s", printable(rank->device).text, rank->cpus);
    if (rank->numa_node >= 0)
        fprintf(out, "  NUMA node %d", rank->numa_node);
    fprintf(out, "  %d thread%s\n", rank->threads, plural(rank->threads));
}

struct layout {
    const struct rank_info *ranks; /* of the first node that has it */
    int rank_count, node_count;
};

/* PCI addresses may differ between nodes that are otherwise alike. */
static bool same_layout(const struct layout *a, const struct layout *b)
{
    bool same = a->rank_count == b->rank_count;
    for (int i = 0; i < a->rank_count && same; i++) {
        const struct rank_info *x = &a->ranks[i], *y = &b->ranks[i];
        same = x->device_index == y->device_index && x->numa_node == y->numa_node &&
               x->threads == y->threads && strcmp(x->device, y->device) == 0 && strcmp(x->cpus, y->cpus) == 0;
    }
    return same;
}

static void print_layout(FILE *out, const struct layout *layout)
{
    for (int i = 0; i < layout->rank_count && i < SHOWN_RANKS_PER_NODE; i++)
        print_rank(out, &layout->ranks[i]);
    int hidden = layout->rank_count - SHOWN_RANKS_PER_NODE, others = layout->node_count - 1;
    struct message host = printable(layout->ranks->host);
    if (hidden > 0)
        fprintf(out, "  ... and %d more rank%s on %s\n", hidden, plural(hidden), host.text);
    if (others > 0)
        fprintf(out, "  ... and %d more node%s laid out like %s\n", others, plural(others), host.text);
}

static void print_folded(FILE *out, const struct rank_info *ranks, int rank_count)
{
    struct rank_info *sorted = ranks_by_host(ranks, rank_count);
    struct layout layouts[SHOWN_LAYOUTS];
    int layout_count = 0, other_nodes = 0;
    for (int begin = 0; begin < rank_count;) {
        struct layout node = {sorted + begin, ranks_on_first_host(sorted + begin, rank_count - begin), 1};
        begin += node.rank_count;
        int index = 0;
        while (index < layout_count && !same_layout(&layouts[index], &node))
            index++;
        if (index < layout_count)
            layouts[index].node_count++;
        else if (layout_count < SHOWN_LAYOUTS)
            layouts[layout_count++] = node;
        else
            other_nodes++;
    }
    for (int i = 0; i < layout_count; i++)
        print_layout(out, &layouts[i]);
    if (other_nodes > 0)
        fprintf(out, "  ... and %d node%s with other layouts\n", other_nodes, plural(other_nodes));
    memory_free(sorted);
}

void placement_print_map(FILE *out, const struct rank_info *ranks, int rank_count)
{
    fprintf(out, "Placement of %d rank%s\n", rank_count, plural(rank_count));
    if (rank_count > UNFOLDED_RANKS)
        print_folded(out, ranks, rank_count);
    else
        for (int i = 0; i < rank_count; i++)
            print_rank(out, &ranks[i]);
}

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

static void placement_describe_fact(const struct placement_fact *fact, struct message *text)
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

void placement_print_warnings(FILE *out, const struct rank_info *ranks, int rank_count)
{
    struct placement_facts facts = placement_facts_of(ranks, rank_count);
    for (enum placement_fact_kind kind = PLACEMENT_SHARED_GPU; kind <= PLACEMENT_IDLE_GPUS; kind++) {
        int count = 0;
        for (int i = 0; i < facts.count; i++)
            if (facts.items[i].kind == kind && count++ < SHOWN_FACTS) {
                struct message text;
                placement_describe_fact(&facts.items[i], &text);
                fprintf(out, "rochpcg: warning: %s\n", printable(text.text).text);
            }
        if (count > SHOWN_FACTS)
            fprintf(out, "rochpcg: warning: ... and %d more of that kind\n", count - SHOWN_FACTS);
    }
    placement_facts_free(&facts);
}

struct message rank_name(const struct rank_info *rank)
{
    struct message name;
    bool on_gpu = rank->device_index >= 0;
    message_set(&name, "%d (%s, %s%s%s)", rank->rank, rank->host, rank->device, on_gpu ? " at " : ", CPUs ",
                on_gpu ? rank->pci_address : rank->cpus);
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
