/* The study command: HPCG at several sizes and rank counts in one launch. */
#include "base/fault.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "job/study_plan.h"
#include "render/hpcg/report.h"
#include "render/result_files.h"
#include "render/study.h"
#include "render/text.h"
#include "supervisor/supervisor.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_RUNTIME_SECONDS 30.0

static const struct option_spec point_options[] = {
    {"--sizes", OPTION_TEXT, "LIST",
     .help = "Per rank, as in 360,512x512x288 (default: the least official, and 3 more)"},
    {"--rank-counts", OPTION_INTEGER_LIST, "N[,N...]",
     "Filling whole nodes first (default: doubling up to the job's)", .min = 1, .max = MAX_RANKS},
    {"--rt", OPTION_REAL, "SECONDS", "Runtime of each point (30)", .max = MAX_RUNTIME_SECONDS, .letter = 't'},
    {"--allow-idle", OPTION_FLAG, .help = "Go up to the most whole nodes that have a legal grid"},
    {0},
};

static const struct option_spec output_options[] = {
    {"--out", OPTION_TEXT, "DIR", "Folder for the JSON and the page (default .)", .per_rank = true},
    {"--json", OPTION_TEXT, "FILE", "Path of the JSON result", .per_rank = true},
    {"--csv", OPTION_TEXT, "FILE", "Write the table as CSV too", .per_rank = true},
    {0},
};

static const struct option_group groups[] = {
    {"Points", point_options},
    {"Device", device_option_table},
    {"Method", rule_option_table},
    {"Faults", fault_option_table},
    {"Output", output_options},
    {"Planning", dry_run_option_table},
    {0},
};

struct study_options {
    struct launch_options launch;
    struct study_request request;
    const char *csv_path;
    struct message passed_on; /* the options that the official run needs too */
    bool has_conflict;
    struct message conflict;
};

/* One side, or three with an x between them. */
static bool read_size(char *text, int size[3])
{
    static const struct option_spec side = {"", OPTION_INTEGER, .max = MAX_DAT_VALUE};
    int count = 0;
    double number;
    struct message unused;
    for (char *word; (word = strsep(&text, "xX")); count++) {
        if (count == 3 || !option_value_parse(&side, word, &number, &unused))
            return false;
        for (int axis = count; axis < 3; axis++)
            size[axis] = (int)number;
    }
    return count != 2;
}

static bool read_lists(const struct command_line *line, struct study_request *request, struct message *why)
{
    struct option_value sizes = option(line, "--sizes"), counts = option(line, "--rank-counts");
    if (counts.number > MAX_STUDY_VALUES)
        return refuse(why, "--rank-counts takes at most %d counts", MAX_STUDY_VALUES);
    for (; request->count_count < counts.number; request->count_count++)
        request->rank_counts[request->count_count] = option_list_item(counts.text, request->count_count);

    char copy[MAX_ARGUMENT_BYTES], *rest = sizes.text ? copy : NULL;
    snprintf(copy, sizeof copy, "%s", sizes.text ? sizes.text : "");
    for (char *size; (size = strsep(&rest, ","));)
        if (request->size_count == MAX_STUDY_VALUES ||
            !read_size(size, request->sizes[request->size_count++]))
            return refuse(why, "--sizes=%.80s is not a list of at most %d sizes, such as 360,416,512x512x288",
                          sizes.text, MAX_STUDY_VALUES);
    return true;
}

static struct study_options read_options(const struct command_line *line)
{
    struct study_options options = {.launch = launch_options_read(line),
                                    .csv_path = option(line, "--csv").text};
    struct plan_options *plan = &options.request.plan;
    options.request.device = options.launch.device;
    plan->problem = (struct problem_options){
        .has_runtime = true,
        .runtime_seconds = option_given(line, "--rt") ? option(line, "--rt").number : DEFAULT_RUNTIME_SECONDS,
        .allows_idle = option_given(line, "--allow-idle")};
    static const char *const passed_on[] = {"--dev", "--gpu-aware-mpi", "--transport", "--verify", NULL};
    for (const char *const *name = passed_on; *name; name++)
        if (option_given(line, *name))
            message_append(&options.passed_on, " %s=%s", *name, option(line, *name).text);
    struct message *why = &options.conflict;
    options.has_conflict =
        !plan_options_read_dry_run(line, plan, why) || !plan_options_read_rules(line, plan, why) ||
        !read_lists(line, &options.request, why) ||
        (line->operand_count > 0 &&
         !refuse(why, "study takes no '%.80s'. Sizes go after --sizes", line->operands[0]));
    return options;
}

/* What rank 0 knows so far. */
struct study {
    const struct study_options *options;
    struct study_plan plan;
    struct record record;
    struct table points;
    struct study_summary summary;
    struct run_files files;
};

