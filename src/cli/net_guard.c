#include "cli/net_guard.h"

#include "base/fault.h"
#include "comm/comm.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RESCUE_SECONDS = 20 };
enum { EVENT_NONE = 0, EVENT_FINISHED = -1, EVENT_FAULT = -2, EVENT_DEADLINE = -3 }; /* or a signal */

static const int signals[] = {SIGTERM, SIGINT, SIGUSR1, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
enum { STOP_SIGNALS = 3, SIGNALS = sizeof signals / sizeof *signals };

static struct {
    struct rescue rescue;
    double seconds;
    struct timespec deadline;
    pthread_t thread;
    sem_t woken;
    atomic_int event; /* the first one counts */
    struct message why;
    fault_handler *former_handler;
    struct sigaction former_actions[SIGNALS];
} guard;

static pthread_mutex_t results_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_stop_signal(int event)
{
    for (int i = 0; i < STOP_SIGNALS; i++)
        if (event == signals[i])
            return true;
    return false;
}

static void announce(int event)
{
    atomic_compare_exchange_strong(&guard.event, &(int){EVENT_NONE}, event);
    sem_post(&guard.woken);
}

static void wait_for_the_end(void)
{
    for (;;)
        pause();
}

static void on_signal(int number)
{
    announce(number);
    if (!is_stop_signal(number))
        wait_for_the_end();
}

static void on_fault(const char *cause)
{
    if (guard.event == EVENT_NONE)
        message_set(&guard.why, "rank %d on %s: %s", comm_rank(), comm_host_name(), cause);
    announce(EVENT_FAULT);
    wait_for_the_end();
}

static void sleep_until(const struct timespec *moment)
{
    while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, moment, NULL) == EINTR) {
    }
}

static void explain(int event)
{
    if (event == EVENT_DEADLINE)
        message_set(&guard.why, "no end after %.0f s: a link or a rank has stopped answering", guard.seconds);
    else if (is_stop_signal(event))
        message_set(&guard.why, "stopped by signal %d", event);
    else if (event != EVENT_FAULT)
        message_set(&guard.why, "rank %d on %s crashed: %s", comm_rank(), comm_host_name(), strsignal(event));
}

static void *watch(void *unused)
{
    while (sem_timedwait(&guard.woken, &guard.deadline) != 0 && errno == EINTR) {
    }
    announce(EVENT_DEADLINE);
    int event = guard.event, exit_code = is_stop_signal(event) ? 128 + event : guard.rescue.exit_code;
    if (event == EVENT_FINISHED)
        return unused;
    explain(event);
    if (comm_rank() == 0) {
        alarm(RESCUE_SECONDS); /* in case the failure holds a lock that the rescue needs */
        guard_hold();
        guard.rescue.save(guard.rescue.context, &guard.why);
        fflush(stdout);
        usleep(200000); /* for the launcher to pass the output on */
    } else if (is_stop_signal(event)) {
        sleep(2);
    } else if (event != EVENT_DEADLINE) {
        fprintf(stderr, "rochpcg: %s\n", guard.why.text);
        sleep_until(&guard.deadline);
    }
    comm_abort(exit_code);
}

void guard_start(double seconds, const struct rescue *rescue)
{
    guard.rescue = *rescue;
    guard.seconds = seconds;
    guard.event = EVENT_NONE;
    clock_gettime(CLOCK_REALTIME, &guard.deadline);
    guard.deadline.tv_sec += (time_t)seconds;
    /* Rank 0 alone decides that time is up, or another rank might give up just as the rest finish. */
    if (comm_rank() > 0)
        guard.deadline.tv_sec += RESCUE_SECONDS;
    sem_init(&guard.woken, 0, 0);
    int error = pthread_create(&guard.thread, NULL, watch, NULL);
    if (error)
        fault("cannot start a thread: %s", strerror(error));
    guard.former_handler = fault_set_handler(on_fault);
    for (int i = 0; i < SIGNALS; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  &guard.former_actions[i]);
}

void guard_stop(void)
{
    for (int i = 0; i < SIGNALS; i++)
        sigaction(signals[i], &guard.former_actions[i], NULL);
    fault_set_handler(guard.former_handler);
    announce(EVENT_FINISHED);
    pthread_join(guard.thread, NULL);
    sem_destroy(&guard.woken);
}

void guard_hold(void)
{
    pthread_mutex_lock(&results_lock);
}

void guard_release(void)
{
    pthread_mutex_unlock(&results_lock);
}
