/* A pattern that names its sender, and the count of payloads that arrive changed. */
#pragma once

#include <stddef.h>

/* Writes this rank's pattern. */
void payload_fill(void *payload, size_t bytes);

/* Counts a payload that is not the start of the sender's pattern. Wipes it, so that it cannot pass twice. */
void payload_check(void *payload, size_t bytes, int sender);

/* The same for the part of the pattern that starts at a multiple of 8 bytes. */
void payload_check_from(size_t offset, void *payload, size_t bytes, int sender);

/* For a check that the caller makes itself. network_corruption collects the count. */
void payload_count_corrupted(int from, int to, size_t bytes);
