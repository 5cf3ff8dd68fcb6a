/* An open GPU: its settings, its streams, its counted memory and its clock. */
#pragma once

#include "backend/backend.h"
#include "backend/gpu/kernels/launch.h"
#include "base/message.h"

/* What keeps the rows of a half sweep in order. */
enum ordering {
    BY_STAGES,  /* a launch for each stage */
    BY_FLAGS,   /* one launch, whose blocks wait for each other */
    BY_STREAMS, /* a launch for each stage and lane, with a stream for each lane */
    ORDERINGS
};

enum preference { PREFER_FASTEST, PREFER_NO, PREFER_YES };

/* The few settings worth trying on a new card, from the ROCHPCG_GPU_ variables. Only the period changes a
 * result. */
struct tuning {
    int block_threads;            /* of the matrix kernels */
    int flag_block_threads;       /* of those with flags */
    bool interleave;              /* products visit the slices of all stages in turn */
    unsigned orderings;           /* bit i allows ordering i; 0 leaves it to the level's size */
    int period;                   /* of the finest level; 0 is colours on all; -1 leaves it to the card */
    enum preference graphs;       /* replay each sweep as one graph */
    enum preference upper_inside; /* the forward half computes U x itself */
};

struct allocation {
    void *block;
    size_t bytes;
};

/* By the promised bandwidth, since a measured one would change the order from run to run. AMD's is a guess.
 */
enum { STAGE_ROWS_PER_GBS = GPU_VENDOR == GPU_VENDOR_AMD ? 80 : 40, MAX_LANES = 4 };

struct device {
    struct tuning tuning;
    bool device_buffers;
    struct message description;
    double stage_rows; /* that keep the card busy */

    struct queue queue;   /* all kernels, in order */
    hipStream_t transfer; /* halos, beside the kernels */

    hipStream_t lanes[MAX_LANES]; /* the first is the queue's */
    hipEvent_t lanes_meet;
    struct flags flags; /* what all matrices' flags have in common */

    double *scalars;      /* SCALAR_COUNT */
    double *partial_sums; /* MAX_PARTIAL_SUMS */
    double *pinned_scalar;

    struct memory_use memory;
    struct allocation arena;
    size_t held_bytes;              /* the arena, and the blocks outside it */
    struct allocation *allocations; /* in ascending order */
    int allocation_count, allocation_capacity;

    hipEvent_t *marks;
    int mark_count, mark_capacity;
};

/* tuning.c */
bool gpu_read_tuning(struct tuning *tuning, struct message *why);

/* device.c */
int gpu_list_devices(struct device_info *devices, int capacity, struct message *why_none);
bool gpu_claim(int index);
struct device *gpu_open(const struct device_options *options, struct message *why);
void gpu_close(struct device *device);
void gpu_time_reads(struct device *device, size_t bytes, void (*together)(void), struct read_pass *passes);
const char *gpu_describe(struct device *device);

/* Whether an AMD card, such as gfx90a, can run code for a list such as "gfx908 gfx90a:xnack-". */
bool gpu_targets_cover(const char *targets, const char *architecture);

/* memory.c. Running out is a fault. No elements give NULL, and NULL may be released.
   Copies between host and device wait. So does releasing, but not in the arena: there, the next owner's work
   follows the last one's on the same stream. */
extern const struct device_memory GPU_MEMORY;
struct memory_use gpu_memory_use(struct device *device);
void gpu_reserve(struct device *device, size_t bytes);
void *gpu_allocate(struct device *device, size_t count, size_t element_bytes);
/* From the arena's other end, so that the staged form leaves one gap and not many. */
void *gpu_allocate_staged(struct device *device, size_t count, size_t element_bytes);
void *gpu_allocate_zeros(struct device *device, size_t count, size_t element_bytes);
int32_t *gpu_allocate_no_indices(struct device *device, size_t count); /* all NO_INDEX */
void *gpu_allocate_pinned(struct device *device, size_t count, size_t element_bytes);
void gpu_release(struct device *device, void *block);
void gpu_release_pinned(struct device *device, void *block);
void gpu_copy_out(struct device *device, void *host, const void *block, size_t bytes);
void *gpu_upload(struct device *device, const void *host, size_t count, size_t element_bytes);
/* For memory_free. */
void *gpu_download(struct device *device, const void *block, size_t count, size_t element_bytes);

/* nccl.c, with HAVE_NCCL */
extern const struct nccl GPU_NCCL;
void gpu_leave_nccl(void);

/* timing.c */
void gpu_wait(struct device *device);
void gpu_mark(struct device *device);
void gpu_read_marks(struct device *device, double *seconds);
double gpu_seconds_between(hipEvent_t start, hipEvent_t stop); /* once the device has passed both */
