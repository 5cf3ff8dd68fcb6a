/* Finds the job's slowest links among those that each rank has measured, and tests them again, alone.
   Both functions are collective, need the survey's classes, and give every rank the same result. */
#pragma once

#include "network/results.h"

struct link_meter;

/* From this rank. */
struct own_links {
    struct link *links;
    int count;
};

/* Fills in the survey's slow links, and what could not be judged. One test takes `link_seconds`. After the
   instant `end`, only the worst link is still tested, provided that its slowness is proven. */
void suspects_retest(struct link_survey *survey, struct own_links own, struct link_meter *meter,
                     double link_seconds, double end);

/* Makes the survey's links the MAX_WORST_LINKS worst, from the worst down. */
void suspects_keep_worst(struct link_survey *survey, struct own_links own, bool shares_core);
