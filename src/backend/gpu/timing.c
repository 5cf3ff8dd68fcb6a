/* Times from the device's own clock. */
#include "backend/gpu/device.h"

#include "base/clock.h"

#include <math.h>

enum { BANDWIDTH_TRIES = 3 };

static double seconds_between(hipEvent_t start, hipEvent_t stop)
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
            GPU_CHECK(hipEventCreate(&device->marks[i]));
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
        moment -= seconds_between(device->marks[i], device->marks[i + 1]);
        seconds[i] = moment;
    }
    device->mark_count = 0;
}

double gpu_measure_bandwidth(struct device *device, size_t bytes, void (*together)(void))
{
    int64_t count = (int64_t)(bytes / sizeof(double));
    double *data = gpu_allocate(device, count, sizeof(double));
    launch_fill_with_noise(device->queue, count, data);
    gpu_wait(device);

    hipEvent_t start, stop;
    GPU_CHECK(hipEventCreate(&start));
    GPU_CHECK(hipEventCreate(&stop));
    double least_seconds = INFINITY;
    for (int run = 0; run < BANDWIDTH_TRIES * READ_PATTERNS; run++) {
        together();
        /* The first pass keeps the device busy while the second is queued, so no launch time is measured. */
        launch_read(device->queue, run % READ_PATTERNS, count, data);
        GPU_CHECK(hipEventRecord(start, device->queue.stream));
        launch_read(device->queue, run % READ_PATTERNS, count, data);
        GPU_CHECK(hipEventRecord(stop, device->queue.stream));
        GPU_CHECK(hipEventSynchronize(stop));
        least_seconds = fmin(least_seconds, seconds_between(start, stop));
    }
    GPU_CHECK(hipEventDestroy(start));
    GPU_CHECK(hipEventDestroy(stop));
    gpu_release(device, data);
    return (double)count * sizeof(double) / least_seconds;
}
