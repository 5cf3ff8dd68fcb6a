/* ROCm SMI, and its successor AMD SMI. They answer the same questions in the same structs, but one takes an
   index and the other a handle. The numbers are rocm_smi.h's and amdsmi.h's. Newer versions append to the
   structs, so each gets room to spare. */
#include "machine/telemetry_source.h"

#include "machine/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CLOCK_CORE = 0,
    CLOCK_MEMORY = 4,
    SENSOR_EDGE = 0,
    SENSOR_HOTSPOT = 1,
    TEMPERATURE_NOW = 0,
    INIT_GPUS = 2,
    LAST_BLOCK = 0x2000,
    PAGE_PENDING = 1,
    PAGE_UNRESERVABLE = 2,
    MOST_PAGES = 4096,
    LINK_DOWN = 0,
    LINK_UP = 1,
    MOST_LINKS = 8,
    VENDOR_AMD_GPU = 0x1002
};

/* Where the table of metrics has those of its fields that move between versions. */
struct metrics_layout {
    size_t throttling_offset, periods_offset; /* 0 for an unknown version */
    size_t links_offset;                      /* 0 if it is unknown, or a function tells */
};

struct version {
    uint32_t major, minor, spare[16]; /* AMD SMI once began with the year, which became its major version */
};

static void *library, *handle;
static uint32_t card_index;
static int64_t meter;
static uint64_t ecc_blocks; /* that answered the first time */
static struct metrics_layout layout;
static char port[PATH_MAX]; /* the folder in sysfs of the card's end of its PCIe link */

#define PARAMETERS(...) __VA_ARGS__
#define ASK(rocm_smi_name, amd_smi_name, types, ...)                                                         \
    ((handle ? LIBRARY_CALL(library, amd_smi_name, (void *, PARAMETERS types), handle, __VA_ARGS__)          \
             : LIBRARY_CALL(library, rocm_smi_name, (uint32_t, PARAMETERS types), card_index,                \
                            __VA_ARGS__)) == 0)

/* Only the packages for developers have the name without a number. */
static bool load(const char *name, int oldest, int newest, struct message *why)
{
    handle = NULL;
    ecc_blocks = 0;
    library = library_load(name, why);
    for (int version = newest; version >= oldest && !library; version--) {
        char numbered[64];
        snprintf(numbered, sizeof numbered, "%s.%d", name, version);
        library = library_load(numbered, why);
    }
    return library != NULL;
}

/* Where there is no driver, as beside an emulated GPU, the libraries would say so on stderr on every rank. */
static bool initialize(const char *name, const char *function, uint64_t flags, struct message *why)
{
    bool has_driver = access("/sys/module/amdgpu", F_OK) == 0;
    int kept = has_driver ? -1 : dup(STDERR_FILENO);
    int nowhere = open("/dev/null", O_WRONLY);
    if (kept >= 0 && nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    int status = LIBRARY_CALL(library, function, (uint64_t), flags);
    if (kept >= 0) {
        dup2(kept, STDERR_FILENO);
        close(kept);
    }
    if (nowhere >= 0)
        close(nowhere);
    return status == 0 || refuse(why, "%s cannot start (status %d)%s", name, status,
                                 has_driver ? "" : ", and the amdgpu driver is not loaded");
}

/* A card holds a PCIe switch, so the GPU's own link never leaves it. The libraries do not know the slot. */
static void find_port(const char *root, const char *pci_address)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices/%.*s.0", root, (int)strcspn(pci_address, "."),
             pci_address);
    if (!realpath(path, port))
        port[0] = '\0';
    while (port[0] && system_file_number(port, "../vendor", "", 0) == VENDOR_AMD_GPU)
        *strrchr(port, '/') = '\0';
}

