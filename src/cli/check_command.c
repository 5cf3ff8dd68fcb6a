/* The check command: a verdict for every node. */
#include "base/fault.h"
#include "check/check.h"
#include "cli/commands.h"
#include "cli/net_options.h"

#include <math.h>

#define DEFAULT_SECONDS 120.0
#define LEAST_STALL_SECONDS 60.0 /* half of it must be enough for a GPU's driver to start */
#define MOST_STALL_SECONDS 1800.0

static const struct option_spec time_options[] = {
    {"--time", OPTION_REAL, "SECONDS", "Time for all steps together (120)", .min = 0.1, .max = 1e6},
    {"--stall-limit", OPTION_REAL, "SECONDS",
     "A device hangs after half of this without progress (--time, from 60 to 1800)", .min = 1, .max = 1e7},
    {0},
};

static const struct option_spec limit_options[] = {
    {"--min-gflops", OPTION_REAL, "X", "Least rating of a device", .max = 1e12},
    {"--min-node-gflops", OPTION_REAL, "X", "Least rating of a node as one job", .max = 1e12},
    {"--min-memory-gbs", OPTION_REAL, "X", "Least read bandwidth of a device", .max = 1e12},
    {"--gpus", OPTION_INTEGER, "N", "GPUs that every node must have", .min = 1, .max = 1024},
    {"--baseline", OPTION_TEXT, "PATH",
     .help = "An earlier result, or a folder of them: each node's own past"},
    {0},
};

static const struct option_spec output_options[] = {
    {"--out", OPTION_TEXT, "DIR", "Folder for the JSON result and the page (default .)", .per_rank = true},
    {"--json", OPTION_TEXT, "FILE", "Path of the JSON result", .per_rank = true},
    {"--bad-hosts", OPTION_TEXT, "FILE", "The failed hosts, separated by commas", .per_rank = true},
    {"--prometheus", OPTION_TEXT, "FILE", "Gauges in Prometheus's text format", .per_rank = true},
    {0},
};

static const struct option_group groups[] = {
    {"Time", time_options},
    {"Limits, besides a node's peers", limit_options},
    {"Limits of the links", link_limit_option_table},
    {"Size (default: well beyond the cache)", size_option_table},
    {"Device", device_option_table},
    {"Output", output_options},
    {"Planning", dry_run_option_table},
    {0},
};

struct check_options {
    struct check_request request;
    bool has_conflict;
    struct message conflict;
};

static struct check_options check_options_read(const struct command_line *line)
{
    struct launch_options launch = launch_options_read(line);
    double seconds = option_given(line, "--time") ? option(line, "--time").number : DEFAULT_SECONDS;
    struct check_options options = {
        .request = {
            .device = launch.device,
            .warnings = *launch.warnings,
            .seconds = seconds,
            .stall_limit_seconds = option_given(line, "--stall-limit")
                                       ? launch.stall_limit_seconds
                                       : fmin(fmax(seconds, LEAST_STALL_SECONDS), MOST_STALL_SECONDS),
            .limits = {option(line, "--min-gflops").number, option(line, "--min-link-gbs").number,
                       option(line, "--max-latency-usec").number, option(line, "--baseline").text,
                       (int)option(line, "--gpus").number, option(line, "--min-node-gflops").number,
                       option(line, "--min-memory-gbs").number},
            .folder = launch.folder,
            .json_path = launch.json_path,
            .bad_hosts_path = option(line, "--bad-hosts").text,
            .prometheus_path = option(line, "--prometheus").text,
            .argc = launch.argc,
            .argv = launch.argv,
        }};
    if (launch.device.transport != TRANSPORT_REQUEST_AUTO)
        message_set(warning(&options.request.warnings), "--transport has no effect: a check uses MPI");
    options.request.device.transport = TRANSPORT_REQUEST_AUTO;
    options.has_conflict = !plan_options_read_size(line, &options.request.plan, &options.conflict);
    bool uses_gpus =
        gpu_backend() && (launch.device.backend == BACKEND_AUTO || launch.device.backend == BACKEND_GPU);
    if (option_given(line, "--gpus") && !uses_gpus)
        options.has_conflict = !refuse(&options.conflict, "--gpus needs the GPU back end, which %s",
                                       gpu_backend() ? "--backend leaves out" : "this build lacks");
    if (line->operand_count > 0)
        options.has_conflict = !refuse(&options.conflict, "check takes only options, not '%.80s'. See --help",
                                       line->operands[0]);
    return options;
}

static int run_dry(const struct check_plan *plan)
{
    const struct check_request *request = plan->request;
    struct message why;
    bool written = true;
    if (comm_rank() == 0 && request->json_path) {
        struct provenance provenance =
            resources_provenance(&plan->run.resources, request->argc, request->argv);
        json_t *root = check_plan_json(plan, &provenance);
        written = tree_write(root, request->json_path, &why);
        json_decref(root);
    }
    if (!comm_agree(written, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    check_plan_announce(plan);
    return EXIT_CODE_OK;
}

static int run(const void *context)
{
    const struct check_options *options = context;
    struct message why = options->conflict;
    if (!comm_agree(!options->has_conflict, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct survey survey = {0};
    struct check_plan plan;
    int exit_code;
    if (!check_plan_make(&options->request, &survey, &plan, &why))
        exit_code = comm_fail(EXIT_CODE_BAD_INPUT, &why);
    else
        exit_code = options->request.plan.dry_run ? run_dry(&plan) : check_run(&plan, &survey);
    if (plan.baseline)
        past_free(plan.baseline);
    return exit_code;
}

static bool conclude_bare(const void *context, const struct message *cut_short, time_t started,
                          json_t *result, struct message *why)
{
    const struct check_options *options = context;
    return check_conclude_bare(&options->request, cut_short, started, result, why);
}

static int start(const struct command_line *line)
{
    struct check_options options = check_options_read(line);
    if (options.request.plan.described.ranks > 0)
        return launch_described(line, run, &options);
    return launch_survey(line, options.request.stall_limit_seconds, run, conclude_bare, &options);
}

const struct command check_command = {
    .name = "check",
    .operands = "",
    .summary = "Test every node's devices, links and noise, and say which nodes to drain.",
    .groups = groups,
    .exit_codes = "0 every node passed, 1 one failed or is untested, 2 bad input, 3 failure at run time.",
    .uses_ranks = true,
    .run = start,
};
