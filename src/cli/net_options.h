/* The options of the net command, and what they make of its settings. */
#pragma once

#include "cli/run_options.h"

extern const struct option_group net_option_groups[];

/* Which `check` takes too. */
extern const struct option_spec link_limit_option_table[];
struct link_limits link_limits_read(const struct command_line *line);

enum buffer_request { BUFFERS_ALL, BUFFERS_HOST, BUFFERS_GPU };

/* A number that was not given is 0. */
struct net_options {
    struct launch_options launch;
    struct plan_options plan; /* only what describes a dry run */
    bool has_conflict;        /* among those options */
    struct message conflict;
    const char *csv_path;
    int part_count;
    const char *const *part_names;
    double seconds, error_limit;
    struct link_limits limits;
    enum pairing pairing;
    enum buffer_request buffers;
    int size[3];
    bool realtime, has_stall_limit;
    unsigned scoped_options; /* a bit for each one given of those that only some parts heed */
    /* With their text, since only the job shows whether they must be refused. */
    struct option_value sample_limits[2], byte_limits[2], link_bytes, between;
};

struct net_options net_options_read(const struct command_line *line);

/* Of the job that a dry run describes, or else of this one. */
int net_options_ranks(const struct net_options *options);

/* The seconds for each part that the operands name, or for all; 0 for the others. */
bool net_options_choose_parts(const struct net_options *options, double seconds[PROBE_COUNT],
                              struct message *why);

/* Overrides the defaults. */
bool net_options_apply(const struct net_options *options, struct network *network, struct message *why);

/* After the options were applied. */
void net_options_warn_of_unused(const struct net_options *options, const struct network *network, int hosts,
                                const double seconds[PROBE_COUNT], struct warnings *warnings);
