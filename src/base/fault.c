#include "base/fault.h"

#include "base/abrupt_exit.h"
#include "base/exit_code.h"
#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>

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
        message_print(&cause);
    abrupt_exit(EXIT_CODE_FAULT);
}
