/* The network's tables in a result, and how their rows fall into classes that are judged apart. */
#pragma once

#include "judge/identity.h"

#include "base/message.h"

enum row_subject {
    ROWS_OF_LINKS,   /* a large job stores only its worst, which say nothing of the median */
    ROWS_OF_CLASSES, /* of links */
    ROWS_OF_SIZES,   /* between a few pairs of ranks */
    ROWS_OF_JOB,     /* their times depend on the number of ranks */
};

struct network_table {
    const char *section, *name, *unit, *value, *error;
    enum row_subject subject;
    bool higher_is_better;
    bool is_curve;      /* over the sizes of messages */
    const char *method; /* rows compare only if this key is the same */
};

enum { NETWORK_TABLES = 10 };
extern const struct network_table network_tables[NETWORK_TABLES];

/* Such as "host, between nodes" or "gpu, nccl allreduce". It starts with the kind of buffers. */
struct message network_row_class(const struct network_table *table, const json_t *row,
                                 const struct seats *seats);

const char *network_row_buffers(const json_t *row);

/* Its size. A collective rounds a power of two down to a multiple of the ranks, which is undone here. */
double network_row_bytes(const json_t *row);
