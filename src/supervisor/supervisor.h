/* The one owner of signals, stalls, deadlines and lost ranks. When the job cannot go on, it has rank 0 save
   what is known, and ends the job. It runs on threads of its own, so the main thread may be stuck anywhere.
 */
#pragma once

#include "base/fault.h"
#include "base/message.h"

#include <stddef.h>

struct save {
    void (*write)(void *context, const struct message *why); /* or NULL */
    void *context;
    int exit_code; /* unless a stop signal n gives 128 + n */
};

/* The life of a job: see cli/launch.c. */

struct supervision {
    double stall_limit_seconds;
    int task, tasks;     /* as the launcher says */
    bool outlives_ranks; /* so that they may work apart */
    bool wants_threads;  /* of MPI. Without them, lost ranks are found only at the launch and while apart */

    /* For a stall or a lost rank before the command has set a save. The last rank runs it if rank 0 is lost.
     */
    struct save bare_save;
};

void supervisor_start(const struct supervision *supervision);
void supervisor_start_mpi(void);
void supervisor_stop(int exit_code); /* and MPI with it. Collective */

/* Saving. Hold the lock to set the save, and to change what it reads. Once a save has begun, results_lock
   never returns. */

void results_lock(void);
void results_unlock(void);
struct save supervisor_set_save(struct save save); /* only rank 0 writes. Returns the former one */
void supervisor_clear_save(void);                  /* on every rank, when the results are complete */

enum breakdown {
    BREAKDOWN_NONE,
    BREAKDOWN_FAULT,    /* a crash on any thread, or a call of `fault` in an attempt */
    BREAKDOWN_HUNG,     /* no operation of an attempt ended for half of the stall limit */
    BREAKDOWN_DESERTED, /* other ranks kept an attempt waiting for three quarters of it */
    BREAKDOWN_LOST,     /* the evidence singles out this rank or its host as stopped, killed or cut off */
};

struct roll_entry {
    char host[256]; /* empty if it cannot be known */
    enum breakdown breakdown;
    char trouble[256]; /* a clause */
};

/* Within a save: one entry for each rank of the job, or none if the ranks could not be asked. */
const struct roll_entry *supervisor_roll(int *count);

/* For work that may hang or crash in the very faults that it looks for. The deadline takes the stall limit's
   place, and a fault or crash is saved too. The second never returns once the job is being ended. */
void supervisor_begin_deadline(double seconds);
void supervisor_end_deadline(void);

/* For failures that no call reports. It is asked about once a second, and false is a fault. */
void supervisor_poll(bool (*is_sound)(struct message *why));

/* Runs work on a device that may be broken, and comes back whatever the device does, with a clause for the
   reason. Work that fails is left by a long jump: its memory is lost, and neither its communicator nor the
   GPU's runtime may be used again. */
enum breakdown supervisor_attempt(void (*work)(void *context), void *context, struct message *why);

/* Ranks that work apart, of which any may drop out. Each tells rank 0 how it stands, in a record that
   replaces its last. Rank 0 keeps them in `records` under the results' lock. The end comes once rank 0 has
   every last record. If a rank has fallen silent, it ends the job with exit code 1. */
void supervisor_begin_apart(void *records, size_t record_bytes);
void supervisor_tell(const void *record);
void supervisor_keep_in_touch(void); /* between pieces of work, for an MPI without threads */
void supervisor_end_apart(const void *last_record);

/* A barrier of the whole job. Ranks that work apart do without those that have ended, and wait no more once
   they have waited in vain. With the second, they repeat some work for as long as they wait. */
void supervisor_meet(void);
void supervisor_meet_working(void (*work)(const void *context), const void *context);
