#include "cli/run_options.h"

#include <math.h>

/* The short forms are those of Intel's HPCG. */
const struct option_spec size_option_table[] = {
    {"--nx", OPTION_INTEGER, "N", "Size on each rank: multiples of 8, at least 16", .max = MAX_DAT_VALUE,
     .letter = 'x'},
    {"--ny", OPTION_INTEGER, "N", "A side left out takes the largest one given", .max = MAX_DAT_VALUE,
     .letter = 'y'},
    {"--nz", OPTION_INTEGER, "N", "With --pz it may differ between ranks", .max = MAX_DAT_VALUE,
     .letter = 'z', .per_rank = true},
    {"--n", OPTION_INTEGER, "N", "Each side that is left out", .max = MAX_DAT_VALUE, .letter = 'n'},
    {"--mem", OPTION_FRACTION, "FRACTION", "Pick the size that fills this share of memory (0.5 or 50%)",
     .min = 1e-6, .max = 1},
    {0},
};

static const struct option_spec input_options[] = {
    {"--rt", OPTION_REAL, "SECONDS", "Runtime; 0 gives one set, and an official run needs 1800",
     .max = MAX_RUNTIME_SECONDS, .letter = 't'},
    {"--dat", OPTION_TEXT, "FILE", .help = "Input file; without a size, ./hpcg.dat is read"},
    {0},
};

static const struct option_spec grid_options[] = {
    {"--npx", OPTION_INTEGER, "N", "Ranks in x; those left out, or 0, are chosen to fit", .max = MAX_RANKS},
    {"--npy", OPTION_INTEGER, "N", "Ranks in y", .max = MAX_RANKS},
    {"--npz", OPTION_INTEGER, "N", "Ranks in z", .max = MAX_RANKS},
    {"--pz", OPTION_INTEGER, "K", "Give the first K layers of ranks another depth; 0 is off",
     .max = MAX_RANKS},
    {"--zl", OPTION_INTEGER, "N", "nz of those layers", .max = MAX_DAT_VALUE},
    {"--zu", OPTION_INTEGER, "N", "nz of the others", .max = MAX_DAT_VALUE},
    {"--allow-idle", OPTION_FLAG, .help = "Use the most whole nodes that have a legal grid"},
    {0},
};

const struct option_spec rule_option_table[] = {
    {"--strict", OPTION_FLAG, .help = "Change only layout and order: read every term, fuse nothing"},
    {"--vendor", OPTION_FLAG, .help = "Take the shortcuts of the vendors' published codes"},
    {"--verify", OPTION_CHOICE, "host", .help = "Run the reference phase on the reference back end"},
    {0},
};

static const struct option_spec unrated_options[] = {
    {"--tol", OPTION_REAL, "X", "Use this tolerance and skip validation; the run is not valid", .max = 1e300},
    {"--solo", OPTION_FLAG, .help = "Rate every device by itself, all at once; gives no HPCG rating"},
    {0},
};

static const struct option_spec link_survey_options[] = {
    {"--no-net", OPTION_FLAG, .help = "Leave out the link survey"},
    {"--net-time", OPTION_REAL, "SECONDS", "Its time (default: a tenth of the runtime, and at most 10)",
     .min = LEAST_NET_SECONDS, .max = MAX_NET_SECONDS},
    {0},
};

static const struct option_spec output_options[] = {
    {"--out", OPTION_TEXT, "DIR", "Folder for the output files (default .)", .per_rank = true},
    {"--json", OPTION_TEXT, "FILE", "Path of the JSON result", .per_rank = true},
    {"--print-report", OPTION_FLAG, .help = "Print HPCG's report on standard output too", .per_rank = true},
    {0},
};

const struct option_spec dry_run_option_table[] = {
    {"--dry-run", OPTION_FLAG, .help = "Check the input, print the plan and stop"},
    {"--ranks", OPTION_INTEGER, "N", "Plan for a job of N ranks, without a launcher", .min = 1,
     .max = MAX_RANKS},
    {"--ranks-per-node", OPTION_INTEGER, "N", "Its ranks on each node (default 1)", .min = 1, .max = 4096},
    {"--device-memory", OPTION_BYTES, "SIZE",
     "Its memory per GPU, or per node on CPUs (81559MiB, or a label's 80GB)", .min = 1e6, .max = 1e15},
    {0},
};

const struct option_group run_option_groups[] = {
    {"Size", size_option_table},
    {"Runtime and input file", input_options},
    {"Process grid", grid_options},
    {"Device", device_option_table},
    {"Method", rule_option_table},
    {"Runs without a score", unrated_options},
    {"Link survey, with two or more ranks", link_survey_options},
    {"Faults", fault_option_table},
    {"Output", output_options},
    {"Planning", dry_run_option_table},
    {0},
};

const char *const run_operand_options[] = {"--nx", "--ny", "--nz", "--rt", NULL};

struct exclusion {
    const char *one, *other, *reason;
};

static bool check_exclusions(const struct command_line *line, const struct exclusion *table,
                             struct message *why)
{
    for (const struct exclusion *pair = table; pair->one; pair++)
        if (option_given(line, pair->one) && option_given(line, pair->other))
            return refuse(why, "%s and %s exclude each other: %s", pair->one,
                          pair->other + (option(line, pair->other).from_operand ? 2 : 0), pair->reason);
    return true;
}

static bool check_size_conflicts(const struct command_line *line, struct message *why)
{
    static const struct exclusion exclusions[] = {
        {"--mem", "--nx", "both set the size"},
        {"--mem", "--ny", "both set the size"},
        {"--mem", "--nz", "both set the size"},
        {"--mem", "--n", "both set the size"},
        {0},
    };
    if (option_given(line, "--n") && option(line, "--nx").from_operand)
        return refuse(why, "-n gives the size, so '%.80s' cannot. A runtime goes after -t",
                      option(line, "--nx").text);
    return check_exclusions(line, exclusions, why);
}

