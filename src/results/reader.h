/* Reads a JSON result back. */
#pragma once

#include "base/message.h"

#include <jansson.h>

enum { MAX_RESULT_BYTES = 500000000 };

/* For the caller to release with json_decref. NULL, with the reason, unless the file is a whole result of a
   known format that holds measurements. An old one is upgraded. All its numbers are reals. */
json_t *result_read(const char *path, struct message *why);

/* The same, but quicker: it holds only the plan, the provenance, the findings and these paths, which are
   written as json_skim takes them. */
json_t *result_read_parts(const char *path, const char *parts, struct message *why);

/* What is known of single links takes most of a small job's result. */
#define LINK_PARTS                                                                                           \
    "latency.from latency.to latency.buffers latency.one_way_usec p2p.from p2p.to p2p.buffers p2p.bytes "    \
    "p2p.planned_bytes p2p.time_usec_median p2p.rate_GBps.mean p2p.rate_GBps.error p2p.rate_GBps.median"

/* For many files in turn, since fresh memory for each costs more than reading it. It starts as {0}. */
struct reader {
    char *text; /* all that was read of the last file */
    size_t bytes, room;
    bool is_foreign; /* if it was refused: it never was a result, unlike one that is damaged */
};

json_t *reader_read(struct reader *reader, const char *path, const char *parts, struct message *why);
void reader_free(struct reader *reader);

/* The value at a path such as hpcg.sets, or NULL. */
json_t *result_at(const json_t *root, const char *path);

/* NaN if it is absent or no number. */
double result_number(const json_t *root, const char *path);

/* Empty if it is absent or no text. */
const char *result_text(const json_t *root, const char *path);
