/* Finds, opens and closes GPUs, and measures how fast one can read its memory. */
#include "backend/gpu/device.h"

#include "base/clock.h"
#include "machine/system.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void describe_driver(char *text, size_t capacity)
{
    int runtime, driver;
    GPU_CHECK(hipRuntimeGetVersion(&runtime));
    GPU_CHECK(hipDriverGetVersion(&driver));
    snprintf(text, capacity, GPU_RUNTIME_NAME " runtime %d.%d, driver %d.%d", GPU_MAJOR_AND_MINOR(runtime),
             GPU_MAJOR_AND_MINOR(driver));
}

/* A partition reports the whole card's bus, and gets only a share of it. AMD numbers them as PCI functions.
 */
static bool is_partition(const struct device_info *info)
{
    char folder[96], mode[8];
    snprintf(folder, sizeof folder, "/sys/bus/pci/devices/%.*s.0", (int)strcspn(info->pci_address, "."),
             info->pci_address);
    return strstr(info->name, " MIG ") ||
           (system_file_text(folder, "current_compute_partition", "", mode, sizeof mode) &&
            strcmp(mode, "SPX") != 0);
}

/* A pin moves two bits a cycle. For HBM3, HIP gives the controller's clock, which is half the memory's. Other
   memories that move more only make the promise cautious. */
static double promised_gbs(int index, const char *architecture)
{
    bool has_hbm3 = strncmp(architecture, "gfx94", 5) == 0 || strncmp(architecture, "gfx95", 5) == 0;
    int khz, bits;
    bool is_known = hipDeviceGetAttribute(&khz, hipDeviceAttributeMemoryClockRate, index) == hipSuccess &&
                    hipDeviceGetAttribute(&bits, hipDeviceAttributeMemoryBusWidth, index) == hipSuccess;
    (void)hipGetLastError();
    return is_known ? (has_hbm3 ? 4e-6 : 2e-6) * khz * bits / 8 : 0;
}

