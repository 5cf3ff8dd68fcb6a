/* Four lanes, with AVX2 and fused multiply-add. */
#include <stdint.h>
#include <string.h>

typedef double doubles __attribute__((vector_size(32)));

/* Plain loads beat the gather instruction. Loads are the scarce unit, so column numbers come two at a time.
 */
static inline doubles gather(const double *x, const int32_t *columns)
{
    uint64_t low, high;
    memcpy(&low, columns, sizeof low);
    memcpy(&high, columns + 2, sizeof high);
    return (doubles){x[(uint32_t)low], x[low >> 32], x[(uint32_t)high], x[high >> 32]};
}

#include "backend/cpu/kernel_loops.h"

const struct cpu_kernels avx2_kernels = KERNEL_TABLE("avx2");
