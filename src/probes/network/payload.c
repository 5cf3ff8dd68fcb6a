#include "probes/network/payload.h"

#include "base/fault.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Odd, so no word repeats, and a misplaced piece shows. */
#define WORD_STEP 0x9e3779b97f4a7c15U

static struct corruption seen;

/* Its first byte is never that of a wiped buffer. */
static uint64_t first_word(int sender)
{
    return random_mix((uint64_t)sender + 1) | 0x0100000000000001U;
}

void payload_fill(void *payload, size_t bytes)
{
    uint64_t word = first_word(comm_rank());
    size_t whole = bytes - bytes % sizeof word;
    for (size_t at = 0; at < whole; at += sizeof word, word += WORD_STEP)
        memcpy((char *)payload + at, &word, sizeof word);
    memcpy((char *)payload + whole, &word, bytes - whole);
}

void payload_check(void *payload, size_t bytes, int sender)
{
    payload_check_from(0, payload, bytes, sender);
}

void payload_check_from(size_t offset, void *payload, size_t bytes, int sender)
{
    uint64_t word = first_word(sender) + offset / sizeof word * WORD_STEP, differences = 0;
    size_t skipped = offset % sizeof word, at = 0;
    if (skipped > 0) {
        at = bytes < sizeof word - skipped ? bytes : sizeof word - skipped;
        differences = memcmp(payload, (char *)&word + skipped, at) != 0;
        word += WORD_STEP;
    }
    for (; at + sizeof word <= bytes; at += sizeof word, word += WORD_STEP) {
        uint64_t arrived;
        memcpy(&arrived, (char *)payload + at, sizeof word);
        differences |= arrived ^ word;
    }
    if (differences || memcmp((char *)payload + at, &word, bytes - at) != 0)
        payload_count_corrupted(sender, comm_rank(), bytes);
    memset(payload, 0, bytes);
}

void payload_count_corrupted(int from, int to, size_t bytes)
{
    if (seen.count++ == 0)
        seen = (struct corruption){1, from, to, bytes};
}

struct corruption payload_corruption(void)
{
    struct corruption all = seen;
    int64_t count = comm_sum_count(seen.count);
    if (count > 0)
        comm_broadcast_from((int)comm_min(seen.count ? comm_rank() : comm_size()), &all, sizeof all);
    all.count = count;
    seen.count = 0;
    return all;
}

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
    struct buffer buffer = {.settings = settings, .kind = kind, .capacity = bytes};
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

void buffer_reserve(struct buffer *buffer, size_t bytes)
{
    if (bytes <= buffer->capacity)
        return;
    buffer_destroy(buffer);
    *buffer = buffer_create(buffer->settings, buffer->kind, bytes);
}

void buffer_upload(const struct buffer *buffer, size_t offset, size_t bytes)
{
    if (buffer->device && bytes > 0)
        buffer->settings->device_memory->copy_in(buffer->settings->device, (char *)buffer->device + offset,
                                                 (char *)buffer->host + offset, bytes);
}

void buffer_download(const struct buffer *buffer, size_t offset, size_t bytes)
{
    if (buffer->device && bytes > 0)
        buffer->settings->device_memory->copy_out(buffer->settings->device, (char *)buffer->host + offset,
                                                  (char *)buffer->device + offset, bytes);
}

void buffer_fill(const struct buffer *buffer, size_t offset, size_t bytes)
{
    payload_fill((char *)buffer->host + offset, bytes);
    buffer_upload(buffer, offset, bytes);
}

void buffer_check(const struct buffer *buffer, size_t offset, size_t bytes, int sender)
{
    buffer_download(buffer, offset, bytes);
    payload_check((char *)buffer->host + offset, bytes, sender);
    buffer_upload(buffer, offset, bytes);
}
