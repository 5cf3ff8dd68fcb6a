#include "backend/gpu/graphs.h"

#include "backend/gpu/matrix.h"

/* A sweep by depth has thousands of classes. Its graphs would hold memory that is not counted, to speed up a
   phase that is not timed. */
enum { MAX_CAPTURED_CLASSES = 256 };

static hipGraphExec_t capture(const struct matrix *a, struct sweep_call call)
{
    hipStream_t stream = a->device->queue.stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    /* In the global mode, a call from one of MPI's threads would break the capture. */
    GPU_CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    call.launch(a, call.r, call.x);
    GPU_CHECK(hipStreamEndCapture(stream, &graph));
    GPU_CHECK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    GPU_CHECK(hipGraphDestroy(graph));
    return executable;
}

static void drop(struct device *device, struct cached_graph *entry)
{
    if (!entry->graph)
        return;
    gpu_wait(device); /* HIP does not promise to keep a running graph alive */
    GPU_CHECK(hipGraphExecDestroy(entry->graph));
    *entry = (struct cached_graph){0};
}

static struct cached_graph *find_or_capture(struct matrix *a, struct sweep_call call)
{
    struct cached_graph *oldest = a->graphs.entries;
    for (int i = 0; i < CACHED_GRAPHS; i++) {
        struct cached_graph *entry = &a->graphs.entries[i];
        if (entry->call.launch == call.launch && entry->call.r == call.r && entry->call.x == call.x)
            return entry;
        if (entry->last_use < oldest->last_use)
            oldest = entry;
    }
    drop(a->device, oldest);
    oldest->call = call;
    oldest->graph = capture(a, call);
    return oldest;
}

void gpu_run_sweep(struct matrix *a, struct sweep_call call)
{
    if (!a->device->tuning.graphs || a->class_count > MAX_CAPTURED_CLASSES) {
        call.launch(a, call.r, call.x);
        return;
    }
    struct cached_graph *entry = find_or_capture(a, call);
    entry->last_use = ++a->graphs.uses;
    GPU_CHECK(hipGraphLaunch(entry->graph, a->device->queue.stream));
}

void gpu_drop_graphs(struct device *device, struct graph_cache *cache)
{
    for (int i = 0; i < CACHED_GRAPHS; i++)
        drop(device, &cache->entries[i]);
}
