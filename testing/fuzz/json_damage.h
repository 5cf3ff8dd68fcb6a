/* Damage that leaves JSON well formed, and so gets past the parser. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Removes, repeats or replaces one value somewhere below the root. */
void json_damage(json_t *root, uint64_t *seed);
