/* NVIDIA's management library, which comes with the driver. The numbers are nvml.h's. */
#include "machine/telemetry_source.h"

#include <stdio.h>
#include <string.h>

enum {
    CLOCK_SM = 1,
    CLOCK_MEMORY = 2,
    SENSOR_GPU = 0,
    ERRORS_CORRECTED = 0,
    ERRORS_UNCORRECTED = 1,
    SINCE_LOAD = 0,
    MOST_LINKS = 36, /* twice an H100's; a card refuses those that it lacks */
    GPU_IS_LOST = 15,
    RESET_REQUIRED = 16
};

static void *library, *card;
static int64_t meter;

static bool refuse_status(struct message *why, const char *action, int status)
{
    const char *(*describe)(int) = (const char *(*)(int))library_function(library, "nvmlErrorString");
    const char *text = status == FUNCTION_MISSING ? "a function is missing"
                       : describe                 ? describe(status)
                                                  : "an error";
    /* The CUDA toolkit's stub answers with a banner of many lines. */
    return refuse(why, "NVML %s: %s", action,
                  strchr(text, '\n') ? "the library path leads to the toolkit's stub" : text);
}

static bool nvml_open(const char *root, struct rank_info *rank, struct message *why)
{
    (void)root;
    library = library_load("libnvidia-ml.so.1", why);
    if (!library)
        return false;
    int status = LIBRARY_CALL(library, "nvmlInit_v2", (void), );
    if (status != 0)
        return refuse_status(why, "cannot start", status);
    /* NVML numbers the cards in its own order, and ignores CUDA_VISIBLE_DEVICES. */
    status = LIBRARY_CALL(library, "nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **),
                          rank->pci_address, &card);
    if (status != 0)
        return refuse_status(why, "cannot open the GPU", status);
    meter = card_number(rank->pci_address);
    char uuid[96];
    if (LIBRARY_CALL(library, "nvmlDeviceGetUUID", (void *, char *, unsigned), card, uuid, sizeof uuid) == 0)
        snprintf(rank->device_uuid, sizeof rank->device_uuid, "%.47s", uuid);
    return true;
}

static double figure(const char *function)
{
    unsigned value;
    return LIBRARY_CALL(library, function, (void *, unsigned *), card, &value) == 0 ? value : 0;
}

static double figure_of(const char *function, int which)
{
    unsigned value;
    return LIBRARY_CALL(library, function, (void *, int, unsigned *), card, which, &value) == 0 ? value : 0;
}

static struct counter counter(const char *function)
{
    unsigned long long value = 0;
    int status = LIBRARY_CALL(library, function, (void *, unsigned long long *), card, &value);
    return (struct counter){status == 0, value};
}

static struct counter ecc_errors(int kind, struct reading *reading)
{
    unsigned long long value = 0;
    int status = LIBRARY_CALL(library, "nvmlDeviceGetTotalEccErrors",
                              (void *, int, int, unsigned long long *), card, kind, SINCE_LOAD, &value);
    if (status == GPU_IS_LOST || status == RESET_REQUIRED)
        reading->error = status == GPU_IS_LOST ? "the GPU has fallen off the bus" : "the GPU needs a reset";
    return (struct counter){status == 0, value};
}

static void read_throttle_reasons(struct reading *reading)
{
    /* By NVML's bit. The first only says that the card is idle. */
    static const unsigned reasons[] = {0,
                                       THROTTLE_CLOCK_SETTING,
                                       THROTTLE_POWER_CAP,
                                       THROTTLE_HARDWARE_SLOWDOWN,
                                       THROTTLE_SYNC_BOOST,
                                       THROTTLE_THERMAL,
                                       THROTTLE_THERMAL,
                                       THROTTLE_POWER_BRAKE,
                                       THROTTLE_CLOCK_SETTING};
    struct counter bits = counter("nvmlDeviceGetCurrentClocksEventReasons");
    if (!bits.is_read)
        bits = counter("nvmlDeviceGetCurrentClocksThrottleReasons"); /* its name before CUDA 12.2 */
    reading->has_throttle_reasons = bits.is_read;
    for (size_t bit = 0; bit < sizeof reasons / sizeof *reasons && bits.is_read; bit++)
        reading->throttle_reasons |= bits.value >> bit & 1 ? reasons[bit] : 0;
}

static void nvml_read(struct reading *reading)
{
    reading->counter_count = 1;
    reading->energy[0] =
        (struct energy_counter){counter("nvmlDeviceGetTotalEnergyConsumption"), 1e-3, 0, meter};
    reading->watts = 1e-3 * figure("nvmlDeviceGetPowerUsage");
    reading->power_limit_watts = 1e-3 * figure("nvmlDeviceGetEnforcedPowerLimit");
    reading->core_mhz = figure_of("nvmlDeviceGetClockInfo", CLOCK_SM);
    reading->memory_mhz = figure_of("nvmlDeviceGetClockInfo", CLOCK_MEMORY);
    reading->celsius = figure_of("nvmlDeviceGetTemperature", SENSOR_GPU);
    read_throttle_reasons(reading);
    reading->ecc_corrected = ecc_errors(ERRORS_CORRECTED, reading);
    reading->ecc_uncorrected = ecc_errors(ERRORS_UNCORRECTED, reading);
    reading->pcie = (struct pcie_link){(int)figure("nvmlDeviceGetCurrPcieLinkGeneration"),
                                       (int)figure("nvmlDeviceGetCurrPcieLinkWidth")};
    /* These allow for the slot. */
    reading->pcie_supported = (struct pcie_link){(int)figure("nvmlDeviceGetMaxPcieLinkGeneration"),
                                                 (int)figure("nvmlDeviceGetMaxPcieLinkWidth")};
}

/* Cards before the A100 retire pages, and later ones remap rows. */
static void nvml_read_condition(struct gpu_condition *condition)
{
    unsigned corrected_rows, uncorrected_rows, is_pending = 0, has_failed = 0;
    condition->has_repairs =
        LIBRARY_CALL(library, "nvmlDeviceGetRemappedRows",
                     (void *, unsigned *, unsigned *, unsigned *, unsigned *), card, &corrected_rows,
                     &uncorrected_rows, &is_pending, &has_failed) == 0 ||
        LIBRARY_CALL(library, "nvmlDeviceGetRetiredPagesPendingStatus", (void *, unsigned *), card,
                     &is_pending) == 0;
    condition->repair_pending = is_pending;
    condition->repair_failed = has_failed;
    for (unsigned link = 0; link < MOST_LINKS; link++) {
        unsigned is_active;
        if (LIBRARY_CALL(library, "nvmlDeviceGetNvLinkState", (void *, unsigned, unsigned *), card, link,
                         &is_active) != 0)
            continue;
        condition->has_links = true;
        condition->live_links += is_active != 0;
    }
}

const struct source nvml_source = {"NVML", nvml_open, nvml_read, nvml_read_condition};
