#include "judge/peers.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct likeness likeness_of(const struct rank_info *rank)
{
    return (struct likeness){rank->backend, rank->device, rank->threads,
                             .shares_cores = rank_shares_cores(rank)};
}

static int by_likeness(const void *left, const void *right, void *subjects)
{
    const struct likeness *a = (const struct likeness *)subjects + *(const int *)left;
    const struct likeness *b = (const struct likeness *)subjects + *(const int *)right;
    int order = strcmp(a->backend, b->backend);
    order = order ? order : strcmp(a->device ? a->device : "", b->device ? b->device : "");
    order = order ? order : a->threads - b->threads;
    order = order ? order : a->gpu_sharers - b->gpu_sharers;
    order = order ? order : a->shares_cores - b->shares_cores;
    return order ? order : a->node_ranks - b->node_ranks;
}

struct peers peers_of(const struct likeness *subjects, int count)
{
    struct peers peers = {count, memory_allocate(count, sizeof(int)), memory_allocate(count, sizeof(int))};
    bool are_alike = true;
    for (int i = 0; i < count; i++) {
        peers.order[i] = i;
        are_alike = are_alike && by_likeness(peers.order, &i, (void *)subjects) == 0;
    }
    if (are_alike)
        return peers;
    qsort_r(peers.order, count, sizeof(int), by_likeness, (void *)subjects);
    for (const int *subject = peers.order + 1; subject < peers.order + count; subject++)
        peers.group[*subject] =
            peers.group[subject[-1]] + (by_likeness(subject - 1, subject, (void *)subjects) != 0);
    return peers;
}

void peers_free(struct peers *peers)
{
    memory_free(peers->order);
    memory_free(peers->group);
}

struct peer_reference *peers_references(const struct peers *peers, const struct policy *policy,
                                        const double *figures)
{
    struct peer_reference *references = memory_allocate(peers->count, sizeof *references);
    double *known = memory_allocate(peers->count, sizeof *known);
    const int *last = peers->order + peers->count;
    for (const int *begin = peers->order, *end = begin; begin < last; begin = end) {
        struct peer_reference found = {{.value = NAN}, .median = *begin};
        for (; end < last && peers->group[*end] == peers->group[*begin]; end++)
            if (!isnan(figures[*end]))
                known[found.count++] = figures[*end];
        if (found.count > 0)
            found.reference = reference_of_peers(policy, known, found.count, peers->count);
        for (const int *subject = end - 1; subject >= begin; subject--)
            found.median = figures[*subject] == found.reference.value ? *subject : found.median;
        for (const int *subject = begin; subject < end; subject++)
            references[*subject] = found;
    }
    memory_free(known);
    return references;
}
