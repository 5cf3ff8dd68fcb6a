#include "render/csv.h"

#include "results/files.h"

#include <string.h>

/* A spreadsheet would run a cell that starts like a formula, so an apostrophe marks that as text. */
static void print_text(FILE *stream, const char *text)
{
    bool like_formula = *text && strchr("=+-@\t\r\n ", *text);
    if (!like_formula && !strpbrk(text, ",;\"\r\n\t")) {
        fputs(text, stream);
        return;
    }
    fputs(like_formula ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

static bool is_written(const struct column *column, const void *row)
{
    return column->key && column->type != CELL_TEXT_LIST && cell_is_present(column, row);
}

/* The items of a list share a cell, as in 104x104x104. */
static void print_value(FILE *stream, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i == 0 ? "" : json_is_number(json_array_get(value, i)) ? "x" : " ", stream);
        print_value(stream, json_array_get(value, i));
    }
    if (json_is_string(value))
        print_text(stream, json_string_value(value));
    else if (value && !json_is_null(value) && !json_is_array(value))
        json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
}

/* By key, as the JSON result has them. */
static json_t *cells_of(const struct table *table, int index, bool names_tables)
{
    const struct schema *schema = table->schema;
    json_t *cells = names_tables ? json_pack("{ss}", "table", schema->key) : json_object();
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
         column++)
        if (is_written(column, table_row(table, index)))
            json_object_set_new_nocheck(cells, column->key, cell_json(column, table_row(table, index)));
    return cells;
}

/* With no cells, the headings. */
static void print_line(FILE *stream, json_t *keys, const json_t *cells)
{
    for (void *first = json_object_iter(keys), *at = first; at; at = json_object_iter_next(keys, at)) {
        if (at != first)
            fputc(',', stream);
        if (cells)
            print_value(stream, json_object_get(cells, json_object_iter_key(at)));
        else
            print_text(stream, json_object_iter_key(at));
    }
    fputc('\n', stream);
}

bool csv_write(const struct tables *tables, bool names_tables, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    json_t *keys = names_tables ? json_pack("{sn}", "table") : json_object();
    for (int i = 0; i < tables->count; i++)
        for (int row = 0; row < tables->items[i]->count; row++)
            json_object_update_missing_new(keys, cells_of(tables->items[i], row, names_tables));
    print_line(file.stream, keys, NULL);
    for (int i = 0; i < tables->count; i++)
        for (int row = 0; row < tables->items[i]->count; row++) {
            json_t *cells = cells_of(tables->items[i], row, names_tables);
            print_line(file.stream, keys, cells);
            json_decref(cells);
        }
    json_decref(keys);
    return output_file_finish(&file, why);
}
