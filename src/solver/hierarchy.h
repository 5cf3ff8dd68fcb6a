/* The multigrid levels on one back end, with their halo plans and work vectors. */
#pragma once

#include "backend/backend.h"
#include "problem/halo_plan.h"
#include "solver/schedule_choice.h"
#include "solver/timeline.h"

struct level {
    struct hierarchy *hierarchy;
    int depth;             /* 0 is the finest */
    struct level *coarser; /* NULL on the coarsest */
    struct geometry geometry;
    struct matrix *a;
    struct halo_plan halo;
    struct exchange *exchange;
    struct vector *r, *z; /* the V-cycle takes r and gives z */
    struct vector *az;    /* above the coarsest level, if the residual is a whole product */
    double memory_bytes;  /* that all this holds on the device */
    struct schedule_choice schedule;
};

struct hierarchy {
    const struct backend *backend;
    struct device *device;
    enum rules rules;
    struct shortcuts shortcuts;        /* those in use */
    const struct transport *transport; /* NULL until one is chosen */
    int level_count;
    struct level levels[LEVELS];
    struct timeline timeline;
};

/* With no levels yet. */
struct hierarchy *hierarchy_create(const struct backend *backend, struct device *device, enum rules rules);
void hierarchy_destroy(struct hierarchy *hierarchy);

/* Each adds the next coarser level and plans its halo. The geometry says who owns which rows. Collective. */
void hierarchy_generate_level(struct hierarchy *hierarchy, const struct geometry *geometry,
                              bool has_coarse_level);
void hierarchy_import_level(struct hierarchy *hierarchy, const struct geometry *geometry,
                            const struct sparse_matrix *matrix);

/* Converts the levels and gives them their vectors. They then need a transport, and after it their schedules.
 */
void hierarchy_optimize(struct hierarchy *hierarchy, enum row_order order);

static inline bool level_has_halo(const struct level *level)
{
    return level->halo.sends.count + level->halo.receives.count > 0;
}

int32_t level_rows(const struct level *level); /* on this rank */

/* Counts in the level's memory_bytes. */
struct vector *level_create_vector(struct level *level);
