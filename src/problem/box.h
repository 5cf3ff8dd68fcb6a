/* One rank's part of the global grid. Rows are numbered x fastest, in the box ("natural order") and globally.
 */
#pragma once

#include "base/inline.h"

#include <stdbool.h>
#include <stdint.h>

struct box {
    int32_t nx, ny, nz;
    int64_t x0, y0, z0; /* where the box starts in the global grid */
    int64_t global_nx, global_ny, global_nz;
};

/* Relative to a box's first corner, so -1 lies in a neighbour's box. */
struct point {
    int32_t x, y, z;
};

SHARED_INLINE int32_t box_rows(const struct box *box)
{
    return box->nx * box->ny * box->nz;
}

SHARED_INLINE struct point box_point(const struct box *box, int32_t row)
{
    struct point point = {row % box->nx, row / box->nx % box->ny, row / box->nx / box->ny};
    return point;
}

SHARED_INLINE bool box_holds(const struct box *box, struct point p)
{
    return p.x >= 0 && p.x < box->nx && p.y >= 0 && p.y < box->ny && p.z >= 0 && p.z < box->nz;
}

SHARED_INLINE bool box_grid_holds(const struct box *box, struct point p)
{
    int64_t x = box->x0 + p.x, y = box->y0 + p.y, z = box->z0 + p.z;
    return x >= 0 && x < box->global_nx && y >= 0 && y < box->global_ny && z >= 0 && z < box->global_nz;
}

SHARED_INLINE int32_t box_row(const struct box *box, struct point p)
{
    return p.x + box->nx * (p.y + box->ny * p.z);
}

SHARED_INLINE int64_t box_global_row(const struct box *box, struct point p)
{
    return box->x0 + p.x + box->global_nx * (box->y0 + p.y + box->global_ny * (box->z0 + p.z));
}
