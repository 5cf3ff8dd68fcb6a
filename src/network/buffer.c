#include "network/buffer.h"

#include "base/fault.h"
#include "network/payload.h"

#include <stdlib.h>
#include <unistd.h>

/* Ordinary pages, as most programs have and the OSU benchmarks use. memory_allocate's huge pages can double
   the rate of large messages within a node. */
static void *allocate_pages(size_t bytes)
{
    void *block;
    if (posix_memalign(&block, sysconf(_SC_PAGESIZE), bytes) != 0)
        fault("there is no room for a buffer of %zu bytes", bytes);
    return block;
}

struct buffer buffer_create(const struct network_settings *settings, enum buffer_kind kind, size_t bytes)
{
    const struct device_memory *memory = settings->device_memory;
    struct buffer buffer = {settings, kind, NULL, NULL, NULL};
    if (kind == BUFFER_HOST) {
        buffer.host = allocate_pages(bytes);
    } else {
        buffer.host = memory->allocate_pinned(settings->device, bytes);
        buffer.device = memory->allocate(settings->device, bytes);
        if (!buffer.host || !buffer.device)
            fault("there is no room for a GPU buffer of %zu bytes", bytes);
    }
    buffer_fill(&buffer, 0, bytes);
    buffer.data = kind == BUFFER_GPU ? buffer.device : buffer.host;
    return buffer;
}

void buffer_destroy(struct buffer *buffer)
{
    const struct network_settings *settings = buffer->settings;
    if (buffer->kind == BUFFER_HOST) {
        free(buffer->host);
        return;
    }
    settings->device_memory->release(settings->device, buffer->device);
    settings->device_memory->release_pinned(settings->device, buffer->host);
}

static void copy_to_device(const struct buffer *buffer, size_t offset, size_t bytes)
{
    if (buffer->device)
        buffer->settings->device_memory->copy_in(buffer->settings->device, (char *)buffer->device + offset,
                                                 (char *)buffer->host + offset, bytes);
}

void buffer_fill(const struct buffer *buffer, size_t offset, size_t bytes)
{
    payload_fill((char *)buffer->host + offset, bytes);
    copy_to_device(buffer, offset, bytes);
}

void buffer_check(const struct buffer *buffer, size_t offset, size_t bytes, int sender)
{
    char *host = (char *)buffer->host + offset;
    if (buffer->device)
        buffer->settings->device_memory->copy_out(buffer->settings->device, host,
                                                  (char *)buffer->device + offset, bytes);
    payload_check(host, bytes, sender);
    copy_to_device(buffer, offset, bytes);
}
