/* What one result says about the machine, its nodes and its devices, small enough to keep for a year. */
#pragma once

#include "judge/identity.h"

#include "base/message.h"

#include <stdint.h>

/* Short network measurements differ far more between runs than their own errors show. */
#define DEFAULT_RATING_THRESHOLD 0.05
#define DEFAULT_NETWORK_THRESHOLD 0.25

/* With the network's threshold of 25%, the time lost to noise may grow by half a point, or by one on a node.
 */
#define MACHINE_NOISE_OFFSET_PERCENT 2
#define NODE_NOISE_OFFSET_PERCENT 4

struct thresholds {
    double rating, network; /* as shares */
};

enum scope { SCOPE_MACHINE, SCOPE_NODE, SCOPE_DEVICE };
enum aspect { ASPECT_RATING, ASPECT_LINKS, ASPECT_NOISE };

/* A figure, and the settings under which its values can be held against each other. */
struct measure {
    const char *name, *unit, *conditions;
    enum scope scope;
    enum aspect aspect;
    bool higher_is_better;
    bool is_per_rank; /* of the whole job, divided by its ranks */
    int ranks;        /* if not 0, it holds only for jobs of about this size */
    double offset;    /* added before ratios are taken, so that a tiny figure may double */
};

/* The logarithm of a value, with the sign that makes more better. */
double merit_of(const struct measure *measure, double value);
double value_of_merit(const struct measure *measure, double merit);

/* The loss of merit that the threshold allows. */
double allowed_loss(const struct measure *measure, struct thresholds thresholds);

/* A job that lacks a quarter of the ranks still counts as the same. */
static inline bool is_about_as_many(int ranks, int other)
{
    return 4.0 * ranks >= 3.0 * other && 4.0 * other >= 3.0 * ranks;
}

/* What the digests of several results share. It starts as {0}. */
struct catalog {
    struct inventory inventory;
    struct names measure_keys, texts;
    struct measure *measures; /* one for each key */
};

struct reading {
    int measure;
    int seat; /* of the device, or one on the node; NONE for the machine */
    double value;
};

enum result_kind { RESULT_RUN, RESULT_SOLO, RESULT_NET, RESULT_CHECK, RESULT_KINDS };

enum failure {
    FAILURE_CUT_SHORT,
    FAILURE_INVALID,
    FAILURE_DEVICE,
    FAILURE_NODE,
    FAILURE_UNTESTED_NODE,
    FAILURE_CORRUPTION,
    FAILURE_KINDS
};

/* A link's rate depends on the size of its messages, unless they are this large. */
enum { LARGE_LINK_BYTES = 1 << 20 };

struct digest {
    enum result_kind kind;
    json_t *provenance, *plan, *findings;
    const char *transport; /* of an HPCG run's halos and sums, or NULL; the catalog owns it */
    struct seats seats;
    int node_count;
    double link_bytes; /* the message by which links were rated, but at most LARGE_LINK_BYTES */
    int reading_count;
    struct reading *readings;
    bool failures[FAILURE_KINDS];
    uint8_t *seat_failures; /* a bit for each failure of a seat's device or node */
};

void digest_of(struct catalog *catalog, const json_t *result, struct digest *digest);

/* Parses only what a digest holds. For json_decref; NULL with the reason. Several threads may call it. */
json_t *result_read_for_digest(const char *path, struct message *why);

enum { DAY_LENGTH = 10 }; /* of a date, without its time */

const char *digest_date(const struct digest *digest);
const char *digest_host(const struct catalog *catalog, const struct digest *digest, int seat);

/* The line (see inventory_lines) or the host that a reading is of; 0 for the machine. */
int reading_subject(const struct catalog *catalog, const struct digest *digest, const struct reading *reading,
                    const int *lines);

void digest_free(struct digest *digest);
void catalog_free(struct catalog *catalog);
