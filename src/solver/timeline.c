#include "solver/timeline.h"

#include "base/clock.h"

void timeline_start(struct timeline *timeline)
{
    timeline->running = true;
    timeline->mark_count = 0;
}

static void make_room(struct timeline *timeline)
{
    timeline->mark_capacity = 2 * timeline->mark_capacity + 1024;
    timeline->mark_accounts = memory_resize(timeline->mark_accounts, timeline->mark_capacity, sizeof(int));
    timeline->mark_seconds = memory_resize(timeline->mark_seconds, timeline->mark_capacity, sizeof(double));
}

void timeline_charge(struct timeline *timeline, int account)
{
    int mark = timeline->mark_count;
    if (!timeline->running || (mark > 0 && timeline->mark_accounts[mark - 1] == account))
        return;
    if (mark == timeline->mark_capacity)
        make_room(timeline);
    timeline->mark_accounts[mark] = account;
    if (timeline->backend->asynchronous)
        timeline->backend->mark(timeline->device);
    else
        timeline->mark_seconds[mark] = clock_seconds();
    timeline->mark_count++;
}

void timeline_stop(struct timeline *timeline)
{
    timeline_charge(timeline, ACCOUNT_NONE);
    timeline->running = false;
    if (timeline->backend->asynchronous)
        timeline->backend->read_marks(timeline->device, timeline->mark_seconds);
    for (int mark = 0; mark + 1 < timeline->mark_count; mark++)
        timeline->seconds[timeline->mark_accounts[mark]] +=
            timeline->mark_seconds[mark + 1] - timeline->mark_seconds[mark];
}

void timeline_free(struct timeline *timeline)
{
    memory_free(timeline->mark_accounts);
    memory_free(timeline->mark_seconds);
}
