/* The health check: a list of probes, its plan, and its run. */
#pragma once

#include "job/survey_setup.h"
#include "judge/nodes.h"
#include "render/check.h"
#include "render/result_files.h"

struct check_request {
    struct plan_options plan; /* may give no size */
    struct device_request device;
    struct warnings warnings;
    double seconds, stall_limit_seconds;
    struct check_limits limits;
    const char *folder, *json_path, *bad_hosts_path, *prometheus_path; /* or NULL */
    int argc;
    char *const *argv;
};

struct inspection;

struct check_probe {
    const char *title, *why_left_out;
    double weight;       /* its share of the time, if all apply */
    double retest_share; /* of that, for each retest of a cause that rests on its timing */
    void (*run)(struct inspection *check, double seconds, bool is_retest);
};

extern const struct check_probe check_probes[STEP_COUNT];

struct check_plan {
    const struct check_request *request;
    struct planned_run run;       /* of each device by itself */
    struct geometry job_geometry; /* of this rank in its node's job */
    const char *size_source;
    int hosts;
    struct gpu_expectation gpus;
    unsigned tests;                  /* of enum node_test: those that apply. On rank 0 */
    bool some_lack_peers;            /* likewise */
    double step_seconds[STEP_COUNT]; /* 0 if it does not apply */
    struct link_forecast links;      /* if they do */
    struct past *baseline;           /* on rank 0, or NULL */
};

/* plan.c. Reads the baseline, looks for the GPUs, and chooses the size and the steps' times. False on every
   rank, with the reason, if the input is bad. The baseline is the caller's to free either way. Collective. */
bool check_plan_make(const struct check_request *request, struct survey *survey, struct check_plan *plan,
                     struct message *why);

/* plan_output.c */
void check_plan_announce(const struct check_plan *plan); /* collective */
struct check_report check_report_of_plan(const struct check_plan *plan);
json_t *check_plan_json(const struct check_plan *plan, const struct provenance *provenance);

/* files.c. Finds out by a trial whether the files can be written, and refuses names that clash. */
bool check_files_prepare(const struct check_request *request, struct result_files *files, time_t started,
                         struct message *why);

/* Each file is tried whatever became of the others, and the first failure is the one told. The first writes
   what a scheduler reads, and so comes first where there may be little time. */
bool check_files_write_lists(const struct check_request *request, const struct check_report *report,
                             struct message *why);

/* bare_result.c. Within a save that has only the supervisor's roll: prints the verdicts, adds them to
   `result` and writes the lists. False, with the reason, if the files' names are refused. */
bool check_conclude_bare(const struct check_request *request, const struct message *cut_short, time_t started,
                         json_t *result, struct message *why);

/* check.c. Takes the steps, and returns the exit code. Collective. */
int check_run(const struct check_plan *plan, struct survey *survey);
