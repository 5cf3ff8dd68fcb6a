#include "backend/registry.h"

static bool take(struct backend_choice *choice, const struct backend *backend, const char *reason)
{
    choice->backend = backend;
    message_set(&choice->reason, "%s", reason);
    return true;
}

static bool find_gpus(const struct backend *gpu, struct backend_choice *choice, struct message *why_none)
{
    choice->gpu_count = gpu->list_devices(choice->gpus, MAX_GPUS, why_none);
    return choice->gpu_count > 0;
}

static bool choose_automatically(const struct backend *gpu, bool gpu_described, struct backend_choice *choice)
{
    struct message why_none = {""};
    if (!gpu)
        return take(choice, cpu_backend(), "auto: this build has no GPU back end");
    if (gpu->vendor == GPU_VENDOR_EMULATED)
        return take(choice, cpu_backend(), "auto: this build's GPU is emulated, and needs --backend=gpu");
    if (gpu_described)
        return take(choice, gpu, "auto: --device-memory describes a GPU");
    if (find_gpus(gpu, choice, &why_none))
        return take(choice, gpu, "auto: a usable GPU was found");
    choice->gpu_missing = true;
    take(choice, cpu_backend(), "auto: no usable GPU: ");
    message_append(&choice->reason, "%s", why_none.text);
    return true;
}

bool backend_choose(const struct backend *gpu, enum backend_request request, bool gpu_described,
                    struct backend_choice *choice, struct message *why)
{
    *choice = (struct backend_choice){0};
    if (request == BACKEND_AUTO)
        return choose_automatically(gpu, gpu_described, choice);
    if (request != BACKEND_GPU)
        return take(choice, request == BACKEND_CPU ? cpu_backend() : reference_backend(), "as asked");

    struct message why_none = {""};
    if (!gpu)
        return refuse(why, "this build has no GPU back end");
    if (!gpu_described && !find_gpus(gpu, choice, &why_none))
        return refuse(why, "%s", why_none.text);
    return take(choice, gpu,
                gpu->vendor == GPU_VENDOR_EMULATED ? "as asked; emulated on the CPU" : "as asked");
}
