/* Seeded random numbers that are the same on every platform (SplitMix64). */
#pragma once

#include "base/inline.h"

#include <stdint.h>

/* A bijection in which every input bit affects every output bit. */
SHARED_INLINE uint64_t random_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return random_mix(*state);
}

/* Uniform in [0, 1). */
static inline double random_fraction(uint64_t *state)
{
    return (double)(random_next(state) >> 11) / 9007199254740992.0;
}
