#include "probes/network/progress.h"

#include "base/clock.h"
#include "probes/network/report.h"

#include <math.h>

#define SILENT_SECONDS 5.0
#define OVERRUN_FACTOR 1.2
#define OVERRUN_SECONDS 1.0

static struct {
    const char *part; /* NULL while there is nothing to tell */
    double seconds, share_done;
    double next_line, overrun; /* instants */
} running;

void progress_begin(const char *part, double seconds, bool tells_overrun)
{
    double now = clock_seconds();
    running.part = part;
    running.seconds = seconds;
    running.share_done = 0;
    running.next_line = now + SILENT_SECONDS;
    running.overrun = tells_overrun ? now + OVERRUN_FACTOR * seconds + OVERRUN_SECONDS : INFINITY;
}

void progress_end(void)
{
    running.part = NULL;
}

void progress_show(double share_done)
{
    running.share_done = share_done;
    if (share_done < 1)
        progress_tick();
}

void progress_tick(void)
{
    double now = clock_seconds();
    if (!running.part || now < fmin(running.next_line, running.overrun) || !net_report_begin())
        return;
    if (now >= running.overrun) {
        printf("  %s: its %.3g s are over, but even the fewest samples take longer. See --net-time.\n",
               running.part, running.seconds);
        running.overrun = INFINITY;
    } else {
        net_report_progress(running.part, fmin(running.share_done, 0.99));
    }
    running.next_line = now + SILENT_SECONDS;
    net_report_end(&(struct net_report){.stream = stdout});
}
