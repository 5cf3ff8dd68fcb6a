/* A table with a column of each type. It is in C, since COLUMN is. */
#pragma once

#include "results/table.h"

enum sample_state { SAMPLE_SOUND, SAMPLE_SLOW };

struct sample {
    char host[8];
    const char *note;
    int rank, local[3];
    int64_t rows;
    size_t bytes;
    double mean, error, range[2];
    bool is_late;
    enum sample_state state;
};

extern const struct schema sample_schema, sample_rank_schema;
