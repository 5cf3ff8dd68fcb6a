/* Repeats what NVML answered on a healthy H100 80GB HBM3 in a virtual machine, with driver 580: under load,
   or with STAND_IN=idle=1 when idle. Functions whose answers were not recorded are missing. */
#include "stand_in.h"

#include <nvml.h>
#include <stdio.h>

#define ANSWERS(function, type, value)                                                                       \
    nvmlReturn_t function(nvmlDevice_t device, type *answer) /* NOLINT(bugprone-macro-parentheses) */        \
    {                                                                                                        \
        (void)device;                                                                                        \
        *answer = (value);                                                                                   \
        return NVML_SUCCESS;                                                                                 \
    }

ANSWERS(nvmlDeviceGetCurrPcieLinkGeneration, unsigned, 5)
ANSWERS(nvmlDeviceGetMaxPcieLinkGeneration, unsigned, 5)
ANSWERS(nvmlDeviceGetGpuMaxPcieLinkGeneration, unsigned, 5)
ANSWERS(nvmlDeviceGetCurrPcieLinkWidth, unsigned, 16)
ANSWERS(nvmlDeviceGetMaxPcieLinkWidth, unsigned, 16)
ANSWERS(nvmlDeviceGetPcieReplayCounter, unsigned, 1)
ANSWERS(nvmlDeviceGetCurrentClocksEventReasons, unsigned long long, setting("idle=", 0) ? 1 : 0)
ANSWERS(nvmlDeviceGetPowerUsage, unsigned, setting("idle=", 0) ? 125112 : 504577)
ANSWERS(nvmlDeviceGetVirtualizationMode, nvmlGpuVirtualizationMode_t,
        NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH)
ANSWERS(nvmlDeviceGetEnforcedPowerLimit, unsigned, 700000)
ANSWERS(nvmlDeviceGetPowerManagementDefaultLimit, unsigned, 700000)

nvmlReturn_t nvmlInit_v2(void)
{
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId, nvmlDevice_t *device)
{
    (void)pciBusId;
    *device = NULL;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    (void)device;
    snprintf(name, length, "NVIDIA H100 80GB HBM3");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned *corrRows, unsigned *uncRows,
                                       unsigned *isPending, unsigned *failureOccurred)
{
    (void)device;
    *corrRows = *uncRows = *isPending = *failureOccurred = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *current, nvmlEnableState_t *pending)
{
    (void)device;
    *current = *pending = NVML_FEATURE_ENABLED;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t counterType, unsigned long long *eccCounts)
{
    (void)device, (void)errorType, (void)counterType;
    *eccCounts = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device, nvmlEnableState_t *isPending)
{
    (void)device, (void)isPending;
    return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t *isActive)
{
    (void)device, (void)link, (void)isActive;
    return NVML_ERROR_NOT_SUPPORTED;
}
