#include "base/fault.h"

#include "base/exit_code.h"
#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void (*fault_handler)(const char *cause);

void fault_set_handler(void (*handler)(const char *cause))
{
    fault_handler = handler;
}

void fault(const char *format, ...)
{
    struct message cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);

    fflush(NULL);
    if (fault_handler)
        fault_handler(cause.text);
    else
        fprintf(stderr, "rochpcg: %s\n", cause.text);
    /* Other threads may be running, so exit handlers are not safe. */
    _Exit(EXIT_CODE_FAULT);
}
