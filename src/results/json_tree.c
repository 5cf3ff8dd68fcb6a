#include "results/json_tree.h"

#include "base/fault.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_or_fault(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        fault("out of host memory for the JSON");
    return block;
}

void tree_fault_without_memory(void)
{
    json_set_alloc_funcs(allocate_or_fault, free);
}

json_t *tree_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *tree_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char *ascii = memory_duplicate(text, strlen(text) + 1, 1);
    for (char *byte = ascii; *byte; byte++)
        if ((unsigned char)*byte > 127)
            *byte = '?';
    string = json_string(ascii);
    memory_free(ascii);
    return string;
}

static json_t *put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0 ? value : NULL;
}

void tree_put_real(json_t *object, const char *key, double value)
{
    put(object, key, tree_real(value));
}

void tree_put_reals(json_t *object, const char *key, const double *values, int count)
{
    json_t *array = tree_put_array(object, key);
    for (int i = 0; i < count; i++)
        json_array_append_new(array, tree_real(values[i]));
}

void tree_put_integer(json_t *object, const char *key, int64_t value)
{
    put(object, key, json_integer(value));
}

void tree_put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, text ? tree_text(text) : json_null());
}

json_t *tree_put_array(json_t *object, const char *key)
{
    return put(object, key, json_array());
}

json_t *tree_append_object(json_t *array)
{
    json_t *object = json_object();
    return json_array_append_new(array, object) == 0 ? object : NULL;
}
