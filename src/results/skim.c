#include "results/skim.h"

#include <jansson.h>
#include <string.h>

struct skimmer {
    const char *at;
    char *kept;
};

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

static char peek(struct skimmer *skimmer)
{
    while (*skimmer->at == ' ' || *skimmer->at == '\n' || *skimmer->at == '\t' || *skimmer->at == '\r')
        skimmer->at++;
    return *skimmer->at;
}

static bool take(struct skimmer *skimmer, char wanted)
{
    bool is_there = peek(skimmer) == wanted;
    skimmer->at += is_there;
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
        return at + strcspn(at, ",}]");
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

static void keep(struct skimmer *skimmer, const char *begin, const char *end)
{
    skimmer->kept = mempcpy(skimmer->kept, begin, end - begin);
}

static bool skim_value(struct skimmer *skimmer, const json_t *wanted, bool is_in_list);

static bool skim_member(struct skimmer *skimmer, const json_t *wanted)
{
    const char *end = peek(skimmer) == '"' ? after_string(skimmer->at) : NULL, *begin = skimmer->at;
    if (!end)
        return false;
    skimmer->at = end;
    if (!take(skimmer, ':'))
        return false;
    const json_t *below = json_object_getn(wanted, begin + 1, end - begin - 2);
    if (below) {
        if (skimmer->kept[-1] != '{')
            *skimmer->kept++ = ',';
        keep(skimmer, begin, end);
        *skimmer->kept++ = ':';
    }
    return skim_value(skimmer, below, false);
}

static bool skim_items(struct skimmer *skimmer, const json_t *wanted)
{
    bool is_list = *skimmer->at == '[';
    char closer = is_list ? ']' : '}';
    *skimmer->kept++ = *skimmer->at++;
    for (bool is_first = true; !take(skimmer, closer); is_first = false) {
        if (!is_first && !take(skimmer, ','))
            return false;
        if (!is_first && is_list)
            *skimmer->kept++ = ',';
        if (!(is_list ? skim_value(skimmer, wanted, true) : skim_member(skimmer, wanted)))
            return false;
    }
    *skimmer->kept++ = closer;
    return true;
}

/* A list in a list is kept whole, so the paths bound the depth of the recursion. */
static bool skim_value(struct skimmer *skimmer, const json_t *wanted, bool is_in_list)
{
    char first = peek(skimmer);
    if (json_object_size(wanted) > 0 && (first == '{' || (first == '[' && !is_in_list)))
        return skim_items(skimmer, wanted);
    const char *begin = skimmer->at, *end = after_value(begin);
    if (!end || end == begin)
        return false;
    if (wanted)
        keep(skimmer, begin, end);
    skimmer->at = end;
    return true;
}

size_t json_skim(const char *text, size_t length, const char *const *lists, char *kept)
{
    struct skimmer skimmer = {text, kept};
    json_t *wanted = json_object();
    for (; *lists; lists++)
        add_paths(wanted, *lists);
    bool is_object = peek(&skimmer) == '{' && skim_items(&skimmer, wanted) && peek(&skimmer) == '\0';
    json_decref(wanted);
    return is_object && skimmer.at == text + length ? skimmer.kept - kept : 0;
}
