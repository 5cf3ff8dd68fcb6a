#include "trace/filter.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_SLIPS = 40 };

enum block { BLOCK_REGIONS, BLOCK_FILES, BLOCK_NONE };
enum rule { RULE_NONE, RULE_INCLUDE, RULE_EXCLUDE };

static const char *const BEGIN_WORDS[] = {"SCOREP_REGION_NAMES_BEGIN", "SCOREP_FILE_NAMES_BEGIN"};
static const char *const END_WORDS[] = {"SCOREP_REGION_NAMES_END", "SCOREP_FILE_NAMES_END"};

struct parser {
    const char *at, *end;
    int line;
    bool applies_patterns, has_block;
    enum block block;
    enum rule rule;
    bool excluded[BLOCK_NONE][REGION_COUNT]; /* by each kind of block */
    const struct slip_listener *listener;
    struct message *why;
};

static void skip_space_and_comments(struct parser *parser)
{
    for (bool in_comment = false; parser->at < parser->end; parser->at++) {
        char c = *parser->at;
        in_comment = (in_comment || c == '#') && c != '\n' && c != '\r';
        if (!in_comment && !isspace((unsigned char)c))
            return;
        parser->line += c == '\n' || (c == '\r' && (parser->at + 1 == parser->end || parser->at[1] != '\n'));
    }
}

/* A backslash keeps a space or # in the word, and stays there for fnmatch. */
static size_t word_length(const struct parser *parser)
{
    const char *at = parser->at;
    while (at < parser->end && *at != '#' && !isspace((unsigned char)*at))
        at += *at == '\\' && at + 1 < parser->end && (at[1] == ' ' || at[1] == '#' || at[1] == '\\') ? 2 : 1;
    return at - parser->at;
}

static void tell(const struct parser *parser, const struct message *slip)
{
    if (parser->listener)
        parser->listener->hear(parser->listener->context, slip);
}

/* Score-P matches whole paths, but our regions' start at src/. So a pattern may name any folder above that,
   unless it would then match everything, as another program's src/ and a star would. */
static const char *from_source_folder(const char *pattern)
{
    const char *found = NULL;
    for (const char *at = pattern; (at = strstr(at, "/src/")); at++)
        found = at;
    if (!found)
        return NULL;
    bool names_no_folder = strspn(pattern, "*./") > (size_t)(found - pattern);
    return names_no_folder || found[strlen("/src/")] != '*' ? found + 1 : NULL;
}

/* What follows the last folder that is named after this program, which holds src/. */
static const char *below_project_folder(const char *pattern)
{
    const char *found = NULL;
    for (const char *at = pattern; (at = strcasestr(at, "rochpcg")); at++)
        found = strchr(at, '/') ? strchr(at, '/') + 1 : found;
    return found;
}

/* In an absolute pattern, a wildcard folder may stand for all that lies above src/. What follows it must name
   something, unless nothing before it does. */
static bool matches_from_wildcard(const char *pattern, const char *file)
{
    for (const char *at = pattern; *pattern == '/' && (at = strstr(at, "/*")); at++) {
        bool follows_no_name = strspn(pattern, "*/") > (size_t)(at - pattern);
        if ((follows_no_name || isalpha((unsigned char)at[strspn(at, "*/")])) &&
            fnmatch(at + 1, file, 0) == 0)
            return true;
    }
    return false;
}

static bool matches_file(const char *pattern, const char *file)
{
    const char *tails[] = {pattern, from_source_folder(pattern), below_project_folder(pattern)};
    for (size_t i = 0; i < sizeof tails / sizeof *tails; i++)
        if (tails[i] && fnmatch(tails[i], file, 0) == 0)
            return true;
    return matches_from_wildcard(pattern, file);
}

static void apply_pattern(struct parser *parser, const char *pattern)
{
    bool is_file = parser->block == BLOCK_FILES, matched = false;
    for (int region = 0; region < REGION_COUNT; region++) {
        const struct region_info *info = &REGIONS[region];
        if (info->file &&
            (is_file ? matches_file(pattern, info->file) : fnmatch(pattern, info->name, 0) == 0)) {
            parser->excluded[parser->block][region] = parser->rule == RULE_EXCLUDE;
            matched = true;
        }
    }
    if (matched)
        return;
    struct message slip;
    message_set(&slip, "line %d: '%.80s' matches no %s that can be filtered", parser->line, pattern,
                is_file ? "file" : "region");
    tell(parser, &slip);
}

static bool begin_block(struct parser *parser, const char *word)
{
    for (enum block block = BLOCK_REGIONS; block < BLOCK_NONE; block++)
        if (strcmp(word, BEGIN_WORDS[block]) == 0) {
            parser->block = block;
            parser->has_block = true;
            parser->rule = RULE_NONE;
            return true;
        }
    return refuse(parser->why, "line %d: expected %s or %s, not '%.80s'", parser->line,
                  BEGIN_WORDS[BLOCK_REGIONS], BEGIN_WORDS[BLOCK_FILES], word);
}

