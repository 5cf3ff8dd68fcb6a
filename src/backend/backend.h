/* What the solver asks of a processor: one constant table of functions over opaque handles.

   Storage and row order are private, and vectors enter and leave in natural order. Calls run in order, but on
   an asynchronous back end they may return before the work is done, unless marked "waits". Host arrays passed
   in are free for reuse on return. A back end never calls MPI, and a failure after `open` is a fault.

   A = L + D + U over the rank's own columns, with L and U taken in the order of the sweep. H holds the
   nonzeros in other ranks' columns, and g their values as last unpacked. */
#pragma once

#include "base/memory.h"
#include "base/message.h"
#include "comm/comm.h"
#include "machine/bandwidth.h"
#include "machine/rank_info.h"
#include "problem/geometry.h"
#include "problem/sparse_matrix.h"

/* Each back end defines these for itself. */
struct device;
struct matrix;
struct vector;

struct nccl; /* backend/nccl.h */

enum rules {
    RULES_VENDOR, /* the shortcuts of the vendors' published codes */
    RULES_STRICT, /* every operation reads every stored nonzero, and nothing is fused */
};

enum row_order {
    ROW_ORDER_NATURAL, /* or any order that keeps its dependencies */
    ROW_ORDER_TUNED,   /* whatever is fastest */
};

/* CG's scalars stay where the vectors are, so the host need not wait for them. */
enum scalar {
    SCALAR_ONE, /* always 1 */
    SCALAR_RZ_EVEN,
    SCALAR_RZ_ODD,
    SCALAR_PAP,
    SCALAR_RR,
    SCALAR_RR_INITIAL,
    SCALAR_COUNT
};

/* sign * numerator / denominator */
struct ratio {
    double sign;
    enum scalar numerator, denominator;
};

enum { MAX_SCHEDULES = 12 };

struct schedule_offer {
    char name[80];
    bool wanted; /* usable, allowed by the user's settings, and worth a trial */
};

struct device_options {
    int index;           /* into list_devices */
    int threads;         /* host threads that the rank may use */
    bool device_buffers; /* MPI takes device memory, so halos need no staging on the host */
};

/* For MPI. Ghost values are received in slot order. */
struct halo_buffers {
    const double *send;
    double *receive;
};

/* Bytes that the back end's own schedule moves to and from memory on one level, by count, not measured. */
struct traffic {
    double spmv_bytes;
    double cycle_bytes; /* the level's share of one V-cycle */
    double waxpby_bytes, dot_bytes;
    double spmv_dot_bytes, update_norm_bytes; /* what p . Ap adds to its product, and r . r to its update */
};

/* With the vector operations as one pass each, and these two sums as passes of their own unless fused. */
static inline struct traffic vector_traffic(int32_t rows, bool fused)
{
    double vector = 8 * (double)rows;
    struct traffic traffic = {0, 0, 3 * vector, 2 * vector, fused ? 0 : 2 * vector, fused ? 0 : vector};
    return traffic;
}

/* The vendor rule set. Each gives the plain operations' result in exact arithmetic, and may be NULL: then
   solver/ops.c uses those. A local part and its rest come as a pair. */
struct shortcuts {
    /* A sweep from x = 0 and g = 0, whatever they hold. The matrix keeps t = r - L x of the forward half. */
    void (*symgs_from_zero)(struct matrix *a, const struct vector *r, struct vector *x);

    /* Next after symgs_from_zero: coarse_r = r - t - L x at the coarse points, and then coarse_r -= H g. */
    void (*coarse_residual_local)(struct matrix *a, const struct vector *r, const struct vector *x,
                                  struct vector *coarse_r);
    void (*coarse_residual_rest)(struct matrix *a, struct vector *coarse_r);

    /* Together one sweep that reads L once. The first part needs no ghost values, and may do nothing. */
    void (*symgs_local)(struct matrix *a, const struct vector *x);
    void (*symgs_rest)(struct matrix *a, const struct vector *r, struct vector *x);

