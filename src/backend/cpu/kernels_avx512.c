/* Eight lanes, with AVX-512. */
#include <stdint.h>

typedef double doubles __attribute__((vector_size(64)));

static inline doubles gather(const double *x, const int32_t *c)
{
    return (doubles){x[c[0]], x[c[1]], x[c[2]], x[c[3]], x[c[4]], x[c[5]], x[c[6]], x[c[7]]};
}

#include "backend/cpu/kernel_loops.h"

const struct cpu_kernels avx512_kernels = KERNEL_TABLE("avx512");
