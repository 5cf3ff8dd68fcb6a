/* The most device memory that a benchmark holds. That is while the finest level's values are converted: the
   coarse levels are finished by then, and no vector exists yet. CG's vectors take less than the staged form.
 */
#include "backend/gpu/matrix.h"
#include "problem/generator.h"
#include "problem/stencil.h"

#include <math.h>

enum { WORD = sizeof(double), INDEX = sizeof(int32_t), NONZERO = WORD + INDEX };

/* A slice across two colours is as wide as the wider L and the wider U. Over all colours that adds no more
   than this many slices' worth of nonzeros. Layers have more such slices, but only one in thousands. */
enum { STRADDLING_SLICES = 2 };

/* The gaps that temporaries leave between the arena's blocks, for each row of the finest level. */
enum { GAP_BYTES = 12 };

static double sliced_nonzeros(struct matrix_size size)
{
    return (ceil(size.rows / SLICE_ROWS) + STRADDLING_SLICES) * SLICE_ROWS * STENCIL_NEIGHBOURS;
}

/* The diagonal, row_at, the slices' starts and order, the coarse points and the halo. There are at most as
   many boundary rows as ghosts, and as many values to send. */
static double bytes_beside_nonzeros(struct matrix_size size, bool has_coarse_level)
{
    double slices = (2 * WORD + INDEX) * (size.rows / SLICE_ROWS + 2);
    double coarse_points = has_coarse_level ? 2 * INDEX * size.rows / 8 : 0;
    double halo = NONZERO * size.ghost_nonzeros + (3 * WORD + 2 * INDEX) * size.ghosts;
    return (WORD + INDEX) * size.rows + slices + coarse_points + halo;
}

static double converting_level_bytes(struct matrix_size size)
{
    double staged_and_positions = (NONZERO * STENCIL_NEIGHBOURS + INDEX) * size.rows;
    return staged_and_positions + WORD * sliced_nonzeros(size) + bytes_beside_nonzeros(size, true);
}

/* The sweeps add t, and with a halo each position's boundary row and each boundary row's sum. */
static double finished_level_bytes(struct matrix_size size, bool has_coarse_level)
{
    double for_sweeps = WORD * (size.rows + size.ghosts) + (size.ghosts > 0 ? INDEX * size.rows : 0);
    return NONZERO * sliced_nonzeros(size) + for_sweeps + bytes_beside_nonzeros(size, has_coarse_level);
}

double gpu_predict_peak_bytes(const struct geometry *geometry)
{
    double bytes = WORD * (SCALAR_COUNT + MAX_PARTIAL_SUMS);
    struct matrix_size finest = generated_level_size(geometry, 0);
    bytes += converting_level_bytes(finest) + GAP_BYTES * finest.rows;
    for (int depth = 1; depth < LEVELS; depth++)
        bytes += finished_level_bytes(generated_level_size(geometry, depth), depth + 1 < LEVELS);
    return bytes;
}

/* Without what only some schedules need. A slice runs along x through one colour, so it pads the rows at the
   ends of a line, and whole lines too if it is longer than they are. */
double gpu_predict_matrix_bytes(const struct geometry *geometry, enum rules rules)
{
    double bytes = 0;
    for (int depth = 0; depth < LEVELS; depth++) {
        struct matrix_size size = generated_level_size(geometry, depth);
        double t = rules == RULES_VENDOR ? WORD * size.rows : 0;
        double boundary_row_of = size.ghosts > 0 ? INDEX * size.rows : 0;
        int padded_axes = (geometry->local[0] >> depth) / 2 < SLICE_ROWS ? 2 : 1;
        bytes += 2 * NONZERO * generated_padded_nonzeros(geometry, depth, padded_axes) + t + boundary_row_of +
                 bytes_beside_nonzeros(size, depth + 1 < LEVELS);
    }
    return bytes;
}
