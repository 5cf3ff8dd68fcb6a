/* Ends the process while other threads may be running or holding locks, so with no exit handlers. */
#pragma once

/* Safe in a signal handler. */
void abrupt_exit(int exit_code) __attribute__((noreturn));

/* Does so after that time, for last steps that may never return. A later call replaces the earlier one. */
void abrupt_exit_after(unsigned seconds, int exit_code);

/* Names the latest draft, which an abrupt exit must not leave behind. No other file may get that name. */
void abrupt_exit_removes(const char *draft_path);

/* For when other code is about to end the process. */
void abrupt_exit_remove_draft(void);
