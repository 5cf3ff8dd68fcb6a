/* A sweep of many short launches can be captured as a graph and replayed. Exchanges and timing events stay
   outside the graphs. */
#pragma once

#include "backend/gpu/device.h"

enum { CACHED_GRAPHS = 8 };

/* All that a graph freezes, besides the matrix's own arrays. A vector that is destroyed leaves its graphs
   harmless: they match again only if another vector of the matrix gets the same address. */
struct graph_key {
    enum ordering ordering;
    int32_t stages;
    struct half_sweep forward;
};

struct cached_graph {
    struct graph_key key;
    hipGraphExec_t graph; /* NULL in a free entry */
    int64_t last_use;
};

struct graph_cache {
    struct cached_graph entries[CACHED_GRAPHS];
    int64_t uses;
};

/* From the matrix's cache, or else of what launch_sweep queues, in place of the graph that was used longest
 * ago. */
hipGraphExec_t gpu_graph_of(struct matrix *a, struct half_sweep forward,
                            void (*launch_sweep)(const struct matrix *, struct half_sweep));
void gpu_drop_graphs(struct device *device, struct graph_cache *cache);
