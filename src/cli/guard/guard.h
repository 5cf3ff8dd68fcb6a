/* Saves what has been measured when a job cannot go on. A thread on each rank, the watcher, waits for an
   alert from signals.h, stall.h or deadline.h, and calls no MPI but to abort. A rank in trouble says why and
   then only waits, since its end would make the launcher kill rank 0. Rank 0 runs the rescue of rescue.h, and
   ends the job. */
#pragma once

#include "cli/options/command_line.h"

/* --stall-limit. */
extern const struct option_spec guard_options[];

/* Collective. Between them, a stop signal n gives exit code 128 + n, and a stall is a fault. */
void guard_open(const struct command_line *line);
void guard_close(void);
