#include "network/timings.h"

#include "base/clock.h"
#include "network/refusal.h"

#include <math.h>
#include <stdio.h>

#define OVERTIME_SECONDS 3.0

struct timing *timings_add(struct timings *timings, const char *group, const char *name, const char *sync,
                           size_t bytes)
{
    timings->rows = memory_resize(timings->rows, timings->count + 1, sizeof *timings->rows);
    struct timing *row = &timings->rows[timings->count++];
    snprintf(row->group, sizeof row->group, "%s", group);
    snprintf(row->name, sizeof row->name, "%s", name);
    snprintf(row->sync, sizeof row->sync, "%s", sync);
    row->bytes = bytes;
    return row;
}

void timing_measure(struct timing *row, const struct team *team, MPI_Comm comm,
                    const struct operation *operation, double seconds)
{
    double end = clock_seconds() + seconds;
    operation_run_once(operation);
    if (was_refused(comm, "it", row))
        return;
    struct samples samples = sample(team, operation, end - clock_seconds());
    row->usec = samples.usec;
    row->late_starts = samples.late_starts;
    was_refused(comm, "it", row);
}

double timing_allot(struct timing *row, const struct team *team, double end, int rows_left)
{
    double left = end - clock_seconds(),
           seconds = left < -OVERTIME_SECONDS ? 0 : fmax(left / rows_left, 1e-6);
    team_share(team, &seconds, 1);
    if (seconds == 0)
        snprintf(row->skipped, sizeof row->skipped, "no time was left; see --net-time");
    return seconds;
}
