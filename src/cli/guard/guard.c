#include "cli/guard/guard.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/fault.h"
#include "cli/guard/stall.h"
#include "comm/comm.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Time is counted in the watcher's ticks, so a job that is suspended loses one at most. */
#define DEFAULT_STALL_SECONDS 1800.0
#define LONGEST_TICK_SECONDS 1.0
enum { LEAST_STALL_TICKS = 10, SILENT_TICKS = 5, NAMING_TICKS = 3 };
enum { RESCUE_SECONDS = 20, UNHEARD_SIGNAL_SECONDS = 2 };
enum { EVENT_NONE = 0, EVENT_FINISHED = -1, EVENT_FAULT = -2, EVENT_DEADLINE = -3, EVENT_STALL = -4 };

const struct option_spec guard_options[] = {
    {"--stall-limit", OPTION_REAL, "SECONDS", "End a job that makes no progress for this long (1800)",
     .min = 1, .max = 1e7},
    {0},
};

static const int signals[] = {SIGTERM, SIGINT, SIGUSR1, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
enum { STOP_SIGNALS = 3, SIGNALS = sizeof signals / sizeof *signals };

static struct {
    struct rescue rescue, former_rescue;
    double stall_seconds, tick_seconds, deadline_seconds;
    _Atomic int64_t ticks_to_deadline; /* positive while there is one */
    pthread_t thread;
    atomic_int event; /* or a signal; the first one counts */
    struct message why;
    fault_handler *former_handler;
    struct sigaction former_actions[SIGNALS];
} guard;

static pthread_mutex_t results_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_results;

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
    sem_post(&board.own->woken);
}

static void wait_for_the_end(void)
{
    for (;;)
        pause();
}

/* On whichever thread the kernel picks. */
static void on_signal(int number)
{
    announce(number);
    if (!is_stop_signal(number))
        wait_for_the_end();
}

static void on_fault(const char *cause)
{
    /* The results are half changed, or the rescue itself has failed. */
    if (holds_results) {
        fprintf(stderr, "rochpcg: rank %d on %s: %s\n", board.own->rank, comm_host_name(), cause);
        comm_abort(guard.rescue.exit_code);
    }
    if (guard.event == EVENT_NONE)
        message_set(&guard.why, "rank %d on %s: %s", board.own->rank, comm_host_name(), cause);
    announce(EVENT_FAULT);
    wait_for_the_end();
}

static void catch_signals(int first, int end)
{
    for (int i = first; i < end; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  &guard.former_actions[i]);
}

static void restore_signals(int first, int end)
{
    for (int i = first; i < end; i++)
        sigaction(signals[i], &guard.former_actions[i], NULL);
}

static struct timespec moment_after(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + (int64_t)(1e9 * seconds);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void sleep_for(double seconds)
{
    struct timespec end = moment_after(seconds);
    while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL) == EINTR) {
    }
}

/* False if the watcher was woken early. */
static bool pass_tick(void)
{
    board.own->pulse_nanoseconds = clock_nanoseconds();
    struct timespec end = moment_after(guard.tick_seconds);
    while (sem_timedwait(&board.own->woken, &end) != 0)
        if (errno != EINTR)
            return true;
    return false;
}

static void await_event(void)
{
    unsigned seen_steps = 0;
    for (double still_seconds = 0; pass_tick();) {
        int64_t ticks_to_deadline = guard.ticks_to_deadline--;
        unsigned steps = stall_node_steps();
        still_seconds = ticks_to_deadline > 0 || steps != seen_steps ? 0 : still_seconds + guard.tick_seconds;
        seen_steps = steps;
        if (ticks_to_deadline == 1)
            announce(EVENT_DEADLINE);
        if (still_seconds >= guard.stall_seconds)
            announce(EVENT_STALL);
    }
}

/* Returns this rank's event or, if it has none, that of the rank that woke it. */
static int explain_event(struct message *why)
{
    int event = guard.event;
    for (int i = 0; event == EVENT_NONE && i < board.count; i++)
        if (board.slots[i].event != EVENT_NONE) {
            *why = board.slots[i].why;
            return board.slots[i].event;
        }
    if (event == EVENT_DEADLINE) {
        message_set(why, "no end after %.0f s: a link or a rank has stopped answering",
                    guard.deadline_seconds);
        stall_name_silent_rank(SILENT_TICKS * guard.tick_seconds, why);
    } else if (event == EVENT_STALL) {
        message_set(why, "no progress for %g s (--stall-limit)", guard.stall_seconds);
    } else if (event == EVENT_FAULT) {
        *why = guard.why;
    } else if (is_stop_signal(event)) {
        message_set(why, "stopped by signal %d", event);
    } else if (event > 0) {
        message_set(why, "rank %d on %s crashed: %s", board.own->rank, comm_host_name(), strsignal(event));
    }
    return event;
}

static void tell(const struct message *why)
{
    fprintf(stderr, "rochpcg: %s\n", why->text);
}

