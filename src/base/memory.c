#include "base/memory.h"

#include "base/fault.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

/* Stands in the cache line before each block. */
struct header {
    size_t bytes;
    void *start;
    size_t mapped_bytes; /* 0 for a block from the heap */
};

static atomic_size_t held_bytes, peak_bytes;

static struct header *header_of(void *block)
{
    return (struct header *)((char *)block - LINE_BYTES);
}

static void *place(char *block, struct header header)
{
    *header_of(block) = header;
    return block;
}

static void *take_from_heap(size_t bytes)
{
    void *start;
    if (posix_memalign(&start, LINE_BYTES, LINE_BYTES + bytes) != 0)
        return NULL;
    memset(start, 0, LINE_BYTES + bytes);
    return place((char *)start + LINE_BYTES, (struct header){bytes, start, 0});
}

static void *take_huge_pages(size_t bytes)
{
    /* Arrays that all start on a huge page's edge compete for the same cache sets. */
    static atomic_size_t blocks;
    size_t stagger = LINE_BYTES + (blocks++ % 16) * (PAGE_BYTES + 4 * LINE_BYTES);

    size_t mapped_bytes = HUGE_PAGE_BYTES + stagger + bytes;
    char *start = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    madvise(start, mapped_bytes, MADV_HUGEPAGE);
    size_t to_edge = -(uintptr_t)start % HUGE_PAGE_BYTES;
    return place(start + to_edge + stagger, (struct header){bytes, start, mapped_bytes});
}

static void count_taken(size_t bytes)
{
    size_t held = atomic_fetch_add(&held_bytes, bytes) + bytes;
    size_t peak = peak_bytes;
    while (held > peak && !atomic_compare_exchange_weak(&peak_bytes, &peak, held)) {
    }
}

void *memory_allocate(size_t count, size_t element_bytes)
{
    size_t bytes;
    void *block = NULL;
    if (!__builtin_mul_overflow(count, element_bytes, &bytes) && bytes < PTRDIFF_MAX)
        block = bytes < HUGE_PAGE_BYTES ? take_from_heap(bytes) : take_huge_pages(bytes);
    if (!block)
        fault("out of host memory: %.3f GB more were needed, with %.3f GB in use",
              1e-9 * (double)count * (double)element_bytes, 1e-9 * (double)held_bytes);
    count_taken(bytes);
    return block;
}

void *memory_resize(void *block, size_t count, size_t element_bytes)
{
    void *resized = memory_allocate(count, element_bytes);
    if (block) {
        size_t old_bytes = header_of(block)->bytes, new_bytes = count * element_bytes;
        memcpy(resized, block, old_bytes < new_bytes ? old_bytes : new_bytes);
        memory_free(block);
    }
    return resized;
}

void *memory_duplicate(const void *source, size_t count, size_t element_bytes)
{
    void *copy = memory_allocate(count, element_bytes);
    return count ? memcpy(copy, source, count * element_bytes) : copy;
}

void memory_free(void *block)
{
    if (!block)
        return;
    struct header header = *header_of(block);
    held_bytes -= header.bytes;
    if (header.mapped_bytes)
        munmap(header.start, header.mapped_bytes);
    else
        free(header.start);
}

struct memory_use memory_use(void)
{
    return (struct memory_use){held_bytes, peak_bytes};
}
