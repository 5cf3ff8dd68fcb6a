#include "base/fault.h"

#include "base/exit_code.h"
#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static fault_handler *current_handler;

fault_handler *fault_set_handler(fault_handler *handler)
{
    fault_handler *replaced = current_handler;
    current_handler = handler;
    return replaced;
}

void fault(const char *format, ...)
{
    struct message cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);

    fflush(NULL);
    if (current_handler)
        current_handler(cause.text);
    else
        fprintf(stderr, "rochpcg: %s\n", cause.text);
    /* Other threads may be running, so exit handlers are not safe. */
    _Exit(EXIT_CODE_FAULT);
}