static int exit_code(void)
{
    return is_stop_signal(guard.event) ? 128 + guard.event : guard.rescue.exit_code;
}

static void give_up_rescue(int number)
{
    (void)number;
    _Exit(exit_code());
}

static void rescue_results(int event, struct message *why)
{
    bool is_unnamed = event == EVENT_STALL && !stall_explain(SILENT_TICKS * guard.tick_seconds, why).awaited;
    /* The failure may hold a lock that the rescue needs, and a write may never end. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up_rescue}, NULL);
    alarm(RESCUE_SECONDS);
    if (event == EVENT_STALL)
        tell(why);
    guard_hold();
    if (guard.rescue.save)
        guard.rescue.save(guard.rescue.context, why);
    else if (event != EVENT_STALL)
        tell(why);
    fflush(stdout);
    /* For the launcher to pass the output on, and for another node to name the awaited rank. */
    sleep_for(0.2 + (is_unnamed ? NAMING_TICKS * guard.tick_seconds : 0));
}

/* Of thousands of waiting ranks, few should speak. */
static void await_rescue_from_stall(struct message *why)
{
    struct stall stall = stall_explain(SILENT_TICKS * guard.tick_seconds, why);
    bool speaks = stall.speaker == board.own;
    if (speaks && stall.awaited)
        tell(why);
    sleep_for(speaks && stall.first_rank_is_silent ? 0.2 : RESCUE_SECONDS);
    if (speaks && !stall.awaited)
        tell(why);
}

static void await_rescue(int event, const struct message *why)
{
    bool is_heard = board.slots[0].rank == 0 && board.slots[0].pulse_nanoseconds != 0;
    if (!is_stop_signal(event))
        tell(why);
    if (is_heard) {
        board.own->why = *why;
        board.own->event = event;
        sem_post(&board.slots[0].woken);
    }
    /* Rank 0 may have got the signal too. If not, the launcher's SIGTERM reaches it after the abort. */
    if (is_stop_signal(event))
        sleep_for(is_heard ? RESCUE_SECONDS : UNHEARD_SIGNAL_SECONDS);
    else if (guard.ticks_to_deadline > 0)
        sleep_for(guard.tick_seconds * (double)guard.ticks_to_deadline);
}

static void *watch(void *unused)
{
    await_event();
    struct message why;
    int event = explain_event(&why);
    if (event == EVENT_FINISHED)
        return unused;
    announce(event);
    if (board.own->rank == 0)
        rescue_results(event, &why);
    else if (event == EVENT_STALL)
        await_rescue_from_stall(&why);
    else
        await_rescue(event, &why);
    comm_abort(exit_code());
}

void guard_open(const struct command_line *line)
{
    struct option_value limit = option(line, "--stall-limit");
    guard.stall_seconds = limit.text ? limit.number : DEFAULT_STALL_SECONDS;
    guard.tick_seconds = fmin(guard.stall_seconds / LEAST_STALL_TICKS, LONGEST_TICK_SECONDS);
    guard.rescue.exit_code = EXIT_CODE_FAULT;
    board_share();
    board.own->rank = comm_rank();
    sem_init(&board.own->woken, true, 0);
    int error = pthread_create(&guard.thread, NULL, watch, NULL);
    if (error)
        fault("cannot start a thread: %s", strerror(error));
    catch_signals(0, STOP_SIGNALS);
}

void guard_close(void)
{
    comm_job_barrier(); /* MPI_Finalize would wait unwatched */
    announce(EVENT_FINISHED);
    pthread_join(guard.thread, NULL);
    restore_signals(0, STOP_SIGNALS);
}

void guard_hold(void)
{
    pthread_mutex_lock(&results_lock);
    holds_results = true;
}

void guard_release(void)
{
    holds_results = false;
    pthread_mutex_unlock(&results_lock);
}

void guard_set_rescue(void (*save)(void *context, const struct message *why), void *context)
{
    guard.rescue.save = save;
    guard.rescue.context = context;
}

void guard_start(double seconds, const struct rescue *rescue)
{
    guard_hold();
    guard.former_rescue = guard.rescue;
    guard.rescue = *rescue;
    guard.deadline_seconds = seconds;
    /* Rank 0 alone decides that time is up, or another rank might give up just as the rest finish. */
    guard.ticks_to_deadline =
        1 + (int64_t)ceil((seconds + (comm_rank() > 0 ? RESCUE_SECONDS : 0)) / guard.tick_seconds);
    guard_release();
    guard.former_handler = fault_set_handler(on_fault);
    catch_signals(STOP_SIGNALS, SIGNALS);
}

void guard_stop(void)
{
    restore_signals(STOP_SIGNALS, SIGNALS);
    fault_set_handler(guard.former_handler);
    if (atomic_exchange(&guard.ticks_to_deadline, 0) <= 0 || guard.event != EVENT_NONE)
        wait_for_the_end();
    guard_hold();
    guard.rescue = guard.former_rescue;
    guard_release();
}
