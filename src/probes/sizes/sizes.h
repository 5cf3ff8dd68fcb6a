/* The size curve, `net sweep`: latency and bandwidth of one pair over message sizes. */
#pragma once

#include "probes/network/results.h"

struct size_point {
    size_t bytes;
    bool refined; /* added between the geometric steps */
    struct statistics one_way_usec;
    double stream_MBps, bidirectional_MBps;
    int window; /* messages in flight */
};

enum { MAX_CURVE_POINTS = 64 };

struct size_curve {
    int from, to;
    int count;
    struct size_point points[MAX_CURVE_POINTS]; /* by size */
    double best_MBps;                           /* of any one window of a stream */
    size_t left_out_bytes;                      /* the first size without time or memory, or 0 */
};

/* Measures the pair asked for, or else rank 0 with a rank of another node and with one of its own. */
void sizes_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
               const struct net_report *report);
void sizes_report(const struct net_report *report, enum buffer_kind kind, const struct size_curve *curve);

/* The middle of the gap that its neighbours predict worst, or 0 if all are predicted well or are narrow.
   Within one protocol, time is linear in size, so a gap that neither side predicts holds a switch. */
size_t size_curve_refine(const struct size_point *points, int count);