    /* The product, and result = x . y over this rank's rows. Either may overwrite t. */
    void (*spmv_dot_local)(struct matrix *a, const struct vector *x, struct vector *y);
    void (*spmv_dot_rest)(struct matrix *a, const struct vector *x, struct vector *y, enum scalar result);

    /* r += factor * y, and result = r . r */
    void (*update_with_norm)(struct vector *r, struct ratio factor, const struct vector *y,
                             enum scalar result);
};

/* Ways to order the work of a level's sweeps that should all give the same bits. The solver tries them. */
struct sweep_schedules {
    int count;
    /* An index means the same on all ranks. Schedule 0 is the plainest, always usable, and in use at first.
     */
    struct schedule_offer (*offer)(const struct matrix *a, int index);
    /* From now on. Does ahead whatever the first sweeps on these vectors would have to prepare. With
       `sample`, sweeps may cover only a part of the rows, and are good only for timing. Returns the share
       that they cover. */
    double (*use)(struct matrix *a, int index, bool sample, const struct vector *r, struct vector *x);
    void (*name_order)(const struct matrix *a, char *name, size_t capacity); /* of the rows */
    void (*fill_with_noise)(struct vector *x);
    uint64_t (*hash)(const struct vector *x); /* of every bit; waits */
};

/* Raw memory, for the network measurements. */
struct device_memory {
    void *(*allocate)(struct device *device, size_t bytes); /* NULL if there is no room */
    void (*release)(struct device *device, void *block);
    void *(*allocate_pinned)(struct device *device, size_t bytes); /* on the host; NULL if there is no room */
    void (*release_pinned)(struct device *device, void *block);
    void (*copy_in)(struct device *device, void *block, const void *host, size_t bytes);  /* waits */
    void (*copy_out)(struct device *device, void *host, const void *block, size_t bytes); /* waits */
};

struct backend {
    const char *name;
    enum gpu_vendor vendor;
    bool is_reference; /* HPCG's plain loops, against which the others are checked */
    bool asynchronous;
    bool uses_host_threads;                  /* else a rank gets one */
    const struct shortcuts *shortcuts;       /* NULL if there are only the plain operations */
    const struct sweep_schedules *schedules; /* NULL if there is only one */
    const struct device_memory *memory;      /* NULL if the host's memory is used */
    const struct nccl *nccl;                 /* NULL unless built with NCCL or RCCL */

    /* NULL if the host is the device. Returns how many it has listed, with a reason for 0. */
    int (*list_devices)(struct device_info *devices, int capacity, struct message *why_none);
    /* NULL likewise. Makes a listed device the process's own, for MPI to find when it starts. False if
     * refused. */
    bool (*claim)(int index);
    struct device *(*open)(const struct device_options *options, struct message *why); /* NULL if refused */
    void (*close)(struct device *device);
    const char *(*describe)(struct device *device); /* the kernels chosen, in a few words */
    void (*wait)(struct device *device);

    /* The most device memory that a whole benchmark holds at once. Needs no device. */
    double (*predict_peak_bytes)(const struct geometry *geometry);
    /* The least that the optimized levels hold, without the solver's vectors. Needs no device. */
    double (*predict_matrix_bytes)(const struct geometry *geometry, enum rules rules);
    /* Optional. The period of the finest level's row order on a device that promises this bandwidth, or 0. A
       longer one needs fewer iterations. Needs no device. */
    int32_t (*predict_period)(const struct geometry *geometry, double promised_gbs);
    struct memory_use (*memory_use)(struct device *device);
    /* Optional. Takes one block, out of which the levels and vectors made from now on are cut. Once they are
       destroyed, 0 bytes gives it back. */
    void (*reserve)(struct device *device, size_t bytes);

    /* Times reads of a buffer of `bytes` in a few patterns. Waits. It calls `together` before each of the
       BANDWIDTH_PASSES, made or not, so that those who share a memory load it at once. */
    void (*time_reads)(struct device *device, size_t bytes, void (*together)(void), struct read_pass *passes);

