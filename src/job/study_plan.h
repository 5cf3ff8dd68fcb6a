/* Which sizes a study runs on which rank counts, each planned as a run of its own would be. */
#pragma once

#include "job/planning.h"
#include "results/study.h"

enum { MAX_STUDY_VALUES = 64 };

struct study_request {
    struct plan_options plan; /* with the runtime, but without a size */
    struct device_request device;
    int size_count, count_count; /* 0 for the default */
    int sizes[MAX_STUDY_VALUES][3], rank_counts[MAX_STUDY_VALUES];
};

struct study_plan {
    struct study_request request;
    struct resources resources; /* found once, so that a rank has the same device and cores at every point */
    struct layout layout;
    struct warnings warnings;
    enum rules rules;
    struct table steps; /* the same on all ranks */
};

/* False on every rank, with the reason, if the input is bad or no point can run. Collective. */
bool study_plan(const struct study_request *request, const struct warnings *warnings,
                struct study_plan *study, struct message *why);

/* As plan_run, so plan_end must follow. */
bool study_plan_step(const struct study_plan *study, const struct study_step *step,
                     struct planned_run *planned, struct message *why);

/* Rank 0 prints the points, the wall time, the placement and the warnings. Collective. In plan_text.c. */
void study_announce(const struct study_plan *study);

void study_plan_free(struct study_plan *study);
