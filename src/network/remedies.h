/* Settings of the calling thread or its process that may lessen the operating system's interruptions. */
#pragma once

#include "network/results.h"

/* apply changes nothing if it refuses. undo restores what the last apply found. */
struct remedy_method {
    const char *name;
    bool (*apply)(const struct network_settings *settings, struct message *why);
    void (*undo)(void);
};

extern const struct remedy_method remedy_methods[REMEDY_COUNT];
