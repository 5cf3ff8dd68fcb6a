// The GPU back end in the emulator, and its settings.
#pragma once

#include <gtest/gtest.h>
#include <hip_emulator.h>

#include "backend/gpu/kernels/launch.h"
extern "C" {
#include "backend/gpu/matrix.h"
}

inline const backend &gpu = *gpu_backend();

// An environment variable of the back end or the emulator, for as long as this object lives.
class Setting
{
public:
    Setting(const char *name, const char *value) : name(name)
    {
        setenv(name, value, 1);
        hip_emulator_read_environment();
    }
    ~Setting()
    {
        unsetenv(name);
        hip_emulator_read_environment();
    }

private:
    const char *name;
};

// Open for as long as it lives, and then checked for leaks.
class Device
{
public:
    explicit Device(bool device_buffers = false)
    {
        device_options options = {0, 1, device_buffers};
        message why;
        handle = gpu.open(&options, &why);
        if (!handle)
            throw std::runtime_error(why.text);
        bytes_at_start = gpu.memory_use(handle).bytes;
    }
    ~Device()
    {
        EXPECT_EQ(gpu.memory_use(handle).bytes, bytes_at_start);
        gpu.close(handle);
    }
    operator device *() const
    {
        return handle;
    }
    device *operator->() const
    {
        return handle;
    }

private:
    device *handle;
    size_t bytes_at_start;
};

template <typename Action>
hip_emulator_counters count_during(Action action)
{
    hip_emulator_counters before = hip_emulator_count();
    action();
    hip_emulator_counters after = hip_emulator_count();
    return {after.host_synchronizations - before.host_synchronizations,
            after.launches - before.launches,
            after.graph_launches - before.graph_launches,
            after.allocations - before.allocations,
            after.fenced_timings - before.fenced_timings,
            after.wide_loads - before.wide_loads};
}
