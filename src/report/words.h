/* Small helpers for sentences. */
#pragma once

#include "base/message.h"

/* The ending of a counted noun: "" or "s". */
const char *plural(double count);

/* With a ? for each control character, so that outside text cannot steer a terminal or forge a line. */
struct message printable(const char *text);
