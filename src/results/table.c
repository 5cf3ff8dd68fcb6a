#include "results/table.h"

#include "base/memory.h"
#include "results/json_tree.h"
#include "results/reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void *table_row(const struct table *table, int index)
{
    return (char *)table->rows + (size_t)index * table->schema->row_bytes;
}

void *table_add(struct table *table, const void *row)
{
    table->rows = room_for_one_more(table->rows, table->count, table->schema->row_bytes);
    return memcpy(table_row(table, table->count++), row, table->schema->row_bytes);
}

void table_free(struct table *table)
{
    memory_free(table->rows);
    *table = (struct table){.schema = table->schema};
}

int table_worst_rows(const struct table *table, double (*cost_of)(const void *row), int *indices, int most)
{
    int count = 0;
    for (int index = 0; index < table->count; index++) {
        int place = count;
        count += count < most;
        double cost = cost_of(table_row(table, index));
        for (; place > 0 && cost > cost_of(table_row(table, indices[place - 1])); place--)
            if (place < most)
                indices[place] = indices[place - 1];
        if (place < most)
            indices[place] = index;
    }
    return count;
}

const struct column *column_of(const struct schema *schema, const char *key)
{
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
         column++)
        if (column->key && *column->key == *key && strcmp(column->key, key) == 0)
            return column;
    return NULL;
}

static const void *cell_of(const struct column *column, const void *row)
{
    return (const char *)row + column->offset;
}

double cell_number(const struct column *column, const void *row)
{
    const void *cell = cell_of(column, row);
    switch (column->type) {
    case CELL_REAL:
        return *(const double *)cell;
    case CELL_INT:
        return *(const int *)cell;
    case CELL_INT64:
        return (double)*(const int64_t *)cell;
    case CELL_SIZE:
        return (double)*(const size_t *)cell;
    case CELL_BOOL:
        return *(const bool *)cell;
    default:
        return NAN;
    }
}

const char *cell_text(const struct column *column, const void *row)
{
    const void *cell = cell_of(column, row);
    if (column->words)
        return *(const int *)cell < 0 ? "" : column->words[*(const int *)cell];
    if (column->type == CELL_TEXT)
        return *(const char *const *)cell ? *(const char *const *)cell : "";
    return column->type == CELL_CHARS ? cell : NULL;
}

bool cell_is_present(const struct column *column, const void *row)
{
    if (column->applies && !column->applies(row))
        return false;
    if (column->presence == PRESENT_ALWAYS)
        return true;
    const char *text = cell_text(column, row);
    if (text)
        return *text != '\0';
    double number = cell_number(column, row);
    bool is_known = column->type == CELL_REAL ? !isnan(number) : number >= 0;
    return is_known && (column->presence == PRESENT_IF_KNOWN || number != 0);
}

static size_t array_length(const struct column *column)
{
    return column->bytes / (column->type == CELL_REALS ? sizeof(double) : sizeof(int));
}

static json_t *flags_json(const char *const *names, unsigned flags)
{
    json_t *list = json_array();
    for (int bit = 0; names[bit]; bit++)
        if (flags >> bit & 1)
            json_array_append_new(list, json_string(names[bit]));
    return list;
}

json_t *cell_json(const struct column *column, const void *row)
{
    const void *cell = cell_of(column, row);
    if (cell_text(column, row))
        return tree_text(cell_text(column, row));
    if (column->flags)
        return flags_json(column->flags, *(const unsigned *)cell);
    switch (column->type) {
    case CELL_REAL:
        return tree_real(*(const double *)cell);
    case CELL_BOOL:
        return json_boolean(*(const bool *)cell);
    case CELL_INT64:
        return json_integer(*(const int64_t *)cell);
    case CELL_REALS:
    case CELL_INTS: {
        json_t *array = json_array();
        for (size_t i = 0; i < array_length(column); i++)
            json_array_append_new(array, column->type == CELL_REALS ? tree_real(((const double *)cell)[i])
                                                                    : json_integer(((const int *)cell)[i]));
        return array;
    }
    case CELL_TEXT_LIST: {
        const struct text_list *list = cell;
        json_t *array = json_array();
        for (int i = 0; i < list->count; i++)
            json_array_append_new(array, json_stringn(list->letters + i * list->length, list->length));
        return array;
    }
    default:
        return json_integer((json_int_t)cell_number(column, row));
    }
}

/* Makes the objects on the way. */
static void put_at(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        size_t length = (size_t)(dot - path);
        if (!json_object_getn(object, path, length))
            json_object_setn_new(object, path, length, json_object());
        object = json_object_getn(object, path, length);
    }
    json_object_set_new_nocheck(object, path, value);
}

void table_store(const struct table *table, json_t *result)
{
    const struct schema *schema = table->schema;
    if (schema->is_single && table->count == 0)
        return;
    if (!result_at(result, schema->key))
        put_at(result, schema->key, schema->is_single ? json_object() : json_array());
    json_t *section = result_at(result, schema->key);
    for (int index = 0; index < table->count; index++) {
        json_t *object = schema->is_single ? section : json_array_get(section, index);
        object = object ? object : tree_append_object(section);
        const void *row = table_row(table, index);
        for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
             column++)
            if (column->key && cell_is_present(column, row))
                put_at(object, column->key, cell_json(column, row));
    }
}

static double real_of(const json_t *value, double absent)
{
    return json_is_number(value) ? json_number_value(value) : absent;
}

/* A number that the cell cannot hold counts as absent. */
static double whole_of(const json_t *value, double limit, double absent)
{
    double number = real_of(value, absent);
    return fabs(number) < limit ? number : absent;
}

