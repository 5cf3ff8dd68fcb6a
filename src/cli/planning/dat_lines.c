#include "cli/planning/dat_lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\v\f"
#define LINE_ENDS "\r\n"

struct dat_line dat_lines_begin(const char *text)
{
    size_t length = strlen(BYTE_ORDER_MARK);
    return (struct dat_line){.next = text + (strncmp(text, BYTE_ORDER_MARK, length) == 0 ? length : 0)};
}

/* False once a word is no value. */
static bool take_word(struct dat_line *line, const char *word, size_t length)
{
    char *end;
    long long value = strtoll(word, &end, 10);
    if (end == word + length) {
        if (line->value_count < 3)
            line->values[line->value_count] = value;
        line->value_count++;
        return true;
    }
    for (size_t i = 0; i < length && i + 1 < sizeof line->word; i++)
        line->word[i] = (char)(isprint((unsigned char)word[i]) ? word[i] : '?');
    return false;
}

bool dat_line_next(struct dat_line *line)
{
    const char *at = line->next;
    if (!*at)
        return false;
    *line = (struct dat_line){.number = line->number + 1};
    for (;;) {
        at += strspn(at, BLANKS);
        size_t length = strcspn(at, BLANKS LINE_ENDS);
        if (length == 0 || !take_word(line, at, length))
            break;
        at += length;
    }
    at += strcspn(at, LINE_ENDS);
    line->next = at + (strncmp(at, "\r\n", 2) == 0 ? 2 : *at != '\0');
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
