// HPCG's problem. No other kernel may know the stencil.
#include "backend/gpu/kernels/grid.hpp"
#include "problem/stencil.h"

// Threads go by nonzero, so that they write neighbouring words.
static __global__ void generate_rows(box box, staged_rows staged, double *diagonal)
{
    int64_t nonzeros = staged_row_start(&staged, staged.rows);
    for (int64_t nonzero = thread_number(); nonzero < nonzeros; nonzero += thread_count()) {
        auto row = static_cast<int32_t>(nonzero / STENCIL_NEIGHBOURS);
        auto k = static_cast<int>(nonzero % STENCIL_NEIGHBOURS);
        point neighbour = stencil_neighbour(box_point(&box, row), k);
        bool local = box_holds(&box, neighbour);
        staged.columns[nonzero] = local ? box_row(&box, neighbour) : NO_INDEX;
        staged.values[nonzero] = local ? STENCIL_OFF_DIAGONAL : 0;
        if (k == 0)
            diagonal[row] = STENCIL_DIAGONAL;
    }
}

void launch_generate_rows(queue queue, box box, staged_rows staged, double *diagonal)
{
    LAUNCH(generate_rows, queue, striding_threads(staged_row_start(&staged, staged.rows)), box, staged,
           diagonal);
}

void launch_count_ghost_nonzeros(queue queue, box box, int64_t *counts)
{
    launch_each(queue, box_rows(&box), [=] __device__(int32_t row) {
        counts[row] = stencil_ghost_nonzeros(&box, box_point(&box, row));
    });
}

void launch_generate_ghost_nonzeros(queue queue, box box, const int64_t *starts, int32_t *rows,
                                    int64_t *columns, double *values)
{
    launch_each(queue, box_rows(&box), [=] __device__(int32_t row) {
        int64_t nonzero = starts[row], end = starts[row + 1];
        for (int k = 0; nonzero < end; k++) {
            point neighbour = stencil_neighbour(box_point(&box, row), k);
            if (box_holds(&box, neighbour) || !box_grid_holds(&box, neighbour))
                continue;
            rows[nonzero] = row;
            columns[nonzero] = box_global_row(&box, neighbour);
            values[nonzero] = STENCIL_OFF_DIAGONAL;
            nonzero++;
        }
    });
}

void launch_generate_coarse_points(queue queue, box box, int32_t *rows)
{
    launch_each(queue, stencil_coarse_rows(&box),
                [=] __device__(int32_t i) { rows[i] = stencil_coarse_point(&box, i); });
}

void launch_generate_rhs(queue queue, box box, const int32_t *row_at, double *b)
{
    launch_each(queue, box_rows(&box),
                [=] __device__(int32_t i) { b[i] = stencil_rhs(&box, box_point(&box, row_at[i])); });
}
