#include "trace/events.h"

#include <math.h>
#include <stdlib.h>

bool event_buffer_create(struct event_buffer *buffer, int64_t bytes)
{
    int64_t capacity = bytes / (int64_t)sizeof(struct event);
    /* Not memory_allocate, whose count decides whether a problem is large enough to be official. The spare
       places are for event_buffer_cut. */
    struct event *events = malloc((capacity + MAX_REGION_DEPTH) * sizeof *events);
    *buffer = (struct event_buffer){.events = events, .capacity = events ? capacity : 0};
    return events != NULL;
}

void event_buffer_free(struct event_buffer *buffer)
{
    free(buffer->events);
}

void event_buffer_cut(struct event_buffer *buffer, int64_t checkpoints)
{
    int64_t kept = 1; /* the program's own entry */
    buffer->checkpoints = 0;
    for (int64_t i = 0; i < buffer->count && buffer->checkpoints < checkpoints; i++)
        if (buffer->events[i].kind == EVENT_CHECKPOINT) {
            buffer->checkpoints++;
            kept = i + 1;
        }

    /* At a checkpoint only the main thread is inside regions. */
    uint16_t open[MAX_REGION_DEPTH] = {0};
    int depth = 0;
    for (const struct event *event = buffer->events; event < buffer->events + kept; event++) {
        if (event->kind == EVENT_ENTER && event->location == 0)
            open[depth++] = event->region;
        depth -= event->kind == EVENT_LEAVE && event->location == 0;
    }
    struct event leave = {.nanoseconds = buffer->events[kept - 1].nanoseconds, .kind = EVENT_LEAVE};
    for (buffer->count = kept; depth > 0; buffer->events[buffer->count++] = leave)
        leave.region = open[--depth];
}

double event_buffer_advised_mib(double events)
{
    return ceil(1.1 * events * sizeof(struct event) / (1 << 20));
}
