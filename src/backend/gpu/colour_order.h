/* The order in which the forward half of a sweep takes the first eight first-fit colours. Any others follow.
   It decides how many iterations a set needs, and docs/gpu.md tells how it was found. Colour 0 holds the
   coarse points, and has to come last: the colour swept first has no residual left to restrict. */
#pragma once

enum { ORDERED_COLOURS = 8, ORDERED_LEVELS = 4 };

/* By the number of levels below, so the finest is last. Any level above those takes the last too. */
static const int COLOUR_ORDER[ORDERED_LEVELS][ORDERED_COLOURS] = {
    {2, 5, 6, 3, 4, 1, 7, 0},
    {7, 1, 6, 2, 5, 4, 3, 0},
    {7, 3, 4, 5, 2, 6, 1, 0},
    {7, 3, 4, 5, 6, 2, 1, 0},
};
