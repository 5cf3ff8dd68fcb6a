#include "cli/dat_lines.h"

#include <ctype.h>
#include <string.h>

struct dat_line dat_lines_begin(const char *bytes, const char *end)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    bool marked = end - bytes >= 3 && memcmp(bytes, byte_order_mark, 3) == 0;
    return (struct dat_line){.next = bytes + (marked ? 3 : 0), .end = end};
}

static bool read_integer(const char *word, const char *end, int64_t *value)
{
    const char *digit = word + (*word == '-' || *word == '+');
    if (digit == end)
        return false;
    int64_t magnitude = 0;
    for (; digit < end; digit++) {
        if (!isdigit((unsigned char)*digit))
            return false;
        if (magnitude < INT64_C(100000000000000000))
            magnitude = 10 * magnitude + (*digit - '0');
    }
    *value = *word == '-' ? -magnitude : magnitude;
    return true;
}

static void take_word(struct dat_line *line, const char *word, const char *end)
{
    int64_t value;
    if (read_integer(word, end, &value)) {
        if (line->value_count < 3)
            line->values[line->value_count] = value;
        line->value_count++;
        return;
    }
    for (int i = 0; word + i < end && i + 1 < (int)sizeof line->word; i++)
        line->word[i] = (char)(isprint((unsigned char)word[i]) ? word[i] : '?');
}

bool dat_line_next(struct dat_line *line)
{
    const char *at = line->next, *end = line->end;
    if (at == end)
        return false;
    *line = (struct dat_line){.number = line->number + 1, .end = end};
    while (at < end && *at != '\n' && *at != '\r') {
        const char *word = at;
        while (at < end && !isspace((unsigned char)*at))
            at++;
        if (at == word)
            at++;
        else if (!line->word[0])
            take_word(line, word, at);
    }
    if (end - at >= 2 && at[0] == '\r' && at[1] == '\n')
        at++;
    line->next = at < end ? at + 1 : end;
    return true;
}

bool dat_line_next_with_values(struct dat_line *line)
{
    while (dat_line_next(line))
        if (line->value_count > 0)
            return true;
    return false;
}

bool dat_line_has_bad_number(const struct dat_line *line)
{
    return isdigit((unsigned char)line->word[strspn(line->word, "+-.,;\"'([?")]);
}
