/* A token that goes round all ranks, so that any rank's interruption lengthens a lap. */
#pragma once

struct laps {
    int count;
    double *usec; /* in order, for memory_free */
};

/* No laps but on rank 0, and none with one rank. Collective. */
struct laps ring_pass_token(double seconds);
