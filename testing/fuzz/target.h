/* A fuzz target gives any bytes to one reader, and aborts if the reader breaks a promise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many inputs the reader has accepted. */
extern long accepted_inputs;

static inline void require(bool holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "Broken promise: %s\n", promise);
        abort();
    }
}

/* The path of a file in memory that holds these bytes until the next call. */
const char *file_holding(const void *data, size_t size);
