// Device and pinned memory. Device memory is one reserved range of addresses, closed to host code.
#pragma once

#include <cstddef>
#include <cstdint>

namespace emulator
{

// What unwritten memory holds: NaN as a double, and far out of range as an index.
constexpr uint64_t unwritten_bits = 0x7FFA5A5A7FFA5A5A;

enum class Space { pageable, pinned, device, out_of_bounds };

Space space_of(const void *address, size_t bytes);

// Device memory is open while one of these lives. They do not nest.
struct DeviceAccess {
    DeviceAccess();
    ~DeviceAccess();
    DeviceAccess(const DeviceAccess &) = delete;
    DeviceAccess &operator=(const DeviceAccess &) = delete;
};

} // namespace emulator
