/* One rank's profile: totals for each path of nested regions. */
#pragma once

#include "trace/regions.h"

#include <stdint.h>

enum metric {
    METRIC_VISITS,
    METRIC_MPI_RECORDS, /* events beside the two of each visit */
    METRIC_INCLUSIVE_NANOSECONDS,
    METRIC_EXCLUSIVE_NANOSECONDS,
    METRIC_SENT_BYTES,
    METRIC_RECEIVED_BYTES,
    METRIC_COUNT
};

/* Path 0 is the root, so 0 also stands for no child and no sibling. A parent comes before its children. */
struct call_path {
    enum region region;
    int parent, first_child, next_sibling;
    int64_t metrics[METRIC_COUNT];
};

struct call_tree {
    int count, capacity;
    struct call_path *paths;
};

/* With only the root. */
struct call_tree call_tree_create(void);
void call_tree_free(struct call_tree *tree);

/* Adds the path if it is new, which may move `paths`. */
int call_tree_child(struct call_tree *tree, int parent, enum region region);

/* The path after this one, depth first; 0 after the last. */
int call_tree_next(const struct call_tree *tree, int path);
