/* The host as a device: what the reference and CPU back ends share. The functions are backend.h's. */
#pragma once

#include "backend/backend.h"

/* For memory estimates: the small allocations, which do not grow with the problem. */
#define HOST_BOOKKEEPING_BYTES 4e4

struct device {
    int threads;
    double scalars[SCALAR_COUNT];
    const struct cpu_kernels *kernels; /* of the CPU back end */
    struct message description;
};

struct device *host_open(int threads);
void host_close(struct device *device);
const char *host_describe(struct device *device);
void host_wait(struct device *device);
struct memory_use host_memory_use(struct device *device);
double host_read_scalar(struct device *device, enum scalar scalar);
void host_write_scalar(struct device *device, enum scalar scalar, double value);
void host_unpack(struct matrix *a);

double host_ratio(const struct device *device, struct ratio ratio);

void host_time_reads(struct device *device, size_t bytes, void (*together)(void), struct read_pass *passes);

/* The halo of a matrix in host memory: H with its columns turned into slots, and the buffers for MPI. */
struct host_halo {
    int32_t ghosts, send_count;
    int32_t *nonzero_slots; /* for each ghost nonzero, where its value arrives */
    int32_t *send_rows;
    double *send, *ghost_values;
};

/* As list_ghosts and connect in backend.h. */
int64_t *host_halo_list_ghosts(struct host_halo *halo, const struct ghost_nonzeros *nonzeros, int32_t *count);
void host_halo_connect(struct host_halo *halo, const struct ghost_nonzeros *nonzeros, const int32_t *slots,
                       const int32_t *send_rows, int32_t send_count);

void host_halo_free(struct host_halo *halo);

/* What the halo and its plan hold, for memory estimates. */
double host_halo_bytes(double ghosts, double ghost_nonzeros);
