/* Defines the functions of ROCm SMI, or with AMD_SMI those of AMD SMI, as AMD's own header declares them. */
#include "stand_in.h"

#include <inttypes.h>
#include <stdio.h>

#ifdef AMD_SMI
#include <amd_smi/amdsmi.h>
#define EITHER(rocm_smi, amd_smi) amd_smi
#define TYPE(name) amdsmi_##name##_t
#define CONSTANT(name) AMDSMI_##name
typedef amdsmi_processor_handle device_id;
static unsigned numbers[CARDS];
#else
#include <rocm_smi/rocm_smi.h>
#ifdef RSMI_MAX_NUM_XCP
#include <rocm_smi/rocm_smi64Config.h>
#endif
#define EITHER(rocm_smi, amd_smi) rocm_smi
#define TYPE(name) rsmi_##name##_t
#define CONSTANT(name) RSMI_##name
typedef uint32_t device_id;
#endif

typedef TYPE(status) status;

static unsigned card_of(device_id device)
{
    return EITHER(CARDS - device, *(unsigned *)device);
}

static bool is_second_die(device_id device)
{
    return setting("two_dies=", 0) && card_of(device) % 2 == 0;
}

static status answer(bool can)
{
    return can && is_supported() ? CONSTANT(STATUS_SUCCESS) : CONSTANT(STATUS_NOT_SUPPORTED);
}

#ifdef AMD_SMI
status amdsmi_init(uint64_t flags)
{
    return start() && flags == AMDSMI_INIT_AMD_GPUS ? AMDSMI_STATUS_SUCCESS : AMDSMI_STATUS_DRIVER_NOT_LOADED;
}

status amdsmi_get_lib_version(amdsmi_version_t *version)
{
    *version = (amdsmi_version_t){.major = setting("version=", AMDSMI_LIB_VERSION_MAJOR)};
    return AMDSMI_STATUS_SUCCESS;
}

status amdsmi_get_gpu_xgmi_link_status(device_id device, amdsmi_xgmi_link_status_t *links)
{
    (void)device;
    links->total_links = AMDSMI_MAX_NUM_XGMI_LINKS;
    links->status[0] = AMDSMI_XGMI_LINK_DISABLE;
    for (unsigned link = 1; link < links->total_links; link++)
        links->status[link] = link <= setting("links=", 7) ? AMDSMI_XGMI_LINK_UP : AMDSMI_XGMI_LINK_DOWN;
    return answer(true);
}

status amdsmi_get_processor_handle_from_bdf(amdsmi_bdf_t bdf, device_id *device)
{
    if (bdf.domain_number != DOMAIN || bdf.bus_number < 1 || bdf.bus_number > CARDS || bdf.device_number ||
        bdf.function_number)
        return AMDSMI_STATUS_API_FAILED;
    numbers[CARDS - bdf.bus_number] = bdf.bus_number;
    *device = &numbers[CARDS - bdf.bus_number];
    return AMDSMI_STATUS_SUCCESS;
}

status amdsmi_get_gpu_device_uuid(device_id device, unsigned *length, char *uuid)
{
    if (*length < AMDSMI_GPU_UUID_SIZE)
        return AMDSMI_STATUS_INVAL;
    snprintf(uuid, *length, "5d1e0000-0000-1000-8000-%012" PRIx64,
             serial_of(card_of(device)) & 0xffffffffffff);
    return AMDSMI_STATUS_SUCCESS;
}

status amdsmi_get_power_cap_info(device_id device, uint32_t sensor, amdsmi_power_cap_info_t *info)
{
    *info = (amdsmi_power_cap_info_t){.power_cap = is_second_die(device) ? 0 : LIMIT_WATTS * 1000000};
    return answer(sensor == 0);
}
#else
status rsmi_init(uint64_t flags)
{
    return start() && flags == 0 ? RSMI_STATUS_SUCCESS : RSMI_STATUS_INIT_ERROR;
}

#ifdef RSMI_MAX_NUM_XCP
status rsmi_version_get(rsmi_version_t *version)
{
    *version = (rsmi_version_t){.major = rocm_smi_VERSION_MAJOR, .minor = rocm_smi_VERSION_MINOR};
    return RSMI_STATUS_SUCCESS;
}
#endif

status rsmi_num_monitor_devices(uint32_t *count)
{
    *count = CARDS;
    return RSMI_STATUS_SUCCESS;
}

status rsmi_dev_pci_id_get(device_id device, uint64_t *bdfid)
{
    *bdfid = (uint64_t)DOMAIN << 32 | card_of(device) << 8;
    return RSMI_STATUS_SUCCESS;
}

status rsmi_dev_unique_id_get(device_id device, uint64_t *id)
{
    *id = serial_of(card_of(device));
    return RSMI_STATUS_SUCCESS;
}

status rsmi_dev_power_cap_get(device_id device, uint32_t sensor, uint64_t *cap)
{
    *cap = is_second_die(device) ? 0 : LIMIT_WATTS * 1000000;
    return answer(sensor == 0);
}
#endif

