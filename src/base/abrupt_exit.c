#include "base/abrupt_exit.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char draft[PATH_MAX];
static atomic_bool has_draft;
static atomic_int delayed_exit_code;

void abrupt_exit(int exit_code)
{
    abrupt_exit_remove_draft();
    _Exit(exit_code);
}

static void on_alarm(int number)
{
    (void)number;
    abrupt_exit(delayed_exit_code);
}

void abrupt_exit_after(unsigned seconds, int exit_code)
{
    delayed_exit_code = exit_code;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    alarm(seconds);
}

void abrupt_exit_removes(const char *draft_path)
{
    has_draft = false;
    snprintf(draft, sizeof draft, "%s", draft_path);
    has_draft = true;
}

void abrupt_exit_remove_draft(void)
{
    if (has_draft)
        unlink(draft);
}
