/* Tables as text, for a terminal or a log. */
#pragma once

#include "results/findings.h"
#include "results/table.h"

#include <stdio.h>

/* A line of headings and one for each row, in columns as wide as they need. A figure that is not known is
   left blank, and a column that no row has is left out. Prints nothing without rows. */
void table_print(FILE *out, const struct table *table);

/* The same of the rows with these indices, in that order. */
void table_print_rows(FILE *out, const struct table *table, const int *indices, int count);

/* The same of all rows, set in by one more blank, and each followed by what `notes` prints of it. */
void table_print_with_notes(FILE *out, const struct table *table, void (*notes)(FILE *out, const void *row));

/* Prints nothing for an empty list. */
void findings_print(FILE *stream, const struct findings *findings);
