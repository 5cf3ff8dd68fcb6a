/* The kinds of value that options take, and how each is read. */
#pragma once

#include "base/message.h"

enum option_kind {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_CHOICE,       /* one of the words of value_name, as in on|off; the number is its position */
    OPTION_INTEGER,      /* this kind and those below must lie in [min, max] */
    OPTION_INTEGER_LIST, /* separated by commas; the number is how many */
    OPTION_REAL,
    OPTION_PERCENT,  /* 5 or 5% */
    OPTION_FRACTION, /* 0.5 or 50% */
    OPTION_BYTES,    /* 64G, 64GiB, 80GB */
};

struct option_spec {
    const char *name; /* with its dashes; NULL ends a table */
    enum option_kind kind;
    const char *value_name; /* for --help */
    const char *help;
    double min, max;
    char letter;   /* of a short form, such as -t60, or 0 */
    bool per_rank; /* the ranks of a job need not agree on it */
};

/* The reason completes a sentence about the value: "is not a whole number". */
bool option_value_parse(const struct option_spec *spec, const char *text, double *number,
                        struct message *why);

/* An item of a list that option_value_parse has accepted. */
int option_list_item(const char *text, int index);
