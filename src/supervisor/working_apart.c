/* Keeps ranks that work apart in touch. Each sends rank 0 its records, and a pulse that says whether it still
   works. The last rank's pulse never stops, so that each of the two knows when it last heard from the other.
 */
#include "supervisor/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/activity.h"
#include "comm/comm.h"
#include "comm/post.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* Of the stall limit. A meeting outlasts the time in which a hung device is given up. */
#define PULSE_SHARE 0.1
#define MEETING_SHARE 0.75

#define LAST_RANKS_PULSE_SECONDS 0.25
#define NAP_SECONDS 2e-4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of `apart`, but for its meetings */

static struct apart {
    size_t record_bytes; /* 0 unless the ranks work apart */
    void *unsent_record;
    bool has_ended;

    char *records;         /* on rank 0 */
    double *heard_working; /* when each rank last was; NaN once it has ended */

    int meetings_owed;
    bool waits_no_more;
} apart;

static struct {
    double sent_seconds, taken_seconds;
    unsigned steps;
    bool is_under_way, has_ended;
    atomic_uint taken_count;
} pulse;

void hear_pulse(const struct letter *letter)
{
    pthread_mutex_lock(&lock);
    if (apart.records && letter->kind != LETTER_IDLE && !isnan(apart.heard_working[letter->sender]))
        apart.heard_working[letter->sender] = letter->kind == LETTER_LAST_RECORD ? NAN : supervisor.seconds;
    if (letter->sender == supervisor.size - 1)
        pulse.taken_seconds = clock_seconds();
    if (letter->bytes > 0) {
        results_lock();
        memcpy(apart.records + letter->sender * letter->bytes, letter->content, letter->bytes);
        results_unlock();
    }
    pthread_mutex_unlock(&lock);
}

/* One letter at a time, so that they do not pile up on rank 0. */
void send_pulse(void)
{
    if (supervisor.rank == 0 || supervisor.stage != STAGE_RUNNING || (pulse.is_under_way && !post_is_taken()))
        return;
    pthread_mutex_lock(&lock);
    if (pulse.is_under_way) {
        pulse.taken_seconds = clock_seconds();
        pulse.taken_count++;
    }
    double period = apart.record_bytes ? PULSE_SHARE * supervisor.stall_limit_seconds : INFINITY;
    if (supervisor.rank == supervisor.size - 1 && !pulse.has_ended)
        period = fmin(period, LAST_RANKS_PULSE_SECONDS);
    pulse.is_under_way = apart.unsent_record || clock_seconds() > pulse.sent_seconds + period;
    if (pulse.is_under_way) {
        unsigned steps = node_activity.own->steps;
        bool works = steps != pulse.steps || node_activity.own->awaited != AWAITED_NOTHING;
        if (apart.unsent_record)
            post_send_watched(apart.has_ended ? LETTER_LAST_RECORD : LETTER_RECORD, apart.unsent_record,
                              apart.record_bytes);
        else
            post_send_watched(works ? LETTER_WORKING : LETTER_IDLE, NULL, 0);
        memory_free(apart.unsent_record);
        apart.unsent_record = NULL;
        pulse.steps = steps;
        pulse.sent_seconds = clock_seconds();
    }
    pthread_mutex_unlock(&lock);
}

bool ends_were_just_in_touch(void)
{
    pthread_mutex_lock(&lock);
    double seconds = clock_seconds() - pulse.taken_seconds;
    pthread_mutex_unlock(&lock);
    return seconds < LAUNCHER_SECONDS;
}

void supervisor_keep_in_touch(void)
{
    if (apart.record_bytes && !supervisor.answers) {
        activity_begin_wait(AWAITED_MEETING);
        serve_post();
        activity_end_wait();
    }
}

/* Begins the meetings that are owed, one after another. True when none is left. */
static bool attend(void)
{
    if (!supervisor.answers)
        serve_post();
    for (; post_meeting_is_over(NULL); apart.meetings_owed--) {
        if (apart.meetings_owed == 0)
            return true;
        post_begin_meeting(false);
    }
    return false;
}

void supervisor_begin_apart(void *records, size_t record_bytes)
{
    pthread_mutex_lock(&lock);
    apart = (struct apart){.record_bytes = record_bytes, .records = records};
    apart.heard_working = memory_allocate(records ? supervisor.size : 0, sizeof(double));
    for (int rank = 0; records && rank < supervisor.size; rank++)
        apart.heard_working[rank] = supervisor.seconds;
    pthread_mutex_unlock(&lock);
    comm_job_barrier();
}

