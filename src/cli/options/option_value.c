#include "cli/options/option_value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define GIB (1024.0 * 1024 * 1024)

static const struct {
    const char *name;
    double bytes;
} units[] = {
    {"", 1},
    {"B", 1},
    {"K", 1024},
    {"KiB", 1024},
    {"kB", 1e3},
    {"M", GIB / 1024},
    {"MiB", GIB / 1024},
    {"MB", 1e6},
    {"G", GIB},
    {"GiB", GIB},
    {"GB", 1e9},
    {"T", GIB * 1024},
    {"TiB", GIB * 1024},
    {"TB", 1e12},
};

/* Returns what follows the number, or NULL. The characters allowed keep out inf, nan and hexadecimal. */
static const char *read_number(const char *text, bool whole, double *number)
{
    char *end;
    *number = strtod(text, &end);
    size_t length = end - text;
    return length > 0 && length <= strspn(text, whole ? "+-0123456789" : "+-0123456789.eE") ? end : NULL;
}

static bool check_range(const struct option_spec *spec, double number, struct message *why)
{
    if (number < spec->min)
        return refuse(why, "must be at least %.15g", spec->min);
    return number <= spec->max || refuse(why, "must be at most %.15g", spec->max);
}

static bool parse_number(const struct option_spec *spec, const char *text, double *number,
                         struct message *why)
{
    bool whole = spec->kind == OPTION_INTEGER;
    const char *rest = read_number(text, whole, number);
    if (!rest || (*rest && (spec->kind != OPTION_PERCENT || strcmp(rest, "%") != 0)))
        return refuse(why, "is not a %s", whole ? "whole number" : "plain number, such as 60 or 0.5");
    return check_range(spec, *number, why);
}

static bool parse_list(const struct option_spec *spec, const char *text, double *count, struct message *why)
{
    for (int items = 1;; items++) {
        double item;
        const char *rest = read_number(text, true, &item);
        if (!rest || (*rest && *rest != ','))
            return refuse(why, "is not a whole number or a list of them, such as 0,1");
        if (!check_range(spec, item, why))
            return false;
        *count = items;
        if (!*rest)
            return true;
        text = rest + 1;
    }
}

static bool parse_fraction(const struct option_spec *spec, const char *text, double *number,
                           struct message *why)
{
    const char *rest = read_number(text, false, number);
    if (rest && strcmp(rest, "%") == 0)
        *number /= 100;
    else if (!rest || *rest)
        *number = NAN;
    return (*number >= spec->min && *number <= spec->max) ||
           refuse(why, "is not a share from %g%% to %g%%, written like 0.5 or 50%%", 100 * spec->min,
                  100 * spec->max);
}

static bool parse_bytes(const struct option_spec *spec, const char *text, double *number, struct message *why)
{
    const char *unit = read_number(text, false, number);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++)
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0) {
            *number *= units[i].bytes;
            if (*number >= spec->min && *number <= spec->max)
                return true;
        }
    return refuse(why, "is not an amount from %.15g to %.15g bytes, written like 64G, 512MiB or 80GB",
                  spec->min, spec->max);
}

static bool parse_choice(const struct option_spec *spec, const char *text, double *number,
                         struct message *why)
{
    const char *word = spec->value_name;
    for (int position = 0; *word; position++) {
        size_t length = strcspn(word, "|");
        *number = position;
        if (strlen(text) == length && strncasecmp(text, word, length) == 0)
            return true;
        word += length + (word[length] == '|');
    }
    return refuse(why, "is not one of %s", spec->value_name);
}

bool option_value_parse(const struct option_spec *spec, const char *text, double *number, struct message *why)
{
    switch (spec->kind) {
    case OPTION_CHOICE:
        return parse_choice(spec, text, number, why);
    case OPTION_INTEGER:
    case OPTION_REAL:
    case OPTION_PERCENT:
        return parse_number(spec, text, number, why);
    case OPTION_INTEGER_LIST:
        return parse_list(spec, text, number, why);
    case OPTION_FRACTION:
        return parse_fraction(spec, text, number, why);
    case OPTION_BYTES:
        return parse_bytes(spec, text, number, why);
    default:
        *number = 1;
        return true;
    }
}

int option_list_item(const char *text, int index)
{
    for (; index > 0; index--)
        text += strcspn(text, ",") + 1;
    return (int)strtol(text, NULL, 10);
}