    /* Timing; NULL unless asynchronous. read_marks waits, gives the moments at which the device passed each
       mark since the last reading, on the clock of clock_seconds, and forgets them. */
    void (*mark)(struct device *device);
    void (*read_marks)(struct device *device, double *seconds);

    /* Setup: generate or import, list_ghosts, connect, optimize. */
    struct matrix *(*generate)(struct device *device, const struct box *box, bool has_coarse_level);
    struct matrix *(*import)(struct device *device, const struct sparse_matrix *source);
    void (*destroy)(struct matrix *a);
    int64_t (*nonzeros)(const struct matrix *a); /* as counted in the stored rows, without padding */
    /* The distinct ghost columns in ascending order, for the caller to free. Waits. */
    int64_t *(*list_ghosts)(struct matrix *a, int32_t *count);
    /* Listed ghost i will arrive in slot slots[i]. `pack` takes the natural rows send_rows. */
    void (*connect)(struct matrix *a, const int32_t *slots, const int32_t *send_rows, int32_t send_count);
    /* `coarse` is the next level, already optimized, or NULL. Shortcuts need RULES_VENDOR. */
    void (*optimize)(struct matrix *a, const struct matrix *coarse, enum row_order order, enum rules rules);

    /* All below need an optimized matrix. */
    struct traffic (*traffic)(const struct matrix *a);
    /* Plain loops that sweep forward in this order give the same result. Waits. */
    void (*sweep_order)(const struct matrix *a, int32_t *natural_rows);
    void (*read_diagonal)(const struct matrix *a, double *host); /* waits */
    void (*write_diagonal)(struct matrix *a, const double *host);

    /* Vectors have a matrix's rows, start as zero, and are destroyed before it. */
    struct vector *(*create_vector)(struct matrix *a);
    void (*destroy_vector)(struct vector *x);
    void (*generate_rhs)(struct vector *b, const struct box *box);
    void (*write_vector)(struct vector *x, const double *host);
    void (*read_vector)(const struct vector *x, double *host); /* waits */
    void (*zero)(struct vector *x);
    void (*copy)(struct vector *to, const struct vector *from);
    /* w = x + factor * y, where w may be x or y. */
    void (*waxpby)(struct vector *w, const struct vector *x, struct ratio factor, const struct vector *y);
    /* Over this rank's rows, summed in a fixed order. */
    void (*dot)(const struct vector *x, const struct vector *y, enum scalar result);
    double (*read_scalar)(struct device *device, enum scalar scalar); /* waits */
    void (*write_scalar)(struct device *device, enum scalar scalar, double value);

    /* Halo. halo_buffers waits until the packed values may be sent and the receive buffer may be written, but
       not for work queued after pack. unpack makes what was received the new g. */
    void (*pack)(struct matrix *a, const struct vector *x);
    struct halo_buffers (*halo_buffers)(struct matrix *a);
    void (*unpack)(struct matrix *a);

    /* y = A x, and then y += H g. */
    void (*spmv_local)(struct matrix *a, const struct vector *x, struct vector *y);
    void (*spmv_rest)(struct matrix *a, struct vector *y);
    /* Symmetric Gauss-Seidel on A x = r - H g, with each half reading every nonzero. */
    void (*symgs)(struct matrix *a, const struct vector *r, struct vector *x);
    /* coarse_r = r - ax at the coarse points. */
    void (*restrict_difference)(struct matrix *a, const struct vector *r, const struct vector *ax,
                                struct vector *coarse_r);
    /* x += coarse_x at the coarse points. */
    void (*prolong)(struct matrix *a, const struct vector *coarse_x, struct vector *x);
    /* y = (D + L) D^-1 (D + U) x by plain products: the inverse of a sweep from zero, to check it. */
    void (*undo_symgs)(struct matrix *a, const struct vector *x, struct vector *y);
};

const struct backend *reference_backend(void);
const struct backend *cpu_backend(void);
const struct backend *gpu_backend(void); /* NULL in a build without one */
