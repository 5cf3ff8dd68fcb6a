/* A failure on one rank that the others cannot know of. Errors that all ranks share go through comm_agree. */
#pragma once

/* Prints the cause and ends the whole job with EXIT_CODE_FAULT. */
void fault(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

typedef void fault_handler(const char *cause);

/* Lets comm/ add the rank and host, and stop the other ranks. NULL restores the plain handler. Returns the
   handler that it replaces. */
fault_handler *fault_set_handler(fault_handler *handler);
