/* The options of the HPCG command. */
#pragma once

#include "cli/launch.h"
#include "job/planning.h"

extern const struct option_group run_option_groups[];
extern const char *const run_operand_options[];

/* For any command that plans a problem: its size, and a dry run. False if those options contradict. */
extern const struct option_spec size_option_table[], dry_run_option_table[];
bool plan_options_read_size(const struct command_line *line, struct plan_options *plan,
                            struct message *conflict);

/* The part of that for a command with only the second table. */
bool plan_options_read_dry_run(const struct command_line *line, struct plan_options *plan,
                               struct message *conflict);

/* Likewise, for the rule set and the reference phase. */
extern const struct option_spec rule_option_table[];
bool plan_options_read_rules(const struct command_line *line, struct plan_options *plan,
                             struct message *conflict);

struct run_options {
    struct launch_options launch;
    struct plan_options plan;
    bool surveys_links;
    double survey_seconds; /* 0 for the default */
    bool has_conflict;     /* options contradict or need each other */
    struct message conflict;
};

struct run_options run_options_read(const struct command_line *line);
