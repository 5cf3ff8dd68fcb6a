/* Tables as CSV. A spreadsheet takes no text in it for a formula. */
#pragma once

#include "base/message.h"
#include "results/table.h"

/* One line for each row, and a column for each key that any row has. With `names_tables`, a first column
   holds the key of the row's table. Creates or replaces the file. */
bool csv_write(const struct tables *tables, bool names_tables, const char *path, struct message *why);