static struct device_info inspect(int index)
{
    hipDeviceProp_t properties;
    GPU_CHECK(hipGetDeviceProperties(&properties, index));
    struct device_info info = {.memory_bytes = properties.totalGlobalMem,
                               .shares_host_memory = properties.integrated != 0};
    snprintf(info.name, sizeof info.name, "%.127s", properties.name);
    snprintf(info.architecture, sizeof info.architecture, GPU_ARCHITECTURE(properties));
    /* AMD appends features, as in gfx90a:sramecc+:xnack-. */
    info.architecture[strcspn(info.architecture, ":")] = '\0';
    GPU_CHECK(hipDeviceGetPCIBusId(info.pci_address, sizeof info.pci_address, index));
    for (char *c = info.pci_address; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    describe_driver(info.driver, sizeof info.driver);
    info.promised_gbs = is_partition(&info) ? 0 : promised_gbs(index, info.architecture);
    return info;
}

static int count_devices(struct message *why_none)
{
    int count = 0;
    hipError_t status = hipGetDeviceCount(&count);
    if (status == hipSuccess && count > 0)
        return count;
    (void)hipGetLastError();
    if (status == hipSuccess || status == hipErrorNoDevice)
        message_set(why_none, GPU_RUNTIME_NAME " finds no GPU; if there is one, check " GPU_ACCESS_HINT);
    else if (status == hipErrorInsufficientDriver)
        message_set(why_none, "there is no GPU driver, or it is too old for this build's " GPU_RUNTIME_NAME);
    else
        message_set(why_none, GPU_RUNTIME_NAME " cannot start: %s", hipGetErrorString(status));
    return 0;
}

int gpu_list_devices(struct device_info *devices, int capacity, struct message *why_none)
{
    int count = count_devices(why_none);
    if (count > capacity)
        count = capacity;
    for (int index = 0; index < count; index++)
        devices[index] = inspect(index);
    return count;
}

/* Only a call that needs a context makes one. */
bool gpu_claim(int index)
{
    bool claimed = hipSetDevice(index) == hipSuccess && hipFree(NULL) == hipSuccess;
    (void)hipGetLastError();
    return claimed;
}

bool gpu_targets_cover(const char *targets, const char *architecture)
{
    /* Only the runtime knows which cards a target such as gfx9-4-generic serves. */
    if (strstr(targets, "generic"))
        return true;
    size_t length = strlen(architecture);
    for (const char *at = strstr(targets, architecture); at && *at; at = strstr(at + 1, architecture))
        if (!isalnum((unsigned char)at[length]))
            return true;
    return false;
}

static bool refuse_architecture(const struct device_info *info, struct message *why)
{
    return refuse(why,
                  "this build has no code for the %s, which is %s. It was built for %s. "
                  "Configure it with -DGPU_TARGETS=%s",
                  info->name, info->architecture, GPU_BUILT_TARGETS, info->architecture);
}

static bool refuse_device(const struct device_info *info, hipError_t status, struct message *why)
{
    (void)hipGetLastError();
    if (status == hipErrorNoBinaryForGpu || status == hipErrorInvalidDeviceFunction)
        return refuse_architecture(info, why);
    return refuse(why, "the %s at %s cannot be used: %s", info->name, info->pci_address,
                  hipGetErrorString(status));
}

/* AMD's runtime aborts on a launch without code for the card, so there the names are compared first. */
static bool select_device(int index, const struct device_info *info, hipStream_t *stream, struct message *why)
{
    if (GPU_NEEDS_EXACT_TARGET && !gpu_targets_cover(GPU_BUILT_TARGETS, info->architecture))
        return refuse_architecture(info, why);
    hipError_t status = hipSetDevice(index);
    if (status == hipSuccess)
        status = hipStreamCreateWithFlags(stream, hipStreamNonBlocking);
    if (status != hipSuccess)
        return refuse_device(info, status, why);
    status = launch_nothing(*stream);
    if (status == hipSuccess)
        return true;
    refuse_device(info, status, why);
    GPU_CHECK(hipStreamDestroy(*stream));
    return false;
}

/* A poll takes a trip to the second-level cache, so this is some seconds. Unlike a clock, the count stands
   still while another process has the card. */
enum { MOST_POLLS = 1 << 24 };

/* A device that promises no bandwidth gets stages of the rows that its compute units hold at once. */
static void prepare_for_schedules(struct device *device, int index, double gbs)
{
    hipDeviceProp_t properties;
    GPU_CHECK(hipGetDeviceProperties(&properties, index));
    device->stage_rows =
        gbs > 0 ? STAGE_ROWS_PER_GBS * gbs : 2.0 * MAX_ROW_BLOCK_THREADS * properties.multiProcessorCount;
    device->lanes[0] = device->queue.stream;
    for (int lane = 1; lane < MAX_LANES; lane++)
        GPU_CHECK(hipStreamCreateWithFlags(&device->lanes[lane], hipStreamNonBlocking));
    GPU_CHECK(hipEventCreateWithFlags(&device->lanes_meet, hipEventDisableTiming));
    device->flags = (struct flags){.most_polls = MOST_POLLS,
                                   .gave_up = gpu_allocate_zeros(device, 1, sizeof(uint32_t)),
                                   .pinned_gave_up = gpu_allocate_pinned(device, 1, sizeof(uint32_t))};
    *device->flags.pinned_gave_up = 0;
}

/* NCCL moves data with kernels, whose blocks must not wait behind those of the work that they overlap. */
static hipStream_t create_urgent_stream(void)
{
    int least, greatest;
    hipStream_t stream;
    GPU_CHECK(hipDeviceGetStreamPriorityRange(&least, &greatest));
    GPU_CHECK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, greatest));
    return stream;
}

