/* Linked in place of cpu_backend (--wrap): the CPU back end with the fault that TEST_FAULT names. */
#include "backend/backend.h"
#include "base/clock.h"
#include "probes/hpcg/result.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

const struct backend *__real_cpu_backend(void);
const struct backend *__wrap_cpu_backend(void);

#define SOUND (__real_cpu_backend())

/* Room for any vector of the tests' sizes. */
static double values[32 * 32 * 32];

/* One more term in the first row, with no mirror. */
static void unsymmetric_product(struct matrix *a, const struct vector *x, struct vector *y)
{
    SOUND->spmv_local(a, x, y);
    SOUND->read_vector(x, values);
    double extra = 5 * (values[1] - values[2]); /* 0 for a vector of ones */
    SOUND->read_vector(y, values);
    values[0] += extra;
    SOUND->write_vector(y, values);
}

/* Only CG uses the fused product, so only its convergence can tell. */
static void wrong_fused_sum(struct matrix *a, const struct vector *x, struct vector *y, enum scalar result)
{
    SOUND->shortcuts->spmv_dot_rest(a, x, y, result);
    SOUND->dot(x, x, result);
}

static void skipped_sweep(struct matrix *a, const struct vector *r, struct vector *x)
{
    (void)a, (void)r, (void)x;
}

/* Still symmetric, and converges faster than HPCG's smoother may. */
static void doubled_sweep(struct matrix *a, const struct vector *r, struct vector *x)
{
    SOUND->symgs(a, r, x);
    SOUND->symgs(a, r, x);
}

/* Loosens the tolerance if it goes unnoticed in the reference phase. */
static void skipped_prolongation(struct matrix *a, const struct vector *coarse_x, struct vector *x)
{
    (void)a, (void)coarse_x, (void)x;
}

/* As in kernels that take the diagonal to be 26. */
static void ignored_diagonal(struct matrix *a, const double *host)
{
    (void)a, (void)host;
}

/* The residual never falls. Only the vendor rule set has this operation, so the tolerance is sound. */
static void skipped_update(struct vector *r, struct ratio factor, const struct vector *y, enum scalar result)
{
    factor.sign = 0;
    SOUND->shortcuts->update_with_norm(r, factor, y, result);
}

static void lost_halo(struct matrix *a)
{
    SOUND->halo_buffers(a).receive[0] = 0;
}

static void swapped_halo(struct matrix *a)
{
    double *received = SOUND->halo_buffers(a).receive, first = received[0];
    received[0] = received[3];
    received[3] = first;
}

static int sets_ended;

/* Marks are read once after each timed set. */
static void count_sets(struct device *device, double *seconds)
{
    (void)device, (void)seconds;
    sets_ended++;
}

static void no_mark(struct device *device)
{
    (void)device;
}

static void nan_in_second_set(struct vector *r, struct ratio factor, const struct vector *y,
                              enum scalar result)
{
    factor.sign = sets_ended == 1 ? NAN : factor.sign;
    SOUND->shortcuts->update_with_norm(r, factor, y, result);
}

static bool sets_have_begun;

/* The traffic is asked for just before the timed sets. */
static struct traffic note_sets(const struct matrix *a)
{
    sets_have_begun = true;
    return SOUND->traffic(a);
}

/* 3 s for each set, which no load on the machine comes near. */
static void slow_update(struct vector *r, struct ratio factor, const struct vector *y, enum scalar result)
{
    usleep(sets_have_begun ? 60000 : 0);
    SOUND->shortcuts->update_with_norm(r, factor, y, result);
}

#define EXTRA_WORK_SIGN "extra-work"

/* Leaves a sign once it has iterated more often than one set can. */
static void signalling_update(struct vector *r, struct ratio factor, const struct vector *y,
                              enum scalar result)
{
    static int updates;
    if (sets_have_begun && ++updates == MAX_ITERATIONS + 1)
        mkdir(EXTRA_WORK_SIGN, 0700);
    SOUND->shortcuts->update_with_norm(r, factor, y, result);
}

/* Holds up its first set until another rank has left that sign. */
static void awaiting_update(struct vector *r, struct ratio factor, const struct vector *y, enum scalar result)
{
    while (sets_have_begun && access(EXTRA_WORK_SIGN, F_OK) != 0)
        usleep(10000);
    SOUND->shortcuts->update_with_norm(r, factor, y, result);
}

/* A memory of 1 GB/s that serves one rank at a time. */
static void reads_in_turns(struct device *device, size_t bytes, void (*together)(void),
                           struct read_pass *passes)
{
    (void)device, (void)bytes;
    int turn = open("turn", O_CREAT | O_RDWR, 0600);
    for (int pass = 0; pass < BANDWIDTH_PASSES; pass++) {
        together();
        flock(turn, LOCK_EX);
        double began = clock_seconds();
        clock_sleep(2e-3);
        passes[pass] = (struct read_pass){2e6, began, clock_seconds(), 0};
        flock(turn, LOCK_UN);
    }
    close(turn);
}

static bool wanted(const char *fault)
{
    const char *name = getenv("TEST_FAULT");
    return name && strcmp(name, fault) == 0;
}

const struct backend *__wrap_cpu_backend(void)
{
    static struct backend table;
    static struct shortcuts shortcuts;
    table = *SOUND;
    shortcuts = *table.shortcuts;
    table.shortcuts = &shortcuts;
    table.traffic = note_sets;
    if (wanted("unsymmetric_product"))
        table.spmv_local = unsymmetric_product;
    if (wanted("wrong_fused_product"))
        shortcuts.spmv_dot_rest = wrong_fused_sum;
    if (wanted("skipped_sweep"))
        shortcuts.symgs_rest = skipped_sweep;
    if (wanted("doubled_sweep"))
        table.symgs = doubled_sweep;
    if (wanted("skipped_prolongation"))
        table.prolong = skipped_prolongation;
    if (wanted("ignored_diagonal"))
        table.write_diagonal = ignored_diagonal;
    if (wanted("skipped_update"))
        shortcuts.update_with_norm = skipped_update;
    if (wanted("lost_halo"))
        table.unpack = lost_halo;
    if (wanted("swapped_halo"))
        table.unpack = swapped_halo;
    if (wanted("reads_in_turns"))
        table.time_reads = reads_in_turns;
    if (wanted("slow_sets"))
        shortcuts.update_with_norm = slow_update;
    if (wanted("signals_extra_work"))
        shortcuts.update_with_norm = signalling_update;
    if (wanted("awaits_extra_work"))
        shortcuts.update_with_norm = awaiting_update;
    if (wanted("nan_in_second_set")) {
        table.asynchronous = true;
        table.mark = no_mark;
        table.read_marks = count_sets;
        shortcuts.update_with_norm = nan_in_second_set;
    }
    return &table;
}
