/* The size curve, `net sweep`: latency and bandwidth of one pair over message sizes. */
#pragma once

#include "probes/network/probes.h"

enum { MAX_CURVE_POINTS = 64 };

struct size_curve {
    int from, to;
    int count;
    struct size_point points[MAX_CURVE_POINTS]; /* by size */
    double best_MBps;                           /* of any one window of a stream */
};

/* Measures the pair asked for, or else rank 0 with a rank of another node and with one of its own. */
probe_function sizes_run;

/* The middle of the gap that its neighbours predict worst, or 0 if all are predicted well or are narrow.
   Within one protocol, time is linear in size, so a gap that neither side predicts holds a switch. */
size_t size_curve_refine(const struct size_point *points, int count);
