/* The two-sided transfers between a pair of ranks that links/ and sizes/ time. */
#pragma once

#include "probes/network/payload.h"
#include "probes/network/sampling.h"

enum { STREAM_WINDOW = 64 };

enum transfer {
    TRANSFER_SEND,      /* one send, met by one receive */
    TRANSFER_CONFIRMED, /* the same, and an empty reply */
    TRANSFER_ONE_WAY,   /* half a ping-pong */
    TRANSFER_STREAM,    /* a window of messages in flight, and an empty reply */
    TRANSFER_BOTH_WAYS, /* a window in each direction at once */
};

struct channel {
    struct team team; /* its leader sends first */
    struct buffer outgoing, incoming;
    size_t bytes;
    int window;    /* at most STREAM_WINDOW; the caller sets it for a stream */
    int in_flight; /* messages of the running transfer, each in a slot of its own */
    bool has_received;
};

/* Its buffers start with `capacity` bytes, and grow as needed. The caller sets the team. */
struct channel channel_create(const struct network_settings *settings, enum buffer_kind kind,
                              size_t capacity);
void channel_destroy(struct channel *channel);

struct samples channel_sample(struct channel *channel, enum transfer transfer, size_t bytes, double seconds);

/* The leader's time in seconds for a single transfer, on both ranks. */
double channel_probe(struct channel *channel, enum transfer transfer, size_t bytes);
