#include "report/words.h"

#include <ctype.h>
#include <stddef.h>

const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

struct message printable(const char *text)
{
    struct message shown = {""};
    const unsigned char *byte = (const unsigned char *)text;
    for (size_t length = 0; *byte && length + 1 < sizeof shown.text; length++) {
        /* Terminals obey U+0080 to U+009F too. */
        bool is_wide_control = byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] <= 0x9f;
        shown.text[length] = (char)(is_wide_control || iscntrl(*byte) ? '?' : *byte);
        byte += is_wide_control ? 2 : 1;
    }
    return shown;
}
