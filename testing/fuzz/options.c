/* The input is a command line without the program's name, in words that tabs or spaces divide. */
#include "cli/commands.h"
#include "cli/net_options.h"
#include "cli/run_options.h"
#include "target.h"

#include <string.h>

static bool plan_benchmark(struct command_line *line, struct message *why)
{
    struct hpcg_dat no_file = {0};
    struct request request;
    struct run_options options = run_options_read(line);
    struct job job = options.plan.described.ranks > 0 ? options.plan.described : (struct job){4, 1};
    *why = options.conflict;
    if (options.has_conflict ||
        !request_merge(&options.plan.problem, &no_file, &request, &line->warnings, why) ||
        !request_lay_out(&request, job, 0, why))
        return false;
    struct geometry geometry = request.geometry;
    require(geometry.grid[0] * geometry.grid[1] * geometry.grid[2] == job.ranks, "the grid holds the ranks");
    for (int axis = 0; axis < 3 && request.memory_fraction == 0; axis++)
        require(geometry.local[axis] >= LEAST_SIDE && geometry.local[axis] % SIDE_STEP == 0,
                "the size is legal");
    return true;
}

static bool plan_measurements(const struct command_line *line, struct message *why)
{
    struct net_options options = net_options_read(line);
    double seconds[PROBE_COUNT];
    struct network network = {.settings = {.rule = {.least = 100, .greatest = 10000},
                                           .least_bytes = 1,
                                           .greatest_bytes = 1 << 20,
                                           .memory_bytes = 1e8},
                              .kind_count = 1};
    if (!net_options_choose_parts(&options, seconds, why) || !net_options_apply(&options, &network, why))
        return false;
    const struct network_settings *settings = &network.settings;
    require(settings->rule.least <= settings->rule.greatest &&
                settings->least_bytes <= settings->greatest_bytes,
            "no range is empty");
    return true;
}

static void parse(const struct command *command, int argc, char *const *argv)
{
    struct command_line line;
    command_line_parse(command, argc, argv, &line);
    struct message why = line.refusal;
    for (const struct option_value *value = line.values; value < line.values + line.value_count; value++)
        require(value->spec->kind < OPTION_INTEGER || value->spec->kind == OPTION_INTEGER_LIST ||
                    (value->number >= value->spec->min && value->number <= value->spec->max),
                "a number lies in its range");
    bool ok = !line.is_refused && (command != &run_command || plan_benchmark(&line, &why)) &&
              (command != &net_command || plan_measurements(&line, &why));
    require(ok || why.text[0], "a refusal has a reason");
    accepted_inputs += ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *argv[MAX_ARGUMENTS + 2] = {"rochpcg"};
    int argc = 1;
    /* Each word has a block of its own, so that the sanitizer sees a read past its end. */
    for (char *rest = text; rest && argc <= MAX_ARGUMENTS;)
        argv[argc++] = strdup(strsep(&rest, " \t"));
    parse(command_named(argv[1]), argc, argv);
    while (argc > 1)
        free(argv[--argc]);
    free(text);
    return 0;
}
