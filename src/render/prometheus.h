/* Tables as gauges in Prometheus's text format. */
#pragma once

#include "results/table.h"

#include <stdio.h>

/* Each column with a heading is a gauge: its key, after rochpcg_, is the name and its heading the help. The
   others are the labels. A figure that is not known has no line. */
void table_print_gauges(FILE *out, const struct table *table);
