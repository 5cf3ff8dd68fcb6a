/* Buffers for payloads, on the host or the GPU. */
#pragma once

#include "network/settings.h"

struct buffer {
    const struct network_settings *settings;
    enum buffer_kind kind;
    void *data;   /* for MPI */
    void *host;   /* the same, unless MPI takes the GPU's memory */
    void *device; /* NULL on the host */
};

/* It holds this rank's pattern. Running out of memory is a fault. */
struct buffer buffer_create(const struct network_settings *settings, enum buffer_kind kind, size_t bytes);
void buffer_destroy(struct buffer *buffer);

/* The copies that a staged buffer needs before a send and after a receive. */
static inline void buffer_stage_out(const struct buffer *buffer, size_t bytes)
{
    if (buffer->kind == BUFFER_GPU_STAGED)
        buffer->settings->device_memory->copy_out(buffer->settings->device, buffer->host, buffer->device,
                                                  bytes);
}

static inline void buffer_stage_in(const struct buffer *buffer, size_t bytes)
{
    if (buffer->kind == BUFFER_GPU_STAGED)
        buffer->settings->device_memory->copy_in(buffer->settings->device, buffer->device, buffer->host,
                                                 bytes);
}

/* payload_fill and payload_check for a buffer of any kind, from `offset` on. */
void buffer_fill(const struct buffer *buffer, size_t offset, size_t bytes);
void buffer_check(const struct buffer *buffer, size_t offset, size_t bytes, int sender);
