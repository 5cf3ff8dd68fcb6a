/* The host as a device: what the reference and CPU back ends share. The functions are backend.h's. */
#pragma once

#include "backend/backend.h"

/* For memory estimates: the small allocations, which do not grow with the problem. */
#define HOST_BOOKKEEPING_BYTES 4e4

struct device {
    int threads;
    double scalars[SCALAR_COUNT];
    const struct cpu_kernels *kernels; /* of the CPU back end */
    struct message description;
};

struct device *host_open(int threads);
void host_close(struct device *device);
const char *host_describe(struct device *device);
void host_wait(struct device *device);
struct memory_use host_memory_use(struct device *device);
double host_read_scalar(struct device *device, enum scalar scalar);
void host_write_scalar(struct device *device, enum scalar scalar, double value);
void host_unpack(struct matrix *a);

double host_ratio(const struct device *device, struct ratio ratio);
