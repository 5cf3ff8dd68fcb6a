#include "solver/hierarchy.h"

static double bytes_in_use(const struct hierarchy *hierarchy)
{
    return (double)hierarchy->backend->memory_use(hierarchy->device).bytes;
}

struct hierarchy *hierarchy_create(const struct backend *backend, struct device *device, enum rules rules)
{
    struct hierarchy *hierarchy = memory_allocate(1, sizeof *hierarchy);
    hierarchy->backend = backend;
    hierarchy->device = device;
    hierarchy->rules = backend->shortcuts ? rules : RULES_STRICT;
    if (hierarchy->rules == RULES_VENDOR)
        hierarchy->shortcuts = *backend->shortcuts;
    if (!hierarchy->shortcuts.symgs_from_zero) /* which keeps t for the residual */
        hierarchy->shortcuts.coarse_residual_local = NULL;
    hierarchy->timeline = (struct timeline){.backend = backend, .device = device};
    return hierarchy;
}

void hierarchy_destroy(struct hierarchy *hierarchy)
{
    const struct backend *backend = hierarchy->backend;
    for (int depth = 0; depth < hierarchy->level_count; depth++) {
        struct level *level = &hierarchy->levels[depth];
        struct vector *vectors[] = {level->r, level->z, level->az};
        for (size_t i = 0; i < sizeof vectors / sizeof(struct vector *); i++)
            if (vectors[i])
                backend->destroy_vector(vectors[i]);
        backend->destroy(level->a);
        exchange_destroy(level->exchange);
        halo_plan_free(&level->halo);
    }
    timeline_free(&hierarchy->timeline);
    memory_free(hierarchy);
}

static void plan_halo(struct level *level)
{
    const struct backend *backend = level->hierarchy->backend;
    struct halo_plan *halo = &level->halo;
    int32_t ghosts;
    int64_t *ghost_columns = backend->list_ghosts(level->a, &ghosts);
    *halo = halo_plan_create(&level->geometry, ghost_columns, ghosts);
    memory_free(ghost_columns);
    backend->connect(level->a, halo->ghost_slots, halo->send_rows, peers_elements(&halo->sends));
    level->exchange = exchange_create(&halo->sends, &halo->receives);
}

static void add_level(struct hierarchy *hierarchy, const struct geometry *geometry, struct matrix *a,
                      double bytes_before)
{
    int depth = hierarchy->level_count++;
    struct level *level = &hierarchy->levels[depth];
    *level = (struct level){.hierarchy = hierarchy, .depth = depth, .geometry = *geometry, .a = a};
    if (depth > 0)
        hierarchy->levels[depth - 1].coarser = level;
    plan_halo(level);
    level->memory_bytes = bytes_in_use(hierarchy) - bytes_before;
}

void hierarchy_generate_level(struct hierarchy *hierarchy, const struct geometry *geometry,
                              bool has_coarse_level)
{
    double bytes_before = bytes_in_use(hierarchy);
    struct box box = geometry_box(geometry);
    struct matrix *a = hierarchy->backend->generate(hierarchy->device, &box, has_coarse_level);
    add_level(hierarchy, geometry, a, bytes_before);
}

void hierarchy_import_level(struct hierarchy *hierarchy, const struct geometry *geometry,
                            const struct sparse_matrix *matrix)
{
    double bytes_before = bytes_in_use(hierarchy);
    add_level(hierarchy, geometry, hierarchy->backend->import(hierarchy->device, matrix), bytes_before);
}

int32_t level_rows(const struct level *level)
{
    struct box box = geometry_box(&level->geometry);
    return box_rows(&box);
}

struct vector *level_create_vector(struct level *level)
{
    double bytes_before = bytes_in_use(level->hierarchy);
    struct vector *vector = level->hierarchy->backend->create_vector(level->a);
    level->memory_bytes += bytes_in_use(level->hierarchy) - bytes_before;
    return vector;
}

void hierarchy_optimize(struct hierarchy *hierarchy, enum row_order order)
{
    for (int depth = hierarchy->level_count - 1; depth >= 0; depth--) {
        struct level *level = &hierarchy->levels[depth];
        double bytes_before = bytes_in_use(hierarchy);
        hierarchy->backend->optimize(level->a, level->coarser ? level->coarser->a : NULL, order,
                                     hierarchy->rules);
        level->memory_bytes += bytes_in_use(hierarchy) - bytes_before;
    }
    /* Vectors come last, because a change of format is when memory is scarcest. */
    for (struct level *level = hierarchy->levels; level; level = level->coarser) {
        level->r = level_create_vector(level);
        level->z = level_create_vector(level);
        if (level->coarser && !hierarchy->shortcuts.coarse_residual_local)
            level->az = level_create_vector(level);
    }
}
