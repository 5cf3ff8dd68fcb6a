/* Asks the MPI library whether it is GPU-aware. The standard has no call for that, so each has its own. */
#include "comm/comm.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static enum support answer(bool yes)
{
    return yes ? SUPPORT_YES : SUPPORT_NO;
}

static bool variable_is_one(const char *name)
{
    const char *value = getenv(name);
    return value && strcmp(value, "1") == 0;
}

static enum support library_support(enum gpu_vendor vendor)
{
#if defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_HAVE_MPI_EXT_CUDA
    if (vendor == GPU_VENDOR_NVIDIA)
        return answer(MPIX_Query_cuda_support());
#endif
#if defined(OMPI_HAVE_MPI_EXT_ROCM) && OMPI_HAVE_MPI_EXT_ROCM
    if (vendor == GPU_VENDOR_AMD)
        return answer(MPIX_Query_rocm_support());
#endif
    (void)vendor;
#if defined(CRAY_MPICH_VERSION)
    return answer(variable_is_one("MPICH_GPU_SUPPORT_ENABLED"));
#elif defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    int supported = 0;
    MPIX_GPU_query_support(vendor == GPU_VENDOR_AMD ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA,
                           &supported);
    return answer(supported);
#else
    return SUPPORT_UNKNOWN;
#endif
}

enum support comm_device_buffer_support(enum gpu_vendor vendor)
{
    if (vendor == GPU_VENDOR_NONE)
        return SUPPORT_NO;
    if (vendor == GPU_VENDOR_EMULATED)
        return answer(variable_is_one("ROCHPCG_EMULATOR_GPU_AWARE_MPI"));
    return library_support(vendor);
}