static int word_of(const char *const *words, const char *text)
{
    for (int index = 0; words[index]; index++)
        if (strcmp(words[index], text) == 0)
            return index;
    return -1;
}

static int flags_of(const char *const *names, const json_t *list)
{
    int flags = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        int bit = name ? word_of(names, name) : -1;
        flags |= bit < 0 ? 0 : 1 << bit;
    }
    return flags;
}

static void load_cell(const struct column *column, const json_t *value, void *cell)
{
    bool is_zero_if_absent = column->presence == PRESENT_IF_NONZERO;
    double absent = is_zero_if_absent ? 0 : -1;
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    switch (column->type) {
    case CELL_REAL:
        *(double *)cell = real_of(value, is_zero_if_absent ? 0 : NAN);
        break;
    case CELL_INT:
        *(int *)cell = column->words   ? word_of(column->words, text)
                       : column->flags ? flags_of(column->flags, value)
                                       : (int)whole_of(value, 0x1p31, absent);
        break;
    case CELL_INT64:
        *(int64_t *)cell = (int64_t)whole_of(value, 0x1p63, absent);
        break;
    case CELL_SIZE:
        *(size_t *)cell = (size_t)fmax(whole_of(value, 0x1p63, 0), 0);
        break;
    case CELL_BOOL:
        *(bool *)cell = json_is_true(value);
        break;
    case CELL_CHARS:
        memcpy(cell, text, strnlen(text, column->bytes - 1));
        break;
    case CELL_TEXT:
        *(const char **)cell = text;
        break;
    case CELL_REALS:
        for (size_t i = 0; i < array_length(column); i++)
            ((double *)cell)[i] = real_of(json_array_get(value, i), NAN);
        break;
    case CELL_INTS:
        for (size_t i = 0; i < array_length(column); i++)
            ((int *)cell)[i] = (int)whole_of(json_array_get(value, i), 0x1p31, absent);
        break;
    case CELL_TEXT_LIST:
        break;
    }
}

struct table table_load(const struct schema *schema, const json_t *result)
{
    const json_t *section = result_at(result, schema->key);
    size_t count = schema->is_single ? json_is_object(section) : json_array_size(section);
    struct table table = {.schema = schema};
    size_t room = 1; /* as table_add expects */
    while (room < count)
        room *= 2;
    table.rows = count > 0 ? memory_allocate(room, schema->row_bytes) : NULL;
    for (size_t index = 0; index < count; index++) {
        const json_t *object = schema->is_single ? section : json_array_get(section, index);
        char *row = table_row(&table, table.count++);
        for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
             column++)
            if (column->key)
                load_cell(column, result_at(object, column->key), row + column->offset);
    }
    return table;
}

void rows_store(const struct schema *schema, const void *rows, int count, json_t *result)
{
    table_store(&(struct table){schema, count, (void *)rows}, result);
}

int rows_load(const struct schema *schema, const json_t *result, void *rows, int room)
{
    struct table table = table_load(schema, result);
    int count = table.count < room ? table.count : room;
    if (count > 0)
        memcpy(rows, table.rows, count * schema->row_bytes);
    table_free(&table);
    return count;
}

static struct table *find(const struct tables *tables, const struct schema *schema)
{
    for (int i = 0; i < tables->count; i++)
        if (tables->items[i]->schema == schema)
            return tables->items[i];
    return NULL;
}

struct table *tables_get(struct tables *tables, const struct schema *schema)
{
    struct table *table = find(tables, schema);
    if (table)
        return table;
    tables->items = room_for_one_more(tables->items, tables->count, sizeof(struct table *));
    return tables->items[tables->count++] =
               memory_duplicate(&(struct table){.schema = schema}, 1, sizeof *table);
}

struct table tables_find(const struct tables *tables, const struct schema *schema)
{
    const struct table *table = find(tables, schema);
    return table ? *table : (struct table){.schema = schema};
}

void *tables_keep(struct tables *tables, void *block)
{
    tables->kept = room_for_one_more(tables->kept, tables->kept_count, sizeof block);
    return tables->kept[tables->kept_count++] = block;
}

const char *tables_keep_text(struct tables *tables, const char *text)
{
    return tables_keep(tables, memory_duplicate(text, strlen(text) + 1, 1));
}

struct cells tables_cells(const struct tables *tables, const char *table_key, const char *column_key)
{
    for (int i = 0; i < tables->count; i++) {
        const struct schema *schema = tables->items[i]->schema;
        if (schema->key && strcmp(schema->key, table_key) == 0 && column_of(schema, column_key))
            return (struct cells){*tables->items[i], column_of(schema, column_key)};
    }
    return (struct cells){0};
}

double cells_number(struct cells cells, int row)
{
    const void *cell_row = row < cells.table.count ? table_row(&cells.table, row) : NULL;
    return cell_row && cell_is_present(cells.column, cell_row) ? cell_number(cells.column, cell_row) : NAN;
}

void tables_store(const struct tables *tables, json_t *result)
{
    for (int i = 0; i < tables->count; i++)
        table_store(tables->items[i], result);
}

void tables_free(struct tables *tables)
{
    for (int i = 0; i < tables->count; i++) {
        table_free(tables->items[i]);
        memory_free(tables->items[i]);
    }
    for (int i = 0; i < tables->kept_count; i++)
        memory_free(tables->kept[i]);
    memory_free(tables->kept);
    memory_free(tables->items);
    *tables = (struct tables){0};
}
