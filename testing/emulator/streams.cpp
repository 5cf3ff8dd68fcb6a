#include "streams.hpp"

#include "device.hpp"
#include "memory.hpp"

#include <algorithm>
#include <chrono>
#include <list>

using Clock = std::chrono::steady_clock;

struct ihipEvent_t {
    bool timed = false;
    bool fenced = false;
    bool captured = false;
    bool has_marked_nodes = false; // in any capture so far
    emulator::Mark mark;
    std::shared_ptr<Clock::time_point> time;
};

namespace emulator
{
namespace
{

ihipStream_t null_stream;
std::list<ihipStream_t> streams;
uint64_t use_count = 0;

// The queue for the stream's next step, after the waits that the null stream implies.
Queue &queue_of(hipStream_t stream)
{
    if (is_capturing(stream))
        return *stream->captured;
    if (stream == nullptr) {
        stream = &null_stream;
        for (const ihipStream_t &other : streams)
            if (other.blocking)
                stream->queue->wait_for(other.queue->end());
    } else if (stream->blocking) {
        stream->queue->wait_for(null_stream.queue->end());
    }
    stream->last_use = ++use_count;
    return *stream->queue;
}

hipError_t require_usable(hipStream_t stream)
{
    if (stream == nullptr)
        return require_no_capture();
    if (stream->device != machine().current_device)
        return fail(hipErrorInvalidHandle);
    return is_capturing(stream) && capture.invalidated ? fail(hipErrorStreamCaptureInvalidated) : hipSuccess;
}

void run_to(const Mark &mark)
{
    if (mark.reached())
        return;
    const DeviceAccess access;
    Queue::advance_to(mark, [](const Work &work) { work(); });
}

hipError_t wait_for_captured(hipStream_t stream, const Mark &mark)
{
    const auto holds_mark = [&](hipStream_t member) { return member->captured == mark.queue; };
    const auto awaited = std::find_if(capture.streams.begin(), capture.streams.end(), holds_mark);
    if (awaited == capture.streams.end())
        return fail(hipErrorCapturedEvent);
    if (capture.side_waits.count({*awaited, stream}) > 0)
        die("two side streams of a capture wait for each other, which crashes ROCm");
    if (stream != capture.streams.front() && awaited != capture.streams.begin() && stream != *awaited)
        capture.side_waits.emplace(stream, *awaited);
    if (!is_capturing(stream))
        capture.join(stream);
    stream->captured->wait_for(mark);
    return hipSuccess;
}

} // namespace

hipError_t submit(hipStream_t stream, Work work)
{
    if (const hipError_t error = require_usable(stream))
        return error;
    queue_of(stream).push(std::move(work));
    return hipSuccess;
}

} // namespace emulator

using namespace emulator;

// The stream used last goes first, which is the order least like the program's.
hipError_t hipDeviceSynchronize()
{
    if (const hipError_t error = require_no_capture())
        return error;
    machine().counters.host_synchronizations++;
    streams.sort([](const ihipStream_t &a, const ihipStream_t &b) { return a.last_use > b.last_use; });
    for (const ihipStream_t &stream : streams) {
        if (null_stream.last_use > stream.last_use)
            run_to(null_stream.queue->end());
        run_to(stream.queue->end());
    }
    run_to(null_stream.queue->end());
    return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t *stream)
{
    return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    if (const hipError_t error = require_device())
        return error;
    if (flags != hipStreamDefault && flags != hipStreamNonBlocking)
        return fail(hipErrorInvalidValue);
    *stream = &streams.emplace_back();
    (*stream)->device = machine().current_device;
    (*stream)->blocking = flags == hipStreamDefault;
    return hipSuccess;
}

// A priority is only a hint, so nothing may depend on it.
hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    *least = 0;
    *greatest = -1;
    return require_device();
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int /*priority*/)
{
    return hipStreamCreateWithFlags(stream, flags);
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    if (stream == nullptr)
        return fail(hipErrorInvalidHandle);
    if (const hipError_t error = hipStreamSynchronize(stream))
        return error;
    streams.remove_if([&](const ihipStream_t &other) { return &other == stream; });
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags)
{
    if (event == nullptr || flags != 0)
        return fail(hipErrorInvalidValue);
    if (const hipError_t error = require_usable(stream))
        return error;
    if (event->captured)
        return wait_for_captured(stream, event->mark);
    if (is_capturing(stream) && event->mark.queue)
        return capture.invalidate(hipErrorStreamCaptureIsolation);
    queue_of(stream).wait_for(event->mark);
    return hipSuccess;
}

// Work runs only when the host asks for it, so a query is a wait.
hipError_t hipStreamQuery(hipStream_t stream)
{
    if (const hipError_t error = require_no_capture())
        return error;
    machine().counters.host_synchronizations++;
    run_to(stream != nullptr ? stream->queue->end() : queue_of(nullptr).end());
    return machine().nccl_is_stuck ? hipErrorNotReady : hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    const hipError_t error = hipStreamQuery(stream);
    if (error == hipErrorNotReady)
        die("the host waits for an NCCL call that never ends");
    return error;
}

hipError_t hipEventCreate(hipEvent_t *event)
{
    return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    if (const hipError_t error = require_device())
        return error;
    *event = new ihipEvent_t;
    (*event)->timed = (flags & hipEventDisableTiming) == 0;
    (*event)->fenced = (flags & hipEventDisableSystemFence) == 0;
    return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    if (event == nullptr)
        return fail(hipErrorInvalidHandle);
    delete event;
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    if (event == nullptr)
        return fail(hipErrorInvalidHandle);
    if (const hipError_t error = require_usable(stream))
        return error;
    Queue &queue = queue_of(stream);
    event->captured = is_capturing(stream);
    if (event->timed && !event->captured) {
        machine().counters.fenced_timings += event->fenced;
        event->time = std::make_shared<Clock::time_point>();
        queue.push([time = event->time] { *time = Clock::now(); });
    }
    event->mark = queue.end();
    if (event->captured && event->mark.count == 0 && event->has_marked_nodes)
        die("an event is reused before a capture's first node, where ROCm 6 keeps its old nodes");
    event->has_marked_nodes |= event->captured && event->mark.count > 0;
    return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    if (event == nullptr)
        return fail(hipErrorInvalidHandle);
    if (const hipError_t error = require_no_capture())
        return error;
    if (event->captured)
        return fail(hipErrorCapturedEvent);
    machine().counters.host_synchronizations++;
    run_to(event->mark);
    return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
{
    if (start == nullptr || stop == nullptr)
        return fail(hipErrorInvalidHandle);
    if (start->captured || stop->captured)
        return fail(hipErrorCapturedEvent);
    if (!start->time || !stop->time)
        return fail(hipErrorInvalidHandle);
    if (!start->mark.reached() || !stop->mark.reached())
        return hipErrorNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(*stop->time - *start->time).count();
    return hipSuccess;
}
