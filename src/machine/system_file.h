/* The small text files of /proc and /sys. One that is absent is no error: the caller has a default. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What follows `key` on the first line that starts with it, less leading blanks and colons. The key "" gives
   the first line. */
bool system_file_text(const char *folder, const char *name, const char *key, char *text, size_t capacity);

/* The number that this text starts with, or `otherwise`. */
double system_file_number(const char *folder, const char *name, const char *key, double otherwise);
