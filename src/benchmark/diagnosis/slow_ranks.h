/* Finds the ranks that hold up the others. All ranks take equally long, so only compute time tells. A pure
   function. */
#pragma once

#include "benchmark/diagnosis/rank_result.h"

enum lag_cause {
    LAG_SLOW,   /* slower per row than its peers: those with the same device, threads and share of them */
    LAG_UNLIKE, /* not that, but it has more rows or less hardware than the usual rank */
};

struct lag {
    int rank;
    enum lag_cause cause;
    double excess; /* compute time beyond that of its peers or of the usual rank, as a share of theirs */
};

struct lags {
    int count;
    struct lag *items; /* worst first, for memory_free */
    int usual_rank;    /* with the median compute time */
};

/* ranks[i] must be rank i. */
struct lags lags_of(const struct rank_result *ranks, int rank_count);
