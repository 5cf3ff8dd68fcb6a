/* Keeps a long measurement from being silent, by calling its observer now and then. */
#pragma once

#include "probes/network/probes.h"

void progress_begin(const struct probe_observer *observer, enum probe_name probe, double seconds);
void progress_end(void);

void progress_show(double share_done);

/* For code that takes long and does not know the share done. Never inside a timed step. */
void progress_tick(void);
