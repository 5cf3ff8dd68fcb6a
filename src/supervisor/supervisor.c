/* Notices trouble: signals, faults, stalls, deadlines, and attempts that fail. */
#include "supervisor/internal.h"

#include "base/clock.h"
#include "base/fault.h"
#include "comm/activity.h"
#include "comm/comm.h"
#include "comm/post.h"
#include "trace/regions.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Of the stall limit, so that an attempt is given up before the job is. */
#define HUNG_SHARE 0.5
#define DESERTED_SHARE 0.75
#define TICK_SHARE 0.05

/* Whatever the stall limit, a large job needs longer to start and to stop. */
#define LEAST_MPI_SECONDS 10.0
#define RANKS_STARTED_PER_SECOND 100.0

#define LONGEST_TICK_SECONDS 1.0
#define DEADLINE_GRACE_SECONDS 2.0
#define POST_SECONDS 0.05 /* between looks at the post, which must be too few to count as noise */
#define NAP_SECONDS 1e-3

#define INTERRUPT SIGURG /* ignored by default, so a late one does no harm */

struct supervisor supervisor;

static struct {
    pthread_t main_thread, watching_thread, answering_thread;
    struct supervision given;
    sem_t woken;
    atomic_flag has_alert;
    atomic_int alert;
    struct message why;
    bool (*_Atomic is_sound)(struct message *why);
    double allowed_seconds; /* by the deadline */
    atomic_int exit_code;   /* of a command that has returned */
    atomic_bool is_over;
    struct sigaction former_actions[NSIG];
} watch = {.has_alert = ATOMIC_FLAG_INIT};

static struct {
    sigjmp_buf way_out;
    atomic_bool is_running, has_ever_failed;
    _Atomic enum breakdown breakdown; /* the first one sets it, and then what follows */
    atomic_int crash;
    struct message fault;
} attempt;

void raise_alert(int alert, const struct message *why)
{
    if (atomic_flag_test_and_set(&watch.has_alert))
        return;
    if (why)
        watch.why = *why;
    watch.alert = alert;
    sem_post(&watch.woken);
}

void await_end(void)
{
    for (;;)
        pause();
}

bool is_main_thread(void)
{
    return pthread_equal(pthread_self(), watch.main_thread);
}

static bool fail_attempt(enum breakdown breakdown)
{
    return attempt.is_running &&
           atomic_compare_exchange_strong(&attempt.breakdown, &(enum breakdown){BREAKDOWN_NONE}, breakdown);
}

/* Returns unless this is the main thread in an attempt that has failed, with the results in order. */
static void leave_failed_attempt(void)
{
    if (is_main_thread() && attempt.breakdown && !results_are_locked_by_this_thread() &&
        atomic_exchange(&attempt.is_running, false))
        siglongjmp(attempt.way_out, 1);
}

static void explain_attempt(struct message *why)
{
    if (attempt.breakdown == BREAKDOWN_HUNG)
        message_set(why, "the device hangs: no progress for %g s",
                    HUNG_SHARE * supervisor.stall_limit_seconds);
    else if (attempt.breakdown == BREAKDOWN_DESERTED)
        message_set(why, "it waited %g s for another rank", DESERTED_SHARE * supervisor.stall_limit_seconds);
    else if (attempt.crash)
        message_set(why, "the device's work crashed (%s)", strsignal(attempt.crash));
    else
        *why = attempt.fault;
    if (node_activity.own->phase != REGION_PROGRAM)
        message_append(why, ", in phase %s", REGIONS[node_activity.own->phase].name);
}

static bool is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
}

