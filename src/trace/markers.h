/* Ranges for the GPU vendor's profiler, in a build with OPT_ROCTX: ROCTx on AMD, NVTX on NVIDIA. */
#pragma once

#if defined(HAVE_ROCTX)
#include <roctx.h>
#define HAS_MARKERS 1
#define marker_push(name) ((void)roctxRangePushA(name))
#define marker_pop() ((void)roctxRangePop())
#elif defined(HAVE_NVTX)
#include <nvtx3/nvToolsExt.h>
#define HAS_MARKERS 1
#define marker_push(name) ((void)nvtxRangePushA(name))
#define marker_pop() ((void)nvtxRangePop())
#else
#define HAS_MARKERS 0
#define marker_push(name) ((void)(name))
#define marker_pop() ((void)0)
#endif
