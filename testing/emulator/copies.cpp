// Copies and fills. Where HIP and CUDA differ in what a call waits for, the emulator promises the lesser.
#include "device.hpp"
#include "memory.hpp"
#include "streams.hpp"

using namespace emulator;

namespace
{

bool direction_matches(hipMemcpyKind kind, Space to, Space from)
{
    return kind == hipMemcpyDefault ||
           ((to == Space::device) == (kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToDevice) &&
            (from == Space::device) == (kind == hipMemcpyDeviceToHost || kind == hipMemcpyDeviceToDevice));
}

// Pageable memory is read during the call, and any other when the stream gets there.
hipError_t submit_copy(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream)
{
    const Space target = space_of(to, bytes);
    const Space source = space_of(from, bytes);
    if (to == nullptr || from == nullptr || target == Space::out_of_bounds || source == Space::out_of_bounds)
        return fail(hipErrorInvalidValue);
    if (!direction_matches(kind, target, source))
        return fail(hipErrorInvalidMemcpyDirection);
    if (is_capturing(stream) && (target == Space::pageable || source == Space::pageable))
        return capture.invalidate(hipErrorStreamCaptureUnsupported);
    if (source != Space::pageable)
        return submit(stream, [=] { memcpy(to, from, bytes); });
    const auto *first = static_cast<const char *>(from);
    return submit(
        stream, [=, staged = std::vector<char>(first, first + bytes)] { memcpy(to, staged.data(), bytes); });
}

} // namespace

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream)
{
    if (bytes == 0)
        return hipSuccess;
    if (space_of(to, bytes) == Space::pageable || space_of(from, bytes) == Space::pageable)
        machine().counters.host_synchronizations++;
    return submit_copy(to, from, bytes, kind, stream);
}

// A copy to the device may still be under way on return, unless it comes from pinned memory.
hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind)
{
    if (bytes == 0)
        return hipSuccess;
    const Space source = space_of(from, bytes);
    const bool completes = space_of(to, bytes) != Space::device || source == Space::pinned;
    if (!completes && source == Space::pageable)
        if (const hipError_t error = hipStreamSynchronize(nullptr))
            return error;
    if (const hipError_t error = submit_copy(to, from, bytes, kind, nullptr))
        return error;
    return completes ? hipStreamSynchronize(nullptr) : hipSuccess;
}

hipError_t hipMemsetAsync(void *to, int value, size_t bytes, hipStream_t stream)
{
    if (bytes == 0)
        return hipSuccess;
    const Space target = space_of(to, bytes);
    if (target != Space::device && target != Space::pinned)
        return fail(hipErrorInvalidValue);
    return submit(stream, [=] { memset(to, value, bytes); });
}

hipError_t hipMemset(void *to, int value, size_t bytes)
{
    if (const hipError_t error = hipMemsetAsync(to, value, bytes, nullptr))
        return error;
    return space_of(to, bytes) == Space::pinned ? hipStreamSynchronize(nullptr) : hipSuccess;
}
