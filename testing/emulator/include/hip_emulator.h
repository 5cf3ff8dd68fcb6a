/* What tests can ask of the GPU emulator, beyond HIP. Settings apply to work that runs afterwards. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Totals since the program started. */
struct hip_emulator_counters {
    int64_t host_synchronizations; /* calls that may make the host wait for the device */
    int64_t launches;              /* kernels launched directly, not as part of a graph */
    int64_t graph_launches;
    int64_t allocations;    /* calls of hipMalloc */
    int64_t fenced_timings; /* records of events that can time, and that write the caches back */
    int64_t wide_loads;     /* non-temporal ones of 16 bytes */
};

struct hip_emulator_counters hip_emulator_count(void);

void hip_emulator_set_seed(uint64_t seed); /* 0 runs blocks and threads in order */

/* Takes all settings afresh from the ROCHPCG_EMULATOR_ variables. */
void hip_emulator_read_environment(void);

#ifdef __cplusplus
}
#endif
