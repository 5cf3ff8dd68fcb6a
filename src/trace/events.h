/* One rank's trace while it runs: a buffer of fixed size, shared by its threads and its GPU.

   A full buffer takes nothing more. All ranks' buffers are then cut at one checkpoint, a moment that each
   rank passes with no message of its own under way, so that no message is left with only one end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_REGION_DEPTH = 16, MAX_TRACED_THREADS = 1024, LOCATION_GPU = MAX_TRACED_THREADS, NO_ROOT = -1 };

enum event_kind {
    EVENT_ENTER,
    EVENT_LEAVE,
    EVENT_SEND, /* blocking */
    EVENT_RECEIVE,
    EVENT_SEND_POSTED,
    EVENT_SEND_COMPLETE,
    EVENT_RECEIVE_POSTED,
    EVENT_RECEIVE_COMPLETE,
    EVENT_COLLECTIVE_BEGIN, /* with the bytes sent */
    EVENT_COLLECTIVE_END,   /* with the bytes received, and the root as its peer */
    EVENT_CHECKPOINT,
};

struct event {
    int64_t nanoseconds; /* on the rank's own clock; never falls on one location */
    uint32_t bytes;
    int32_t peer; /* a rank of the whole job */
    union {
        uint16_t region;
        uint16_t tag; /* of a message */
    };
    uint16_t request;  /* tells apart the messages that are under way at once */
    uint16_t location; /* a thread's number, or LOCATION_GPU */
    uint8_t kind;
};

static inline bool is_departure(enum event_kind kind)
{
    return kind == EVENT_SEND || kind == EVENT_SEND_POSTED;
}

static inline bool is_arrival(enum event_kind kind)
{
    return kind == EVENT_RECEIVE || kind == EVENT_RECEIVE_COMPLETE;
}

struct event_buffer {
    struct event *events; /* NULL if there is no trace */
    int64_t count, capacity;
    int64_t offered;     /* more than the capacity if events were lost */
    int64_t checkpoints; /* that it holds */
};

/* False if there is no memory. */
bool event_buffer_create(struct event_buffer *buffer, int64_t bytes);
void event_buffer_free(struct event_buffer *buffer);

static inline void event_buffer_add(struct event_buffer *buffer, struct event event)
{
    buffer->offered++;
    if (buffer->count < buffer->capacity) {
        buffer->events[buffer->count++] = event;
        buffer->checkpoints += event.kind == EVENT_CHECKPOINT;
    }
}

/* Keeps what lies before that many checkpoints, or else before the last, and leaves the regions then open. */
void event_buffer_cut(struct event_buffer *buffer, int64_t checkpoints);

/* A value for ROCHPCG_TOTAL_MEMORY, in MiB, that holds so many events and a tenth more: a run that is asked
   to last a given time does not always make the same number of sets. */
double event_buffer_advised_mib(double events);
