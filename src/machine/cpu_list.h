/* Sets of logical processors, and their usual text form: 0-7,16. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_CPUS = 2048 };

struct cpu_list {
    uint64_t words[MAX_CPUS / 64];
};

static inline bool cpu_list_has(const struct cpu_list *list, int cpu)
{
    return (list->words[cpu / 64] >> cpu % 64) & 1;
}

static inline void cpu_list_add(struct cpu_list *list, int cpu)
{
    list->words[cpu / 64] |= (uint64_t)1 << cpu % 64;
}

int cpu_list_count(const struct cpu_list *list);

/* Ends with ",..." if it does not fit. */
void cpu_list_format(const struct cpu_list *list, char *text, size_t capacity);
