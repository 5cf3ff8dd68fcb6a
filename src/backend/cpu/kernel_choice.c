/* Built for the baseline instruction set, unlike the kernels that it chooses among. */
#include "backend/cpu/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { VARIANTS = 3 };

/* Those that this processor runs, the default first. */
static int list_usable(const struct cpu_kernels *usable[VARIANTS])
{
    int count = 0;
#ifdef __x86_64__
    /* The loads of x set the pace, and wider vectors need no fewer. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &avx2_kernels;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma"))
        usable[count++] = &avx512_kernels;
#endif
    usable[count++] = &portable_kernels;
    return count;
}

const struct cpu_kernels *choose_cpu_kernels(struct message *why)
{
    const struct cpu_kernels *usable[VARIANTS];
    int count = list_usable(usable);
    const char *wanted = getenv("ROCHPCG_CPU_KERNELS");
    if (!wanted || !*wanted)
        return usable[0];

    message_set(why, "ROCHPCG_CPU_KERNELS is '%.40s', but this processor runs only:", wanted);
    for (int i = 0; i < count; i++) {
        if (strcmp(wanted, usable[i]->name) == 0)
            return usable[i];
        message_append(why, " %s", usable[i]->name);
    }
    return NULL;
}
