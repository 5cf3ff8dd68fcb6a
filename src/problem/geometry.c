#include "problem/geometry.h"

static int upper_depth(const struct geometry *geometry)
{
    return geometry->pz > 0 ? geometry->zu : geometry->local[2];
}

/* Where the layer of ranks `ipz` starts. */
static int64_t layer_start(const struct geometry *geometry, int64_t ipz)
{
    int64_t lower_layers = ipz < geometry->pz ? ipz : geometry->pz;
    return lower_layers * geometry->zl + (ipz - lower_layers) * upper_depth(geometry);
}

struct box geometry_box(const struct geometry *geometry)
{
    const int *grid = geometry->grid, *local = geometry->local;
    int64_t ipx = geometry->rank % grid[0], ipy = geometry->rank / grid[0] % grid[1];
    int64_t ipz = geometry->rank / grid[0] / grid[1];
    return (struct box){
        .nx = local[0],
        .ny = local[1],
        .nz = ipz < geometry->pz ? geometry->zl : upper_depth(geometry),
        .x0 = ipx * local[0],
        .y0 = ipy * local[1],
        .z0 = layer_start(geometry, ipz),
        .global_nx = (int64_t)grid[0] * local[0],
        .global_ny = (int64_t)grid[1] * local[1],
        .global_nz = layer_start(geometry, grid[2]),
    };
}

struct geometry geometry_coarsen(const struct geometry *geometry, int levels)
{
    struct geometry coarse = *geometry;
    for (int axis = 0; axis < 3; axis++)
        coarse.local[axis] >>= levels;
    coarse.zl >>= levels;
    coarse.zu >>= levels;
    return coarse;
}

int geometry_owner(const struct geometry *geometry, int64_t global_row)
{
    const int *grid = geometry->grid, *local = geometry->local;
    int64_t global_nx = (int64_t)grid[0] * local[0], global_ny = (int64_t)grid[1] * local[1];
    int64_t x = global_row % global_nx, y = global_row / global_nx % global_ny;
    int64_t z = global_row / global_nx / global_ny, upper_start = layer_start(geometry, geometry->pz);
    int64_t ipz =
        z < upper_start ? z / geometry->zl : geometry->pz + (z - upper_start) / upper_depth(geometry);
    return (int)(x / local[0] + grid[0] * (y / local[1] + grid[1] * ipz));
}

int32_t geometry_local_row(const struct box *box, int64_t global_row)
{
    int64_t line = global_row / box->global_nx;
    return box_row(box, (struct point){(int32_t)(global_row % box->global_nx - box->x0),
                                       (int32_t)(line % box->global_ny - box->y0),
                                       (int32_t)(line / box->global_ny - box->z0)});
}

int64_t geometry_global_rows(const struct geometry *geometry)
{
    struct box box = geometry_box(geometry);
    return box.global_nx * box.global_ny * box.global_nz;
}

int64_t geometry_global_nonzeros(const struct geometry *geometry)
{
    struct box box = geometry_box(geometry);
    return (3 * box.global_nx - 2) * (3 * box.global_ny - 2) * (3 * box.global_nz - 2);
}
