/* The order in which the forward half of a sweep takes the first eight first-fit colours. Any others follow.
   It decides how many iterations a set needs. Colour 0 holds the coarse points, and has to come last: the
   colour swept first has no residual left to restrict. */
#pragma once

enum { ORDERED_COLOURS = 8 };
static const int COLOUR_ORDER[ORDERED_COLOURS] = {7, 3, 4, 2, 5, 1, 6, 0};
