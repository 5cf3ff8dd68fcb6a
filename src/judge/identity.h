/* Knows a host and a device again in another result. A host is the same with and without its domain. A device
   is known by its UUID, or else by its host and PCI address. So drained nodes and other rank numbers do not
   matter. */
#pragma once

#include "base/memory.h"
#include "results/table.h"

enum { NONE = -1 };

/* A set of texts, which are numbered from 0 in the order of their adding. It starts as {0}. */
struct names {
    json_t *numbers;
    const char **texts;
    int count;
};

int names_add(struct names *names, const char *text);
int names_find(const struct names *names, const char *text); /* or NONE */

/* Adds the text, and returns the set's own copy. So equal texts have equal addresses. */
const char *names_keep(struct names *names, const char *text);
void names_free(struct names *names);

/* Where a rank of one result ran. Ranks that share a GPU or a host's processors count as a device each, in
   the order of their cores. */
struct slot {
    int rank, row;   /* its number, and its place in ranks[] */
    int host;        /* the same under any of its names */
    int place, card; /* among the inventory's names: the host and PCI address; the UUID, or NONE */
    int device;      /* from inventory_trace */
    int sharers;     /* the ranks on its GPU, or on its host's processors */
    int node_gpus;
    float power_limit_watts;
    bool is_gpu, is_first_sharer;
    const char *host_name, *model, *label; /* the inventory owns them */
};

struct slots {
    int count;
    struct slot *items; /* by rank, for memory_free */
};

/* The hosts and devices of many results. It starts as {0}. */
struct inventory {
    struct names host_names, names;
    struct host_name *hosts; /* for each of host_names */
    int host_count;
    /* A card that takes the place of one that is never seen again continues that one's lineage, so that a
       slower replacement shows. From inventory_trace: the first device of each device's lineage. */
    int device_count;
    int *lineages;
};

struct slots slots_of(struct inventory *inventory, const struct tables *tables);
int slot_of_rank(const struct slots *slots, int rank);                 /* or NONE */
int host_of_name(const struct inventory *inventory, const char *name); /* or NONE */

/* Sets each slot's device, and the lineages. The results come in the order of their dates. */
void inventory_trace(struct inventory *inventory, struct slots *const *results, int count);
void inventory_free(struct inventory *inventory);