static bool rocm_smi_open(const char *root, struct rank_info *rank, struct message *why)
{
    if (!load("librocm_smi64.so", 1, 7, why) || !initialize("ROCm SMI", "rsmi_init", 0, why))
        return false;
    struct version version = {0};
    (void)LIBRARY_CALL(library, "rsmi_version_get", (void *), &version);
    layout = (struct metrics_layout){112, 424, 0};
    if (version.major == 7 && (version.minor == 6 || version.minor == 8)) /* of ROCm 6.4, and of 7.0 to 7.2 */
        layout.links_offset = version.minor == 6 ? 2352 : 4528;
    find_port(root, rank->pci_address);
    uint32_t count = 0;
    (void)LIBRARY_CALL(library, "rsmi_num_monitor_devices", (uint32_t *), &count);
    meter = card_number(rank->pci_address);
    /* Its order is not HIP's. A card's first partition has the sensors. */
    for (card_index = 0; card_index < count; card_index++) {
        uint64_t address, id = 0;
        if (!ASK("rsmi_dev_pci_id_get", "", (uint64_t *), &address) ||
            (int64_t)(address >> 32 << 13 | (address & 0xffff) >> 3) != meter)
            continue;
        if (ASK("rsmi_dev_unique_id_get", "", (uint64_t *), &id) && id != 0)
            snprintf(rank->device_uuid, sizeof rank->device_uuid, "GPU-%016" PRIx64, id);
        return true;
    }
    return refuse(why, "ROCm SMI does not list the GPU");
}

static bool amd_smi_open(const char *root, struct rank_info *rank, struct message *why)
{
    if (!load("libamd_smi.so", 23, 30, why) || !initialize("AMD SMI", "amdsmi_init", INIT_GPUS, why))
        return false;
    struct version version = {0};
    (void)LIBRARY_CALL(library, "amdsmi_get_lib_version", (void *), &version);
    layout = (struct metrics_layout){0};
    if (version.major >= 23 && version.major <= 26)
        layout = (struct metrics_layout){112, 424, 0};
    else if (version.major == 27) /* it widens five counters */
        layout = (struct metrics_layout){120, 440, 0};
    find_port(root, rank->pci_address);
    meter = card_number(rank->pci_address);
    union pci_address {
        uint64_t bits;
    } address = {(uint64_t)meter << 3};
    if (LIBRARY_CALL(library, "amdsmi_get_processor_handle_from_bdf", (union pci_address, void **), address,
                     &handle) != 0)
        return refuse(why, "AMD SMI does not list the GPU");
    char uuid[sizeof rank->device_uuid] = "";
    unsigned length = sizeof uuid;
    if (ASK("", "amdsmi_get_gpu_device_uuid", (unsigned *, char *), &length, uuid))
        memcpy(rank->device_uuid, uuid, sizeof uuid - 1);
    return true;
}

static void read_energy(struct reading *reading)
{
    uint64_t ticks = 0, timestamp;
    float microjoules_per_tick = 0;
    bool is_read = ASK("rsmi_dev_energy_count_get", "amdsmi_get_energy_count",
                       (uint64_t *, float *, uint64_t *), &ticks, &microjoules_per_tick, &timestamp);
    reading->counter_count = 1;
    reading->energy[0] = (struct energy_counter){
        {is_read && ticks != UINT64_MAX, ticks}, 1e-6 * microjoules_per_tick, 0, meter};
}

static double power_limit_watts(void)
{
    uint64_t limits[64] = {0};
    if (!ASK("rsmi_dev_power_cap_get", "amdsmi_get_power_cap_info", (uint32_t, void *), 0, limits) ||
        limits[0] > UINT32_MAX)
        return 0;
    return (double)limits[0] / (limits[0] < 100000 ? 1 : 1e6); /* AMD SMI has given watts, and microwatts */
}

static double celsius_of(int sensor)
{
    int64_t temperature;
    bool is_read = ASK("rsmi_dev_temp_metric_get", "amdsmi_get_temp_metric", (int, int, int64_t *), sensor,
                       TEMPERATURE_NOW, &temperature);
    return is_read ? (double)temperature / (handle ? 1 : 1000) : 0;
}

static double clock_mhz(int clock)
{
    union {
        struct {
            uint32_t count, current;
            uint64_t hertz[32];
        } older; /* before ROCm 6 */
        struct {
            uint8_t has_deep_sleep;
            uint32_t count, current;
            uint64_t hertz[128];
        } newer;
    } levels = {.newer = {0}};
    if (!ASK("rsmi_dev_gpu_clk_freq_get", "amdsmi_get_clk_freq", (int, void *), clock, &levels))
        return 0;
    /* Read as the older form, the newer would have a current level beyond its count of 0 or 1. */
    if (levels.older.current < (levels.older.count & 0xff))
        return 1e-6 * (double)levels.older.hertz[levels.older.current % 32];
    return levels.newer.current < levels.newer.count
               ? 1e-6 * (double)levels.newer.hertz[levels.newer.current % 128]
               : 0;
}

