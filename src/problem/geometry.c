#include "problem/geometry.h"

#include <limits.h>
#include <stdint.h>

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

void geometry_position(const struct geometry *geometry, int rank, int position[3])
{
    int place = geometry->order ? geometry->order->place_of[rank] : rank;
    for (int axis = 0; axis < 3; place /= geometry->grid[axis++])
        position[axis] = place % geometry->grid[axis];
}

int geometry_rank_at(const struct geometry *geometry, const int position[3])
{
    int place = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (position[axis] < 0 || position[axis] >= geometry->grid[axis])
            return -1;
        place = place * geometry->grid[axis] + position[axis];
    }
    return geometry->order ? geometry->order->rank_at[place] : place;
}

struct box geometry_box(const struct geometry *geometry)
{
    const int *grid = geometry->grid, *local = geometry->local;
    int position[3];
    geometry_position(geometry, geometry->rank, position);
    int64_t ipx = position[0], ipy = position[1], ipz = position[2];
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
    return geometry_rank_at(geometry, (int[]){(int)(x / local[0]), (int)(y / local[1]), (int)ipz});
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

const int grid_directions[DIRECTIONS][3] = {{1, 0, 0},  {0, 1, 0},  {0, 0, 1},  {1, 1, 0},  {1, -1, 0},
                                            {1, 0, 1},  {1, 0, -1}, {0, 1, 1},  {0, 1, -1}, {1, 1, 1},
                                            {1, 1, -1}, {1, -1, 1}, {1, -1, -1}};

enum { MAX_PRIMES = 9, MAX_DIVISORS = 1600 }; /* of any 31-bit number */

struct factors {
    int distinct, total;
    int primes[MAX_PRIMES], exponents[MAX_PRIMES];
};

static struct factors factorize(int n)
{
    struct factors factors = {0};
    for (int candidate = 2; n > 1; candidate++) {
        if (candidate > n / candidate)
            candidate = n;
        if (n % candidate != 0)
            continue;
        for (; n % candidate == 0; n /= candidate, factors.total++)
            factors.exponents[factors.distinct]++;
        factors.primes[factors.distinct++] = candidate;
        if (n == 1)
            break; /* or the next candidate could overflow */
    }
    return factors;
}

/* The smallest prime's exponent varies fastest. That order breaks ties as the reference does. */
static int list_divisors(const struct factors *factors, int divisors[MAX_DIVISORS])
{
    int count = 1;
    divisors[0] = 1;
    for (int i = 0; i < factors->distinct; i++) {
        int without_prime = count;
        for (; count < without_prime * (factors->exponents[i] + 1); count++)
            divisors[count] = divisors[count - without_prime] * factors->primes[i];
    }
    return count;
}

static void least_surface(int ranks, const struct factors *factors, int grid[3])
{
    int divisors[MAX_DIVISORS];
    int count = list_divisors(factors, divisors);
    int64_t least = INT64_MAX;
    for (int i = 1; i < count; i++) {
        for (int j = 1; j < count; j++) {
            int x = divisors[i], y = divisors[j];
            if (ranks / x % y != 0)
                continue;
            int z = ranks / x / y;
            int64_t surface = (int64_t)x * y + (int64_t)y * z + (int64_t)x * z;
            if (surface < least) {
                least = surface;
                grid[0] = x, grid[1] = y, grid[2] = z;
            }
        }
    }
}

void process_grid_default(int ranks, int grid[3])
{
    struct factors factors = factorize(ranks);
    grid[0] = grid[1] = grid[2] = 1;
    if (factors.distinct <= 1) {
        for (int i = 0; i < factors.total; i++)
            grid[i % 3] *= factors.primes[0];
    } else if (factors.total <= 3) {
        grid[0] = factors.primes[0];
        grid[1] = factors.primes[1];
        grid[2] = ranks / grid[0] / grid[1];
    } else {
        least_surface(ranks, &factors, grid);
    }
}

bool sides_keep_ratio(const int sides[3])
{
    int64_t smallest = INT_MAX, largest = 0;
    for (int axis = 0; axis < 3; axis++) {
        smallest = sides[axis] < smallest ? sides[axis] : smallest;
        largest = sides[axis] > largest ? sides[axis] : largest;
    }
    return 8 * smallest >= largest;
}
