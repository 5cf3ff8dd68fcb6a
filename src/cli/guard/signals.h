/* Turns signals into alerts. */
#pragma once

#include "base/message.h"

/* After a stop signal the program goes on until the watcher ends it. A thread that has crashed only waits. */
enum signal_kind { SIGNAL_STOP, SIGNAL_CRASH };

void signals_catch(enum signal_kind kind);
void signals_restore(enum signal_kind kind);

bool signal_is_stop(int alert);
void signal_explain(int number, struct message *why);
