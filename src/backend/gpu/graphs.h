/* A sweep is many launches, which on the coarse levels take longer than the work. So it is captured as a
   graph at its first use, and replayed after that. Exchanges and timing events stay outside the graphs. */
#pragma once

#include "backend/gpu/device.h"

enum { CACHED_GRAPHS = 8 };

/* All that a graph freezes, besides the matrix's own arrays. A vector that is destroyed leaves its graphs
   harmless: they match again only if another vector of the matrix gets the same address. */
struct sweep_call {
    void (*launch)(const struct matrix *a, const double *r, double *x);
    const double *r;
    double *x;
};

struct cached_graph {
    struct sweep_call call;
    hipGraphExec_t graph; /* NULL in a free entry */
    int64_t last_use;
};

struct graph_cache {
    struct cached_graph entries[CACHED_GRAPHS];
    int64_t uses;
};

void gpu_run_sweep(struct matrix *a, struct sweep_call call);
void gpu_drop_graphs(struct device *device, struct graph_cache *cache);
