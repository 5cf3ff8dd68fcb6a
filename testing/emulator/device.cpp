#include "device.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace emulator
{
namespace
{

constexpr int multiprocessor_count = 4;
constexpr int max_threads_per_multiprocessor = 2048;
constexpr int l2_cache_bytes = 1 << 20;
constexpr int clock_khz = 1000000;
constexpr int memory_bus_bits = 128;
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
    if (!name.empty())
        die("ROCHPCG_EMULATOR_DEFECT must be no-driver or no-code");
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
    target.gpu_aware_mpi = number_setting("ROCHPCG_EMULATOR_GPU_AWARE_MPI", 0, 1) == 1;
    target.defect = defect_setting();
    set_warp_width(target, static_cast<int>(number_setting("ROCHPCG_EMULATOR_WARP", 64, 64)));
    set_seed(target, number_setting("ROCHPCG_EMULATOR_SEED", 1));
}

hipError_t require_device_number(int device)
{
    if (const hipError_t error = require_device())
        return error;
    return device >= 0 && device < machine().device_count ? hipSuccess : fail(hipErrorInvalidDevice);
}

} // namespace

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
    return machine().counters;
}

void hip_emulator_set_warp_width(int lanes)
{
    set_warp_width(machine(), lanes);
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

hipError_t hipGetDevice(int *device)
{
    *device = machine().current_device;
    return require_device();
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    if (const hipError_t error = require_device_number(device))
        return error;
    *properties = {};
    (void)std::snprintf(properties->name, sizeof properties->name, "Emulated GPU");
    (void)std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s",
                        machine().defect == Defect::no_code ? "gfx000" : "emulated");
    properties->totalGlobalMem = machine().bytes_per_device;
    properties->warpSize = machine().warp_width;
    properties->multiProcessorCount = multiprocessor_count;
    properties->maxThreadsPerBlock = max_threads_per_block;
    properties->maxThreadsPerMultiProcessor = max_threads_per_multiprocessor;
    properties->l2CacheSize = l2_cache_bytes;
    properties->pciDomainID = 0xeeee; // no real card has it, so nothing is found under /sys
    properties->pciBusID = device + 1;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    if (const hipError_t error = require_device_number(device))
        return error;
    const std::pair<hipDeviceAttribute_t, int> values[] = {
        {hipDeviceAttributeClockRate, clock_khz},
        {hipDeviceAttributeL2CacheSize, l2_cache_bytes},
        {hipDeviceAttributeMaxThreadsPerBlock, max_threads_per_block},
        {hipDeviceAttributeMaxThreadsPerMultiProcessor, max_threads_per_multiprocessor},
        {hipDeviceAttributeMemoryBusWidth, memory_bus_bits},
        {hipDeviceAttributeMemoryClockRate, clock_khz},
        {hipDeviceAttributeMultiprocessorCount, multiprocessor_count},
        {hipDeviceAttributeWarpSize, machine().warp_width}};
    for (const auto &[name, known] : values) {
        if (name == attribute) {
            *value = known;
            return hipSuccess;
        }
    }
    return fail(hipErrorInvalidValue);
}

hipError_t hipDeviceGetPCIBusId(char *text, int capacity, int device)
{
    hipDeviceProp_t card;
    if (const hipError_t error = hipGetDeviceProperties(&card, device))
        return error;
    const int length =
        std::snprintf(text, capacity, "%04x:%02x:%02x.0", card.pciDomainID, card.pciBusID, card.pciDeviceID);
    return length < capacity ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *kernel)
{
    if (const hipError_t error = require_device())
        return error;
    if (kernel == nullptr)
        return fail(hipErrorInvalidDeviceFunction);
    if (machine().defect == Defect::no_code)
        return fail(hipErrorNoBinaryForGpu);
    attributes->maxThreadsPerBlock = max_threads_per_block;
    return hipSuccess;
}
