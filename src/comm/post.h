/* The supervisor's messages among all the job's ranks. Unless said otherwise, no call waits for another rank.
   Where one library is silent about a lost rank, another reports an error. That is no fault of this rank, so
   a letter that fails is one that never arrives, and a meeting that fails never ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct letter {
    int sender, kind;
    void *content; /* for memory_free */
    size_t bytes;
};

/* Its copy of the content is never freed, so this is for a job that is ending. */
void post_send(int rank, int kind, const void *content, size_t bytes);

/* To rank 0. The next must wait until that rank has taken this one. */
void post_send_watched(int kind, const void *content, size_t bytes);
bool post_is_taken(void);

bool post_receive(struct letter *letter);

/* A barrier with a vote, one at a time. `is_unanimous` may be NULL, and is true only once for each vote. */
void post_begin_meeting(bool vote);
bool post_meeting_is_over(bool *is_unanimous);

/* These two are collective, and wait. After the first, a meeting may be under way during other collective
   calls; before it, one that fails is a fault. The second gives the first and the last rank a new array of
   every rank's record, and the others NULL. */
void post_set_meetings_apart(void);
void *post_gather_at_ends(const void *record, size_t bytes);

/* A rank's host as the launcher knows it, with no message to that rank. Empty without PMIx. */
const char *post_host_by_launcher(int rank);
