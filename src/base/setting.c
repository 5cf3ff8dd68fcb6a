#include "base/setting.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { COMPARED_CHARACTERS = 32 };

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

/* B; or K, M, G or T, alone or followed by i, iB or B. Only the last is decimal. NaN for anything else. */
static double unit_bytes(const char *unit, bool always_binary)
{
    const char *prefixes = "KMGT", *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    unit += prefix != NULL;
    bool is_marked = prefix && tolower((unsigned char)*unit) == 'i';
    unit += is_marked;
    if (*unit && strcasecmp(unit, "B") != 0)
        return NAN;
    return prefix ? pow(always_binary || is_marked || !*unit ? 1024 : 1000, (double)(prefix - prefixes + 1))
                  : 1;
}

static bool parse_bytes(const struct option_spec *spec, const char *text, double *number, struct message *why)
{
    const char *unit = read_number(text, false, number);
    *number *= unit ? unit_bytes(unit + strspn(unit, " "), spec->kind == OPTION_BINARY_BYTES) : NAN;
    return (*number >= spec->min && *number <= spec->max) ||
           refuse(why, "is not an amount from %.15g to %.15g bytes%s", spec->min, spec->max,
                  *number > spec->max ? "" : ", written like 64G, 512MiB or 80GB");
}

/* Among words that | separates; -1 if it is none of them. */
static int position_in(const char *words, const char *text)
{
    for (int position = 0; *words; position++) {
        size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncasecmp(text, words, length) == 0)
            return position;
        words += length + (words[length] == '|');
    }
    return -1;
}

/* 0, 1, or -1 if it is no boolean. */
static int truth_of(const char *text)
{
    return position_in("0|1|false|true|no|yes|off|on", text) % 2;
}

static bool parse_choice(const struct option_spec *spec, const char *text, double *number,
                         struct message *why)
{
    *number = position_in(spec->value_name, text);
    if (*number < 0 && truth_of(text) >= 0)
        *number = position_in(spec->value_name, truth_of(text) ? "on" : "off");
    return *number >= 0 || refuse(why, "is not one of %s", spec->value_name);
}

bool option_value_parse(const struct option_spec *spec, const char *text, double *number, struct message *why)
{
    switch (spec->kind) {
    case OPTION_BOOLEAN:
        *number = truth_of(text);
        return *number >= 0 || refuse(why, "is not true or false");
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
    case OPTION_BINARY_BYTES:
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

const char *variable_text(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool variable_read(const struct option_spec *spec, double *number, struct message *why)
{
    const char *text = variable_text(spec->name);
    struct message reason;
    return !text || option_value_parse(spec, text, number, &reason) ||
           refuse(why, "%s='%.80s' %s", spec->name, text, reason.text);
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    int edits[COMPARED_CHARACTERS + 1][COMPARED_CHARACTERS + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(edits[i - 1][j], edits[i][j - 1]) + 1,
                               edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = smaller(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    return edits[a_length][b_length];
}

void suggestion_consider(struct suggestion *best, const char *word, size_t length, const char *name)
{
    int word_length = length < COMPARED_CHARACTERS ? (int)length : COMPARED_CHARACTERS;
    int name_length = (int)strnlen(name, COMPARED_CHARACTERS);
    int edits = count_edits(word, word_length, name, name_length);

    /* --dry for --dry-run, and --memory for --mem. */
    int common_length = smaller(word_length, name_length);
    if (common_length >= 5 && strncmp(word, name, common_length) == 0)
        edits = smaller(edits, 1);
    if (!best->name || edits < best->edits)
        *best = (struct suggestion){name, edits};
}
