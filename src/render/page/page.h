/* The HTML page: one file that holds a JSON result and the script that draws it. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void page_print(FILE *stream, const json_t *result);
