#include "benchmark/diagnosis/rank_result.h"

#include "base/memory.h"

struct rank_result rank_result_of(const struct rank_info *info, const struct geometry *geometry,
                                  const struct result *result)
{
    struct box box = geometry_box(geometry);
    return (struct rank_result){
        .info = *info,
        .compute_seconds = result->total.seconds - result->wait_seconds,
        .wait_seconds = result->wait_seconds,
        .rows = box_rows(&box),
        .surface_share = 2.0 / box.nx + 2.0 / box.ny + 2.0 / box.nz,
        .compute_slowing = set_slowing(result->sets, result->set_count, SET_COMPUTE_TIME),
    };
}

struct placement_facts placement_facts_of_results(const struct rank_result *ranks, int rank_count)
{
    struct rank_info *infos = memory_allocate(rank_count, sizeof *infos);
    for (int rank = 0; rank < rank_count; rank++)
        infos[rank] = ranks[rank].info;
    struct placement_facts facts = placement_facts_of(infos, rank_count);
    memory_free(infos);
    return facts;
}
