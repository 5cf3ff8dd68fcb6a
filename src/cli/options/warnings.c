#include "cli/options/warnings.h"

#include <stdio.h>

struct message *warning(struct warnings *warnings)
{
    int index = warnings->count++;
    return &warnings->items[index < MAX_WARNINGS ? index : MAX_WARNINGS - 1];
}

void warnings_print(const struct warnings *warnings)
{
    for (int i = 0; i < warnings->count && i < MAX_WARNINGS; i++)
        fprintf(stderr, "rochpcg: warning: %s\n", warnings->items[i].text);
    if (warnings->count > MAX_WARNINGS)
        fprintf(stderr, "rochpcg: %d more warnings are left out\n", warnings->count - MAX_WARNINGS);
}
