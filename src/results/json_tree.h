/* Builds jansson trees. jansson refuses some numbers and texts, which would lose their keys. */
#pragma once

#include "base/message.h"

#include <jansson.h>
#include <stdint.h>

/* Left to itself, jansson drops what it has no memory for. Call before any tree exists. */
void tree_fault_without_memory(void);

/* null if the value is not finite. */
json_t *tree_real(double value);

/* Text that is not UTF-8 has a ? for each byte outside ASCII. */
json_t *tree_text(const char *text);

void tree_put_real(json_t *object, const char *key, double value);
void tree_put_reals(json_t *object, const char *key, const double *values, int count);
void tree_put_integer(json_t *object, const char *key, int64_t value);
void tree_put_text(json_t *object, const char *key, const char *text);

/* Each returns the new, empty child, which its parent owns. */
json_t *tree_put_array(json_t *object, const char *key);
json_t *tree_append_object(json_t *array);
