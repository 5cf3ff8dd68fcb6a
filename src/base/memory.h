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

void *memory_duplicate(const void *source, size_t count, size_t element_bytes)
    __attribute__((returns_nonnull));
void memory_free(void *block);

struct memory_use memory_use(void);
