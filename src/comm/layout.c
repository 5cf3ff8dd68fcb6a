#include "comm/layout.h"

#include "base/memory.h"
#include "comm/comm.h"

struct layout layout_create(const int *leaders, int ranks)
{
    struct layout layout = {.ranks = ranks,
                            .host_of = memory_allocate(ranks, sizeof(int)),
                            .lane_of = memory_allocate(ranks, sizeof(int)),
                            .members = memory_allocate(ranks, sizeof(int))};
    for (int rank = 0; rank < ranks; rank++)
        layout.host_of[rank] = leaders[rank] == rank ? layout.hosts++ : layout.host_of[leaders[rank]];
    layout.starts = memory_allocate(layout.hosts + 1, sizeof(int));
    for (int rank = 0; rank < ranks; rank++) {
        layout.lane_of[rank] = layout.starts[layout.host_of[rank] + 1]++;
        layout.lanes += layout.lane_of[rank] == layout.lanes;
    }
    for (int host = 0; host < layout.hosts; host++)
        layout.starts[host + 1] += layout.starts[host];
    for (int rank = 0; rank < ranks; rank++)
        layout.members[layout.starts[layout.host_of[rank]] + layout.lane_of[rank]] = rank;
    return layout;
}

struct layout layout_create_even(int ranks, int hosts)
{
    int *leaders = memory_allocate(ranks, sizeof *leaders);
    for (int64_t rank = 1; rank < ranks; rank++)
        leaders[rank] = rank * hosts / ranks == (rank - 1) * hosts / ranks ? leaders[rank - 1] : (int)rank;
    struct layout layout = layout_create(leaders, ranks);
    memory_free(leaders);
    return layout;
}

struct layout layout_find(void)
{
    int *leaders = memory_allocate(comm_size(), sizeof *leaders);
    if (comm_size() > 1)
        comm_list_host_leaders(leaders);
    struct layout layout = layout_create(leaders, comm_size());
    memory_free(leaders);
    return layout;
}

void layout_destroy(struct layout *layout)
{
    memory_free(layout->host_of);
    memory_free(layout->lane_of);
    memory_free(layout->members);
    memory_free(layout->starts);
}
