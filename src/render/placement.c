#include "render/placement.h"

#include "base/memory.h"
#include "results/placement_text.h"

#include <string.h>

enum { UNFOLDED_RANKS = 16, SHOWN_RANKS_PER_NODE = 8, SHOWN_LAYOUTS = 4, SHOWN_FACTS = 3 };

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
