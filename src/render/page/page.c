#include "render/page/page.h"

#include "page_parts.h"

/* Only a < can end a script element or open a comment in it, and JSON has one only inside a string. */
static int write_inside_script(const char *text, size_t length, void *stream)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], (FILE *)stream);
    return 0;
}

void page_print(FILE *stream, const json_t *result)
{
    fwrite(page_head, 1, sizeof page_head, stream);
    json_dump_callback(result, write_inside_script, stream, JSON_COMPACT);
    fwrite(page_tail, 1, sizeof page_tail, stream);
}
