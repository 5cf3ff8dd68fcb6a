/* The GPU runtime under HIP's names. This is the only place that knows how AMD, NVIDIA and the emulator
   differ, apart from the library calls in kernels/primitives.hip and the atomics in kernels/symgs.hip. */
#pragma once

#include <stdbool.h>

#ifdef GPU_CUDA
#include <cuda_runtime_api.h>

#define hipDeviceAttributeMemoryBusWidth cudaDevAttrGlobalMemoryBusWidth
#define hipDeviceAttributeMemoryClockRate cudaDevAttrMemoryClockRate
#define hipDeviceGetAttribute cudaDeviceGetAttribute
#define hipDeviceGetPCIBusId cudaDeviceGetPCIBusId
#define hipDeviceGetStreamPriorityRange cudaDeviceGetStreamPriorityRange
#define hipDeviceProp_t struct cudaDeviceProp
#define hipDriverGetVersion cudaDriverGetVersion
#define hipError_t cudaError_t
#define hipErrorInsufficientDriver cudaErrorInsufficientDriver
#define hipErrorInvalidDeviceFunction cudaErrorInvalidDeviceFunction
#define hipErrorNoBinaryForGpu cudaErrorNoKernelImageForDevice
#define hipErrorNoDevice cudaErrorNoDevice
#define hipErrorNotReady cudaErrorNotReady
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipEvent_t cudaEvent_t
#define hipEventCreateWithFlags cudaEventCreateWithFlags
#define hipEventDefault cudaEventDefault
#define hipEventDestroy cudaEventDestroy
#define hipEventDisableTiming cudaEventDisableTiming
#define hipEventElapsedTime cudaEventElapsedTime
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipFree cudaFree
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorName cudaGetErrorName
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipGraph_t cudaGraph_t
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphExec_t cudaGraphExec_t
#define hipGraphExecDestroy cudaGraphExecDestroy
#define hipGraphInstantiateWithFlags cudaGraphInstantiateWithFlags
#define hipGraphLaunch cudaGraphLaunch
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaHostAlloc
#define hipHostMallocDefault cudaHostAllocDefault
#define hipMalloc cudaMalloc
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyDeviceToDevice cudaMemcpyDeviceToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipMemGetInfo cudaMemGetInfo
#define hipMemsetAsync cudaMemsetAsync
#define hipRuntimeGetVersion cudaRuntimeGetVersion
#define hipSetDevice cudaSetDevice
#define hipStream_t cudaStream_t
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamCaptureModeThreadLocal cudaStreamCaptureModeThreadLocal
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamCreateWithPriority cudaStreamCreateWithPriority
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamNonBlocking cudaStreamNonBlocking
#define hipStreamQuery cudaStreamQuery
#define hipStreamSynchronize cudaStreamSynchronize
#define hipStreamWaitEvent cudaStreamWaitEvent
#define hipSuccess cudaSuccess
#define hipLaunchKernelGGL(kernel, blocks, threads, shared_bytes, stream, ...)                               \
    kernel<<<blocks, threads, shared_bytes, stream>>>(__VA_ARGS__)
#else
#include <hip/hip_runtime_api.h>
#endif

/* GPU_STREAM_LOAD and GPU_STREAM_STORE move what is used once, and leave the cache to x.
   GPU_SHUFFLE_DOWN works in groups of 32 lanes, all of which must call it.
   GPU_UPLOAD_GRAPH does ahead what CUDA would add to a graph's first launch.
   GPU_NEEDS_EXACT_TARGET: code runs only on the architecture that it was built for. */
#if defined(GPU_CUDA)
#define GPU_VENDOR GPU_VENDOR_NVIDIA
#define GPU_RUNTIME_NAME "CUDA"
#define GPU_NCCL_NAME "NCCL"
#define GPU_ACCESS_HINT "CUDA_VISIBLE_DEVICES and what nvidia-smi lists"
#define GPU_NEEDS_EXACT_TARGET false
#define GPU_ARCHITECTURE(properties) "sm_%d%d", (properties).major, (properties).minor
#define GPU_MAJOR_AND_MINOR(number) (number) / 1000, (number) % 1000 / 10
#define GPU_STREAM_LOAD(address) __ldcs(address)
#define GPU_STREAM_STORE(address, value) __stcs(address, value)
#define GPU_SHUFFLE_DOWN(value, lanes) __shfl_down_sync(~0u, value, lanes)
#define GPU_UPLOAD_GRAPH(graph, stream) cudaGraphUpload(graph, stream)
#else
#define GPU_ARCHITECTURE(properties) "%.31s", (properties).gcnArchName
#define GPU_MAJOR_AND_MINOR(number) (number) / 10000000, (number) / 100000 % 100
#define GPU_STREAM_LOAD(address) __builtin_nontemporal_load(address)
#define GPU_STREAM_STORE(address, value) __builtin_nontemporal_store(value, address)
#define GPU_SHUFFLE_DOWN(value, lanes) __shfl_down(value, lanes, 32)
#define GPU_UPLOAD_GRAPH(graph, stream) hipSuccess
#ifdef HIP_EMULATED
#define GPU_VENDOR GPU_VENDOR_EMULATED
#define GPU_RUNTIME_NAME "emulated HIP"
#define GPU_NCCL_NAME "emulated NCCL"
#define GPU_ACCESS_HINT "ROCHPCG_EMULATOR_DEVICES"
#define GPU_NEEDS_EXACT_TARGET false
#else
#define GPU_VENDOR GPU_VENDOR_AMD
#define GPU_RUNTIME_NAME "HIP"
#define GPU_NCCL_NAME "RCCL"
#define GPU_ACCESS_HINT "the amdgpu driver, access to /dev/kfd, and ROCR_ and HIP_VISIBLE_DEVICES"
#define GPU_NEEDS_EXACT_TARGET true
#endif
#endif

/* For events that only time, and guard no data. AMD's usual events write the caches back. */
#ifdef hipEventDisableSystemFence
#define GPU_TIMING_EVENT hipEventDisableSystemFence
#else
#define GPU_TIMING_EVENT hipEventDefault
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Any status but success is a fault. */
void gpu_check(hipError_t status, const char *action);
#define GPU_CHECK(call) gpu_check(call, #call)

#ifdef __cplusplus
}
#endif