/* The parts of the table of metrics. A figure that the card or the library lacks has all its bits set. */
struct metrics {
    struct {
        uint16_t before_power[11], average_watts, before_clocks[15], core_mhz, soc_mhz, memory_mhz;
    } start;
    struct {
        uint64_t throttlers; /* up to the MI200 */
        uint16_t current_watts;
    } throttling;
    struct {
        uint64_t all, prochot, power, socket_heat, regulator_heat, memory_heat; /* since the MI300 */
    } periods;
    uint16_t links[MOST_LINKS];
};

static bool ask_metrics(struct metrics *metrics)
{
    static _Alignas(uint64_t) char table[1 << 15];
    memset(table, 0xff, sizeof table);
    memset(metrics, 0xff, sizeof *metrics);
    if (layout.throttling_offset == 0 ||
        !ASK("rsmi_dev_gpu_metrics_info_get", "amdsmi_get_gpu_metrics_info", (void *), table))
        return false;
    memcpy(&metrics->start, table, sizeof metrics->start);
    memcpy(&metrics->throttling, table + layout.throttling_offset, sizeof metrics->throttling);
    memcpy(&metrics->periods, table + layout.periods_offset, sizeof metrics->periods);
    if (layout.links_offset > 0)
        memcpy(metrics->links, table + layout.links_offset, sizeof metrics->links);
    return true;
}

static double known(uint16_t figure)
{
    return figure == UINT16_MAX ? 0 : figure;
}

static struct counter known_count(uint64_t count)
{
    return (struct counter){count != UINT64_MAX, count == UINT64_MAX ? 0 : count};
}

/* The bits are SMU_THROTTLER_* in the kernel's amdgpu_smu.h. */
static unsigned reasons_of(uint64_t throttlers, double celsius)
{
    const uint64_t power_or_current = 0xffffffff, heat = UINT64_C(0x3fff) << 32, hotspot = UINT64_C(1) << 36,
                   prochot = UINT64_C(3) << 46;
    if (celsius < 90)
        throttlers &= ~hotspot; /* some Radeons set it even when cold */
    return (throttlers & power_or_current ? THROTTLE_POWER_CAP : 0) |
           (throttlers & heat ? THROTTLE_THERMAL : 0) |
           (throttlers & prochot ? THROTTLE_HARDWARE_SLOWDOWN : 0);
}

static void read_metrics(struct reading *reading)
{
    struct metrics metrics;
    if (!ask_metrics(&metrics))
        return;
    reading->watts = known(metrics.throttling.current_watts) > 0 ? metrics.throttling.current_watts
                                                                 : known(metrics.start.average_watts);
    reading->core_mhz = known(metrics.start.core_mhz);
    reading->memory_mhz = known(metrics.start.memory_mhz);
    reading->has_throttle_reasons = metrics.throttling.throttlers != UINT64_MAX;
    if (reading->has_throttle_reasons)
        reading->throttle_reasons = reasons_of(metrics.throttling.throttlers, reading->celsius);
    reading->periods = known_count(metrics.periods.all);
    struct counter heat = known_count(metrics.periods.socket_heat), *by_bit = reading->throttled_periods;
    heat.value +=
        known_count(metrics.periods.regulator_heat).value + known_count(metrics.periods.memory_heat).value;
    by_bit[__builtin_ctz(THROTTLE_THERMAL)] = heat;
    by_bit[__builtin_ctz(THROTTLE_POWER_CAP)] = known_count(metrics.periods.power);
    by_bit[__builtin_ctz(THROTTLE_HARDWARE_SLOWDOWN)] = known_count(metrics.periods.prochot);
}

/* Summed over the blocks that answer. A sample in which one of them fails is no use, since the next would
   seem to have grown. */
