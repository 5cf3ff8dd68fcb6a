#include "cli/guard/guard.h"

#include "base/abrupt_exit.h"
#include "base/clock.h"
#include "base/fault.h"
#include "cli/guard/alert.h"
#include "cli/guard/deadline.h"
#include "cli/guard/signals.h"
#include "cli/guard/stall.h"
#include "cli/guard/tick.h"
#include "comm/board.h"
#include "comm/comm.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#define DEFAULT_STALL_SECONDS 1800.0
#define LONGEST_TICK_SECONDS 1.0
#define UNHEARD_SIGNAL_SECONDS 2.0 /* for a signal that rank 0, on another node, may have got too */
enum { LEAST_STALL_TICKS = 10 };
enum { NAMING_TICKS = 3 }; /* for another node to notice the stall, and name the awaited rank */

const struct option_spec guard_options[] = {
    {"--stall-limit", OPTION_REAL, "SECONDS", "End a job that makes no progress for this long (1800)",
     .min = 1, .max = 1e7},
    {0},
};

static pthread_t watcher;

static int exit_code_after(int alert)
{
    return signal_is_stop(alert) ? 128 + alert : rescue_exit_code();
}

/* Takes over the alert of the rank that woke this one. */
static int adopt_alert(struct message *why)
{
    int first = 0;
    while (first + 1 < board.count && board.slots[first].alert == ALERT_NONE)
        first++;
    *why = board.slots[first].why;
    alert_raise(board.slots[first].alert);
    return board.slots[first].alert;
}

/* On rank 0. A rescue tells of the cause itself, but a stall's goes to stderr in any case. */
static void rescue(int alert, const struct message *why)
{
    /* The failure may hold a lock that the rescue needs, and a write may never end. */
    abrupt_exit_after(RESCUE_SECONDS, exit_code_after(alert));
    if (alert == ALERT_STALL)
        message_print(why);
    if (!rescue_run(why) && alert != ALERT_STALL)
        message_print(why);
    fflush(stdout);
}

/* On the other ranks. Returns if rank 0 fails to end the job. */
static void await_rescue(int alert, const struct message *why)
{
    bool is_heard = board.slots[0].rank == 0 && board.slots[0].pulse_nanoseconds != 0;
    if (!signal_is_stop(alert))
        message_print(why);
    if (is_heard) {
        board.own->why = *why;
        board.own->alert = alert;
        sem_post(&board.slots[0].woken);
    }
    /* If rank 0 knows nothing of the signal, the launcher's SIGTERM reaches it after the abort. */
    if (signal_is_stop(alert))
        clock_sleep(is_heard ? RESCUE_SECONDS : UNHEARD_SIGNAL_SECONDS);
    else
        clock_sleep(deadline_seconds_left());
}

/* Every node notices a stall by itself. Of thousands of waiting ranks, few should speak. */
static void answer_stall(void)
{
    struct message why;
    struct stall stall = stall_explain(&why);
    if (board.own->rank == 0) {
        rescue(ALERT_STALL, &why);
        clock_sleep(stall.names_awaited_rank ? 0 : NAMING_TICKS * tick_seconds());
        return;
    }
    if (stall.is_ours_to_tell && stall.names_awaited_rank)
        message_print(&why);
    clock_sleep(stall.is_ours_to_tell && stall.first_rank_is_silent ? 0 : RESCUE_SECONDS);
    if (stall.is_ours_to_tell && !stall.names_awaited_rank)
        message_print(&why);
}

static void answer_signal_or_deadline(int alert)
{
    struct message why = {""};
    if (alert == ALERT_NONE)
        alert = adopt_alert(&why);
    else if (alert > 0)
        signal_explain(alert, &why);
    else
        deadline_explain(alert, &why);
    (board.own->rank == 0 ? rescue : await_rescue)(alert, &why);
}

static void *watch(void *unused)
{
    while (tick_pass())
        stall_count_tick(deadline_count_tick());
    int alert = alert_raised();
    if (alert == ALERT_FINISHED)
        return unused;
    if (alert == ALERT_STALL)
        answer_stall();
    else
        answer_signal_or_deadline(alert);
    comm_abort(exit_code_after(alert_raised()));
}

void guard_open(const struct command_line *line)
{
    struct option_value limit = option(line, "--stall-limit");
    double stall_seconds = limit.text ? limit.number : DEFAULT_STALL_SECONDS;
    stall_set_limit(stall_seconds);
    tick_set_seconds(fmin(stall_seconds / LEAST_STALL_TICKS, LONGEST_TICK_SECONDS));
    board_share();
    board.own->rank = comm_rank();
    sem_init(&board.own->woken, true, 0);
    int error = pthread_create(&watcher, NULL, watch, NULL);
    if (error)
        fault("cannot start a thread: %s", strerror(error));
    signals_catch(SIGNAL_STOP);
}

void guard_close(void)
{
    comm_job_barrier(); /* MPI_Finalize would wait unwatched */
    alert_raise(ALERT_FINISHED);
    pthread_join(watcher, NULL);
    signals_restore(SIGNAL_STOP);
}
