#include "probes/network/progress.h"

#include "base/clock.h"

#include <math.h>

#define SILENT_SECONDS 5.0
#define OVERRUN_FACTOR 1.2
#define OVERRUN_SECONDS 1.0

static struct {
    const struct probe_observer *observer; /* NULL while there is nothing to tell */
    enum probe_name probe;
    double seconds, share_done;
    double next_news, overrun; /* instants */
} running;

void progress_begin(const struct probe_observer *observer, enum probe_name probe, double seconds)
{
    double now = clock_seconds();
    running.observer = observer;
    running.probe = probe;
    running.seconds = seconds;
    running.share_done = 0;
    running.next_news = observer->advanced ? now + SILENT_SECONDS : INFINITY;
    running.overrun = observer->overran ? now + OVERRUN_FACTOR * seconds + OVERRUN_SECONDS : INFINITY;
}

void progress_end(void)
{
    running.observer = NULL;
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
    if (!running.observer || now < fmin(running.next_news, running.overrun) || !publish_begin())
        return;
    if (now >= running.overrun) {
        running.observer->overran(running.probe, running.seconds);
        running.overrun = INFINITY;
    } else {
        running.observer->advanced(running.probe, fmin(running.share_done, 0.99));
    }
    running.next_news = fmax(running.next_news, now + SILENT_SECONDS);
    publish_end();
}
