#include "backend/gpu/matrix.h"

static bool is_same(struct graph_key a, struct graph_key b)
{
    return a.ordering == b.ordering && a.stages == b.stages && a.forward.update == b.forward.update &&
           a.forward.r == b.forward.r && a.forward.x == b.forward.x;
}

static void drop(struct device *device, struct cached_graph *entry)
{
    if (!entry->graph)
        return;
    gpu_wait(device); /* HIP does not promise to keep a running graph alive */
    GPU_CHECK(hipGraphExecDestroy(entry->graph));
    *entry = (struct cached_graph){0};
}

hipGraphExec_t gpu_graph_of(struct matrix *a, struct half_sweep forward,
                            void (*launch_sweep)(const struct matrix *, struct half_sweep))
{
    struct graph_key key = {a->schedule.ordering, a->swept_stages, forward};
    struct cached_graph *entries = a->graphs.entries, *oldest = entries;
    for (struct cached_graph *entry = entries; entry < entries + CACHED_GRAPHS; entry++) {
        if (entry->graph && is_same(entry->key, key)) {
            entry->last_use = ++a->graphs.uses;
            return entry->graph;
        }
        oldest = entry->last_use < oldest->last_use ? entry : oldest;
    }
    drop(a->device, oldest);
    *oldest = (struct cached_graph){.key = key, .last_use = ++a->graphs.uses};
    hipStream_t stream = a->device->queue.stream;
    hipGraph_t graph;
    /* In the global mode, a call from one of MPI's threads would break the capture. */
    GPU_CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    launch_sweep(a, forward);
    GPU_CHECK(hipStreamEndCapture(stream, &graph));
    GPU_CHECK(hipGraphInstantiateWithFlags(&oldest->graph, graph, 0));
    GPU_CHECK(hipGraphDestroy(graph));
    GPU_CHECK(GPU_UPLOAD_GRAPH(oldest->graph, stream));
    return oldest->graph;
}

void gpu_drop_graphs(struct device *device, struct graph_cache *cache)
{
    for (int i = 0; i < CACHED_GRAPHS; i++)
        drop(device, &cache->entries[i]);
}