bool filter_is_keyword(const char *word)
{
    return strncmp(word, "SCOREP_", strlen("SCOREP_")) == 0 || strcmp(word, "INCLUDE") == 0 ||
           strcmp(word, "EXCLUDE") == 0 || strcmp(word, "MANGLED") == 0 || strcmp(word, "DEMANGLED") == 0;
}

static bool take_word(struct parser *parser, const char *word)
{
    if (parser->block == BLOCK_NONE)
        return begin_block(parser, word);
    if (strcmp(word, END_WORDS[parser->block]) == 0)
        parser->block = BLOCK_NONE;
    else if (strncmp(word, "SCOREP_", strlen("SCOREP_")) == 0)
        return refuse(parser->why, "line %d: expected %s, not '%.80s'", parser->line,
                      END_WORDS[parser->block], word);
    else if (strcmp(word, "INCLUDE") == 0)
        parser->rule = RULE_INCLUDE;
    else if (strcmp(word, "EXCLUDE") == 0)
        parser->rule = RULE_EXCLUDE;
    else if (parser->rule == RULE_NONE)
        return refuse(parser->why, "line %d: expected INCLUDE or EXCLUDE, not '%.80s'", parser->line, word);
    else if (parser->applies_patterns && !filter_is_keyword(word)) /* C's names are MANGLED and DEMANGLED */
        apply_pattern(parser, word);
    return true;
}

/* The last block may end with the file, as in Score-P. */
static bool take_words(struct parser *parser)
{
    for (skip_space_and_comments(parser); parser->at < parser->end; skip_space_and_comments(parser)) {
        char word[MAX_PATTERN_BYTES + 1];
        size_t length = word_length(parser);
        if (length > MAX_PATTERN_BYTES)
            return refuse(parser->why, "line %d: a word has more than %d bytes", parser->line,
                          MAX_PATTERN_BYTES);
        memcpy(word, parser->at, length);
        word[length] = '\0';
        parser->at += length;
        if (!take_word(parser, word))
            return false;
    }
    return true;
}

bool filter_parse(const char *text, size_t bytes, struct filter *filter, const struct slip_listener *listener,
                  struct message *why)
{
    if (bytes > MAX_FILTER_BYTES)
        return refuse(why, "it has more than %d MiB", MAX_FILTER_BYTES >> 20);
    if (memchr(text, '\0', bytes))
        return refuse(why, "it holds zero bytes, as UTF-16 does. Save it as ASCII or UTF-8");
    size_t mark_bytes = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    struct parser parser = {
        .at = text + mark_bytes, .end = text + bytes, .line = 1, .block = BLOCK_NONE, .why = why};
    struct parser syntax_only = parser;
    if (!take_words(&syntax_only))
        return false;

    parser.applies_patterns = true;
    parser.listener = listener;
    take_words(&parser);
    if (!parser.has_block)
        tell(&parser, &(struct message){"it holds no rules"});
    for (int region = 0; region < REGION_COUNT; region++)
        filter->excluded[region] =
            parser.excluded[BLOCK_REGIONS][region] || parser.excluded[BLOCK_FILES][region];
    return true;
}

struct slip_printer {
    const char *path;
    bool lists_all;
    int count;
};

static void print_slip(void *context, const struct message *slip)
{
    struct slip_printer *printer = context;
    if (++printer->count > LISTED_SLIPS && !printer->lists_all)
        return;
    struct message text;
    message_set(&text, "warning: the filter %.400s: %s", printer->path, slip->text);
    message_print(&text);
}

static bool read_text(const char *path, struct filter_file *file)
{
    /* Not memory_allocate, which would count it into the problem's peak. */
    *file = (struct filter_file){.text = malloc(MAX_FILTER_BYTES + 1)};
    FILE *stream = file->text ? fopen(path, "r") : NULL;
    if (!stream)
        return false;
    file->bytes = fread(file->text, 1, MAX_FILTER_BYTES + 1, stream);
    int error = ferror(stream) ? errno : 0;
    fclose(stream);
    errno = error;
    return error == 0;
}

bool filter_file_read(const char *path, bool lists_all, struct filter_file *file, struct message *why)
{
    if (!read_text(path, file))
        return refuse(why, "cannot read the filter %.400s: %s", path, strerror(errno));
    struct slip_printer printer = {path, lists_all, 0};
    struct message cause;
    if (!filter_parse(file->text, file->bytes, &file->filter, &(struct slip_listener){print_slip, &printer},
                      &cause))
        return refuse(why, "the filter %.400s: %s", path, cause.text);
    int unlisted = lists_all ? 0 : printer.count - LISTED_SLIPS;
    if (unlisted > 0)
        fprintf(
            stderr,
            "rochpcg: warning: the filter has %d more such pattern%s. rochpcg score -r -f lists them all\n",
            unlisted, plural(unlisted));
    return true;
}

void filter_file_free(struct filter_file *file)
{
    free(file->text);
}