/* An MI100's counter has 32 bits. */
status EITHER(rsmi_dev_energy_count_get, amdsmi_get_energy_count)(device_id device, uint64_t *ticks,
                                                                  float *resolution, uint64_t *timestamp)
{
    *resolution = 15.3F;
    *ticks = is_second_die(device) ? 0 : energy_ticks(card_of(device), 15.3e-6, UINT32_MAX);
    *timestamp = (uint64_t)clock_nanoseconds();
    return answer(!setting("no_counter=", 0));
}

/* An MI300 has no sensor at its edge. */
status EITHER(rsmi_dev_temp_metric_get,
              amdsmi_get_temp_metric)(device_id device, EITHER(uint32_t, amdsmi_temperature_type_t) sensor,
                                      TYPE(temperature_metric) metric, int64_t *temperature)
{
    (void)device;
    *temperature = (int64_t)setting("celsius=", 60) * EITHER(1000, 1);
    return answer(sensor == EITHER(RSMI_TEMP_TYPE_JUNCTION, AMDSMI_TEMPERATURE_TYPE_HOTSPOT) &&
                  metric == CONSTANT(TEMP_CURRENT));
}

status EITHER(rsmi_dev_gpu_clk_freq_get, amdsmi_get_clk_freq)(device_id device, TYPE(clk_type) clock,
                                                              TYPE(frequencies) * levels)
{
    (void)device;
    *levels = (TYPE(frequencies)){
        .num_supported = 3, .current = 1, .frequency = {400000000, MEMORY_MHZ * 1000000, 1900000000}};
    return answer(clock == CONSTANT(CLK_TYPE_MEM));
}

status EITHER(rsmi_dev_ecc_count_get, amdsmi_get_gpu_ecc_count)(device_id device, TYPE(gpu_block) block,
                                                                TYPE(error_count) * counts)
{
    (void)device;
    *counts =
        (TYPE(error_count)){.EITHER(correctable_err, correctable_count) =
                                block == CONSTANT(GPU_BLOCK_UMC) ? corrected_errors() : CORRECTED_ERRORS};
    if (block == CONSTANT(GPU_BLOCK_GFX))
        counts->EITHER(uncorrectable_err, uncorrectable_count) = uncorrected_errors();
    return answer(block == CONSTANT(GPU_BLOCK_UMC) || block == CONSTANT(GPU_BLOCK_GFX));
}

/* A page that was retired long ago is no fault. */
status EITHER(rsmi_dev_memory_reserved_pages_get,
              amdsmi_get_gpu_memory_reserved_pages)(device_id device, uint32_t *count,
                                                    TYPE(retired_page_record) * pages)
{
    (void)device;
    *count = 2;
    pages[0].status = CONSTANT(MEM_PAGE_STATUS_RESERVED);
    pages[1].status = setting_text("repair=pending")  ? CONSTANT(MEM_PAGE_STATUS_PENDING)
                      : setting_text("repair=failed") ? CONSTANT(MEM_PAGE_STATUS_UNRESERVABLE)
                                                      : CONSTANT(MEM_PAGE_STATUS_RESERVED);
    return answer(true);
}

/* The memory's clock is left to the function above. ROCm 5's table has no reasons for throttling. */
status EITHER(rsmi_dev_gpu_metrics_info_get, amdsmi_get_gpu_metrics_info)(device_id device,
                                                                          TYPE(gpu_metrics) * metrics)
{
    memset(metrics, 0xff, sizeof *metrics);
    metrics->average_socket_power = (uint16_t)(is_second_die(device) ? 0 : momentary_watts(card_of(device)));
    metrics->current_gfxclk = (uint16_t)setting("core_mhz=", 1700);
#if defined(RSMI_MAX_NUM_XCP) || defined(AMDSMI_MAX_NUM_XCP)
    uint64_t is_hot = setting_text("throttle=thermal") != NULL,
             is_capped = setting_text("throttle=power_cap") != NULL;
    for (unsigned link = 1; link <= 7; link++)
        metrics->xgmi_link_status[link] = link <= setting("links=", 7);
    /* Neighbours of the fields that are read, which a wrong layout would take for them. */
    metrics->voltage_soc = metrics->voltage_gfx = metrics->voltage_mem = 850;
    metrics->pcie_nak_sent_count_acc = metrics->pcie_nak_rcvd_count_acc = 3;
    static uint64_t periods;
    if (setting("counts_periods=", 0)) {
        metrics->current_socket_power = metrics->average_socket_power;
        metrics->average_socket_power = UINT16_MAX;
        metrics->accumulation_counter = periods += 1000;
        metrics->prochot_residency_acc = metrics->socket_thm_residency_acc = metrics->vr_thm_residency_acc =
            77;
        metrics->hbm_thm_residency_acc = is_hot * periods / 2;
        metrics->ppt_residency_acc = is_capped * periods / 2;
    } else {
        /* The kernel's bits for the package's power, the memory's heat, and a Radeon's ever-present hot spot.
         */
        metrics->indep_throttle_status = is_capped | is_hot << 34 | UINT64_C(1) << 36;
    }
#endif
    return answer(true);
}