bool plan_options_read_rules(const struct command_line *line, struct plan_options *plan,
                             struct message *conflict)
{
    static const struct exclusion exclusions[] = {{"--strict", "--vendor", "each names a rule set"}, {0}};
    plan->has_rules = option_given(line, "--strict") || option_given(line, "--vendor");
    plan->rules = option_given(line, "--strict") ? RULES_STRICT : RULES_VENDOR;
    plan->verify_on_host = option_given(line, "--verify");
    struct device_request device = launch_options_read(line).device;
    const struct backend *backend = requested_backend(&device);
    if (option_given(line, "--vendor") && backend && !backend->shortcuts)
        return refuse(conflict,
                      "--vendor and --backend=%s exclude each other: that back end has no shortcuts",
                      backend->name);
    return check_exclusions(line, exclusions, conflict);
}

static bool check_conflicts(const struct command_line *line, struct message *why)
{
    static const struct exclusion exclusions[] = {
        {"--no-net", "--net-time", "one leaves out the sweep that the other gives time"},
        {"--tol", "--verify", "--tol skips the reference phase"},
        {"--solo", "--net-time", "a solo run has no link sweep"},
        {"--solo", "--print-report", "a solo run has no HPCG report"},
        {"--solo", "--npx", "each rank has a problem of its own"},
        {"--solo", "--npy", "each rank has a problem of its own"},
        {"--solo", "--npz", "each rank has a problem of its own"},
        {"--solo", "--allow-idle", "each rank has a problem of its own"},
        {"--solo", "--pz", "each rank has a problem of its own"},
        {0},
    };
    if (option_given(line, "--mem") && option(line, "--pz").number > 0)
        return refuse(why, "--mem and --pz exclude each other: both set the size");
    return check_exclusions(line, exclusions, why);
}

static struct optional_int int_of(struct option_value value)
{
    return (struct optional_int){value.text != NULL, (int)value.number};
}

static struct job described_job(struct option_value ranks, struct option_value ranks_per_node)
{
    double per_node = fmax(1, ranks_per_node.number), all = ranks.text ? ranks.number : per_node;
    return (struct job){(int)all, (int)fmin(all, per_node)};
}

/* By how much a size would be larger if its GB meant GiB. */
static double doubt_of(struct option_value size)
{
    const struct option_spec binary = {"", OPTION_BINARY_BYTES, .max = INFINITY};
    double bytes;
    struct message unused;
    return size.text && option_value_parse(&binary, size.text, &bytes, &unused) ? bytes / size.number - 1 : 0;
}

bool plan_options_read_dry_run(const struct command_line *line, struct plan_options *plan,
                               struct message *conflict)
{
    plan->dry_run = option_given(line, "--dry-run");
    plan->device_bytes = option(line, "--device-memory").number;
    plan->memory_doubt = doubt_of(option(line, "--device-memory"));
    struct option_value ranks = option(line, "--ranks"), ranks_per_node = option(line, "--ranks-per-node");
    if (plan->dry_run && (ranks.text || ranks_per_node.text || plan->device_bytes > 0))
        plan->described = described_job(ranks, ranks_per_node);
    for (const struct option_spec *spec = dry_run_option_table; spec->name && !plan->dry_run; spec++)
        if (option_given(line, spec->name))
            return refuse(conflict, "%s describes a job for --dry-run. A real run takes it from its launch",
                          spec->name);
    return true;
}

static struct optional_int side_of(const struct command_line *line, const char *name)
{
    return int_of(option(line, option_given(line, name) ? name : "--n"));
}

bool plan_options_read_size(const struct command_line *line, struct plan_options *plan,
                            struct message *conflict)
{
    struct problem_options *problem = &plan->problem;
    problem->size[0] = side_of(line, "--nx");
    problem->size[1] = side_of(line, "--ny");
    problem->size[2] = side_of(line, "--nz");
    problem->nz_is_implied = option(line, "--nz").from_operand || !option_given(line, "--nz");
    problem->memory_fraction = option(line, "--mem").number;
    return plan_options_read_dry_run(line, plan, conflict) && check_size_conflicts(line, conflict);
}

struct run_options run_options_read(const struct command_line *line)
{
    struct run_options options = {
        .launch = launch_options_read(line),
        .surveys_links = !option_given(line, "--no-net"),
        .survey_seconds = option(line, "--net-time").number,
    };
    struct plan_options *plan = &options.plan;
    *plan = (struct plan_options){
        .has_tolerance = option_given(line, "--tol"),
        .tolerance = option(line, "--tol").number,
        .prints_report = option_given(line, "--print-report"),
    };
    plan->problem = (struct problem_options){
        .grid = {int_of(option(line, "--npx")), int_of(option(line, "--npy")), int_of(option(line, "--npz"))},
        .pz = int_of(option(line, "--pz")),
        .zl = int_of(option(line, "--zl")),
        .zu = int_of(option(line, "--zu")),
        .has_runtime = option_given(line, "--rt"),
        .runtime_seconds = option(line, "--rt").number,
        .dat_path = option(line, "--dat").text,
        .dat_is_operand = option(line, "--dat").from_operand,
        .allows_idle = option_given(line, "--allow-idle"),
        .solo = option_given(line, "--solo"),
    };
    options.has_conflict = !plan_options_read_size(line, plan, &options.conflict) ||
                           !plan_options_read_rules(line, plan, &options.conflict) ||
                           !check_conflicts(line, &options.conflict);
    return options;
}
