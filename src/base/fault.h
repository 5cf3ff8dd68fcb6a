/* A failure on one rank that the others cannot know of. Errors that all ranks share go through comm_agree. */
#pragma once

/* Prints the cause and ends the whole job with EXIT_CODE_FAULT. */
void fault(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* Lets comm/ add the rank and host, and stop the other ranks. NULL restores the plain handler. */
void fault_set_handler(void (*handler)(const char *cause));
