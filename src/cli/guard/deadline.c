#include "cli/guard/deadline.h"

#include "base/fault.h"
#include "cli/guard/alert.h"
#include "cli/guard/signals.h"
#include "cli/guard/stall.h"
#include "cli/guard/tick.h"
#include "comm/board.h"
#include "comm/comm.h"

#include <math.h>

static struct {
    double seconds;
    _Atomic int64_t ticks_left; /* positive while there is a deadline */
    struct message fault;
    struct rescue former_rescue;
    fault_handler *former_handler;
} deadline;

static void on_fault(const char *cause)
{
    struct message why;
    message_set(&why, "rank %d on %s: %s", board.own->rank, comm_host_name(), cause);
    /* The results are half changed, or the rescue itself has failed. */
    if (rescue_is_held_by_this_thread()) {
        message_print(&why);
        comm_abort(rescue_exit_code());
    }
    if (alert_raised() == ALERT_NONE)
        deadline.fault = why;
    alert_raise(ALERT_FAULT);
    alert_await_end();
}

void deadline_begin(double seconds, struct rescue rescue)
{
    rescue_hold();
    deadline.former_rescue = rescue_exchange(rescue);
    rescue_release();
    deadline.seconds = seconds;
    /* Rank 0 alone decides that time is up, or another rank might give up just as the rest finish. */
    double grace_seconds = comm_rank() > 0 ? RESCUE_SECONDS : 0;
    deadline.ticks_left = 1 + (int64_t)ceil((seconds + grace_seconds) / tick_seconds());
    deadline.former_handler = fault_set_handler(on_fault);
    signals_catch(SIGNAL_CRASH);
}

void deadline_end(void)
{
    signals_restore(SIGNAL_CRASH);
    fault_set_handler(deadline.former_handler);
    if (atomic_exchange(&deadline.ticks_left, 0) <= 0 || alert_raised() != ALERT_NONE)
        alert_await_end();
    rescue_hold();
    rescue_exchange(deadline.former_rescue);
    rescue_release();
}

bool deadline_count_tick(void)
{
    int64_t ticks_left = deadline.ticks_left--;
    if (ticks_left == 1)
        alert_raise(ALERT_DEADLINE);
    return ticks_left > 0;
}

double deadline_seconds_left(void)
{
    return fmax(0, tick_seconds() * (double)deadline.ticks_left);
}

void deadline_explain(int alert, struct message *why)
{
    if (alert == ALERT_FAULT) {
        *why = deadline.fault;
        return;
    }
    message_set(why, "no end after %.0f s: a link or a rank has stopped answering", deadline.seconds);
    stall_name_silent_rank(why);
}
