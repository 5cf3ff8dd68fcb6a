#include "render/page/page.h"

#include "page_parts.h"

#include <string.h>

/* Only a < can end a script element or open a comment in it, and JSON has one only inside a string. */
static int write_inside_script(const char *text, size_t length, void *stream)
{
    const char *end = text + length;
    for (const char *bracket; (bracket = memchr(text, '<', end - text)); text = bracket + 1)
        fprintf(stream, "%.*s\\u003c", (int)(bracket - text), text);
    if (end - text == 1) /* as most pieces are */
        putc_unlocked(*text, (FILE *)stream);
    else
        fwrite_unlocked(text, 1, end - text, stream);
    return 0;
}

void page_print(FILE *stream, const json_t *result)
{
    fwrite(page_head, 1, sizeof page_head, stream);
    json_dump_callback(result, write_inside_script, stream, JSON_COMPACT);
    fwrite(page_tail, 1, sizeof page_tail, stream);
}
