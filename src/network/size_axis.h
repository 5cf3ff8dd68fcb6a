/* Where a curve of time over message size needs another point. A pure function. */
#pragma once

#include "network/results.h"

/* The middle of the gap that its neighbours predict worst, or 0 if all are predicted well or are narrow.
   Within one protocol, time is linear in size, so a gap that neither side predicts holds a switch. */
size_t size_axis_refine(const struct sweep_point *points, int count);
