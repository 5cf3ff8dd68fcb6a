/* The main thread jumps out of the work by itself if it faults or crashes. If it is stuck, a second thread
   makes it jump by a signal, but never while it waits in MPI, which the job still needs. */
#include "check/guard.h"

#include "base/clock.h"
#include "base/fault.h"
#include "comm/status.h"
#include "results/emergency_save.h"
#include "trace/regions.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Of the stall limit, so that the guard acts before the watchdog ends the job. */
#define HUNG_SHARE 0.5
#define DESERTED_SHARE 0.75
#define TICK_SHARE 0.05
#define LONGEST_TICK_SECONDS 1.0

#define INTERRUPT SIGURG /* ignored by default, so a late one does no harm */

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
enum { CRASHES = sizeof crashes / sizeof *crashes };

static struct {
    pthread_t main_thread;
    sigjmp_buf way_out;
    atomic_bool is_armed;
    _Atomic int64_t overdue_step; /* the count of steps during a wait that has lasted too long, or -1 */
    bool has_failed;
    double limit_seconds;
    sem_t work_ended;

    atomic_int end; /* the first failure sets it, and then what follows */
    atomic_int crash;
    struct message fault;

    fault_handler *former_handler;
    struct sigaction former_actions[CRASHES];
} guard;

static bool is_main_thread(void)
{
    return pthread_equal(pthread_self(), guard.main_thread);
}

static bool is_first_failure(enum guard_end end)
{
    return atomic_compare_exchange_strong(&guard.end, &(int){GUARD_RETURNED}, end);
}

/* Returns on the main thread if that is outside the work, or has half changed the results. */
static void leave_work(void)
{
    while (!is_main_thread())
        pause();
    if (!results_are_locked_by_this_thread() && atomic_exchange(&guard.is_armed, false))
        siglongjmp(guard.way_out, 1);
}

static void on_fault(const char *cause)
{
    if (is_first_failure(GUARD_FAULT))
        message_set(&guard.fault, "%s", cause);
    leave_work();
    guard.former_handler(cause);
}

/* AMD's runtime answers a kernel's bad access by aborting, on a thread of its own. */
static void on_crash(int number)
{
    if (is_first_failure(GUARD_FAULT))
        guard.crash = number;
    leave_work();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_interrupt(int number)
{
    (void)number;
    if (is_main_thread() && guard.end != GUARD_RETURNED && node_status.own->awaited == AWAITED_NOTHING)
        leave_work();
}

void guard_leave_if_deserted(void)
{
    if (guard.overdue_step == node_status.own->steps)
        is_first_failure(GUARD_DESERTED);
    if (guard.end != GUARD_RETURNED)
        leave_work();
}

/* False once the work has ended. */
static bool pass_tick(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now); /* the clock of sem_timedwait */
    int64_t nanoseconds = now.tv_nsec + (int64_t)(1e9 * seconds);
    struct timespec end = {now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    while (sem_timedwait(&guard.work_ended, &end) != 0)
        if (errno != EINTR)
            return true;
    return false;
}

/* Counts its own ticks, so a job that is suspended loses one at most. */
static void *watch(void *unused)
{
    double tick_seconds = fmin(TICK_SHARE * guard.limit_seconds, LONGEST_TICK_SECONDS), still_seconds = 0;
    for (unsigned seen_steps = node_status.own->steps; pass_tick(tick_seconds);) {
        unsigned steps = node_status.own->steps;
        bool waits_for_ranks = node_status.own->awaited != AWAITED_NOTHING;
        still_seconds = steps == seen_steps ? still_seconds + tick_seconds : 0;
        seen_steps = steps;
        if (waits_for_ranks && still_seconds >= DESERTED_SHARE * guard.limit_seconds)
            guard.overdue_step = steps;
        if (!waits_for_ranks && still_seconds >= HUNG_SHARE * guard.limit_seconds)
            is_first_failure(GUARD_HUNG);
        if (!waits_for_ranks && still_seconds > 0 && guard.end != GUARD_RETURNED)
            pthread_kill(guard.main_thread, INTERRUPT);
    }
    return unused;
}

static void catch_failures(void)
{
    sigaction(INTERRUPT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < CRASHES; i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, &guard.former_actions[i]);
    guard.former_handler = fault_set_handler(on_fault);
}

/* The threads of a runtime that has failed may crash later too, so they stay caught. */
static void stop_catching(void)
{
    fault_set_handler(guard.former_handler);
    for (int i = 0; i < CRASHES && !guard.has_failed; i++)
        sigaction(crashes[i], &guard.former_actions[i], NULL);
}

static void explain(struct message *why)
{
    if (guard.end == GUARD_HUNG)
        message_set(why, "the device hangs: no progress for %g s", HUNG_SHARE * guard.limit_seconds);
    else if (guard.end == GUARD_DESERTED)
        message_set(why, "it waited %g s for another rank", DESERTED_SHARE * guard.limit_seconds);
    else if (guard.crash)
        message_set(why, "the device's work crashed (%s)", strsignal(guard.crash));
    else
        *why = guard.fault;
    if (node_status.own->phase != REGION_PROGRAM)
        message_append(why, ", in phase %s", REGIONS[node_status.own->phase].name);
}

static void run_armed(void (*work)(void *context), void *context)
{
    if (sigsetjmp(guard.way_out, true) != 0)
        return;
    guard.is_armed = true;
    work(context);
    guard.is_armed = false;
}

enum guard_end guard_run(void (*work)(void *context), void *context, double stall_limit_seconds,
                         struct message *why)
{
    guard.main_thread = pthread_self();
    guard.limit_seconds = stall_limit_seconds;
    guard.end = GUARD_RETURNED;
    guard.crash = 0;
    guard.overdue_step = -1;
    sem_init(&guard.work_ended, false, 0);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, watch, NULL);
    if (error)
        fault("cannot start a thread: %s", strerror(error));

    catch_failures();
    run_armed(work, context);
    sem_post(&guard.work_ended);
    pthread_join(watcher, NULL);
    sem_destroy(&guard.work_ended);
    guard.has_failed |= guard.end != GUARD_RETURNED;
    stop_catching();

    if (guard.end != GUARD_RETURNED)
        explain(why);
    node_status.own->phase = REGION_PROGRAM;
    status_end_wait();
    return guard.end;
}

enum guard_end guard_pending_end(struct message *why)
{
    if (!guard.is_armed || guard.end == GUARD_RETURNED)
        return GUARD_RETURNED;
    explain(why);
    return guard.end;
}

bool guard_has_caught_failure(void)
{
    return guard.has_failed;
}
