/* Asks for memory ahead of its use. */
#pragma once

#include <stdint.h>

/* The address may lie outside the array, so it is no pointer arithmetic. */
static inline void prefetch(const void *base, intptr_t bytes_ahead)
{
    __builtin_prefetch((const void *)((intptr_t)base + bytes_ahead)); /* NOLINT(performance-no-int-to-ptr) */
}
