/* Tables: what probes fill, the judge reads and renderers draw. A row is a plain struct, and a schema
   describes its members once, for the JSON, the text and the reader of stored results alike. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cell_type {
    CELL_REAL,
    CELL_INT,
    CELL_INT64,
    CELL_SIZE,
    CELL_BOOL,
    CELL_CHARS, /* an array within the row */
    CELL_TEXT,  /* a pointer to text that outlives the row; NULL counts as empty */
    CELL_REALS, /* an array within the row, as is the next */
    CELL_INTS,
    CELL_TEXT_LIST, /* is stored, but neither printed nor loaded */
};

/* Texts of one length, which lie end to end without terminators and outlive the row. */
struct text_list {
    int count;
    size_t length;
    const char *letters;
};

/* When a cell is stored and printed. A cell is unknown if it is NaN, a negative integer or an empty text. */
enum presence { PRESENT_ALWAYS, PRESENT_IF_KNOWN, PRESENT_IF_NONZERO };

enum better { NEITHER_IS_BETTER, MORE_IS_BETTER, LESS_IS_BETTER };

struct column {
    enum cell_type type;
    size_t offset, bytes;
    const char *key;     /* in the JSON row, with dots for objects within it; NULL if it is not stored */
    const char *heading; /* NULL if it is not printed. A flag prints its key where it is set */
    const char *unit;    /* or NULL */
    enum better better;  /* of a figure that may be judged */
    bool is_condition;   /* figures are comparable only between rows that agree in it */
    enum presence presence;
    int digits;                       /* significant ones that are printed; 0 means 3 */
    const char *const *words;         /* of an enum: the name of each value, and then NULL */
    const char *const *flags;         /* the same of each bit, for a set that is stored as a list of names */
    bool (*applies)(const void *row); /* if given, other rows lack the cell */
    bool is_share;                    /* of 1, and printed as a percentage */
    const char *zero;                 /* printed in place of a real 0, or NULL */
};

/* As in {COLUMN(struct size_point, stream_MBps), "stream_MBps", "stream", "MB/s", MORE_IS_BETTER}. */
// clang-format off
#define COLUMN(row, member)                                                                                  \
    _Generic(((row *)0)->member, double: CELL_REAL, int: CELL_INT, unsigned: CELL_INT, int64_t: CELL_INT64,  \
             size_t: CELL_SIZE, bool: CELL_BOOL, char *: CELL_CHARS, const char *: CELL_TEXT,                \
             double *: CELL_REALS, int *: CELL_INTS, struct text_list: CELL_TEXT_LIST),                      \
    offsetof(row, member), .bytes = sizeof(((row *)0)->member) /* NOLINT(bugprone-sizeof-expression) */
// clang-format on

/* What a row tells of. */
enum subject { SUBJECT_JOB, SUBJECT_NODE, SUBJECT_DEVICE, SUBJECT_LINK };

struct schema {
    size_t row_bytes;
    const struct column *columns;
    int column_count;
    const char *key; /* in the result, with dots for sections, as in noise.ranks */
    enum subject subject;
    bool is_single; /* its one row is stored as an object, and not in a list */
};

/* As in {SCHEMA(struct size_point, size_columns), "sweep", SUBJECT_LINK}. */
#define SCHEMA(row, list) sizeof(row), list, .column_count = sizeof(list) / sizeof *(list)

/* It starts as {.schema = ...}. One that is only read may wrap any array of rows. */
struct table {
    const struct schema *schema;
    int count;
    void *rows;
};

/* Returns the copy, which holds until the next row is added. */
void *table_add(struct table *table, const void *row);
void *table_row(const struct table *table, int index);
void table_free(struct table *table);

/* Gives the indices of the rows of greatest cost, worst first, and returns how many: at most `most`. */
int table_worst_rows(const struct table *table, double (*cost_of)(const void *row), int *indices, int most);

const struct column *column_of(const struct schema *schema, const char *key); /* or NULL */

double cell_number(const struct column *column, const void *row);    /* NaN for a text or an array */
const char *cell_text(const struct column *column, const void *row); /* NULL unless a text or a word */
bool cell_is_present(const struct column *column, const void *row);
json_t *cell_json(const struct column *column, const void *row);

/* Adds the table under its key. Where another has rows there already, these gain its columns. */
void table_store(const struct table *table, json_t *result);

/* A cell that the result lacks is unknown, or 0 if it is PRESENT_IF_NONZERO. The rows may point into the
   result. */
struct table table_load(const struct schema *schema, const json_t *result);

/* The same for rows that the caller keeps. Returns how many it has loaded, which is at most `room`. */
void rows_store(const struct schema *schema, const void *rows, int count, json_t *result);
int rows_load(const struct schema *schema, const json_t *result, void *rows, int room);

/* The tables of one result, in the order of their first use. It starts as {0}. */
struct tables {
    int count;
    struct table **items;
    int kept_count;
    void **kept;
};

/* It is added, without rows, if it is new. */
struct table *tables_get(struct tables *tables, const struct schema *schema);

/* Without rows if there is none. */
struct table tables_find(const struct tables *tables, const struct schema *schema);

/* One column of the rows under a key, whichever table has it. */
struct cells {
    struct table table; /* without rows if none has */
    const struct column *column;
};

struct cells tables_cells(const struct tables *tables, const char *table_key, const char *column_key);
double cells_number(struct cells cells, int row); /* NaN if the row or the cell is absent */

/* Takes over a block that rows point into, and returns it. */
void *tables_keep(struct tables *tables, void *block);
const char *tables_keep_text(struct tables *tables, const char *text); /* a copy */

void tables_store(const struct tables *tables, json_t *result);
void tables_free(struct tables *tables);
