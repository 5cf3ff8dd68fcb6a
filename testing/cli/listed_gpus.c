/* A "real" GPU back end for tests of what precedes a run. It lists the GPUs that TEST_GPUS names, as
   bus:MiB,bus:MiB, and opens none. */
#include "backend/backend.h"

#include <stdio.h>
#include <stdlib.h>

static int list_devices(struct device_info *devices, int capacity, struct message *why_none)
{
    char *text = getenv("TEST_GPUS");
    int count = 0;
    for (; text && *text && count < capacity; count++) {
        devices[count] = (struct device_info){.name = "Listed GPU"};
        snprintf(devices[count].pci_address, sizeof devices->pci_address, "ffff:%02lx:00.0",
                 strtoul(text, &text, 10));
        devices[count].memory_bytes = strtoul(text + 1, &text, 10) << 20;
        text += *text == ',';
    }
    message_set(why_none, "none is listed");
    return count;
}

static struct device *open_device(const struct device_options *options, struct message *why)
{
    message_set(why, "GPU %d is only listed", options->index);
    return NULL;
}

const struct backend *gpu_backend(void)
{
    static struct backend listed;
    listed = *cpu_backend();
    listed.name = "gpu";
    listed.vendor = GPU_VENDOR_AMD;
    listed.list_devices = list_devices;
    listed.open = open_device;
    return &listed;
}
