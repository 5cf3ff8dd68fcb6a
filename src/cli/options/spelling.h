/* Finds what a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *name; /* NULL until a name has been considered */
    int edits;        /* insertions, deletions, changes and swaps of neighbours, ignoring case */
};

/* Keeps `name` if it is nearer to the first `length` characters of `word` than the best so far. */
void suggestion_consider(struct suggestion *best, const char *word, size_t length, const char *name);
