/* Every threaded part of the CPU back end, a few times each, for ThreadSanitizer to watch. A whole benchmark
   would take ten times as long, and on one rank it has no halo. */
#include "backend/cpu/matrix.h"
#include "base/fault.h"
#include "probes/hpcg/instance.h"

#include <stdlib.h>

enum { THREADS = 4 };

/* Enough rows for every thread to have a share, in planes wide enough to be analysed in parallel. */
static const struct geometry geometry = {.grid = {1, 1, 1}, .local = {24, 24, 16}};

static struct matrix *generate_among_neighbours(struct device *device, const struct box *box,
                                                bool has_coarse_level)
{
    struct box middle = *box;
    middle.x0 = middle.y0 = middle.z0 = 1;
    middle.global_nx += 2, middle.global_ny += 2, middle.global_nz += 2;
    return cpu_generate(device, &middle, has_coarse_level);
}

/* The neighbours do not exist, so the solver is told of no ghosts, and their values stay 0. */
static int64_t *hide_ghosts(struct matrix *a, int32_t *count)
{
    int64_t *columns = cpu_list_ghosts(a, count);
    *count = 0;
    return columns;
}

static void connect_to_nobody(struct matrix *a, const int32_t *slots, const int32_t *send_rows,
                              int32_t send_count)
{
    (void)slots, (void)send_rows, (void)send_count;
    int32_t ghosts = a->halo.ghosts, *numbers = memory_allocate(ghosts, sizeof *numbers);
    for (int32_t i = 0; i < ghosts; i++)
        numbers[i] = i;
    cpu_connect(a, numbers, numbers, ghosts < a->rows ? ghosts : a->rows);
    memory_free(numbers);
}

static void exercise(const struct backend *backend, struct device *device, enum rules rules)
{
    struct instance instance = instance_generate(backend, device, &geometry, rules);
    instance_optimize(&instance, ROW_ORDER_TUNED);
    struct matrix *a = instance.system.level->a;
    if (a->schedule.shares != THREADS)
        fault("%d threads share the rows, not %d", a->schedule.shares, THREADS);

    struct validation validation = {0};
    check_smoother(&instance, &validation);
    if (validation.outcomes[CHECK_SMOOTHER] != OUTCOME_PASSED)
        fault("the sweeps are off by %g", validation.smoother_error);
    if (!instance_solve(&instance, &(struct cg_options){3, 0.15, true, NULL, NULL}).converged)
        fault("the residual does not fall");

    /* The solver leaves these out where no rank is a neighbour. */
    backend->pack(a, instance.system.x);
    backend->spmv_rest(a, instance.system.ap);
    instance_free(&instance);
}

int main(void)
{
    /* ThreadSanitizer does not see loads and stores of more than 16 bytes. */
    setenv("ROCHPCG_CPU_KERNELS", "portable", 1);
    comm_start();
    struct backend backend = *cpu_backend();
    backend.generate = generate_among_neighbours;
    backend.list_ghosts = hide_ghosts;
    backend.connect = connect_to_nobody;

    struct message why;
    struct device *device = backend.open(&(struct device_options){.threads = THREADS}, &why);
    if (!device)
        fault("%s", why.text);
    struct read_pass passes[BANDWIDTH_PASSES];
    backend.time_reads(device, 1 << 16, comm_job_barrier, passes);
    exercise(&backend, device, RULES_VENDOR);
    exercise(&backend, device, RULES_STRICT);
    backend.close(device);
    comm_stop();
    return 0;
}
