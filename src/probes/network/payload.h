/* What is sent: a pattern that names its sender, the buffers that hold it on the host or the GPU, and the
   count of payloads that arrive changed. */
#pragma once

#include "probes/network/settings.h"

/* Writes this rank's pattern. */
void payload_fill(void *payload, size_t bytes);

/* Counts a payload that is not the start of the sender's pattern. Wipes it, so that it cannot pass twice. */
void payload_check(void *payload, size_t bytes, int sender);

/* The same for the part of the pattern that starts at `offset`. */
void payload_check_from(size_t offset, void *payload, size_t bytes, int sender);

/* For a check that the caller makes itself. */
void payload_count_corrupted(int from, int to, size_t bytes);

/* Payloads that arrived changed, and the first of them on the lowest rank that saw one. */
struct corruption {
    int64_t count;
    int from, to;
    size_t bytes;
};

/* Since the last call, and the same on every rank. Collective. */
struct corruption payload_corruption(void);

struct buffer {
    const struct network_settings *settings;
    enum buffer_kind kind;
    void *data;   /* for MPI */
    void *host;   /* the same, unless MPI takes the GPU's memory */
    void *device; /* NULL on the host */
    size_t capacity;
};

/* It holds this rank's pattern. Running out of memory is a fault. */
struct buffer buffer_create(const struct network_settings *settings, enum buffer_kind kind, size_t bytes);
void buffer_destroy(struct buffer *buffer);

/* Replaces a buffer that is too small. */
void buffer_reserve(struct buffer *buffer, size_t bytes);

/* Copy a part from `host` to `device`, and back. Neither does anything to a buffer on the host. */
void buffer_upload(const struct buffer *buffer, size_t offset, size_t bytes);
void buffer_download(const struct buffer *buffer, size_t offset, size_t bytes);

/* The copies that a staged buffer needs before a send and after a receive. */
static inline void buffer_stage_out(const struct buffer *buffer, size_t bytes)
{
    if (buffer->kind == BUFFER_GPU_STAGED)
        buffer_download(buffer, 0, bytes);
}

static inline void buffer_stage_in(const struct buffer *buffer, size_t bytes)
{
    if (buffer->kind == BUFFER_GPU_STAGED)
        buffer_upload(buffer, 0, bytes);
}

/* payload_fill and payload_check for a buffer of any kind, from `offset` on. */
void buffer_fill(const struct buffer *buffer, size_t offset, size_t bytes);
void buffer_check(const struct buffer *buffer, size_t offset, size_t bytes, int sender);
