/* Ends a job that cannot go on. Rank 0 finds out who is lost, saves and aborts. Any other rank says why and
   then only waits, since its end would make the launcher kill rank 0. The last rank stands in for a lost rank
   0. */
#include "supervisor/internal.h"

#include "base/clock.h"
#include "base/fault.h"
#include "comm/activity.h"
#include "comm/comm.h"
#include "trace/regions.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define UNHEARD_SIGNAL_SECONDS 2.0 /* for a signal that rank 0, on another node, may have got too */
enum {
    SAVE_SECONDS = 20, /* that a save may take */
    NAMING_TICKS = 6,  /* for another node to notice the stall, and name the awaited rank */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock;

/* A launcher wakes a stopped rank before it kills it. By then another has saved and ended, and would seem
 * lost. */
static bool was_just_resumed(void)
{
    const struct activity *own = node_activity.own;
    double since_pulse = 1e-9 * (double)(clock_nanoseconds() - own->pulse_nanoseconds);
    return (!own->is_ending && since_pulse > supervisor.tick_seconds + LAUNCHER_SECONDS) ||
           clock_seconds() < supervisor.resumed_until;
}

void results_lock(void)
{
    while (supervisor.answers && is_main_thread() && was_just_resumed())
        clock_sleep(supervisor.tick_seconds);
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

void results_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
}

bool results_are_locked_by_this_thread(void)
{
    return holds_lock;
}

struct save supervisor_set_save(struct save save)
{
    struct save former = supervisor.save;
    if (supervisor.rank == 0)
        supervisor.save = save;
    supervisor.save.exit_code = save.exit_code;
    return former;
}

void supervisor_clear_save(void)
{
    supervisor.save = (struct save){.exit_code = EXIT_CODE_FAULT};
}

int exit_code_after(int alert)
{
    if (is_stop_signal(alert))
        return 128 + alert;
    if (supervisor.stage < STAGE_GREETING)
        return EXIT_CODE_FAULT;
    return alert == ALERT_SILENCE ? EXIT_CODE_INVALID : supervisor.save.exit_code;
}

/* As bits, so that one can ask for several. */
enum state { STATE_ABSENT = 0, STATE_STOPPED = 1, STATE_WORKING = 2, STATE_WAITING = 4 };

static enum state state_of(const struct activity *slot)
{
    if (slot->pulse_nanoseconds == 0)
        return STATE_ABSENT;
    double silent_seconds = 1e-9 * (double)(clock_nanoseconds() - slot->pulse_nanoseconds);
    if (slot != node_activity.own && !slot->is_ending &&
        silent_seconds > SILENT_TICKS * supervisor.tick_seconds)
        return STATE_STOPPED;
    return slot->awaited == AWAITED_NOTHING && !slot->transfers_queued ? STATE_WORKING : STATE_WAITING;
}

static const struct activity *first_in(unsigned states)
{
    for (int i = 0; i < node_activity.count; i++)
        if (state_of(&node_activity.slots[i]) & states)
            return &node_activity.slots[i];
    return NULL;
}

bool a_rank_of_the_node_is_stopped(void)
{
    return first_in(STATE_STOPPED);
}

static void explain_stall(struct message *why)
{
    static const char *const calls[] = {[AWAITED_NOTHING] = "its GPU's queue of transfers",
                                        [AWAITED_HALO] = "a halo exchange",
                                        [AWAITED_ALLREDUCE] = "an allreduce",
                                        [AWAITED_COLLECTIVE] = "a collective call",
                                        [AWAITED_MEETING] = "a collective call"};
    const struct activity *working = first_in(STATE_WORKING), *waiting = first_in(STATE_WAITING);
    int phase = node_activity.own->phase;
    if (supervisor.stage == STAGE_BEFORE_MPI) {
        message_set(why, "on %s, before MPI started: the GPU has not answered for %g s", supervisor.host,
                    supervisor.stall_limit_seconds);
        return;
    }
    message_set(why, "no progress for %g s (--stall-limit) ", stall_seconds_of_stage());
    if (supervisor.stage < STAGE_RUNNING) {
        message_append(why, "at the launch; rank %d on %s waits %s", supervisor.rank, supervisor.host,
                       supervisor.stage == STAGE_GREETING
                           ? "for the job's first messages"
                           : "in MPI_Init, for a rank, a link or the launcher");
        return;
    }
    if (phase == REGION_PROGRAM)
        message_append(why, "outside the measurements");
    else
        message_append(why, "in phase %s", REGIONS[phase].name);
    if (waiting)
        message_append(why, "; rank %d on %s waits in %s", waiting->rank, supervisor.host,
                       calls[waiting->awaited]);
    if (first_in(STATE_STOPPED))
        return;
    if (working)
        message_append(why, "; rank %d on %s is stuck outside MPI, in a kernel, a device call or a write",
                       working->rank, supervisor.host);
    else
        message_append(why, "; the cause is %sa link or a rank on another node",
                       waiting && waiting->transfers_queued ? "a GPU, " : "");
}

static void explain(int alert, struct message *why)
{
    if (alert == ALERT_STALL)
        explain_stall(why);
    else if (is_stop_signal(alert))
        message_set(why, "stopped by signal %d", alert);
    else if (alert > 0 && !*why->text)
        message_set(why, "rank %d on %s crashed: %s", supervisor.rank, supervisor.host, strsignal(alert));
    const struct activity *stopped = first_in(STATE_STOPPED);
    if (stopped && !supervisor.answers && (alert == ALERT_STALL || alert == ALERT_DEADLINE))
        message_append(why, "; rank %d on %s does not run", stopped->rank, supervisor.host);
}

/* A save tells of the cause itself, but a stall's goes to stderr in any case. */
static void save(int alert, bool has_lost_ranks, const struct message *why)
{
    /* The failure may hold a lock that the save needs, and a write may never end. */
    abrupt_exit_after(SAVE_SECONDS, exit_code_after(alert));
    if (alert == ALERT_STALL)
        message_print(why);
    results_lock();
    bool is_bare = supervisor.save.write == supervisor.bare_save.write;
    if (supervisor.save.write && (!is_bare || alert == ALERT_STALL || has_lost_ranks))
        supervisor.save.write(supervisor.save.context, why);
    else if (alert != ALERT_STALL)
        message_print(why);
    fflush(stdout);
}

/* On the last rank. A rank 0 that is merely cut off saves more than this one could, so it goes first. Its
   abort then comes as a signal, which differs from the one after its death only in that it has long been
   silent. */
static bool must_stand_in(int alert, struct message *why)
{
    bool is_hurried = alert == SIGTERM;
    if (was_just_resumed() || (!supervisor.answers && supervisor.stage != STAGE_MPI_STARTING))
        return false;
    if (!is_hurried) {
        supervisor.was_signalled = false;
        clock_sleep(2 * roll_patience_seconds() + LAUNCHER_SECONDS);
    }
    if (is_hurried ? !ends_were_just_in_touch() : supervisor.was_called)
        return false;
    call_roll(is_hurried, why);
    int count;
    const struct roll_entry *roll = supervisor_roll(&count);
    bool first_is_lost = roll ? roll[0].breakdown == BREAKDOWN_LOST : !supervisor.answers;
    return first_is_lost && !supervisor.was_called && (is_hurried || !supervisor.was_signalled);
}

static double seconds_for_first_rank(int alert)
{
    if (supervisor.answers || supervisor.stage == STAGE_MPI_STARTING)
        return SAVE_SECONDS + 5 * roll_patience_seconds() + LAUNCHER_SECONDS;
    const struct activity *first =
        node_activity.slots[0].rank == 0 && node_activity.count > 1 ? node_activity.slots : NULL;
    if (first && state_of(first) == STATE_STOPPED)
        return 0;
    /* If rank 0 knows nothing of the signal, the launcher's SIGTERM reaches it after the abort. */
    if (!first && is_stop_signal(alert))
        return UNHEARD_SIGNAL_SECONDS;
    return SAVE_SECONDS + fmax(0, supervisor.deadline - supervisor.seconds);
}

/* Returns if rank 0 fails to end the job. Every node notices a stall or a deadline by itself, and of
   thousands of waiting ranks only those should speak that can name the cause. */
static void await_first_rank(int alert, struct message *why)
{
    bool is_news = alert > 0 || alert == ALERT_FAULT;
    bool speaks =
        is_news ? !is_stop_signal(alert) : first_in(STATE_WORKING | STATE_WAITING) == node_activity.own;
    bool knows_cause = is_news || (alert == ALERT_STALL && supervisor.stage == STAGE_RUNNING &&
                                   first_in(STATE_STOPPED | STATE_WORKING));
    if (speaks && knows_cause)
        message_print(why);
    if (is_news) {
        node_activity.own->why = *why;
        node_activity.own->alert = alert;
    }
    double end = clock_seconds() + seconds_for_first_rank(alert);
    if (supervisor.stage == STAGE_GREETING && alert == ALERT_STALL) {
        clock_sleep(roll_patience_seconds() / 2);
        if (!supervisor.was_called)
            fprintf(stderr, "rochpcg: rank %d on %s hears nothing from rank 0\n", supervisor.rank,
                    supervisor.host);
    }
    if (supervisor.rank == supervisor.size - 1 && supervisor.save.write && must_stand_in(alert, why)) {
        supervisor.stands_in = true;
        save(alert, true, why);
        return;
    }
    clock_sleep(fmax(0, end - clock_seconds()));
    if (speaks && !knows_cause)
        message_print(why);
}

void end_job(int alert, const struct message *given_why)
{
    struct message why = *given_why;
    node_activity.own->is_ending = true;
    explain(alert, &why);
    if (supervisor.stage == STAGE_BEFORE_MPI) {
        message_print(&why);
    } else if (supervisor.rank > 0) {
        await_first_rank(alert, &why);
    } else {
        bool may_be_replaced = supervisor.answers && was_just_resumed();
        int lost = call_roll(alert == SIGTERM, &why);
        if (!may_be_replaced || has_answered_roll(supervisor.size - 1))
            save(alert, lost > 0, &why);
        if (alert == ALERT_STALL && !supervisor.answers && !first_in(STATE_STOPPED | STATE_WORKING))
            clock_sleep(NAMING_TICKS * supervisor.tick_seconds);
    }
    comm_abort(exit_code_after(alert));
}
