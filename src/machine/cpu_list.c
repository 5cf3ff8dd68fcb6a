#include "machine/cpu_list.h"

#include <stdio.h>

int cpu_list_count(const struct cpu_list *list)
{
    int count = 0;
    for (int word = 0; word < MAX_CPUS / 64; word++)
        count += __builtin_popcountll(list->words[word]);
    return count;
}

void cpu_list_format(const struct cpu_list *list, char *text, size_t capacity)
{
    size_t used = 0;
    text[0] = '\0';
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpu_list_has(list, cpu))
            continue;
        if (used + sizeof ",1000-2000,..." > capacity) {
            snprintf(text + used, capacity - used, ",...");
            return;
        }
        int first = cpu;
        while (cpu + 1 < MAX_CPUS && cpu_list_has(list, cpu + 1))
            cpu++;
        used += snprintf(text + used, capacity - used, "%s%d", used ? "," : "", first);
        if (cpu > first)
            used += snprintf(text + used, capacity - used, "-%d", cpu);
    }
}
