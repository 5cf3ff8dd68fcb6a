/* Keeps a long measurement from being silent. Only rank 0 prints. */
#pragma once

#include <stdbool.h>

/* With `tells_overrun`, a part that outlasts its seconds says so. */
void progress_begin(const char *part, double seconds, bool tells_overrun);
void progress_end(void);

void progress_show(double share_done);

/* For code that takes long and does not know the share done. Never inside a timed step. */
void progress_tick(void);
