#include "cli/guard/signals.h"

#include "cli/guard/alert.h"
#include "comm/board.h"
#include "comm/comm.h"

#include <signal.h>
#include <string.h>

static const struct {
    int number;
    enum signal_kind kind;
} signals[] = {
    {SIGTERM, SIGNAL_STOP}, {SIGINT, SIGNAL_STOP},  {SIGUSR1, SIGNAL_STOP}, {SIGSEGV, SIGNAL_CRASH},
    {SIGBUS, SIGNAL_CRASH}, {SIGFPE, SIGNAL_CRASH}, {SIGILL, SIGNAL_CRASH}, {SIGABRT, SIGNAL_CRASH},
};
enum { SIGNALS = sizeof signals / sizeof *signals };

static struct sigaction former_actions[SIGNALS];

bool signal_is_stop(int alert)
{
    for (int i = 0; i < SIGNALS; i++)
        if (signals[i].number == alert)
            return signals[i].kind == SIGNAL_STOP;
    return false;
}

/* On whichever thread the kernel picks. */
static void on_signal(int number)
{
    alert_raise(number);
    if (!signal_is_stop(number))
        alert_await_end();
}

void signals_catch(enum signal_kind kind)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (int i = 0; i < SIGNALS; i++)
        if (signals[i].kind == kind)
            sigaction(signals[i].number, &action, &former_actions[i]);
}

void signals_restore(enum signal_kind kind)
{
    for (int i = 0; i < SIGNALS; i++)
        if (signals[i].kind == kind)
            sigaction(signals[i].number, &former_actions[i], NULL);
}

void signal_explain(int number, struct message *why)
{
    if (signal_is_stop(number))
        message_set(why, "stopped by signal %d", number);
    else
        message_set(why, "rank %d on %s crashed: %s", board.own->rank, comm_host_name(), strsignal(number));
}
