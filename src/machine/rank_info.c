#include "machine/rank_info.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static int by_host_and_rank(const void *left, const void *right)
{
    const struct rank_info *a = left, *b = right;
    int order = strcmp(a->host, b->host);
    return order != 0 ? order : a->rank - b->rank;
}

struct rank_info *ranks_by_host(const struct rank_info *ranks, int count)
{
    struct rank_info *sorted = memory_duplicate(ranks, count, sizeof *ranks);
    qsort(sorted, count, sizeof *sorted, by_host_and_rank);
    return sorted;
}

int ranks_on_first_host(const struct rank_info *ranks, int count)
{
    int same = 0;
    while (same < count && strcmp(ranks[same].host, ranks[0].host) == 0)
        same++;
    return same;
}

typedef bool belongs_function(const struct rank_info *rank, const struct rank_info *model);

static bool on_same_gpu(const struct rank_info *rank, const struct rank_info *model)
{
    return rank->device_index >= 0 && strcmp(rank->pci_address, model->pci_address) == 0;
}

static bool lacks_cores(const struct rank_info *rank, const struct rank_info *model)
{
    (void)model;
    return rank_shares_cores(rank);
}

static bool on_same_host(const struct rank_info *rank, const struct rank_info *model)
{
    return strcmp(rank->host, model->host) == 0;
}

/* Adds a fact about the node's ranks that belong with the model, if there are at least `least` of them. */
static void add_fact(struct placement_facts *facts, struct placement_fact fact, const struct rank_info *model,
                     const struct rank_info *end, belongs_function *belongs, int least)
{
    fact.ranks = memory_allocate(end - model, sizeof *fact.ranks);
    for (const struct rank_info *rank = model; rank < end; rank++) {
        if (!belongs(rank, model))
            continue;
        if (fact.rank_count == 0)
            fact.first = *rank;
        fact.ranks[fact.rank_count++] = rank->rank;
        fact.threads += rank->threads;
        fact.cores += rank->cores;
    }
    if (fact.rank_count < least) {
        memory_free(fact.ranks);
        return;
    }
    /* The room doubles at each power of two. */
    if ((facts->count & (facts->count - 1)) == 0)
        facts->items = memory_resize(facts->items, 2 * (size_t)facts->count + 1, sizeof *facts->items);
    facts->items[facts->count++] = fact;
}

static void examine_node(struct placement_facts *facts, const struct rank_info *begin,
                         const struct rank_info *end)
{
    int idle_gpus = begin->node_gpus;
    for (const struct rank_info *rank = begin; rank < end; rank++) {
        bool first_on_gpu = rank->device_index >= 0;
        for (const struct rank_info *earlier = begin; earlier < rank && first_on_gpu; earlier++)
            first_on_gpu = !on_same_gpu(earlier, rank);
        if (first_on_gpu) {
            idle_gpus--;
            add_fact(facts, (struct placement_fact){.kind = PLACEMENT_SHARED_GPU}, rank, end, on_same_gpu, 2);
        }
    }
    add_fact(facts, (struct placement_fact){.kind = PLACEMENT_SHARED_CORES}, begin, end, lacks_cores, 1);
    if (idle_gpus > 0)
        add_fact(facts, (struct placement_fact){.kind = PLACEMENT_IDLE_GPUS, .idle_gpus = idle_gpus}, begin,
                 end, on_same_host, 1);
}

struct placement_facts placement_facts_of(const struct rank_info *ranks, int rank_count)
{
    struct placement_facts facts = {0};
    struct rank_info *sorted = ranks_by_host(ranks, rank_count);
    for (int begin = 0, end = 0; begin < rank_count; begin = end) {
        end += ranks_on_first_host(sorted + begin, rank_count - begin);
        examine_node(&facts, sorted + begin, sorted + end);
    }
    memory_free(sorted);
    return facts;
}

void placement_facts_free(struct placement_facts *facts)
{
    for (int i = 0; i < facts->count; i++)
        memory_free(facts->items[i].ranks);
    memory_free(facts->items);
    *facts = (struct placement_facts){0};
}
