/* The health check: its plan, its steps, and what rank 0 prints and writes of it. */
#pragma once

#include "check/survey.h"
#include "check/verdicts.h"
#include "probes/links/forecast.h"
#include "render/result_files.h"

struct check_request {
    struct plan_options plan; /* may give no size */
    struct device_request device;
    struct warnings warnings;
    double seconds, stall_limit_seconds;
    struct check_limits limits;
    const char *baseline_path, *folder, *json_path, *bad_hosts_path, *prometheus_path; /* or NULL */
    int argc;
    char *const *argv;
};

struct check_plan {
    const struct check_request *request;
    struct planned_run run;       /* of each device by itself */
    struct geometry job_geometry; /* of this rank in its node's job */
    const char *size_source;
    int hosts;
    int bus_gpus;                    /* on this rank's PCI bus */
    double step_seconds[STEP_COUNT]; /* 0 if it does not apply */
    struct link_forecast links;      /* if they do */
    struct past *baseline;           /* on rank 0, or NULL */
};

/* plan.c. Reads the baseline, looks for the GPUs, and chooses the size and the steps' times. False on every
   rank, with the reason, if the input is bad. The baseline is the caller's to free either way. Collective. */
bool check_plan_make(const struct check_request *request, struct survey *survey, struct check_plan *plan,
                     struct message *why);

/* What rank 0 knows. It changes only under the results' lock. */
struct check_result {
    const struct check_plan *plan;
    struct record record;
    struct solo_device *alone, *together;
    int *bus_gpus;                   /* of each rank */
    double step_seconds[STEP_COUNT]; /* 0 until a step has ended */
    double seconds;
    const char *cut_short; /* why the check did not finish, or NULL */
};

/* check.c. Takes the steps, and returns the exit code. Collective. */
int check_run(const struct check_plan *plan, struct survey *survey);

/* report.c */
const char *step_title(enum step step);
void check_plan_announce(const struct check_plan *plan); /* collective */
json_t *check_plan_json(const struct check_plan *plan, const struct provenance *provenance);
json_t *check_json(const struct check_result *result, const struct nodes *nodes);
void check_print(FILE *out, const struct check_result *result, const struct nodes *nodes);

/* exports.c. Each creates or replaces its file. */
bool bad_hosts_write(const struct nodes *nodes, const char *path, struct message *why);
bool gauges_write(const struct check_result *result, const struct nodes *nodes, const char *path,
                  struct message *why);
