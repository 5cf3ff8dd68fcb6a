/* What one result, stored or live, says of the machine, its nodes and its devices: its figures, settings,
   failures and findings. It is small enough to keep for a year. */
#pragma once

#include "judge/identity.h"
#include "judge/judge.h"

#include "base/message.h"
#include "results/network.h"

#include <stdint.h>

enum aspect { ASPECT_RATING, ASPECT_LINKS, ASPECT_NOISE, ASPECT_GPU_LINKS /* only for a check's baseline */ };

/* A kind of figure, with the conditions under which its values can be held against each other. Its members
   are devices, nodes or links or, for the job, the rows of one class of a table. */
struct metric {
    const char *name, *unit, *conditions;
    enum subject subject;
    enum aspect aspect;
    enum policy_name policy;
    const char *table;   /* of a network table's class: how its name starts, as in "Link rate, host" */
    int buffers;         /* of a link's rate: their kind, plus 1; else 0 */
    int ranks;           /* if not 0, it holds only for jobs of about this size */
    bool is_per_rank;    /* a figure of the whole job, divided by its ranks */
    bool is_of_one_node; /* a single figure of jobs that took one node */
    bool is_of_study;    /* the rating of one of its points */
    bool is_brief;       /* a row is timed so briefly that one stall can make its figure */
};

struct sample {
    int metric;
    int slot;    /* of the device or the link's sender, or the first on the node or in the job */
    int row;     /* the slot of the link's receiver, or the row among the catalog's; or NONE */
    float error; /* the standard error, as a share; NaN if unknown */
    double value;
};

/* What the digests of several results share. It starts as {0}. */
struct catalog {
    /* Two results that a user sets side by side have their single links drawn too. Their plans and the sizes
     * of their messages are no conditions, since the comparison itself tells where they differ. */
    bool is_pair;
    struct inventory inventory;
    struct names metric_keys, texts;
    struct names rows;      /* each in words, and after a line break all that tells it from others */
    struct metric *metrics; /* one for each key */
};

enum result_kind { RESULT_RUN, RESULT_SOLO, RESULT_NET, RESULT_CHECK, RESULT_STUDY, RESULT_KINDS };

/* The first are those of the whole job. */
enum failure {
    FAILURE_CUT_SHORT,
    FAILURE_INVALID,
    FAILURE_CORRUPTION,
    FAILURE_DEVICE,
    FAILURE_NODE,
    FAILURE_UNTESTED_NODE,
    FAILURE_KINDS
};

/* What a result was made with. */
struct setting {
    const char *name;
    const struct schema *schema;
    const char *key;
    enum {
        SETTING_CONDITION, /* results that differ in it are not comparable */
        SETTING_OF_RANKS,  /* follows from their number */
        SETTING_CAUSE,     /* may explain a change */
        SETTING_DETAIL,
    } role;
};

enum { SETTING_COUNT = 18 };
extern const struct setting settings[SETTING_COUNT];

/* Whom a finding accuses: the job, one or two hosts, or the devices in one or two slots. */
struct accusation {
    enum subject subject;
    int one, other; /* NONE, or less for a rank that has no slot */
};

struct past_finding {
    const char *kind, *text;
    enum severity severity;
    double factor;
    struct names hosts;
    int accusation_count;
    struct accusation *accusations;
};

/* The catalog owns its texts. */
struct digest {
    enum result_kind kind;
    const char *date;
    const char *settings[SETTING_COUNT]; /* empty where it lacks one */
    struct slots slots;
    int node_count;
    int *nodes;                                  /* the first slot of each */
    double message_bytes[BUFFER_GPU_STAGED + 1]; /* by which links were rated, or 0 */
    int sample_count;
    struct sample *samples;
    unsigned failures;      /* a bit for each */
    uint8_t *slot_failures; /* the same of a slot's device or node */
    int finding_count;
    struct past_finding *findings;
};

struct digest digest_of(struct catalog *catalog, const struct tables *tables);
void digest_free(struct digest *digest);
void catalog_free(struct catalog *catalog);

/* A job that lacks a quarter of the ranks still counts as the same. */
static inline bool is_about_as_many(int ranks, int other)
{
    return 4.0 * ranks >= 3.0 * other && 4.0 * other >= 3.0 * ranks;
}

/* A step of digest_of: it adds the samples. */
void digest_draw_figures(struct catalog *catalog, const struct tables *tables, struct digest *digest);
