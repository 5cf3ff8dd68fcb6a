#include "cli/options/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { COMPARED_CHARACTERS = 32 };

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
