/* Stands in for the GPU back end in a build without one. */
#include "backend/backend.h"

const struct backend *gpu_backend(void)
{
    return NULL;
}
