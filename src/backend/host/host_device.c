#include "backend/host/host_device.h"

struct device *host_open(int threads)
{
    struct device *device = memory_allocate(1, sizeof *device);
    device->threads = threads;
    device->scalars[SCALAR_ONE] = 1;
    return device;
}

void host_close(struct device *device)
{
    memory_free(device);
}

const char *host_describe(struct device *device)
{
    return device->description.text;
}

void host_wait(struct device *device)
{
    (void)device;
}

struct memory_use host_memory_use(struct device *device)
{
    (void)device;
    return memory_use();
}

double host_read_scalar(struct device *device, enum scalar scalar)
{
    return device->scalars[scalar];
}

void host_write_scalar(struct device *device, enum scalar scalar, double value)
{
    device->scalars[scalar] = value;
}

/* MPI receives straight into the ghost values. */
void host_unpack(struct matrix *a)
{
    (void)a;
}

double host_ratio(const struct device *device, struct ratio ratio)
{
    return ratio.sign * device->scalars[ratio.numerator] / device->scalars[ratio.denominator];
}
