#include "backend/gpu/graphs.h"

static bool is_same(struct graph_key a, struct graph_key b)
{
    return a.ordering == b.ordering && a.stages == b.stages && a.forward.update == b.forward.update &&
           a.forward.r == b.forward.r && a.forward.x == b.forward.x;
}

hipGraphExec_t gpu_find_graph(struct graph_cache *cache, struct graph_key key)
{
    for (struct cached_graph *entry = cache->entries; entry < cache->entries + CACHED_GRAPHS; entry++)
        if (entry->graph && is_same(entry->key, key)) {
            entry->last_use = ++cache->uses;
            return entry->graph;
        }
    return NULL;
}

static void drop(struct device *device, struct cached_graph *entry)
{
    if (!entry->graph)
        return;
    gpu_wait(device); /* HIP does not promise to keep a running graph alive */
    GPU_CHECK(hipGraphExecDestroy(entry->graph));
    *entry = (struct cached_graph){0};
}

/* In the global mode, a call from one of MPI's threads would break the capture. */
void gpu_begin_capture(struct device *device)
{
    GPU_CHECK(hipStreamBeginCapture(device->queue.stream, hipStreamCaptureModeThreadLocal));
}

hipGraphExec_t gpu_end_capture(struct device *device, struct graph_cache *cache, struct graph_key key)
{
    hipGraph_t graph;
    GPU_CHECK(hipStreamEndCapture(device->queue.stream, &graph));
    struct cached_graph *oldest = cache->entries;
    for (int i = 1; i < CACHED_GRAPHS; i++)
        if (cache->entries[i].last_use < oldest->last_use)
            oldest = &cache->entries[i];
    drop(device, oldest);
    *oldest = (struct cached_graph){.key = key, .last_use = ++cache->uses};
    GPU_CHECK(hipGraphInstantiateWithFlags(&oldest->graph, graph, 0));
    GPU_CHECK(hipGraphDestroy(graph));
    GPU_CHECK(GPU_UPLOAD_GRAPH(oldest->graph, device->queue.stream));
    return oldest->graph;
}

void gpu_drop_graphs(struct device *device, struct graph_cache *cache)
{
    for (int i = 0; i < CACHED_GRAPHS; i++)
        drop(device, &cache->entries[i]);
}
