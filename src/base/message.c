#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void message_set(struct message *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message->text, sizeof message->text, format, arguments);
    va_end(arguments);
}

void message_append(struct message *message, const char *format, ...)
{
    size_t used = strlen(message->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message->text + used, sizeof message->text - used, format, arguments);
    va_end(arguments);
}

void message_print(const struct message *message)
{
    fprintf(stderr, "rochpcg: %s\n", message->text);
}

bool refuse(struct message *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return false;
}
