/* A check's verdicts: on the terminal, in the JSON, as a list of hosts for a scheduler and as gauges. */
#pragma once

#include "base/message.h"
#include "results/nodes.h"
#include "results/ranks.h"

#include <stdio.h>
#include <time.h>

struct check_report {
    struct check_summary summary;
    struct check_step steps[STEP_COUNT];
    time_t started;
    bool is_emulated;
    int node_count;
    const struct node_row *nodes;      /* failed first; NULL in a plan */
    const struct solo_device *devices; /* in rank order, or NULL */
};

/* With those of the findings that no node's causes tell. */
void check_print(FILE *out, const struct check_report *report, const struct findings *findings);

/* Adds the sections check and nodes. */
void check_store(const struct check_report *report, json_t *result);

/* Each creates or replaces its file. */
bool bad_hosts_write(const struct check_report *report, const char *path, struct message *why);
bool gauges_write(const struct check_report *report, const char *path, struct message *why);
