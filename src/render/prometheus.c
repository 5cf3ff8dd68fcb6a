#include "render/prometheus.h"

#include "results/json_tree.h"

#include <math.h>
#include <string.h>

/* The format takes any UTF-8 in a label's value, with three characters escaped. */
static void print_label(FILE *out, const struct column *label, const void *row)
{
    if (!cell_text(label, row)) {
        fprintf(out, "%s=\"%.0f\"", label->key, cell_number(label, row));
        return;
    }
    json_t *utf8 = tree_text(cell_text(label, row));
    fprintf(out, "%s=\"", label->key);
    for (const char *c = json_string_value(utf8); *c; c++) {
        if (strchr("\\\"\n", *c))
            fputc('\\', out);
        fputc(*c == '\n' ? 'n' : *c, out);
    }
    fputc('"', out);
    json_decref(utf8);
}

static void print_sample(FILE *out, const struct schema *schema, const struct column *gauge, const void *row)
{
    fprintf(out, "rochpcg_%s", gauge->key);
    int labels = 0;
    for (const struct column *label = schema->columns; label < schema->columns + schema->column_count;
         label++) {
        if (label->heading)
            continue;
        fputc(labels++ ? ',' : '{', out);
        print_label(out, label, row);
    }
    fprintf(out, "%s %.10g\n", labels ? "}" : "", cell_number(gauge, row));
}

void table_print_gauges(FILE *out, const struct table *table)
{
    const struct schema *schema = table->schema;
    for (const struct column *gauge = schema->columns; gauge < schema->columns + schema->column_count;
         gauge++) {
        if (!gauge->heading)
            continue;
        fprintf(out, "# HELP rochpcg_%s %s\n# TYPE rochpcg_%s gauge\n", gauge->key, gauge->heading,
                gauge->key);
        for (int i = 0; i < table->count; i++)
            if (cell_is_present(gauge, table_row(table, i)) &&
                isfinite(cell_number(gauge, table_row(table, i))))
                print_sample(out, schema, gauge, table_row(table, i));
    }
}