/* Batch systems warn of a time limit by all sorts of signals, so any that would kill is a stop signal. */
bool is_stop_signal(int alert)
{
    static const int stops[] = {SIGTERM, SIGINT,  SIGHUP,    SIGQUIT, SIGUSR1, SIGUSR2,
                                SIGXCPU, SIGALRM, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (stops[i] == alert)
            return true;
    return alert >= SIGRTMIN;
}

/* A fault outside an attempt is no evidence against this rank: MPI reports one when its partner is lost. */
struct roll_entry own_roll_entry(void)
{
    struct roll_entry entry = {0};
    struct message trouble = {""};
    if (attempt.is_running && (attempt.breakdown == BREAKDOWN_FAULT || attempt.breakdown == BREAKDOWN_HUNG)) {
        entry.breakdown = attempt.breakdown;
        explain_attempt(&trouble);
    } else if (is_crash(watch.alert) && !*watch.why.text) {
        entry.breakdown = BREAKDOWN_FAULT;
        message_set(&trouble, "it crashed (%s)", strsignal(watch.alert));
    }
    snprintf(entry.host, sizeof entry.host, "%s", supervisor.host);
    snprintf(entry.trouble, sizeof entry.trouble, "%.255s", trouble.text);
    return entry;
}

static void on_fault(const char *cause)
{
    if (fail_attempt(BREAKDOWN_FAULT))
        message_set(&attempt.fault, "%s", cause);
    leave_failed_attempt();
    if (attempt.is_running && !is_main_thread())
        await_end();

    struct message why;
    if (supervisor.stage < STAGE_GREETING)
        message_set(&why, "on %s, before MPI started: %s", supervisor.host, cause);
    else
        message_set(&why, "rank %d on %s: %s", supervisor.rank, supervisor.host, cause);
    /* With the lock, the results are half changed, or the save itself has failed. */
    if (supervisor.deadline > 0 && !results_are_locked_by_this_thread()) {
        raise_alert(ALERT_FAULT, &why);
        await_end();
    }
    message_print(&why);
    comm_abort(supervisor.deadline > 0 ? exit_code_after(ALERT_FAULT) : EXIT_CODE_FAULT);
}

/* AMD's runtime answers a kernel's bad access by aborting, on a thread of its own, and may do so again later.
 */
static void on_crash(int number)
{
    if (fail_attempt(BREAKDOWN_FAULT))
        attempt.crash = number;
    leave_failed_attempt();
    if (!is_main_thread() && (attempt.is_running || attempt.has_ever_failed))
        await_end();
    if (supervisor.deadline > 0) {
        raise_alert(number, NULL);
        await_end();
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* On whichever thread the kernel picks. After a stop signal the program goes on until the job is ended. */
static void on_signal(int number)
{
    if (is_crash(number)) {
        on_crash(number);
    } else if (number != INTERRUPT) {
        supervisor.was_signalled = true;
        raise_alert(number, NULL);
    } else if (node_activity.own->awaited == AWAITED_NOTHING) {
        leave_failed_attempt(); /* but never from within MPI, which the job still needs */
    }
}

/* A signal that nohup ignores, or that a profiler or MPI handles, would not kill, and is left to them. */
static void catch_signals(bool (*is_wanted)(int number), bool catches)
{
    const struct sigaction ours = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction current;
    for (int number = 1; number < NSIG; number++) {
        if (!is_wanted(number) || sigaction(number, NULL, &current) != 0 ||
            (current.sa_handler == on_signal) == catches)
            continue;
        bool is_always_ours = is_crash(number) || number == SIGTERM || number == SIGINT || number == SIGUSR1;
        if (!catches)
            sigaction(number, &watch.former_actions[number], NULL);
        else if (is_always_ours || current.sa_handler == SIG_DFL)
            sigaction(number, &ours, &watch.former_actions[number]);
    }
}

/* Shows the node that this rank runs, and waits. False if the thread was woken. */
static bool pass_tick(void)
{
    node_activity.own->pulse_nanoseconds = clock_nanoseconds();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now); /* the clock of sem_timedwait */
    int64_t nanoseconds = now.tv_nsec + (int64_t)(1e9 * supervisor.tick_seconds);
    struct timespec end = {now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    double due = clock_seconds() + supervisor.tick_seconds;
    int status;
    do
        status = sem_timedwait(&watch.woken, &end);
    while (status != 0 && errno == EINTR);
    if (clock_seconds() > due + LAUNCHER_SECONDS)
        supervisor.resumed_until = clock_seconds() + LAUNCHER_SECONDS;
    supervisor.seconds = supervisor.seconds + supervisor.tick_seconds;
    return status != 0;
}

struct stillness {
    unsigned steps;
    double since;
};

static double seconds_still(struct stillness *stillness, unsigned steps)
{
    if (steps != stillness->steps || supervisor.deadline > 0)
        *stillness = (struct stillness){steps, supervisor.seconds};
    return supervisor.seconds - stillness->since;
}

static void watch_attempt(double still_seconds)
{
    enum awaited awaited = node_activity.own->awaited;
    if (awaited == AWAITED_NOTHING && still_seconds >= HUNG_SHARE * supervisor.stall_limit_seconds)
        fail_attempt(BREAKDOWN_HUNG);
    else if (awaited != AWAITED_MEETING && still_seconds >= DESERTED_SHARE * supervisor.stall_limit_seconds)
        fail_attempt(BREAKDOWN_DESERTED);
    if (attempt.is_running && attempt.breakdown && awaited == AWAITED_NOTHING && still_seconds > 0)
        pthread_kill(watch.main_thread, INTERRUPT);
}

double stall_seconds_of_stage(void)
{
    enum stage stage = supervisor.stage;
    if (stage == STAGE_BEFORE_MPI || stage == STAGE_RUNNING)
        return supervisor.stall_limit_seconds;
    double least_seconds = stage == STAGE_GREETING ? 0 : LEAST_MPI_SECONDS;
    return fmax(supervisor.stall_limit_seconds,
                least_seconds + floor(supervisor.size / RANKS_STARTED_PER_SECOND));
}

static void watch_node(struct stillness *stillness)
{
    unsigned steps = 0;
    for (int i = 0; i < node_activity.count; i++) {
        const struct activity *other = &node_activity.slots[i];
        steps += other->steps;
        if (supervisor.rank == 0 && other->alert)
            raise_alert(other->alert, &other->why);
    }
    if (seconds_still(stillness, steps) < stall_seconds_of_stage())
        return;
    if (supervisor.stage == STAGE_MPI_STOPPING)
        abrupt_exit(watch.exit_code);
    raise_alert(ALERT_STALL, NULL);
}

static void watch_deadline_and_device(void)
{
    struct message cause, why;
    double deadline = supervisor.deadline;
    if (deadline > 0 && supervisor.seconds >= deadline) {
        message_set(&why, "no end after %.0f s: a link or a rank has stopped answering",
                    watch.allowed_seconds);
        raise_alert(ALERT_DEADLINE, &why);
    }
    bool (*is_sound)(struct message *) = watch.is_sound;
    if (is_sound && !is_sound(&cause)) {
        message_set(&why, "rank %d on %s: %s", supervisor.rank, supervisor.host, cause.text);
        raise_alert(ALERT_FAULT, &why);
    }
}

static void *keep_watch(void *unused)
{
    struct stillness own = {0}, node = {0};
    while (pass_tick()) {
        watch_attempt(seconds_still(&own, node_activity.own->steps));
        watch_deadline_and_device();
        watch_node(&node);
    }
    if (!watch.is_over)
        end_job(watch.alert, &watch.why);
    return unused;
}

static void *keep_answering(void *unused)
{
    while (supervisor.answers) {
        serve_post();
        clock_sleep(watch.alert ? NAP_SECONDS : POST_SECONDS);
    }
    return unused;
}

static void start_thread(pthread_t *thread, void *(*run)(void *unused))
{
    int error = pthread_create(thread, NULL, run, NULL);
    if (error)
        fault("cannot start a thread: %s", strerror(error));
}

static void enter_stage(enum stage stage)
{
    activity_step();
    supervisor.stage = stage;
}

void supervisor_start(const struct supervision *supervision)
{
    static struct utsname names;
    uname(&names);
    supervisor.host = names.nodename;
    supervisor.rank = supervision->task;
    supervisor.size = supervision->tasks;
    supervisor.save = supervisor.bare_save = supervision->bare_save;
    supervisor.stall_limit_seconds = supervision->stall_limit_seconds;
    supervisor.tick_seconds = fmin(TICK_SHARE * supervisor.stall_limit_seconds, LONGEST_TICK_SECONDS);
    watch.given = *supervision;
    watch.main_thread = pthread_self();
    sem_init(&watch.woken, false, 0);
    fault_set_handler(on_fault);
    start_thread(&watch.watching_thread, keep_watch);
}

/* The job's first messages, during which even an MPI without threads can answer a roll call. A dead link may
   let some ranks through a meeting, but then none through a second. Returns whether all ranks voted yes. */
static bool greet(bool vote)
{
    bool is_unanimous = false;
    supervisor.answers = true;
    activity_begin_wait(AWAITED_COLLECTIVE);
    for (int meeting = 0; meeting < 2; meeting++)
        for (post_begin_meeting(vote); !post_meeting_is_over(&is_unanimous);)
            serve_post();
    activity_end_wait();
    return is_unanimous;
}

void supervisor_start_mpi(void)
{
    enter_stage(STAGE_MPI_STARTING);
    bool has_threads = comm_start_library(watch.given.wants_threads);
    supervisor.rank = comm_rank();
    supervisor.size = comm_size();
    supervisor.host = comm_host_name();
    enter_stage(STAGE_GREETING);
    catch_signals(is_stop_signal, true);
    bool outlives_ranks = greet(watch.given.outlives_ranks); /* The options have not been compared yet. */
    has_threads &= outlives_ranks;
    supervisor.answers = has_threads;
    if (has_threads)
        start_thread(&watch.answering_thread, keep_answering);

    activity_begin_wait(AWAITED_COLLECTIVE);
    if (outlives_ranks) {
        roll_learn_hosts();
        post_set_meetings_apart();
    }
    comm_find_nodes();
    activity_end_wait();
    node_activity_share();
    node_activity.own->rank = supervisor.rank;
    enter_stage(STAGE_RUNNING);
}

/* After a device's failure, the exit handlers of the GPU's runtime may hang or crash. */
void supervisor_stop(int exit_code)
{
    fflush(NULL);
    results_lock();
    supervisor_clear_save();
    results_unlock();
    end_pulses();
    if (atomic_flag_test_and_set(&watch.has_alert))
        await_end();
    catch_signals(is_stop_signal, false);
    watch.exit_code = exit_code;
    enter_stage(STAGE_MPI_STOPPING);
    if (atomic_exchange(&supervisor.answers, false))
        pthread_join(watch.answering_thread, NULL);
    comm_stop();
    if (attempt.has_ever_failed)
        abrupt_exit(exit_code);
    watch.is_over = true;
    sem_post(&watch.woken);
    pthread_join(watch.watching_thread, NULL);
}

void supervisor_poll(bool (*is_sound)(struct message *why))
{
    watch.is_sound = is_sound;
}

/* Rank 0 decides that time is up, or another rank might give up just as the rest finish. */
void supervisor_begin_deadline(double seconds)
{
    watch.allowed_seconds = seconds;
    supervisor.deadline = supervisor.seconds + supervisor.tick_seconds + seconds +
                          (supervisor.rank > 0 ? DEADLINE_GRACE_SECONDS : 0);
    catch_signals(is_crash, true);
}

void supervisor_end_deadline(void)
{
    catch_signals(is_crash, attempt.has_ever_failed);
    supervisor.deadline = 0;
    if (watch.alert)
        await_end();
}

enum breakdown supervisor_attempt(void (*work)(void *context), void *context, struct message *why)
{
    attempt.breakdown = BREAKDOWN_NONE;
    attempt.crash = 0;
    sigaction(INTERRUPT, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    catch_signals(is_crash, true);
    node_activity.while_waiting = comm_size() > 1 ? leave_failed_attempt : NULL;
    activity_step();
    if (sigsetjmp(attempt.way_out, true) == 0) {
        attempt.is_running = true;
        work(context);
        attempt.is_running = false;
    }
    node_activity.while_waiting = NULL;
    if (attempt.breakdown) {
        attempt.has_ever_failed = true;
        explain_attempt(why);
    }
    catch_signals(is_crash, attempt.has_ever_failed);
    node_activity.own->phase = REGION_PROGRAM;
    activity_end_wait();
    return attempt.breakdown;
}
