/* Cuts a JSON text down to the keys that a reader wants. That takes a small part of the time that parsing the
   rest would. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each of `lists`, which end with NULL, has paths, as in "format ranks.host". A path passes through lists,
   and keeps all that is below its end. `text` ends with a NUL, and `kept` has room for as much. Returns the
   length of `kept`, or 0 if the text is not a JSON object. Within what is left out, only quotes and brackets
   are checked. */
size_t json_skim(const char *text, size_t length, const char *const *lists, char *kept);
