/* Defines NVML's functions as NVIDIA's own header declares them. With OLD_DRIVER, the later ones are missing.
 */
#include "stand_in.h"

#include <inttypes.h>
#include <nvml.h>
#include <stdio.h>

static struct nvmlDevice_st {
    unsigned number;
} cards[CARDS];

static nvmlReturn_t answer(bool can)
{
    return is_lost()               ? NVML_ERROR_GPU_IS_LOST
           : can && is_supported() ? NVML_SUCCESS
                                   : NVML_ERROR_NOT_SUPPORTED;
}

static nvmlReturn_t give(unsigned *place, unsigned value)
{
    *place = is_supported() ? value : 12345;
    return answer(true);
}

static nvmlReturn_t give_count(unsigned long long *place, unsigned long long value)
{
    *place = is_supported() ? value : 12345;
    return answer(true);
}

nvmlReturn_t nvmlInit_v2(void)
{
    for (unsigned index = 0; index < CARDS; index++)
        cards[index].number = CARDS - index;
    return start() ? NVML_SUCCESS : NVML_ERROR_DRIVER_NOT_LOADED;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    if (setting("stub=", 0))
        return "\n!!!!\nWARNING\n";
    return result == NVML_ERROR_DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Not Found";
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = &cards[index % CARDS];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId, nvmlDevice_t *device)
{
    char *rest;
    unsigned long domain = strtoul(pciBusId, &rest, 16), bus = *rest == ':' ? strtoul(rest + 1, NULL, 16) : 0;
    if (domain != DOMAIN || bus < 1 || bus > CARDS)
        return NVML_ERROR_NOT_FOUND;
    return nvmlDeviceGetHandleByIndex_v2(CARDS - (unsigned)bus, device);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    int needed = snprintf(uuid, length, "GPU-5d1e0000-0000-4000-8000-%012" PRIx64,
                          serial_of(device->number) & 0xffffffffffff);
    return (unsigned)needed < length ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power)
{
    return give(power, 1000 * momentary_watts(device->number));
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock)
{
    (void)device;
    return give(clock, type == NVML_CLOCK_SM    ? setting("core_mhz=", 1700)
                       : type == NVML_CLOCK_MEM ? MEMORY_MHZ
                                                : 1);
}

static _Atomic int temperature_looks;

int stand_in_looks(void);
int stand_in_looks(void)
{
    return temperature_looks;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType,
                                      unsigned *temp)
{
    (void)device;
    unsigned celsius = ++temperature_looks == 4 && setting("spike=", 0) ? 95 : setting("celsius=", 60);
    return give(temp, sensorType == NVML_TEMPERATURE_GPU ? celsius : 1);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons)
{
    (void)device;
    return give_count(clocksThrottleReasons,
                      setting_text("throttle=thermal")     ? nvmlClocksThrottleReasonSwThermalSlowdown
                      : setting_text("throttle=power_cap") ? nvmlClocksThrottleReasonSwPowerCap
                                                           : nvmlClocksThrottleReasonGpuIdle);
}

#ifndef OLD_DRIVER
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy)
{
    nvmlReturn_t status = give_count(energy, energy_ticks(device->number, 1e-3, UINT64_MAX));
    return setting("no_counter=", 0) ? NVML_ERROR_NOT_SUPPORTED : status;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *limit)
{
    (void)device;
    return give(limit, 1000 * LIMIT_WATTS);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t counterType, unsigned long long *eccCounts)
{
    (void)device;
    if (counterType != NVML_VOLATILE_ECC)
        return NVML_ERROR_NOT_SUPPORTED;
    return give_count(eccCounts, errorType == NVML_MEMORY_ERROR_TYPE_UNCORRECTED ? uncorrected_errors()
                                                                                 : corrected_errors());
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned *currLinkGen)
{
    (void)device;
    return give(currLinkGen, samples == 1 ? 1 : setting("pcie_generation=", 5)); /* idle at first */
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned *currLinkWidth)
{
    (void)device;
    return give(currLinkWidth, setting("pcie_width=", 16));
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t device, unsigned *maxLinkGen)
{
    (void)device;
    return give(maxLinkGen, 5);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned *maxLinkWidth)
{
    (void)device;
    return give(maxLinkWidth, 16);
}

/* Rows that were remapped long ago are no fault. */
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned *corrRows, unsigned *uncRows,
                                       unsigned *isPending, unsigned *failureOccurred)
{
    (void)device;
    nvmlReturn_t status = answer(!setting("retires_pages=", 0));
    if (status == NVML_SUCCESS) {
        *corrRows = *uncRows = 2;
        *isPending = setting_text("repair=pending") != NULL;
        *failureOccurred = setting_text("repair=failed") != NULL;
    }
    return status;
}

nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device, nvmlEnableState_t *isPending)
{
    (void)device;
    *isPending = setting_text("repair=pending") ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
    return answer(setting("retires_pages=", 0));
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t *isActive)
{
    (void)device;
    if (link >= 18)
        return NVML_ERROR_INVALID_ARGUMENT;
    *isActive = link < setting("links=", 18) ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
    return answer(true);
}
#endif
