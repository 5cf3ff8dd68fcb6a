#include "machine/system_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool system_file_text(const char *folder, const char *name, const char *key, char *text, size_t capacity)
{
    char path[PATH_MAX], line[4096];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
        return false;
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    size_t key_length = strlen(key);
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, key_length) == 0;
    fclose(file);
    if (found) {
        const char *value = line + key_length + strspn(line + key_length, " \t:");
        snprintf(text, capacity, "%.*s", (int)strcspn(value, "\n"), value);
    }
    return found;
}

double system_file_number(const char *folder, const char *name, const char *key, double otherwise)
{
    char text[64], *end;
    if (!system_file_text(folder, name, key, text, sizeof text))
        return otherwise;
    double number = strtod(text, &end);
    return end == text ? otherwise : number;
}
