/* Marks header functions that both host code and GPU kernels call. */
#pragma once

#if defined(__HIPCC__) || defined(__HIP__) || defined(__CUDACC__)
#define SHARED_INLINE static inline __attribute__((host)) __attribute__((device))
#else
#define SHARED_INLINE static inline
#endif
