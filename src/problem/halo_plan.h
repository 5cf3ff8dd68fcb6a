/* Who sends which vector elements to whom. It follows from a matrix's ghost columns and the owners of rows,
   so it holds for any sparse matrix. */
#pragma once

#include "comm/exchange.h"
#include "problem/geometry.h"

struct halo_plan {
    struct peers sends, receives;
    int32_t *send_rows;   /* local, laid out by `sends` */
    int32_t *ghost_slots; /* for each ghost column, its place in the layout of `receives` */
};

/* Collective. */
struct halo_plan halo_plan_create(const struct geometry *geometry, const int64_t *ghost_columns,
                                  int32_t ghosts);
void halo_plan_free(struct halo_plan *plan);
