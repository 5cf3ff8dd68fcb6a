/* Parses only the keys of a JSON text that a reader wants, in a small part of the time that all would take.
 */
#pragma once

#include <jansson.h>

/* A program that saves a result again may write 60.0 as 60, and a large machine's flops as digits that
   overflow an integer. So every number is read as a real. */
enum { JSON_READING = JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL };

/* Each of `lists`, which end with NULL, has paths, as in "format ranks.host". A path passes through lists,
   and keeps all that is below its end. `text` ends with a NUL. For json_decref; NULL if the text is not a
   JSON object. Within what is left out, only quotes and brackets are checked. */
json_t *json_skim(const char *text, size_t length, const char *const *lists);
