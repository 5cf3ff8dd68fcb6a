/* Linked into the program (--wrap). It makes the figures that a busy machine would sway the same on every
   run. With PCI_DEVICES=PATTERN, those folders stand for the PCI bus. AILMENT plants one on a rank's device:

   - slow: it rates 60 GFLOP/s, where the others rate 100. With _once behind, only in its first run.
   - wrong: its prolongation does nothing.
   - fails, crashes, aborts_elsewhere, hangs, hangs_deaf, stops, is_killed: so it does in its second timed
   set. With _in_job behind, it does so in its node's job.
   - stuck_driver: the search for GPUs never returns, and hears no signal.
   - terminates: it goes on with its sets, and gets SIGTERM once it has heard of a set of rank 1. */
#include "backend/registry.h"
#include "base/fault.h"
#include "probes/solo/survey.h"
#include "supervisor/supervisor.h"

#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct result *running;
static bool is_in_job;
static int runs;

static bool ails(const char *name)
{
    const char *ailment = getenv("AILMENT");
    return ailment && strcmp(ailment, name) == 0;
}

static bool ails_now(const char *name)
{
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", name, is_in_job ? "_in_job" : "");
    return ails(full_name);
}

static void *abort_at_once(void *unused)
{
    (void)unused;
    abort();
}

static void hang_deaf(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;)
        pause();
}

__typeof__(backend_choose) __real_backend_choose, __wrap_backend_choose;
bool __wrap_backend_choose(const struct backend *gpu, enum backend_request request, bool gpu_described,
                           struct backend_choice *choice, struct message *why)
{
    if (ails("stuck_driver") && !gpu_described)
        hang_deaf();
    return __real_backend_choose(gpu, request, gpu_described, choice, why);
}

static void break_down(void)
{
    pthread_t thread;
    if (ails_now("fails"))
        fault("a planted fault");
    if (ails_now("crashes"))
        raise(SIGSEGV);
    if (ails_now("stops"))
        raise(SIGSTOP);
    if (ails_now("is_killed"))
        raise(SIGKILL);
    if (ails_now("hangs_deaf"))
        hang_deaf();
    if (ails_now("aborts_elsewhere"))
        pthread_create(&thread, NULL, abort_at_once, NULL);
    while (ails_now("hangs") || ails_now("aborts_elsewhere"))
        pause();
}

static void (*sound_prolong)(struct matrix *a, const struct vector *coarse_x, struct vector *x);

static void ailing_prolong(struct matrix *a, const struct vector *coarse_x, struct vector *x)
{
    if (running->set_count > 0)
        break_down();
    if (!ails("wrong"))
        sound_prolong(a, coarse_x, x);
}

static const struct observer *real_observer;

/* Each set counts as a second. */
static void count_seconds(void *plan, const struct progress *progress)
{
    real_observer->notify(real_observer->context, progress);
    if (progress->kind == PROGRESS_PHASE_BEGUN)
        ((struct plan *)plan)->runtime_seconds = ails("terminates") ? INFINITY : 2;
    if (progress->kind == PROGRESS_SET)
        ((struct result *)running)->total.seconds = running->set_count;
}

__typeof__(benchmark_run) __real_benchmark_run, __wrap_benchmark_run;
void __wrap_benchmark_run(const struct plan *plan, struct device *device, const struct observer *observer,
                          struct result *result)
{
    static struct backend backend;
    static struct plan ailing;
    backend = *plan->backend;
    sound_prolong = backend.prolong;
    backend.prolong = ailing_prolong;
    ailing = *plan;
    ailing.backend = &backend;
    running = result;
    runs++;
    is_in_job = !plan->solo;
    real_observer = observer;
    __real_benchmark_run(&ailing, device, &(struct observer){count_seconds, &ailing}, result);
}

__typeof__(solo_device_of) __real_solo_device_of, __wrap_solo_device_of;
struct solo_device __wrap_solo_device_of(const struct rank_result *rank, const struct result *result)
{
    struct solo_device device = __real_solo_device_of(rank, result);
    if (device.sets == 0)
        return device;
    device.rating_gflops = ails("slow") || (ails("slow_once") && runs == 1) ? 60 : 100;
    device.rank.quickest_factor = 1;
    device.rank.relative_error = device.rank.compute_slowing = device.rank.wait_seconds = 0;
    device.rank.compute_seconds = device.sets;
    return device;
}

static void *terminate_after_news(void *records)
{
    for (;; usleep(10000)) {
        results_lock();
        bool has_news = ((const struct solo_device *)records)[1].sets > 0;
        results_unlock();
        if (has_news && running && running->set_count > 1)
            break;
    }
    kill(getpid(), SIGTERM);
    return NULL;
}

__typeof__(supervisor_begin_apart) __real_supervisor_begin_apart, __wrap_supervisor_begin_apart;
void __wrap_supervisor_begin_apart(void *records, size_t record_bytes)
{
    pthread_t thread;
    if (ails("terminates"))
        pthread_create(&thread, NULL, terminate_after_news, records);
    __real_supervisor_begin_apart(records, record_bytes);
}

__typeof__(glob) __real_glob, __wrap_glob;
int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    const char *devices = getenv("PCI_DEVICES");
    bool is_bus = strcmp(pattern, "/sys/bus/pci/devices/*") == 0;
    return __real_glob(!is_bus ? pattern : devices ? devices : "/nonexistent", flags, on_error, found);
}