struct device *gpu_open(const struct device_options *options, struct message *why)
{
    struct tuning tuning;
    if (!gpu_read_tuning(&tuning, why))
        return NULL;
    int count = count_devices(why);
    if (count == 0)
        return NULL;
    if (options->index < 0 || options->index >= count) {
        message_set(why, "there is no GPU %d: the last one is %d", options->index, count - 1);
        return NULL;
    }
    struct device_info info = inspect(options->index);
    hipStream_t stream = NULL;
    if (!select_device(options->index, &info, &stream, why))
        return NULL;

    struct device *device = memory_allocate(1, sizeof *device);
    device->tuning = tuning;
    device->device_buffers = options->device_buffers;
    device->queue = (struct queue){stream, tuning.block_threads};
    device->transfer = create_urgent_stream();
    prepare_for_schedules(device, options->index, info.promised_gbs);
    device->scalars = gpu_allocate_zeros(device, SCALAR_COUNT, sizeof(double));
    device->partial_sums = gpu_allocate(device, MAX_PARTIAL_SUMS, sizeof(double));
    device->pinned_scalar = gpu_allocate_pinned(device, 1, sizeof(double));
    launch_store(device->queue, device->scalars + SCALAR_ONE, 1);
    message_set(&device->description, GPU_RUNTIME_NAME ", sliced ELL, blocks of %d, %s, %s",
                tuning.block_threads, tuning.interleave ? "interleaved" : "not interleaved",
                tuning.graphs != PREFER_NO ? "graphs" : "no graphs");
    return device;
}

void gpu_close(struct device *device)
{
#ifdef HAVE_NCCL
    gpu_leave_nccl();
#endif
    gpu_release(device, device->scalars);
    gpu_release(device, device->partial_sums);
    gpu_release_pinned(device, device->pinned_scalar);
    gpu_release(device, device->flags.gave_up);
    gpu_release_pinned(device, device->flags.pinned_gave_up);
    GPU_CHECK(hipEventDestroy(device->lanes_meet));
    for (int lane = 1; lane < MAX_LANES; lane++)
        GPU_CHECK(hipStreamDestroy(device->lanes[lane]));
    for (int i = 0; i < device->mark_capacity; i++)
        GPU_CHECK(hipEventDestroy(device->marks[i]));
    GPU_CHECK(hipStreamDestroy(device->transfer));
    GPU_CHECK(hipStreamDestroy(device->queue.stream));
    memory_free(device->marks);
    memory_free(device->allocations);
    memory_free(device);
}

const char *gpu_describe(struct device *device)
{
    return device->description.text;
}

enum { BANDWIDTH_TRIES = 3, READS_IN_PASS = 2 };

void gpu_time_reads(struct device *device, size_t bytes, void (*together)(void), struct read_pass *passes)
{
    int64_t count = (int64_t)(bytes / sizeof(double));
    double *data = gpu_allocate(device, count, sizeof(double));
    launch_fill_with_noise(device->queue, count, data);
    gpu_wait(device);

    hipEvent_t start, stop;
    GPU_CHECK(hipEventCreateWithFlags(&start, GPU_TIMING_EVENT));
    GPU_CHECK(hipEventCreateWithFlags(&stop, GPU_TIMING_EVENT));
    for (int pass = 0; pass < BANDWIDTH_PASSES; pass++) {
        together();
        if (pass >= BANDWIDTH_TRIES * READ_PATTERNS)
            continue;
        double began = clock_seconds();
        GPU_CHECK(hipEventRecord(start, device->queue.stream));
        for (int read = 0; read < READS_IN_PASS; read++)
            launch_read(device->queue, pass % READ_PATTERNS, count, data);
        GPU_CHECK(hipEventRecord(stop, device->queue.stream));
        GPU_CHECK(hipEventSynchronize(stop));
        double ended = clock_seconds();
        passes[pass] = (struct read_pass){(double)count * READS_IN_PASS * sizeof(double), began, ended,
                                          ended - began - gpu_seconds_between(start, stop)};
    }
    GPU_CHECK(hipEventDestroy(start));
    GPU_CHECK(hipEventDestroy(stop));
    gpu_release(device, data);
}
