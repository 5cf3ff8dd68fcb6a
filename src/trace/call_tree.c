#include "trace/call_tree.h"

#include "base/memory.h"

static int add_path(struct call_tree *tree, int parent, enum region region)
{
    if (tree->count == tree->capacity) {
        tree->capacity = 2 * tree->capacity + 256;
        tree->paths = memory_resize(tree->paths, tree->capacity, sizeof *tree->paths);
    }
    tree->paths[tree->count] = (struct call_path){.region = region, .parent = parent};
    return tree->count++;
}

struct call_tree call_tree_create(void)
{
    struct call_tree tree = {0};
    add_path(&tree, -1, REGION_PROGRAM);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    memory_free(tree->paths);
}

int call_tree_child(struct call_tree *tree, int parent, enum region region)
{
    int last = 0;
    for (int child = tree->paths[parent].first_child; child; child = tree->paths[child].next_sibling) {
        if (tree->paths[child].region == region)
            return child;
        last = child;
    }
    int added = add_path(tree, parent, region);
    if (last)
        tree->paths[last].next_sibling = added;
    else
        tree->paths[parent].first_child = added;
    return added;
}

int call_tree_next(const struct call_tree *tree, int path)
{
    if (tree->paths[path].first_child)
        return tree->paths[path].first_child;
    while (path && !tree->paths[path].next_sibling)
        path = tree->paths[path].parent;
    return tree->paths[path].next_sibling;
}
