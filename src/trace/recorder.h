/* Starts and stops the recording of what trace.h's calls tell. A profile is always taken. */
#pragma once

#include "trace/call_tree.h"
#include "trace/events.h"
#include "trace/filter.h"

struct recording {
    struct call_tree profile;
    struct event_buffer trace;
    int threads;          /* that were seen; at least 1 */
    bool has_gpu;         /* whether a visit on it was seen */
    bool has_checkpoint;  /* false if the command ended before it measured anything */
    double event_seconds; /* the measured cost of recording one event */
};

/* Whether this build hands its regions to a GPU vendor's profiler, for which the recorder must be on. */
bool recorder_feeds_markers(void);

/* With 0 bytes there is no trace. False if there is no memory for it, though the profile starts. */
bool recorder_start(const struct filter *filter, int64_t trace_bytes);

struct recording recorder_stop(void);
void recording_free(struct recording *stopped);
