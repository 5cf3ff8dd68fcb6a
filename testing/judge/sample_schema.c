#include "sample_schema.h"

static const char *const states[] = {"sound", "slow", NULL};

static const struct column columns[] = {
    {COLUMN(struct sample, host), "host", "host"},
    {COLUMN(struct sample, local), "local", "size"},
    {COLUMN(struct sample, rows), "rows"},
    {COLUMN(struct sample, bytes), "bytes", "bytes"},
    {COLUMN(struct sample, mean), "rate.mean", "rate", "GB/s", MORE_IS_BETTER, .digits = 4},
    {COLUMN(struct sample, error), "rate.error", "err", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct sample, range), "range"},
    {COLUMN(struct sample, state), "state", "state", .words = states},
    {COLUMN(struct sample, is_late), "late", "", .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct sample, note), "note", "note", .presence = PRESENT_IF_KNOWN},
};
const struct schema sample_schema = {SCHEMA(struct sample, columns), "survey.samples", SUBJECT_NODE};

static const struct column rank_columns[] = {{COLUMN(struct sample, rank), "rank"}};
const struct schema sample_rank_schema = {SCHEMA(struct sample, rank_columns), "survey.samples",
                                          SUBJECT_NODE};
