/* Flattens the network's JSON sections into CSV. */
#include "probes/network/report.h"

#include <string.h>

static void add_lines(json_t *lines, const char *table, json_t *value);

static struct message joined(const char *outer, const char *inner)
{
    struct message name;
    message_set(&name, "%s%s%s", outer, *outer ? "." : "", inner);
    return name;
}

/* An array within a row is a table of its own. */
static void add_cells(json_t *lines, json_t *line, const char *table, const char *prefix, json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct message key = joined(prefix, json_object_iter_key(at));
        json_t *value = json_object_iter_value(at);
        if (json_is_object(value))
            add_cells(lines, line, table, key.text, value);
        else if (json_is_array(value))
            add_lines(lines, joined(table, key.text).text, value);
        else
            json_object_set(line, key.text, value);
    }
}

static void add_lines(json_t *lines, const char *table, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        add_lines(lines, table, json_array_get(value, i));
    if (json_is_object(value)) {
        json_t *line = json_pack("{ss}", "table", table);
        json_array_append_new(lines, line);
        add_cells(lines, line, table, "", value);
    }
}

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

static void print_cell(FILE *stream, const json_t *value)
{
    if (json_is_string(value))
        print_text(stream, json_string_value(value));
    else if (value && !json_is_null(value))
        json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
}

/* With no line, the headings. */
static void print_line(FILE *stream, json_t *columns, const json_t *line)
{
    for (void *first = json_object_iter(columns), *at = first; at; at = json_object_iter_next(columns, at)) {
        if (at != first)
            fputc(',', stream);
        if (line)
            print_cell(stream, json_object_get(line, json_object_iter_key(at)));
        else
            print_text(stream, json_object_iter_key(at));
    }
    fputc('\n', stream);
}

bool net_csv_write(json_t *sections, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    json_t *lines = json_array(), *columns = json_pack("{sn}", "table");
    for (void *at = json_object_iter(sections); at; at = json_object_iter_next(sections, at))
        add_lines(lines, json_object_iter_key(at), json_object_iter_value(at));
    for (size_t i = 0; i < json_array_size(lines); i++)
        json_object_update_missing(columns, json_array_get(lines, i));
    print_line(file.stream, columns, NULL);
    for (size_t i = 0; i < json_array_size(lines); i++)
        print_line(file.stream, columns, json_array_get(lines, i));
    json_decref(columns);
    json_decref(lines);
    return output_file_finish(&file, why);
}
