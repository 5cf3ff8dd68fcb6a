/* Two lanes, which the compiler maps to SSE2, NEON or plain scalar code. */
#include <stdint.h>

typedef double doubles __attribute__((vector_size(16)));

static inline doubles gather(const double *x, const int32_t *columns)
{
    return (doubles){x[columns[0]], x[columns[1]]};
}

#include "backend/cpu/kernel_loops.h"

const struct cpu_kernels portable_kernels = KERNEL_TABLE("portable");
