/* How fast the host's threads can read memory. */
#pragma once

#include "backend/host/host_device.h"

/* As measure_bandwidth in backend.h. */
double host_measure_bandwidth(struct device *device, size_t bytes, void (*together)(void));
