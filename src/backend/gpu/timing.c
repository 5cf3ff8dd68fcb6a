/* Waiting for the GPU, which is where its failures come to light, and times from its own clock. */
#include "backend/gpu/device.h"
#include "base/clock.h"
#include "base/fault.h"
#include "comm/activity.h"

void gpu_check(hipError_t status, const char *action)
{
    if (status != hipSuccess)
        fault("the GPU reported %s (%s) in %s", hipGetErrorName(status), hipGetErrorString(status), action);
}

/* The kernels' stream waits for every transfer that the host does not wait for itself. */
void gpu_wait(struct device *device)
{
    GPU_CHECK(hipStreamSynchronize(device->queue.stream));
    activity_set_transfers_queued(false);
    if (*device->flags.pinned_gave_up)
        fault("a block of a sweep gave up waiting for an earlier one. The card or its driver may be faulty. "
              "ROCHPCG_GPU_SCHEDULE=launches runs without such waits");
}

double gpu_seconds_between(hipEvent_t start, hipEvent_t stop)
{
    float milliseconds;
    GPU_CHECK(hipEventElapsedTime(&milliseconds, start, stop));
    return 1e-3 * milliseconds;
}

void gpu_mark(struct device *device)
{
    if (device->mark_count == device->mark_capacity) {
        device->mark_capacity = 2 * device->mark_capacity + 16;
        device->marks = memory_resize(device->marks, device->mark_capacity, sizeof(hipEvent_t));
        for (int i = device->mark_count; i < device->mark_capacity; i++)
            GPU_CHECK(hipEventCreateWithFlags(&device->marks[i], GPU_TIMING_EVENT));
    }
    GPU_CHECK(hipEventRecord(device->marks[device->mark_count++], device->queue.stream));
}

/* One more mark on the idle device ties its clock to the host's. The times then go back mark by mark, because
   a float holds only a short interval to the microsecond. */
void gpu_read_marks(struct device *device, double *seconds)
{
    int count = device->mark_count;
    gpu_wait(device);
    gpu_mark(device);
    GPU_CHECK(hipEventSynchronize(device->marks[count]));
    double moment = clock_seconds();
    for (int i = count - 1; i >= 0; i--) {
        moment -= gpu_seconds_between(device->marks[i], device->marks[i + 1]);
        seconds[i] = moment;
    }
    device->mark_count = 0;
}
