/* Guards network measurements, which may hang or crash in the very faults that they look for. Between
   deadline_begin and deadline_end, a deadline takes the stall limit's place, and the rescue given here serves
   for faults and crashes too. */
#pragma once

#include "cli/guard/rescue.h"

void deadline_begin(double seconds, struct rescue rescue);

/* Never returns once an alert has been raised. */
void deadline_end(void);

/* For the watcher. Raises the alert when time is up. False if there is no deadline. */
bool deadline_count_tick(void);
double deadline_seconds_left(void); /* 0 if there is none */

/* For ALERT_DEADLINE and ALERT_FAULT. */
void deadline_explain(int alert, struct message *why);
