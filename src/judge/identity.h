/* Knows a device again in another result: by its UUID, or else by its host and PCI address. So drained nodes
   and other rank numbers do not matter. */
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

enum { NONE = -1 };

/* Gives each text a number, counting from 0. It starts as {0}. */
struct names {
    json_t *numbers;
    const char **texts;
    int count;
};

int names_add(struct names *names, const char *text);
int names_find(const struct names *names, const char *text); /* or NONE */

/* Where a rank of one result ran. Ranks that share a GPU or a host's processors count as a device each, in
   the order of their cores. */
struct seat {
    int rank, row;   /* its number, and its place in ranks[] */
    int host;        /* among the inventory's hosts */
    int place, card; /* among its names: the host and PCI address; the UUID, or NONE */
    int model, label;
    int sharers; /* the ranks on its GPU, or on its host's processors */
    int device;  /* from inventory_enter */
    float power_limit_watts;
    bool is_gpu, is_first_sharer;
};

struct seats {
    int count;
    struct seat *items; /* by rank, for memory_free */
};

/* The devices of many results. It starts as {0}. */
struct inventory {
    struct names hosts, names;
    int entered; /* results */
    int device_count, named_count;
    struct device_life *devices;
    int *named; /* for each name of a place or card, the last device that had it, plus 1 */
};

struct seats seats_of(struct inventory *inventory, const json_t *result);

/* The index of the rank that a JSON number names, or NONE. */
int seat_of_rank(const struct seats *seats, const json_t *rank);

/* Sets each seat's device. Results are entered in the order of their dates. */
void inventory_enter(struct inventory *inventory, struct seats *seats);

/* A card that takes the place of one that is never seen again continues that one's line, so that a slower
   replacement shows. Returns the first device of each device's line, for memory_free. */
int *inventory_lines(const struct inventory *inventory);

void names_free(struct names *names);
void inventory_free(struct inventory *inventory);
