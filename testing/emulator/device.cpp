#include "device.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace emulator
{
namespace
{

constexpr int max_device_count = 255;

uint64_t number_setting(const std::string &name, uint64_t usual, uint64_t largest = UINT64_MAX)
{
    const char *text = std::getenv(name.c_str());
    if (text == nullptr || *text == '\0')
        return usual;
    char *end = nullptr;
    const uint64_t value = std::strtoull(text, &end, 10);
    if (*end != '\0' || *text == '-' || value > largest)
        die((name + " must be a whole number from 0 to " + std::to_string(largest)).c_str());
    return value;
}

Defect defect_setting()
{
    const char *text = std::getenv("ROCHPCG_EMULATOR_DEFECT");
    const std::string name = text != nullptr ? text : "";
    if (name == "no-driver")
        return Defect::no_driver;
    if (name == "no-code")
        return Defect::no_code;
    if (name == "bad-graphs")
        return Defect::bad_graphs;
    if (name == "no-nccl-network")
        return Defect::no_nccl_network;
    if (!name.empty())
        die("ROCHPCG_EMULATOR_DEFECT must be no-driver, no-code, bad-graphs or no-nccl-network");
    return Defect::none;
}

void set_warp_width(Machine &target, int lanes)
{
    if (lanes != 32 && lanes != 64)
        die("the warp width (ROCHPCG_EMULATOR_WARP) must be 32 or 64");
    target.warp_width = lanes;
}

void set_seed(Machine &target, uint64_t seed)
{
    target.shuffled = seed != 0;
    target.random.seed(seed);
}

void read_environment(Machine &target)
{
    target.device_count = static_cast<int>(number_setting("ROCHPCG_EMULATOR_DEVICES", 1, max_device_count));
    target.current_device = 0;
    target.bytes_per_device = number_setting("ROCHPCG_EMULATOR_MEMORY", uint64_t{8} << 30);
    target.memory_khz = static_cast<int>(number_setting("ROCHPCG_EMULATOR_MEMORY_KHZ", 0, INT32_MAX));
    const char *architecture = std::getenv("ROCHPCG_EMULATOR_ARCHITECTURE");
    target.architecture = architecture != nullptr && *architecture != '\0' ? architecture : "emulated";
    target.gpu_aware_mpi = number_setting("ROCHPCG_EMULATOR_GPU_AWARE_MPI", 0, 1) == 1;
    target.failing_nccl_step = number_setting("ROCHPCG_EMULATOR_NCCL_FAILS_AT", 0);
    target.hanging_nccl_step = number_setting("ROCHPCG_EMULATOR_NCCL_HANGS_AT", 0);
    target.nccl_delay_usec = number_setting("ROCHPCG_EMULATOR_NCCL_DELAY_USEC", 0, INT64_MAX);
    target.defect = defect_setting();
    set_warp_width(target, static_cast<int>(number_setting("ROCHPCG_EMULATOR_WARP", 64, 64)));
    target.resident_blocks =
        std::max(1, static_cast<int>(number_setting("ROCHPCG_EMULATOR_RESIDENT", 4, 32)));
    set_seed(target, number_setting("ROCHPCG_EMULATOR_SEED", 1));
}

hipError_t require_device_number(int device)
{
    if (const hipError_t error = require_device())
        return error;
    return device >= 0 && device < machine().device_count ? hipSuccess : fail(hipErrorInvalidDevice);
}

} // namespace

int64_t wide_loads;

Machine &machine()
{
    static Machine one = [] {
        Machine fresh;
        read_environment(fresh);
        return fresh;
    }();
    return one;
}

hipError_t require_device()
{
    if (machine().defect == Defect::no_driver)
        return fail(hipErrorInsufficientDriver);
    return machine().device_count > 0 ? hipSuccess : fail(hipErrorNoDevice);
}

void die(const char *cause)
{
    (void)std::fprintf(stderr, "GPU emulator: %s\n", cause);
    std::abort();
}

} // namespace emulator

using namespace emulator;

hip_emulator_counters hip_emulator_count()
{
    machine().counters.wide_loads = wide_loads;
    return machine().counters;
}

void hip_emulator_set_seed(uint64_t seed)
{
    set_seed(machine(), seed);
}

void hip_emulator_read_environment()
{
    read_environment(machine());
}

hipError_t hipDriverGetVersion(int *version)
{
    *version = machine().defect == Defect::no_driver ? 0 : 1;
    return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int *version)
{
    *version = 1;
    return hipSuccess;
}

// Like CUDA, leaves the count unset when it fails.
hipError_t hipGetDeviceCount(int *count)
{
    if (const hipError_t error = require_device())
        return error;
    *count = machine().device_count;
    return hipSuccess;
}

hipError_t hipSetDevice(int device)
{
    if (const hipError_t error = require_device_number(device))
        return error;
    machine().current_device = device;
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    if (const hipError_t error = require_device_number(device))
        return error;
    *properties = {};
    (void)std::snprintf(properties->name, sizeof properties->name, "Emulated GPU");
    (void)std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s",
                        machine().defect == Defect::no_code ? "gfx000" : machine().architecture.c_str());
    properties->totalGlobalMem = machine().bytes_per_device;
    properties->l2CacheSize = 1 << 20;
    properties->multiProcessorCount = machine().resident_blocks;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    if (const hipError_t error = require_device_number(device))
        return error;
    *value = attribute == hipDeviceAttributeMemoryBusWidth ? 4096 : machine().memory_khz;
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *text, int capacity, int device)
{
    if (const hipError_t error = require_device_number(device))
        return error;
    // No real card is in this domain, so nothing is found under /sys.
    const int length = std::snprintf(text, capacity, "eeee:%02x:00.0", device + 1);
    return length < capacity ? hipSuccess : fail(hipErrorInvalidValue);
}
