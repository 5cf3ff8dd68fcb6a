/* Keeps a copy of rank 0's result as of the last finished set or step, which the guard can write while the
   benchmark is in the middle of a kernel or waits for other ranks. */
#pragma once

#include "report/run_report.h"

struct reported_run {
    struct run_report *report; /* NULL but on rank 0 */
    struct run run;
};

struct cut_short {
    const struct reported_run *live;
    struct rank_result *ranks;
    struct result saved;
};

/* Sets the guard's rescue, and takes over `ranks`. The observer shows the progress too. */
struct observer cut_short_prepare(struct cut_short *state, const struct reported_run *live,
                                  struct rank_result *ranks);

/* Once the guard has another rescue. */
void cut_short_free(struct cut_short *state);
