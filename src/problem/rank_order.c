/* The grid is cut into parallel columns, and a path runs up one column and down the next, layer by layer.
   Each host takes the next stretch of that path. Where the counts divide, a stretch is a whole block. Where
   they do not, as with unequal hosts, it is a block with a step in its ends. */
#include "problem/rank_order.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { FACES = 3, MOST_TRIALS = 16 };

struct halo_elements {
    double all, between_hosts;
};

static struct halo_elements count_halo(const struct geometry *geometry, const struct layout *layout,
                                       int direction_count)
{
    struct halo_elements halo = {0, 0};
    for (int rank = 0; rank < layout->ranks; rank++) {
        int own[3];
        geometry_position(geometry, rank, own);
        int depth = geometry->pz == 0       ? geometry->local[2]
                    : own[2] < geometry->pz ? geometry->zl
                                            : geometry->zu;
        for (int i = 0; i < direction_count; i++) {
            const int *step = grid_directions[i];
            int peer =
                geometry_rank_at(geometry, (int[]){own[0] + step[0], own[1] + step[1], own[2] + step[2]});
            if (peer < 0)
                continue;
            double elements = (step[0] ? 1.0 : geometry->local[0]) * (step[1] ? 1 : geometry->local[1]) *
                              (step[2] ? 1 : depth);
            halo.all += elements;
            halo.between_hosts += layout->host_of[peer] == layout->host_of[rank] ? 0 : elements;
        }
    }
    return halo;
}

double halo_share_between_hosts(const struct geometry *geometry, const struct layout *layout)
{
    if (layout->hosts == 1 || layout->hosts == layout->ranks)
        return layout->hosts > 1;
    struct halo_elements halo = count_halo(geometry, layout, DIRECTIONS);
    return halo.between_hosts / halo.all;
}

/* Columns of a x b ranks, by the axes that follow the one along which they run. */
struct columns {
    int axis, a, b;
    double face_elements; /* between hosts, if no block had a step */
};

static struct columns columns_of(const struct geometry *geometry, int hosts, int axis, int a, int b)
{
    const int *grid = geometry->grid, *local = geometry->local, u = (axis + 1) % 3, v = (axis + 2) % 3;
    double across_u = ceil((double)grid[u] / a), across_v = ceil((double)grid[v] / b);
    double side_u = (double)grid[u] * local[u], side_v = (double)grid[v] * local[v];
    double walls = ((across_u - 1) * side_v + (across_v - 1) * side_u) * grid[axis] * local[axis];
    double floors = fmax(0, hosts / (across_u * across_v) - 1) * side_u * side_v;
    return (struct columns){axis, a, b, walls + floors};
}

/* Ties are broken in full, since every rank must come to the same order. */
static int fewest_elements_first(const void *left, const void *right)
{
    const struct columns *p = left, *q = right;
    int order = (p->face_elements > q->face_elements) - (p->face_elements < q->face_elements);
    order = order ? order : q->axis - p->axis;
    order = order ? order : q->a - p->a;
    return order ? order : q->b - p->b;
}

/* All whose layer fits on a host, the most promising first. For memory_free. */
static struct columns *list_columns(const struct geometry *geometry, const struct layout *layout, int *count)
{
    struct columns *list = NULL;
    *count = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int a = 1; a <= geometry->grid[(axis + 1) % 3]; a++)
            for (int b = 1; b <= geometry->grid[(axis + 2) % 3] && a * b <= layout->lanes; b++) {
                list = room_for_one_more(list, *count, sizeof *list);
                list[(*count)++] = columns_of(geometry, layout->hosts, axis, a, b);
            }
    if (list)
        qsort(list, *count, sizeof *list, fewest_elements_first);
    return list;
}

/* Deals the ranks, which come host by host, along the path. */
static void follow_path(const int grid[3], struct columns columns, const int *ranks, struct rank_order *order)
{
    const int strides[3] = {1, grid[0], grid[0] * grid[1]};
    const int w = columns.axis, u = (w + 1) % 3, v = (w + 2) % 3;
    int across_u = (grid[u] + columns.a - 1) / columns.a, across_v = (grid[v] + columns.b - 1) / columns.b;
    for (int column = 0; column < across_u * across_v; column++) {
        int row = column / across_u, in_row = column % across_u;
        int first_u = columns.a * (row % 2 ? across_u - 1 - in_row : in_row), first_v = columns.b * row;
        for (int layer = 0; layer < grid[w]; layer++)
            for (int j = first_v; j < first_v + columns.b && j < grid[v]; j++)
                for (int i = first_u; i < first_u + columns.a && i < grid[u]; i++) {
                    int k = column % 2 ? grid[w] - 1 - layer : layer;
                    int place = i * strides[u] + j * strides[v] + k * strides[w];
                    order->rank_at[place] = *ranks;
                    order->place_of[*ranks++] = place;
                }
    }
}

/* Full hosts come first, so that a smaller one does not put a step into all later blocks. For memory_free. */
static int *ranks_by_host_size(const struct layout *layout)
{
    int *ranks = memory_allocate(layout->ranks, sizeof *ranks), count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < layout->ranks; i++) {
            int host = layout->host_of[layout->members[i]];
            bool is_early = host == 0 || layout_host_size(layout, host) == layout->lanes;
            if (is_early == (pass == 0))
                ranks[count++] = layout->members[i];
        }
    return ranks;
}

void rank_order_choose(struct geometry *geometry, const struct layout *layout)
{
    if (geometry->pz > 0 || layout->hosts == 1 || layout->hosts == layout->ranks)
        return;
    double least = count_halo(geometry, layout, FACES).between_hosts;
    struct rank_order *order = memory_allocate(1, sizeof *order);
    order->place_of = memory_allocate(layout->ranks, sizeof(int));
    order->rank_at = memory_allocate(layout->ranks, sizeof(int));
    geometry->order = order;

    int count, *ranks = ranks_by_host_size(layout);
    struct columns *list = list_columns(geometry, layout, &count), *best = NULL;
    for (int i = 0; i < count && i < MOST_TRIALS && list[i].face_elements < least; i++) {
        follow_path(geometry->grid, list[i], ranks, order);
        double elements = count_halo(geometry, layout, FACES).between_hosts;
        if (elements < least) {
            least = elements;
            best = &list[i];
        }
    }
    if (best)
        follow_path(geometry->grid, *best, ranks, order);
    else
        rank_order_free(geometry);
    memory_free(list);
    memory_free(ranks);
}

void rank_order_free(struct geometry *geometry)
{
    if (!geometry->order)
        return;
    memory_free(geometry->order->place_of);
    memory_free(geometry->order->rank_at);
    memory_free(geometry->order);
    geometry->order = NULL;
}
