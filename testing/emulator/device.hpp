// The emulated machine: its settings, its current device and its counters.
#pragma once

#include <hip/hip_runtime.h>
#include <hip_emulator.h>

#include <random>
#include <string>

namespace emulator
{

enum class Defect { none, no_driver, no_code, bad_graphs, no_nccl_network };

struct Machine {
    int device_count = 0;
    int current_device = 0;
    size_t bytes_per_device = 0;
    int memory_khz = 0;
    std::string architecture;
    int warp_width = 0;
    int resident_blocks = 0;
    Defect defect = Defect::none;
    bool gpu_aware_mpi = false;
    uint64_t failing_nccl_step = 0, hanging_nccl_step = 0, nccl_delay_usec = 0;
    bool nccl_is_stuck = false; // a step of a nonblocking communicator holds its stream until an abort
    bool shuffled = false;
    std::minstd_rand random{1};
    hip_emulator_counters counters{};
};

Machine &machine();

// The error of any call that needs a device, where there is none.
hipError_t require_device();

// For what a GPU answers with a hang or a crash.
[[noreturn]] void die(const char *cause);

} // namespace emulator
