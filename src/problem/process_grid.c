#include "problem/process_grid.h"

#include <limits.h>
#include <stdint.h>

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
