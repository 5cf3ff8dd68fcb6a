#include "machine/rank_info.h"

#include "base/memory.h"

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