static void tell(const void *record, bool is_last)
{
    void *copy = memory_duplicate(record, 1, apart.record_bytes);
    if (supervisor.rank == 0)
        hear_pulse(
            &(struct letter){0, is_last ? LETTER_LAST_RECORD : LETTER_RECORD, copy, apart.record_bytes});
    pthread_mutex_lock(&lock);
    memory_free(supervisor.rank == 0 ? copy : apart.unsent_record);
    apart.unsent_record = supervisor.rank == 0 ? NULL : copy;
    apart.has_ended = is_last;
    pthread_mutex_unlock(&lock);
    attend();
}

void supervisor_tell(const void *record)
{
    activity_begin_wait(AWAITED_MEETING);
    tell(record, false);
    activity_end_wait();
}

void supervisor_meet_working(void (*work)(const void *context), const void *context)
{
    double end = supervisor.seconds + MEETING_SHARE * supervisor.stall_limit_seconds;
    apart.meetings_owed++;
    activity_begin_wait(AWAITED_MEETING);
    while (!attend() && !apart.waits_no_more) {
        apart.waits_no_more = supervisor.seconds > end;
        if (work) {
            activity_end_wait();
            work(context);
            activity_begin_wait(AWAITED_MEETING);
        }
    }
    activity_end_wait();
}

void supervisor_meet(void)
{
    if (apart.record_bytes)
        supervisor_meet_working(NULL, NULL);
    else
        comm_job_barrier();
}

/* On rank 0. Returns whether every rank has ended, and gives up when the only ones that have not are silent.
 */
static bool have_all_ended(void)
{
    int working = 0, silent = 0;
    pthread_mutex_lock(&lock);
    for (int rank = 0; rank < supervisor.size; rank++) {
        working += supervisor.seconds - apart.heard_working[rank] < supervisor.stall_limit_seconds;
        silent += supervisor.seconds - apart.heard_working[rank] >= supervisor.stall_limit_seconds;
    }
    pthread_mutex_unlock(&lock);
    if (silent > 0 && working == 0) {
        /* All others are waiting too, and so can answer a roll call even without threads. */
        bool has_thread = atomic_exchange(&supervisor.answers, true);
        raise_alert(ALERT_SILENCE, NULL);
        if (has_thread)
            await_end();
        for (;; clock_sleep(NAP_SECONDS))
            serve_post();
    }
    return working == 0;
}

/* A rank that has ended comes to every meeting at once, until rank 0 says that it is the last. For the
   others, the wait is progress for as long as rank 0 takes their letters. */
void supervisor_end_apart(const void *last_record)
{
    activity_begin_wait(AWAITED_MEETING);
    tell(last_record, true);
    apart.meetings_owed = 0;
    bool all_have_ended = false;
    for (unsigned taken = pulse.taken_count;; clock_sleep(NAP_SECONDS)) {
        bool is_ready = supervisor.rank > 0 || have_all_ended();
        if (!supervisor.answers)
            serve_post();
        if (post_meeting_is_over(&all_have_ended)) {
            if (all_have_ended)
                break;
            post_begin_meeting(is_ready);
        }
        if (supervisor.rank == 0 ? !is_ready : taken != pulse.taken_count) {
            taken = pulse.taken_count;
            activity_end_wait();
            activity_begin_wait(AWAITED_MEETING);
        }
    }
    pthread_mutex_lock(&lock);
    memory_free(apart.heard_working);
    apart = (struct apart){0};
    pthread_mutex_unlock(&lock);
    activity_end_wait();
}

/* MPI may not be stopped with a letter under way, so rank 0 serves the post until all have been taken. */
void end_pulses(void)
{
    activity_begin_wait(AWAITED_COLLECTIVE);
    for (bool is_under_way = true; is_under_way; clock_sleep(NAP_SECONDS)) {
        pthread_mutex_lock(&lock);
        pulse.has_ended = true;
        is_under_way = pulse.is_under_way;
        pthread_mutex_unlock(&lock);
        attend();
    }
    for (apart.meetings_owed = 1; !attend();)
        clock_sleep(NAP_SECONDS);
    activity_end_wait();
}
