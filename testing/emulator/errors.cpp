// The last error, and the names and texts of all.
#include <hip/hip_runtime.h>

#include <utility>

namespace
{

struct Description {
    hipError_t error;
    const char *name;
    const char *text;
};

#define NAMED(error) error, #error

constexpr Description descriptions[] = {
    {NAMED(hipSuccess), "no error"},
    {NAMED(hipErrorInvalidValue), "invalid argument"},
    {NAMED(hipErrorOutOfMemory), "out of memory"},
    {NAMED(hipErrorInvalidConfiguration), "invalid grid, block or shared memory size"},
    {NAMED(hipErrorInvalidMemcpyDirection), "the copy's direction does not match its pointers"},
    {NAMED(hipErrorInsufficientDriver), "the driver is absent or too old"},
    {NAMED(hipErrorInvalidDeviceFunction), "invalid device function"},
    {NAMED(hipErrorNoDevice), "no device is detected"},
    {NAMED(hipErrorInvalidDevice), "invalid device number"},
    {NAMED(hipErrorNoBinaryForGpu), "no kernel image for this device"},
    {NAMED(hipErrorInvalidHandle), "invalid stream, event or graph"},
    {NAMED(hipErrorIllegalState), "not possible in the present state"},
    {NAMED(hipErrorNotReady), "the device has not got that far"},
    {NAMED(hipErrorIllegalAddress), "an argument points to memory that the device cannot reach"},
    {NAMED(hipErrorStreamCaptureUnsupported), "not permitted during stream capture"},
    {NAMED(hipErrorStreamCaptureInvalidated), "the capture failed at an earlier call"},
    {NAMED(hipErrorStreamCaptureUnmatched), "the capture began in another stream"},
    {NAMED(hipErrorStreamCaptureUnjoined), "a captured stream has unjoined work"},
    {NAMED(hipErrorStreamCaptureIsolation), "a dependency crosses the bounds of a capture"},
    {NAMED(hipErrorCapturedEvent), "the event was last recorded during capture"},
};

Description describe(hipError_t error)
{
    for (const Description &description : descriptions)
        if (description.error == error)
            return description;
    return {error, "hipErrorUnknown", "unknown error"};
}

hipError_t last_error = hipSuccess;

} // namespace

hipError_t emulator::fail(hipError_t error)
{
    last_error = error;
    return error;
}

hipError_t hipGetLastError()
{
    return std::exchange(last_error, hipSuccess);
}

const char *hipGetErrorName(hipError_t error)
{
    return describe(error).name;
}

const char *hipGetErrorString(hipError_t error)
{
    return describe(error).text;
}