static void read_ecc_errors(struct reading *reading)
{
    uint64_t answered = 0, corrected = 0, uncorrected = 0;
    for (uint64_t block = 1; block <= LAST_BLOCK; block *= 2) {
        uint64_t counts[32] = {0};
        if ((ecc_blocks && !(block & ecc_blocks)) ||
            !ASK("rsmi_dev_ecc_count_get", "amdsmi_get_gpu_ecc_count", (uint64_t, void *), block, counts))
            continue;
        answered |= block;
        corrected += counts[0];
        uncorrected += counts[1];
    }
    ecc_blocks = ecc_blocks ? ecc_blocks : answered;
    bool is_whole = answered != 0 && answered == ecc_blocks;
    reading->ecc_corrected = (struct counter){is_whole, corrected};
    reading->ecc_uncorrected = (struct counter){is_whole, uncorrected};
}

/* Speeds double from 8 GT/s in generation 3. Before it they were 2.5 and 5. */
static struct pcie_link pcie_link_in(const char *speed_file, const char *width_file)
{
    double speed = system_file_number(port, speed_file, "", 0),
           width = system_file_number(port, width_file, "", 0);
    return speed > 0 && width > 0 && width <= 32 ? (struct pcie_link){(int)log2(speed), (int)width}
                                                 : (struct pcie_link){0};
}

/* In a virtual machine the slot may be hidden, and then what both ends support is unknown. */
static void read_pcie(struct reading *reading)
{
    struct pcie_link card = pcie_link_in("max_link_speed", "max_link_width"),
                     slot = pcie_link_in("../max_link_speed", "../max_link_width");
    reading->pcie = pcie_link_in("current_link_speed", "current_link_width");
    reading->pcie_supported =
        (struct pcie_link){card.generation < slot.generation ? card.generation : slot.generation,
                           card.width < slot.width ? card.width : slot.width};
}

static void amd_read(struct reading *reading)
{
    read_energy(reading);
    reading->celsius = fmax(celsius_of(SENSOR_HOTSPOT), celsius_of(SENSOR_EDGE));
    read_metrics(reading);
    uint64_t microwatts;
    if (reading->watts == 0 && !handle &&
        ASK("rsmi_dev_power_ave_get", "", (uint32_t, uint64_t *), 0, &microwatts))
        reading->watts = 1e-6 * (double)microwatts;
    if (reading->core_mhz == 0)
        reading->core_mhz = clock_mhz(CLOCK_CORE);
    if (reading->memory_mhz == 0)
        reading->memory_mhz = clock_mhz(CLOCK_MEMORY);
    reading->power_limit_watts = power_limit_watts();
    /* As rocm-smi tells it. */
    struct counter ticks = reading->energy[0].ticks;
    reading->on_second_die = ticks.is_read && ticks.value == 0 && reading->watts == 0;
    read_ecc_errors(reading);
    read_pcie(reading);
}

static void read_retired_pages(struct gpu_condition *condition)
{
    static struct {
        uint64_t address, bytes;
        uint32_t status;
    } pages[MOST_PAGES];
    uint32_t count = MOST_PAGES;
    condition->has_repairs = ASK("rsmi_dev_memory_reserved_pages_get", "amdsmi_get_gpu_memory_reserved_pages",
                                 (uint32_t *, void *), &count, pages);
    for (uint32_t i = 0; condition->has_repairs && i < count && i < MOST_PAGES; i++) {
        condition->repair_pending |= pages[i].status == PAGE_PENDING;
        condition->repair_failed |= pages[i].status == PAGE_UNRESERVABLE;
    }
}

static void count_link(struct gpu_condition *condition, uint32_t status)
{
    condition->has_links |= status == LINK_UP || status == LINK_DOWN;
    condition->live_links += status == LINK_UP;
}

static void amd_read_condition(struct gpu_condition *condition)
{
    read_retired_pages(condition);
    struct {
        uint32_t count, status[MOST_LINKS];
        uint64_t spare[64];
    } links = {0};
    struct metrics metrics;
    if (handle && ASK("", "amdsmi_get_gpu_xgmi_link_status", (void *), &links))
        for (uint32_t i = 0; i < links.count && i < MOST_LINKS; i++)
            count_link(condition, links.status[i]);
    else if (ask_metrics(&metrics))
        for (int i = 0; i < MOST_LINKS; i++)
            count_link(condition, metrics.links[i]);
}

const struct source rocm_smi_source = {"ROCm SMI", rocm_smi_open, amd_read, amd_read_condition};
const struct source amd_smi_source = {"AMD SMI", amd_smi_open, amd_read, amd_read_condition};
