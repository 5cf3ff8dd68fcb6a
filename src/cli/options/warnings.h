/* Doubts about input that is accepted. They are held back, so that an error stands alone. Plain data. */
#pragma once

#include "base/message.h"

enum { MAX_WARNINGS = 12 };

struct warnings {
    int count; /* past MAX_WARNINGS, each takes the place of the last */
    struct message items[MAX_WARNINGS];
};

/* The place for one more, as in message_set(warning(warnings), ...). */
struct message *warning(struct warnings *warnings);

void warnings_print(const struct warnings *warnings);
