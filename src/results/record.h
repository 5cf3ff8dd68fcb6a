/* What rank 0 keeps of any command that measures, and its form as a JSON result. */
#pragma once

#include "machine/provenance.h"
#include "machine/rank_info.h"
#include "results/findings.h"
#include "results/json_tree.h"
#include "results/table.h"

/* Keys may be added within a format, but never renamed or removed. */
enum { RESULT_FORMAT = 1 };

struct record {
    const struct provenance *provenance;
    int rank_count;
    const struct rank_info *ranks; /* in rank order; NULL for a dry run */
    bool is_diagnosed;             /* false for a dry run, or one that was cut short */
    struct findings findings;
    struct tables tables; /* that the probes have filled */
};

/* `provenance`, as it is stored. */
struct provenance_row {
    struct provenance of; /* without argv and started */
    const char *command_line;
    const char *date; /* in UTC, as in 2026-03-01T12:00:00Z */
};

extern const struct schema provenance_schema;

/* Takes over `sections`, which come first and may be NULL. For the caller to release with json_decref. */
json_t *record_json(const struct record *record, json_t *sections);

/* Adds the keys of a judgement to the entry of what rests on it. */
void judgement_put(json_t *entry, const struct judgement *judgement);

/* In UTC, as in 2026-03-01T12:00:00Z. */
void record_put_date(json_t *object, const char *key, time_t moment);
