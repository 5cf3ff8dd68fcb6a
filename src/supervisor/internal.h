/* What the supervisor's files share. Any thread or signal handler may raise an alert. The watching thread
   answers the first one, and calls no MPI but to abort. The answering thread trades letters with other ranks.
 */
#pragma once

#include "supervisor/supervisor.h"

#include <stdatomic.h>

#define LAUNCHER_SECONDS 3.0 /* from a rank's end to the launcher's SIGTERM, at most */
enum { SILENT_TICKS = 10 };  /* without a pulse, after which a rank no longer runs */

/* A positive alert is the number of a signal. */
enum { ALERT_NONE = 0, ALERT_FAULT = -1, ALERT_DEADLINE = -2, ALERT_STALL = -3, ALERT_SILENCE = -4 };

enum stage { STAGE_BEFORE_MPI, STAGE_MPI_STARTING, STAGE_GREETING, STAGE_RUNNING, STAGE_MPI_STOPPING };

enum letter_kind {
    LETTER_ALERT,
    LETTER_CALL,
    LETTER_ANSWER,
    LETTER_CALL_THESE,
    LETTER_UNHEARD,
    LETTER_IDLE,
    LETTER_WORKING,
    LETTER_RECORD,
    LETTER_LAST_RECORD,
};

extern struct supervisor {
    double stall_limit_seconds, tick_seconds;
    atomic_int rank, size; /* as the launcher says, until MPI does */
    const char *host;
    _Atomic enum stage stage;
    atomic_bool answers;          /* some thread serves the post */
    _Atomic double seconds;       /* counted in ticks, so a job that is suspended loses one at most */
    _Atomic double deadline;      /* on that clock, or 0 */
    _Atomic double resumed_until; /* soon after the end of a long stop, on the real clock */
    atomic_bool was_signalled;    /* also after the first alert */
    atomic_bool was_called;       /* by rank 0, which is therefore saving */
    atomic_bool stands_in;        /* and answers no call, so that a rank 0 that is woken does not save too */
    struct save save, bare_save;
} supervisor;

/* supervisor.c. The first is safe in a signal handler. `why` is NULL if the alert says it all. */
void raise_alert(int alert, const struct message *why);
_Noreturn void await_end(void);
bool is_main_thread(void);
double stall_seconds_of_stage(void);
bool is_stop_signal(int alert);
struct roll_entry own_roll_entry(void);

/* ending.c */
_Noreturn void end_job(int alert, const struct message *given_why);
int exit_code_after(int alert);
bool results_are_locked_by_this_thread(void);
bool a_rank_of_the_node_is_stopped(void);

/* roll_call.c */
void roll_learn_hosts(void); /* collective */
void serve_post(void);       /* sends, receives and does what is due */
double roll_patience_seconds(void);
bool has_answered_roll(int rank);

/* Has the roll called, appends who is lost, and returns their count. A launcher that has sent SIGTERM leaves
 * about a second. */
int call_roll(bool is_hurried, struct message *why);

/* working_apart.c */
struct letter;
void send_pulse(void);
void hear_pulse(const struct letter *letter);
bool ends_were_just_in_touch(void); /* the first rank and the last */
void end_pulses(void);              /* a barrier */
