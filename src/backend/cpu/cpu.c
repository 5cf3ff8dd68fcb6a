/* The CPU back end: natural-order results from tiles on OpenMP threads and slices in vector registers. This
   file is built for the baseline instruction set, unlike the kernels that it chooses among. */
#include "backend/cpu/kernels.h"
#include "backend/cpu/matrix.h"
#include "backend/host/host.h"
#include "base/setting.h"

#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { VARIANTS = 3 };

/* Those that this processor runs, the default first. */
static int list_usable(const struct cpu_kernels *usable[VARIANTS])
{
    int count = 0;
#ifdef __x86_64__
    /* The loads of x set the pace, and wider vectors need no fewer. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &avx2_kernels;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma"))
        usable[count++] = &avx512_kernels;
#endif
    usable[count++] = &portable_kernels;
    return count;
}

/* The default for this processor, unless ROCHPCG_CPU_KERNELS names others. NULL if those cannot run. */
static const struct cpu_kernels *choose_cpu_kernels(struct message *why)
{
    const struct cpu_kernels *usable[VARIANTS];
    int count = list_usable(usable);
    const char *wanted = variable_text("ROCHPCG_CPU_KERNELS");
    if (!wanted)
        return usable[0];

    message_set(why, "ROCHPCG_CPU_KERNELS is '%.40s', but this processor runs only:", wanted);
    for (int i = 0; i < count; i++) {
        if (strcmp(wanted, usable[i]->name) == 0)
            return usable[i];
        message_append(why, " %s", usable[i]->name);
    }
    return NULL;
}

/* A sweep's threads wait for each other, so every team must be as large as planned. */
static int threads_granted(int wanted)
{
    int granted = 1;
    (void)wanted;
#ifdef _OPENMP
    omp_set_dynamic(0);
#pragma omp parallel num_threads(wanted > 1 ? wanted : 1)
    if (omp_get_thread_num() == 0)
        granted = omp_get_num_threads();
#endif
    return granted;
}

static struct device *open_device(const struct device_options *options, struct message *why)
{
    const struct cpu_kernels *kernels = choose_cpu_kernels(why);
    if (!kernels)
        return NULL;
    struct device *device = host_open(threads_granted(options->threads));
    device->kernels = kernels;
    message_set(&device->description, "%s kernels", kernels->name);
    return device;
}

static int64_t nonzeros(const struct matrix *a)
{
    return a->nonzeros;
}

const struct backend *cpu_backend(void)
{
    static const struct shortcuts shortcuts = {
        .symgs_from_zero = cpu_symgs_from_zero,
        .coarse_residual_local = cpu_coarse_residual_local,
        .coarse_residual_rest = cpu_coarse_residual_rest,
        .symgs_local = cpu_symgs_local,
        .symgs_rest = cpu_symgs_rest,
        .spmv_dot_local = cpu_spmv_dot_local,
        .spmv_dot_rest = cpu_spmv_dot_rest,
        .update_with_norm = cpu_update_with_norm,
    };
    static const struct backend table = {
        .name = "cpu",
        .uses_host_threads = true,
        .shortcuts = &shortcuts,
        .open = open_device,
        .close = host_close,
        .describe = host_describe,
        .wait = host_wait,
        .predict_peak_bytes = cpu_predict_peak_bytes,
        .predict_matrix_bytes = cpu_predict_matrix_bytes,
        .memory_use = host_memory_use,
        .time_reads = host_time_reads,
        .generate = cpu_generate,
        .import = cpu_import,
        .destroy = cpu_destroy,
        .nonzeros = nonzeros,
        .list_ghosts = cpu_list_ghosts,
        .connect = cpu_connect,
        .optimize = cpu_optimize,
        .traffic = cpu_traffic,
        .sweep_order = cpu_sweep_order,
        .read_diagonal = cpu_read_diagonal,
        .write_diagonal = cpu_write_diagonal,
        .create_vector = cpu_create_vector,
        .destroy_vector = cpu_destroy_vector,
        .generate_rhs = cpu_generate_rhs,
        .write_vector = cpu_write_vector,
        .read_vector = cpu_read_vector,
        .zero = cpu_zero,
        .copy = cpu_copy,
        .waxpby = cpu_waxpby,
        .dot = cpu_dot,
        .read_scalar = host_read_scalar,
        .write_scalar = host_write_scalar,
        .pack = cpu_pack,
        .halo_buffers = cpu_halo_buffers,
        .unpack = host_unpack,
        .spmv_local = cpu_spmv_local,
        .spmv_rest = cpu_spmv_rest,
        .symgs = cpu_symgs,
        .restrict_difference = cpu_restrict_difference,
        .prolong = cpu_prolong,
        .undo_symgs = cpu_undo_symgs,
    };
    return &table;
}
