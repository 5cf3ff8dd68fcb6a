#include "render/text.h"

#include "base/figures.h"
#include "base/memory.h"
#include "base/message.h"
#include "results/json_tree.h"

#include <math.h>
#include <string.h>

enum { USUAL_DIGITS = 3 };

/* Spelled as in the JSON, even if it is not UTF-8. */
static struct message text_of_words(const char *words)
{
    json_t *utf8 = tree_text(words);
    struct message text = printable(json_string_value(utf8));
    json_decref(utf8);
    return text;
}

static struct message text_of_cell(const struct column *column, const void *row)
{
    struct message text = {""};
    if (!cell_is_present(column, row))
        return text;
    if (cell_text(column, row))
        return text_of_words(cell_text(column, row));
    double number = cell_number(column, row);
    if (column->type == CELL_INTS) {
        const int *sides = (const int *)((const char *)row + column->offset);
        for (size_t i = 0; i < column->bytes / sizeof *sides; i++)
            message_append(&text, "%s%d", i > 0 ? "x" : "", sides[i]);
    } else if (column->type == CELL_BOOL) {
        message_set(&text, "%s", number != 0 ? column->key : "");
    } else if (column->type != CELL_REAL) {
        message_set(&text, "%.0f", number);
    } else if (number == 0 && column->zero) {
        message_set(&text, "%s", column->zero);
    } else if (isfinite(number)) {
        number *= column->is_share ? 100 : 1;
        message_set(&text, "%s", figure_fixed(number, column->digits ? column->digits : USUAL_DIGITS).text);
    }
    return text;
}

/* With no row, the heading. */
static struct message text_at(const struct column *column, const void *row)
{
    if (row)
        return text_of_cell(column, row);
    struct message heading;
    message_set(&heading, "%s", column->heading);
    if (column->unit)
        message_append(&heading, "(%s)", column->unit);
    return heading;
}

/* Blanks are held back until a cell follows, so that no line ends in them. */
static void print_line(FILE *out, const struct schema *schema, const int *widths, const void *row)
{
    int blanks = 1;
    for (int i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        if (widths[i] == 0)
            continue;
        struct message text = text_at(column, row);
        int padding = widths[i] - (int)strlen(text.text);
        bool is_flush_left = column->words || column->type == CELL_BOOL || column->type == CELL_CHARS ||
                             column->type == CELL_TEXT;
        blanks += is_flush_left ? 0 : padding;
        if (*text.text) {
            fprintf(out, "%*s%s", blanks, "", text.text);
            blanks = 0;
        }
        blanks += 2 + (is_flush_left ? padding : 0);
    }
    fputc('\n', out);
}

/* For memory_free. */
static int *widths_of(const struct table *table, const int *indices, int count)
{
    const struct schema *schema = table->schema;
    int *widths = memory_allocate(schema->column_count, sizeof *widths);
    for (int i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        for (int place = 0; place < count && column->heading; place++) {
            const void *row = table_row(table, indices ? indices[place] : place);
            if (cell_is_present(column, row))
                widths[i] = (int)fmax(widths[i], fmax((double)strlen(text_at(column, row).text),
                                                      (double)strlen(text_at(column, NULL).text)));
        }
    }
    return widths;
}

void table_print_with_notes(FILE *out, const struct table *table, void (*notes)(FILE *out, const void *row))
{
    int *widths = widths_of(table, NULL, table->count);
    for (int place = -1; place < table->count; place++) {
        fputc(' ', out);
        print_line(out, table->schema, widths, place < 0 ? NULL : table_row(table, place));
        if (place >= 0)
            notes(out, table_row(table, place));
    }
    memory_free(widths);
}

void table_print_rows(FILE *out, const struct table *table, const int *indices, int count)
{
    const struct schema *schema = table->schema;
    int *widths = widths_of(table, indices, count);
    if (count > 0)
        print_line(out, schema, widths, NULL);
    for (int place = 0; place < count; place++)
        print_line(out, schema, widths, table_row(table, indices ? indices[place] : place));
    memory_free(widths);
}

void table_print(FILE *out, const struct table *table)
{
    table_print_rows(out, table, NULL, table->count);
}

void findings_print(FILE *stream, const struct findings *findings)
{
    if (findings->count == 0)
        return;
    fputs("Findings\n", stream);
    for (int i = 0; i < findings->count; i++)
        fprintf(stream, "  - %s\n", printable(findings->items[i].text.text).text);
    fputc('\n', stream);
}
