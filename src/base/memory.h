/* Counted host memory. Running out is a fault, so no result is NULL. */
#pragma once

#include <stddef.h>

struct memory_use {
    size_t bytes;
    size_t peak_bytes;
};

/* Zeroed and aligned to a cache line. Large blocks ask for huge pages and are left untouched, so each page
   lands on the NUMA node of the thread that writes it first. */
void *memory_allocate(size_t count, size_t element_bytes) __attribute__((returns_nonnull));

/* Keeps the contents and zeroes the rest. The block may be NULL. */
void *memory_resize(void *block, size_t count, size_t element_bytes) __attribute__((returns_nonnull));

/* For a list that only grows, by one item at a time. */
static inline void *room_for_one_more(void *items, int count, size_t item_bytes)
{
    return (count & (count - 1)) == 0 ? memory_resize(items, count ? 2 * (size_t)count : 1, item_bytes)
                                      : items;
}

void *memory_duplicate(const void *source, size_t count, size_t element_bytes)
    __attribute__((returns_nonnull));
void memory_free(void *block);

struct memory_use memory_use(void);
