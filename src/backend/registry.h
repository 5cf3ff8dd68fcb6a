/* Which back end a rank uses, and why. */
#pragma once

#include "backend/backend.h"

enum backend_request { BACKEND_AUTO, BACKEND_GPU, BACKEND_CPU, BACKEND_REFERENCE };

struct backend_choice {
    const struct backend *backend;
    int gpu_count; /* 0 unless the back end is the GPU's */
    struct device_info gpus[MAX_GPUS];
    bool gpu_missing; /* auto fell back to the CPU in a build for real GPUs */
    struct message reason;
};

/* `gpu` is what gpu_backend returns. Auto never takes an emulated GPU. A job that is only described, for
   another machine, needs no GPU on this one. */
bool backend_choose(const struct backend *gpu, enum backend_request request, bool gpu_described,
                    struct backend_choice *choice, struct message *why);
