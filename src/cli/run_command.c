/* The HPCG command: a dry run, a solo run, or the benchmark and then the link survey. */
#include "base/fault.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "job/survey_setup.h"
#include "probes/hpcg/benchmark.h"
#include "probes/hpcg/diagnosis.h"
#include "render/hpcg/report.h"
#include "render/network.h"
#include "render/result_files.h"
#include "supervisor/supervisor.h"

#include <math.h>

/* The link survey's time. */
#define LIMIT_SECONDS 10.0
#define PLANNED_SHARE 0.8 /* of the limit; the rest is for overruns */
#define RUNTIME_SHARE 0.1
#define LEAST_SECONDS 0.3
#define P2P_SHARE 0.7
#define NOISE_SHARE 0.25
#define LEAST_NOISE_SECONDS 0.5 /* in less, one interruption would decide */

static int run_dry(const struct run_options *options, const struct planned_run *planned)
{
    const char *json_path = options->launch.json_path;
    struct provenance provenance =
        resources_provenance(&planned->resources, options->launch.argc, options->launch.argv);
    struct rank_result *ranks =
        planned->is_described ? NULL : plan_gather_ranks(planned, &(struct result){0});
    struct run run = {.record = {.provenance = &provenance, .rank_count = planned->job.ranks},
                      .plan = &planned->plan,
                      .ranks = ranks};
    struct message why;
    bool written = comm_rank() > 0 || !json_path || run_write_json(&run, json_path, &why);
    memory_free(ranks);
    if (!comm_agree(written, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    plan_announce(planned);
    return EXIT_CODE_OK;
}

/* What rank 0 knows of a solo run so far. */
struct solo_survey {
    const struct plan *plan;
    struct record record;
    struct solo_device *devices;
    struct result_files files;
};

static bool report_solo(const struct solo_survey *survey, const char *cut_short, struct message *why)
{
    if (cut_short)
        survey_note_lost_ranks(survey->devices);
    struct solo_run solo = solo_run_of(&survey->record, survey->plan, survey->devices, cut_short);
    solo_diagnose(&solo.run, solo.devices);
    solo_print(stdout, &solo.run, solo.devices);
    json_t *result = solo_json(&solo.run, solo.devices);
    bool written = result_files_write(&survey->files, result, stdout, why);
    json_decref(result);
    findings_free(&solo.run.record.findings);
    solo_run_free(&solo);
    return written;
}

static void report_solo_early(void *survey, const struct message *why)
{
    struct message unwritten;
    if (!report_solo(survey, why->text, &unwritten))
        message_print(&unwritten);
}

/* Every rank rates its own device, all at once. */
static int run_solo(const struct run_options *options, const struct planned_run *planned,
                    struct survey *survey)
{
    struct provenance provenance =
        resources_provenance(&planned->resources, options->launch.argc, options->launch.argv);
    survey_take_resources(survey, &planned->resources);
    provenance.kernels = survey->kernels.text;
    struct solo_survey known = {.plan = &planned->plan};
    struct message why;
    bool is_first = comm_rank() == 0;
    if (!comm_agree(!is_first || result_files_prepare(&known.files, options->launch.folder,
                                                      options->launch.json_path, provenance.started, &why),
                    &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct rank_info *infos = comm_gather_new(&planned->resources.info, sizeof *infos);
    known.record = (struct record){.provenance = &provenance, .rank_count = comm_size(), .ranks = infos};
    known.devices = survey_records_new(infos);
    results_lock();
    supervisor_set_save((struct save){report_solo_early, &known, EXIT_CODE_FAULT});
    results_unlock();
    plan_announce(planned);

    struct progress_text progress = {.console = stdout, .runtime_seconds = planned->plan.runtime_seconds};
    struct survey_step step = {.plan = planned->plan,
                               .shown = {is_first ? progress_text_notify : NULL, &progress}};
    struct solo_device own = survey_rate(survey, &step, known.devices);
    results_lock();
    bool written = !is_first || report_solo(&known, NULL, &why);
    supervisor_clear_save();
    results_unlock();
    memory_free(known.devices);
    memory_free(infos);
    if (!comm_agree(written, &why))
        return comm_fail(EXIT_CODE_FAULT, &why);
    return comm_max(solo_has_failed(&own)) > 0 ? EXIT_CODE_INVALID : EXIT_CODE_OK;
}

struct unfinished {
    const struct run_report *report;
    struct run *run;
};

static void conclude_without_survey(void *context, const struct message *why)
{
    const struct unfinished *unfinished = context;
    network_add_unfinished(&unfinished->run->record, "The link sweep", why);
    run_report_replace_json(unfinished->report, unfinished->run);
    run_report_conclude(unfinished->report, unfinished->run);
}

/* Measures the links, adds what it finds to the run, and replaces the JSON. Returns HPCG's exit code, unless
   a payload was corrupted. If the survey cannot finish, this concludes the report itself and ends the job
   with that code. Only rank 0 has a report. */
static int survey_links(double allowed_seconds, const struct resources *resources, struct device *device,
                        const struct run_report *report, struct run *run, int exit_code)
{
    double seconds = allowed_seconds > 0
                         ? PLANNED_SHARE * allowed_seconds
                         : fmin(fmax(RUNTIME_SHARE * run->plan->runtime_seconds, LEAST_SECONDS),
                                PLANNED_SHARE * LIMIT_SECONDS);
    struct network network = network_begin(resources_endpoint(resources, device), &run->record);
    network.settings.geometry = run->plan->geometry;
    network.settings.greatest_bytes = 4 << 20;
    network.settings.brief = true;
    network.observer = network_console();
    network.observer.overran = NULL;
    network.observer.in_summary[PROBE_SIZES] = true;
    if (allowed_seconds == 0)
        network.settings.overtime_seconds =
            (PLANNED_SHARE * LIMIT_SECONDS - seconds) / 2 / network.kind_count;

    struct unfinished unfinished = {report, run};
    results_lock();
    struct save former = supervisor_set_save((struct save){conclude_without_survey, &unfinished, exit_code});
    results_unlock();
    supervisor_begin_deadline(ceil(fmax(allowed_seconds, LIMIT_SECONDS)));
    double noise_seconds = NOISE_SHARE * seconds >= LEAST_NOISE_SECONDS ? NOISE_SHARE * seconds : 0;
    const double probe_seconds[PROBE_COUNT] = {[PROBE_LINKS] = P2P_SHARE * (seconds - noise_seconds),
                                               [PROBE_SIZES] = (1 - P2P_SHARE) * (seconds - noise_seconds),
                                               [PROBE_NOISE] = noise_seconds};
    for (enum probe_name probe = 0; probe < PROBE_COUNT; probe++)
        if (probe_seconds[probe] > 0)
            network_measure(&network, probe, probe_seconds[probe]);
    supervisor_end_deadline();

    results_lock();
    supervisor_set_save(former);
    if (report)
        run_report_replace_json(report, run);
    results_unlock();
    return network.corrupted ? EXIT_CODE_INVALID : exit_code;
}

static void conclude_early(void *context, const struct message *why)
{
    const struct reported_run *finished = context;
    fprintf(stderr, "rochpcg: %s; the result was already written\n", why->text);
    run_report_conclude(finished->report, &finished->run);
}

static bool write_finished(struct reported_run *finished, struct message *why)
{
    run_diagnose(&finished->run);
    results_lock();
    bool written = run_report_write(finished->report, &finished->run, why);
    supervisor_set_save((struct save){conclude_early, finished, EXIT_CODE_FAULT});
    results_unlock();
    return written;
}

static void conclude(const struct reported_run *finished)
{
    results_lock();
    run_report_conclude(finished->report, &finished->run);
    supervisor_clear_save();
    results_unlock();
}

/* Only rank 0 has a report. */
static int measure(const struct run_options *options, const struct planned_run *planned,
                   const struct provenance *provenance, struct device *device, struct run_report *report)
{
    const struct plan *plan = &planned->plan;
    struct result result = {0};
    struct rank_result *ranks = plan_gather_ranks(planned, &result);
    struct rank_info *infos = comm_gather_new(&planned->resources.info, sizeof *infos);
    struct reported_run own = {
        report,
        {.record = {.provenance = provenance, .rank_count = comm_size(), .ranks = infos},
         .plan = plan,
         .result = &result,
         .ranks = ranks}};
    struct cut_short progress;
    struct observer observer = report ? cut_short_prepare(&progress, &own, ranks) : (struct observer){0};
    plan_announce(planned);
    benchmark_run(plan, device, &observer, &result);

    own.run.ranks = ranks = plan_gather_ranks(planned, &result);
    struct message why;
    bool written = comm_agree(!report || write_finished(&own, &why), &why);
    int exit_code = result.valid || plan->has_tolerance ? EXIT_CODE_OK : EXIT_CODE_INVALID;
    if (written && options->surveys_links && comm_size() > 1)
        exit_code =
            survey_links(options->survey_seconds, &planned->resources, device, report, &own.run, exit_code);
    if (report) {
        conclude(&own);
        cut_short_free(&progress);
    }

    findings_free(&own.run.record.findings);
    tables_free(&own.run.record.tables);
    memory_free(infos);
    memory_free(ranks);
    result_free(&result);
    return written ? exit_code : comm_fail(EXIT_CODE_FAULT, &why);
}

static int run_on_device(const struct run_options *options, const struct planned_run *planned,
                         struct device *device)
{
    struct provenance provenance =
        resources_provenance(&planned->resources, options->launch.argc, options->launch.argv);
    provenance.kernels = planned->plan.backend->describe(device);
    const char *folder = options->launch.folder ? options->launch.folder : ".";
    struct run_report *report = NULL;
    struct message why;
    if (comm_rank() == 0)
        report = run_report_open(folder, options->launch.json_path, &planned->plan, provenance.started, &why);
    if (!comm_agree(comm_rank() > 0 || report, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);

    int exit_code = measure(options, planned, &provenance, device, report);
    if (report)
        run_report_close(report);
    return exit_code;
}

static int run_planned(const struct run_options *options, struct planned_run *planned, struct survey *survey)
{
    if (planned->is_idle)
        return EXIT_CODE_OK;
    if (options->plan.dry_run)
        return run_dry(options, planned);
    if (planned->plan.solo)
        return run_solo(options, planned, survey);
    struct message why;
    struct device *device = plan_open_device(planned, &why);
    if (!device)
        return comm_fail(EXIT_CODE_FAULT, &why);
    int exit_code = run_on_device(options, planned, device);
    planned->plan.backend->close(device);
    return exit_code;
}

static int run(const void *context)
{
    const struct run_options *options = context;
    struct planned_run planned;
    struct message why = options->conflict;
    if (!comm_agree(!options->has_conflict, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct survey survey = {0};
    struct device_request request = options->launch.device;
    if (options->plan.problem.solo && options->plan.described.ranks == 0)
        survey_look_for_gpu(&survey, &request, NULL);
    int exit_code = plan_run(&options->plan, &request, options->launch.warnings, &planned, &why)
                        ? run_planned(options, &planned, &survey)
                        : comm_fail(EXIT_CODE_BAD_INPUT, &why);
    plan_end(&planned);
    return exit_code;
}

static int start(const struct command_line *line)
{
    struct run_options options = run_options_read(line);
    if (options.plan.described.ranks > 0)
        return launch_described(line, run, &options);
    if (options.plan.problem.solo)
        return launch_survey(line, options.launch.stall_limit_seconds, run, NULL, &options);
    return launch_run(line, options.launch.stall_limit_seconds, run, &options);
}

const struct command run_command = {
    .name = "",
    .operands = "[nx ny nz [runtime] | FILE]",
    .summary = "Run HPCG 3.1. The size is per rank, and the runtime in seconds.",
    .groups = run_option_groups,
    .operand_options = run_operand_options,
    .uses_ranks = true,
    .run = start,
};
