/* What holds a machine back, in plain words. */
#pragma once

#include "base/message.h"
#include "machine/rank_info.h"

#include <jansson.h>
#include <stdio.h>

/* The kind that sums up the list, and so stays its last. */
#define FINDING_GAP_TO_LIMIT "gap_to_limit"

enum { LISTED_RANKS = 256 };

/* Counts any number of ranks, and lists the first. */
struct rank_list {
    int count;
    int ranks[LISTED_RANKS];
};

enum judged { NOT_JUDGED, JUDGED_SAME, JUDGED_WITHIN_SCATTER, JUDGED_BETTER, JUDGED_WORSE };

/* A figure beside its reference, as the judge returns it. */
struct judgement {
    enum judged outcome; /* NOT_JUDGED if either is unknown */
    const char *metric, *unit;
    double value, reference;
    double limit;  /* the worst value that is not JUDGED_WORSE */
    double factor; /* how many times worse than the reference */
};

enum severity {
    SEVERITY_NOTE,  /* explains the result, or gives advice */
    SEVERITY_DOUBT, /* the way that the job ran limits what its figures say */
    SEVERITY_FAULT, /* of the machine */
};

extern const char *const severity_names[];

/* What findings_add gives a finding of this kind. */
enum severity severity_of_kind(const char *kind);

struct finding {
    const char *kind; /* a fixed word for scripts, such as slow_link */
    enum severity severity;
    struct judgement judgement; /* that it rests on, if any */
    struct rank_list ranks;
    struct message text;
    int host_count; /* 0 means those of its ranks */
    char (*hosts)[HOST_NAME_BYTES];
    json_t *details; /* more keys for its JSON entry, or NULL; the list owns it */
};

struct findings {
    int count;
    struct finding *items;
};

void rank_list_add(struct rank_list *list, int rank);

/* Of more than LISTED_RANKS ranks, only the first are read. The result holds until the next one is added. */
struct finding *findings_add(struct findings *findings, const char *kind, const int *ranks, int rank_count,
                             const struct message *text);

enum { SPELLED_OUT_CASES = 8 };

/* Copies the first cases of a kind. One more finding tells of the next, and lists the ranks of all the rest.
 */
void findings_add_first(struct findings *findings, const struct findings *cases, const char *kind,
                        int spelled_out);

void finding_add_host(struct finding *finding, const char *host);
void findings_remove(struct findings *findings, const char *kind);
void findings_free(struct findings *findings);