static json_t *study_json(const struct study *study)
{
    json_t *sections = json_object();
    if (!study->options->request.plan.dry_run)
        table_store(&study->points, sections);
    table_store(&study->plan.steps, sections);
    rows_store(&study_summary_schema, &study->summary, 1, sections);
    return record_json(&study->record, sections);
}

/* A pipe or a terminal gets only the last state. */
static bool is_due(const char *path, bool is_last)
{
    struct stat status;
    return path && (is_last || lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

/* After every point, so that even a crash loses none. Each file is tried whatever became of the others. */
static bool write_files(struct study *study, bool is_last)
{
    study_rate(&study->points);
    study_recommend(&study->points, study->options->passed_on.text, &study->summary);
    json_t *result = study_json(study);
    const char *labels[] = {"Result", "Page", "CSV"};
    const char *paths[] = {study->files.json, study->files.page, study->options->csv_path};
    bool all_written = true;
    for (int i = 0; i < 3; i++) {
        struct message why;
        if (!is_due(paths[i], is_last))
            continue;
        fflush(stdout);
        bool written = i == 0   ? tree_write(result, paths[i], &why)
                       : i == 1 ? page_write(result, paths[i], &why)
                                : study_write_csv(&study->points, paths[i], &why);
        if (!written)
            message_print(&why);
        else if (is_last)
            printf("%s: %s\n", labels[i], printable(paths[i]).text);
        all_written = all_written && written;
    }
    json_decref(result);
    return all_written;
}

static bool conclude(struct study *study, const char *cut_short)
{
    study->summary.cut_short = cut_short;
    if (cut_short)
        printf("\nThe study was cut short: %s\n", cut_short);
    putchar('\n');
    study_print_points(stdout, &study->points, &study->plan.steps);
    findings_print(stdout, &study->record.findings);
    bool written = write_files(study, true);
    study_print_best(stdout, &study->summary);
    fflush(stdout);
    return written;
}

static void conclude_early(void *study, const struct message *why)
{
    conclude(study, why->text);
}

static bool claim_files(struct study *study, struct message *why)
{
    const struct launch_options *launch = &study->options->launch;
    const char *csv_path = study->options->csv_path;
    struct result_files prepared;
    if (!result_files_prepare(&prepared, launch->folder, launch->json_path, study->record.provenance->started,
                              why) ||
        (csv_path && !output_file_probe(csv_path, why)))
        return false;
    FILE *log = run_files_claim(&study->files, prepared.folder, prepared.started, why);
    if (!log)
        return false;
    fclose(log);
    if (launch->json_path)
        snprintf(study->files.json, sizeof study->files.json, "%s", launch->json_path);
    write_files(study, false); /* from here on the page holds the name */
    unlink(study->files.log);
    return true;
}

/* Only the faults of the machine are kept: the table says the rest. */
static void keep_faults(struct study *study, const struct study_step *step, const struct findings *findings)
{
    for (const struct finding *found = findings->items; found < findings->items + findings->count; found++) {
        if (found->severity != SEVERITY_FAULT)
            continue;
        struct rank_list ranks = {0};
        for (int i = 0; i < found->ranks.count && i < LISTED_RANKS; i++)
            rank_list_add(&ranks, comm_launched_rank(found->ranks.ranks[i]));
        struct message text;
        message_set(&text, "At %dx%dx%d on %d rank%s: %s", step->local[0], step->local[1], step->local[2],
                    step->ranks, plural(step->ranks), found->text.text);
        findings_add(&study->record.findings, found->kind, ranks.ranks, ranks.count, &text)->judgement =
            found->judgement;
    }
}

/* The point is read from the run's JSON, just as `report` reads it from a file. */
static void keep_point(struct study *study, struct study_step *step, struct run *run)
{
    run_diagnose(run);
    json_t *result = run_json(run);
    results_lock();
    step->is_finished = study_add_result(&study->points, result, &step->left_out);
    keep_faults(study, step, &run->record.findings);
    write_files(study, false);
    results_unlock();
    study_print_outcome(stdout, run);
    json_decref(result);
    findings_free(&run->record.findings);
}

static int measure(struct study *study, struct study_step *step, struct planned_run *planned,
                   struct message *why)
{
    struct device *device = plan_open_device(planned, why);
    if (!device)
        return EXIT_CODE_FAULT;
    struct progress_text progress = {.console = stdout, .runtime_seconds = planned->plan.runtime_seconds};
    struct result result;
    benchmark_run(&planned->plan, device,
                  &(struct observer){comm_rank() == 0 ? progress_text_notify : NULL, &progress}, &result);
    planned->plan.backend->close(device);

    struct rank_result *ranks = plan_gather_ranks(planned, &result);
    struct rank_info *infos = comm_gather_new(&planned->resources.info, sizeof *infos);
    struct record record = {
        .provenance = study->record.provenance, .rank_count = comm_size(), .ranks = infos};
    if (comm_rank() == 0)
        keep_point(study, step, &(struct run){record, &planned->plan, &result, .ranks = ranks});
    memory_free(infos);
    memory_free(ranks);
    result_free(&result);
    return result.valid ? EXIT_CODE_OK : EXIT_CODE_INVALID;
}

/* Returns the point's exit code on the ranks that take part. */
static int run_step(struct study *study, struct study_step *step)
{
    struct planned_run planned;
    struct message why;
    int exit_code = !study_plan_step(&study->plan, step, &planned, &why) ? EXIT_CODE_FAULT
                    : planned.is_idle                                    ? EXIT_CODE_OK
                                      : measure(study, step, &planned, &why);
    plan_end(&planned);
    if (exit_code == EXIT_CODE_FAULT) {
        results_lock();
        step->left_out = why;
        results_unlock();
        comm_fail(exit_code, &why);
    }
    return exit_code;
}

static int run_steps(struct study *study)
{
    struct message why;
    bool is_first = comm_rank() == 0;
    study->summary.cut_short = "it was still running when this was written";
    if (!comm_agree(!is_first || claim_files(study, &why), &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    results_lock();
    supervisor_set_save((struct save){conclude_early, study, EXIT_CODE_FAULT});
    results_unlock();
    study_announce(&study->plan);

    struct study_step *steps = study->plan.steps.rows, *end = steps + study->plan.steps.count;
    int count = 0, number = 0, exit_code = EXIT_CODE_OK;
    for (const struct study_step *step = steps; step < end; step++)
        count += !step->left_out.text[0];
    for (struct study_step *step = steps; step < end; step++) {
        if (step->left_out.text[0])
            continue;
        if (is_first)
            printf("\nPoint %d of %d: %dx%dx%d on %d rank%s\n", ++number, count, step->local[0],
                   step->local[1], step->local[2], step->ranks, plural(step->ranks));
        int step_code = run_step(study, step);
        exit_code = step_code > exit_code ? step_code : exit_code;
    }
    results_lock();
    bool written = !is_first || conclude(study, NULL);
    supervisor_clear_save();
    results_unlock();
    return (int)comm_max(written ? exit_code : EXIT_CODE_FAULT);
}

static int run_dry(const struct study *study)
{
    const char *json_path = study->options->launch.json_path;
    json_t *result = comm_rank() == 0 && json_path ? study_json(study) : NULL;
    struct message why;
    bool written = !result || tree_write(result, json_path, &why);
    json_decref(result);
    if (!comm_agree(written, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    study_announce(&study->plan);
    return EXIT_CODE_OK;
}

static int run_planned(struct study *study)
{
    const struct study_options *options = study->options;
    const struct resources *resources = &study->plan.resources;
    struct provenance provenance =
        resources_provenance(resources, options->launch.argc, options->launch.argv);
    struct rank_info *infos =
        options->request.plan.described.ranks > 0 ? NULL : comm_gather_new(&resources->info, sizeof *infos);
    bool is_dry = options->request.plan.dry_run;
    study->record = (struct record){
        .provenance = &provenance, .rank_count = comm_size(), .ranks = infos, .is_diagnosed = !is_dry};
    int exit_code = is_dry ? run_dry(study) : run_steps(study);
    findings_free(&study->record.findings);
    table_free(&study->points);
    memory_free(infos);
    return exit_code;
}

static int run(const void *context)
{
    const struct study_options *options = context;
    struct message why = options->conflict;
    if (!comm_agree(!options->has_conflict, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct study study = {options, .points.schema = &study_schema,
                          .summary.runtime = options->request.plan.problem.runtime_seconds};
    int exit_code = study_plan(&options->request, options->launch.warnings, &study.plan, &why)
                        ? run_planned(&study)
                        : comm_fail(EXIT_CODE_BAD_INPUT, &why);
    study_plan_free(&study.plan);
    return exit_code;
}

static int start(const struct command_line *line)
{
    struct study_options options = read_options(line);
    if (options.request.plan.described.ranks > 0)
        return launch_described(line, run, &options);
    return launch_run(line, options.launch.stall_limit_seconds, run, &options);
}

const struct command study_command = {
    .name = "study",
    .operands = "",
    .summary = "Run HPCG at several sizes and rank counts, and name the best official run.",
    .groups = groups,
    .uses_ranks = true,
    .run = start,
};
