/* Device memory, counted as it is asked for. */
#include "backend/gpu/device.h"

#include "base/fault.h"

static void count_taken(struct device *device, void *block, size_t bytes)
{
    if (device->allocation_count == device->allocation_capacity) {
        device->allocation_capacity = 2 * device->allocation_capacity + 64;
        device->allocations =
            memory_resize(device->allocations, device->allocation_capacity, sizeof *device->allocations);
    }
    device->allocations[device->allocation_count++] = (struct allocation){block, bytes};
    device->memory.bytes += bytes;
    if (device->memory.bytes > device->memory.peak_bytes)
        device->memory.peak_bytes = device->memory.bytes;
}

static void count_released(struct device *device, const void *block)
{
    for (int i = 0; i < device->allocation_count; i++)
        if (device->allocations[i].block == block) {
            device->memory.bytes -= device->allocations[i].bytes;
            device->allocations[i] = device->allocations[--device->allocation_count];
            return;
        }
    fault("GPU memory was released that is not allocated");
}

static bool had_room(hipError_t status, const char *action)
{
    if (status == hipErrorOutOfMemory) {
        (void)hipGetLastError(); /* or the next launch would seem to fail */
        return false;
    }
    gpu_check(status, action);
    return true;
}

static void *try_allocate(struct device *device, size_t bytes)
{
    void *block = NULL;
    if (!had_room(hipMalloc(&block, bytes), "allocating memory") || !block)
        return NULL;
    count_taken(device, block, bytes);
    return block;
}

static void *try_allocate_pinned(struct device *device, size_t bytes)
{
    (void)device;
    void *block = NULL;
    return had_room(hipHostMalloc(&block, bytes, hipHostMallocDefault), "pinning memory") ? block : NULL;
}

void *gpu_allocate(struct device *device, size_t count, size_t element_bytes)
{
    if (count == 0)
        return NULL;
    void *block = try_allocate(device, count * element_bytes);
    if (block)
        return block;
    size_t free_bytes, total_bytes;
    GPU_CHECK(hipMemGetInfo(&free_bytes, &total_bytes));
    fault(
        "out of GPU memory: %.3f GB more were needed, with %.3f GB held by this rank and %.3f GB of %.3f GB "
        "free. Choose a smaller problem, or see whether another process uses the GPU",
        1e-9 * (double)count * (double)element_bytes, 1e-9 * (double)device->memory.bytes,
        1e-9 * (double)free_bytes, 1e-9 * (double)total_bytes);
}

static void *allocate_filled(struct device *device, size_t count, size_t element_bytes, int byte)
{
    void *block = gpu_allocate(device, count, element_bytes);
    if (block)
        GPU_CHECK(hipMemsetAsync(block, byte, count * element_bytes, device->queue.stream));
    return block;
}

void *gpu_allocate_zeros(struct device *device, size_t count, size_t element_bytes)
{
    return allocate_filled(device, count, element_bytes, 0);
}

int32_t *gpu_allocate_no_indices(struct device *device, size_t count)
{
    _Static_assert(NO_INDEX == -1, "all bits are set");
    return allocate_filled(device, count, sizeof(int32_t), 0xff);
}

void *gpu_allocate_pinned(struct device *device, size_t count, size_t element_bytes)
{
    if (count == 0)
        return NULL;
    void *block = try_allocate_pinned(device, count * element_bytes);
    if (!block)
        fault("out of pinned host memory: %.3f GB more were needed",
              1e-9 * (double)count * (double)element_bytes);
    return block;
}

void gpu_release(struct device *device, void *block)
{
    if (!block)
        return;
    count_released(device, block);
    gpu_wait(device);
    GPU_CHECK(hipFree(block));
}

void gpu_release_pinned(struct device *device, void *block)
{
    if (!block)
        return;
    gpu_wait(device);
    GPU_CHECK(hipHostFree(block));
}

static void copy_in(struct device *device, void *block, const void *host, size_t bytes)
{
    if (bytes > 0)
        GPU_CHECK(hipMemcpyAsync(block, host, bytes, hipMemcpyHostToDevice, device->queue.stream));
    gpu_wait(device);
}

void gpu_copy_out(struct device *device, void *host, const void *block, size_t bytes)
{
    if (bytes > 0)
        GPU_CHECK(hipMemcpyAsync(host, block, bytes, hipMemcpyDeviceToHost, device->queue.stream));
    gpu_wait(device);
}

void *gpu_upload(struct device *device, const void *host, size_t count, size_t element_bytes)
{
    void *block = gpu_allocate(device, count, element_bytes);
    copy_in(device, block, host, count * element_bytes);
    return block;
}

void *gpu_download(struct device *device, const void *block, size_t count, size_t element_bytes)
{
    void *host = memory_allocate(count, element_bytes);
    gpu_copy_out(device, host, block, count * element_bytes);
    return host;
}

struct memory_use gpu_memory_use(struct device *device)
{
    return device->memory;
}

const struct device_memory GPU_MEMORY = {
    .allocate = try_allocate,
    .release = gpu_release,
    .allocate_pinned = try_allocate_pinned,
    .release_pinned = gpu_release_pinned,
    .copy_in = copy_in,
    .copy_out = gpu_copy_out,
};
