#include "solver/timeline.h"

#include "base/clock.h"

void timeline_start(struct timeline *timeline)
{
    timeline->running = true;
    timeline->mark_count = 0;
    timeline->label = NO_GPU_VISIT;
    trace_enter(REGION_SET);
}

static void make_room(struct timeline *timeline)
{
    timeline->mark_capacity = 2 * timeline->mark_capacity + 1024;
    timeline->mark_accounts = memory_resize(timeline->mark_accounts, timeline->mark_capacity, sizeof(int));
    timeline->mark_labels =
        memory_resize(timeline->mark_labels, timeline->mark_capacity, sizeof(struct gpu_visit));
    timeline->mark_seconds = memory_resize(timeline->mark_seconds, timeline->mark_capacity, sizeof(double));
}

static void add_mark(struct timeline *timeline, int account)
{
    int mark = timeline->mark_count;
    if (mark == timeline->mark_capacity)
        make_room(timeline);
    timeline->mark_accounts[mark] = account;
    timeline->mark_labels[mark] = timeline->label;
    if (timeline->backend->asynchronous)
        timeline->backend->mark(timeline->device);
    else
        timeline->mark_seconds[mark] = clock_seconds();
    timeline->mark_count++;
}

void timeline_charge(struct timeline *timeline, int account)
{
    int marks = timeline->mark_count;
    if (timeline->running && (marks == 0 || timeline->mark_accounts[marks - 1] != account))
        add_mark(timeline, account);
}

void timeline_label(struct timeline *timeline, struct gpu_visit label)
{
    if (!timeline->running || !timeline->backend->asynchronous || label.region == timeline->label.region)
        return;
    timeline->label = label;
    add_mark(timeline, timeline->mark_accounts[timeline->mark_count - 1]);
}

void timeline_stop(struct timeline *timeline)
{
    timeline_charge(timeline, ACCOUNT_NONE);
    timeline->running = false;
    if (timeline->backend->asynchronous)
        timeline->backend->read_marks(timeline->device, timeline->mark_seconds);
    for (int mark = 0; mark + 1 < timeline->mark_count; mark++) {
        double begin = timeline->mark_seconds[mark], end = timeline->mark_seconds[mark + 1];
        timeline->seconds[timeline->mark_accounts[mark]] += end - begin;
        if (timeline->mark_labels[mark].region != REGION_NONE)
            record_gpu_visit(timeline->mark_labels[mark], begin, end);
    }
    trace_leave_at_checkpoint();
}

void timeline_free(struct timeline *timeline)
{
    memory_free(timeline->mark_accounts);
    memory_free(timeline->mark_labels);
    memory_free(timeline->mark_seconds);
}
