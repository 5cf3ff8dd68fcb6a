/* HPCG's multigrid preconditioner. */
#pragma once

#include "solver/hierarchy.h"

/* level->z = M^-1 level->r */
void vcycle(struct level *level);
