/* A GPU as its back end sees it. */
#pragma once

#include <stddef.h>

enum { MAX_GPUS = 64 }; /* that one rank can see */

struct device_info {
    char name[128];
    char architecture[32]; /* gfx90a, sm_90 */
    char pci_address[32];  /* 0000:c1:00.0, in lower case: the same for every process on the node */
    char driver[64];       /* runtime and driver versions */
    size_t memory_bytes;
};
