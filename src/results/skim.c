#include "results/skim.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The paths as nested objects. An empty one ends a path. */
static void add_paths(json_t *root, const char *paths)
{
    for (json_t *branch = root; *paths;) {
        size_t length = strcspn(paths, ". ");
        if (!json_object_getn(branch, paths, length))
            json_object_setn_new(branch, paths, length, json_object());
        branch = paths[length] == '.' ? json_object_getn(branch, paths, length) : root;
        paths += length + (paths[length] != '\0');
    }
}

static char peek(const char **at)
{
    while (**at == ' ' || **at == '\n' || **at == '\t' || **at == '\r')
        ++*at;
    return **at;
}

static bool take(const char **at, char wanted)
{
    bool is_there = peek(at) == wanted;
    *at += is_there;
    return is_there;
}

/* From its opening quote. NULL if it has no end. */
static const char *after_string(const char *at)
{
    for (at = strchr(at + 1, '"'); at; at = strchr(at + 1, '"')) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at + 1;
    }
    return NULL;
}

static const char *after_value(const char *at)
{
    if (*at != '"' && *at != '{' && *at != '[')
        return at + strcspn(at, ",}] \t\r\n");
    size_t depth = 0;
    do {
        at += strcspn(at, "\"{}[]");
        if (*at == '\0')
            return NULL;
        if (*at == '"')
            at = after_string(at);
        else
            depth += strchr("{[", *at++) ? 1 : -1;
    } while (at && depth > 0);
    return at;
}

/* Plain texts and numbers are most of a result, and jansson's parser is slow to start. */
static json_t *parse(const char *begin, const char *end)
{
    size_t length = (size_t)(end - begin);
    if (*begin == '"' && !memchr(begin, '\\', length))
        return json_stringn(begin + 1, length - 2);
    char *stop = NULL;
    double number = *begin >= '0' && *begin <= '9' ? strtod(begin, &stop) : 0;
    return stop == end ? json_real(number) : json_loadb(begin, length, JSON_READING | JSON_DECODE_ANY, NULL);
}

static json_t *skim_value(const char **at, const json_t *wanted, bool is_in_list);

static bool skim_member(const char **at, const json_t *wanted, json_t *object)
{
    const char *end = peek(at) == '"' ? after_string(*at) : NULL, *key = *at + 1;
    if (!end)
        return false;
    *at = end;
    size_t length = (size_t)(end - 1 - key), count = json_object_size(object);
    const json_t *below = json_object_getn(wanted, key, length);
    json_t *value = take(at, ':') ? skim_value(at, below, false) : NULL;
    if (value && below)
        json_object_setn_new_nocheck(object, key, length, value);
    return value && (!below || json_object_size(object) > count);
}

static json_t *skim_items(const char **at, const json_t *wanted)
{
    bool is_list = *(*at)++ == '[';
    json_t *items = is_list ? json_array() : json_object();
    for (bool is_first = true; !take(at, is_list ? ']' : '}'); is_first = false)
        if (!(is_first || take(at, ',')) ||
            !(is_list ? json_array_append_new(items, skim_value(at, wanted, true)) == 0
                      : skim_member(at, wanted, items))) {
            json_decref(items);
            return NULL;
        }
    return items;
}

/* What is not wanted gives null. A list in a list is kept whole, so the paths bound the depth of the
 * recursion. */
static json_t *skim_value(const char **at, const json_t *wanted, bool is_in_list)
{
    char first = peek(at);
    if (json_object_size(wanted) > 0 && (first == '{' || (first == '[' && !is_in_list)))
        return skim_items(at, wanted);
    const char *begin = *at, *end = after_value(begin);
    if (!end || end == begin)
        return NULL;
    *at = end;
    return wanted ? parse(begin, end) : json_null();
}

json_t *json_skim(const char *text, size_t length, const char *const *lists)
{
    json_t *wanted = json_object();
    for (; *lists; lists++)
        add_paths(wanted, *lists);
    const char *at = text;
    json_t *root = peek(&at) == '{' ? skim_items(&at, wanted) : NULL;
    json_decref(wanted);
    if (peek(&at) == '\0' && at == text + length)
        return root;
    json_decref(root);
    return NULL;
}
