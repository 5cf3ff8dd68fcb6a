/* Takes the check's steps, and has the nodes judged and the files written, at the end or when cut short. */
#include "check/check.h"

#include "base/clock.h"
#include "base/fault.h"
#include "render/network.h"
#include "results/placement_text.h"
#include "supervisor/supervisor.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define LEAST_STEP_SHARE 0.5 /* of its planned time, however late the check is running */

/* A network measurement that takes this much longer than planned has hung. */
#define HANG_FACTOR 2
#define HANG_SHARE_OF_STALL_LIMIT 0.5
#define RETEST_OVERTIME_SECONDS 3.0

struct inspection {
    const struct check_plan *plan;
    struct survey *survey;
    struct check_result result;
    struct result_files files;
    struct network network;
    double started;
};

static struct evidence evidence_of(const struct check_result *result)
{
    return (struct evidence){.rank_count = result->record.rank_count,
                             .alone = result->alone,
                             .together = result->together,
                             .bandwidth_bytes = benchmark_bandwidth_bytes(&result->plan->run.plan),
                             .bus_gpus = result->bus_gpus,
                             .baseline = result->plan->baseline,
                             .tables = &result->record.tables,
                             .network_findings = &result->record.findings,
                             .limits = result->plan->request->limits};
}

static struct held_figures hold_against_baseline(const struct check_result *result, const struct nodes *nodes)
{
    const struct record *record = &result->record;
    const struct plan *plan = &result->plan->run.plan;
    struct solo_run solo = solo_run_of(record, plan, result->alone, NULL);
    struct box box = geometry_box(&plan->geometry);
    struct plan_row problem = {
        .rules = rules_name(plan->rules), .local = {box.nx, box.ny, box.nz}, .tolerance = NAN};
    struct table rows = {.schema = &node_schema};
    for (const struct node *node = nodes->items; node < nodes->items + nodes->count; node++)
        table_add(&rows, &(struct node_row){node->host, .rating_gflops = node->rating_gflops});
    struct table *items[] = {
        &(struct table){&plan_schema, 1, &problem},
        &(struct table){&rank_schema, record->rank_count, (void *)record->ranks},
        &(struct table){&rank_telemetry_schema, record->rank_count, (void *)solo.run.ranks},
        &(struct table){&solo_schema, 1, &solo.run.solo},
        &(struct table){&solo_device_schema, record->rank_count, solo.devices},
        &rows,
        (struct table[]){tables_find(&record->tables, &host_links_schema)},
        (struct table[]){tables_find(&record->tables, &noise_ranks_schema)}};
    struct held_figures held = baseline_judge(result->plan->baseline,
                                              &(struct tables){sizeof items / sizeof *items, .items = items});
    table_free(&rows);
    solo_run_free(&solo);
    if (held_figures_with_reference(held) > 0 || result->cut_short)
        return held;
    struct message text;
    message_set(
        &text,
        "warning: %s has no figure to hold this check against. It needs the same hosts, back end and size",
        result->plan->request->baseline_path);
    message_print(&text);
    return held;
}

/* The list of hosts comes first, since there may be little time. Each file is tried whatever became of the
   others, and the first failure is the one told. */
static bool write_files(const struct inspection *check, const struct nodes *nodes, struct message *why)
{
    const struct check_request *request = check->plan->request;
    struct message later;
    bool written = !request->bad_hosts_path || bad_hosts_write(nodes, request->bad_hosts_path, why);
    if (request->prometheus_path)
        written =
            gauges_write(&check->result, nodes, request->prometheus_path, written ? why : &later) && written;
    json_t *root = check_json(&check->result, nodes);
    written = result_files_write(&check->files, root, stdout, written ? why : &later) && written;
    json_decref(root);
    return written;
}

/* On rank 0, under the results' lock. Returns the exit code, with the reason for a fault. */
static int conclude(struct inspection *check, struct message *why)
{
    struct check_result *result = &check->result;
    result->seconds = clock_seconds() - check->started;
    struct evidence evidence = evidence_of(result);
    struct nodes nodes = nodes_of(&evidence);
    if (check->plan->baseline)
        evidence.held = hold_against_baseline(result, &nodes);
    nodes_judge(&nodes, &evidence);
    nodes_add_findings(&nodes, &result->record.findings);
    findings_add_placement(&result->record.findings, result->record.ranks, result->record.rank_count);

    check_print(stdout, result, &nodes);
    int exit_code = nodes.tally[VERDICT_PASSED] == nodes.count ? EXIT_CODE_OK : EXIT_CODE_INVALID;
    exit_code = write_files(check, &nodes, why) ? exit_code : EXIT_CODE_FAULT;
    nodes_free(&nodes);
    memory_free(evidence.held.items);
    return exit_code;
}

static void conclude_early(void *context, const struct message *why)
{
    struct inspection *check = context;
    struct message unwritten;
    check->result.cut_short = why->text;
    survey_note_lost_ranks(check->result.alone);
    if (conclude(check, &unwritten) == EXIT_CODE_FAULT)
        message_print(&unwritten);
}

static void rate_devices(struct inspection *check, double seconds)
{
    struct survey_step step = {.plan = check->plan->run.plan, .seconds = seconds};
    survey_rate(check->survey, &check->plan->run.resources, &step, check->result.alone);
}

static void run_node_jobs(struct inspection *check, double seconds)
{
    struct survey_step step = {.plan = check->plan->run.plan, .by_host = true, .seconds = seconds};
    step.plan.geometry = check->plan->job_geometry;
    step.plan.solo = false;
    comm_set_by_host(true);
    step.is_left_out = comm_size() == 1 || comm_max(check->survey->breakage != SOLO_FINISHED) > 0;
    comm_set_by_host(false);
    survey_rate(check->survey, &check->plan->run.resources, &step, check->result.together);
}

static void measure_network(struct inspection *check, enum probe_name part, double seconds)
{
    double grace_seconds = HANG_SHARE_OF_STALL_LIMIT * check->survey->stall_limit_seconds;
    supervisor_begin_deadline(ceil(HANG_FACTOR * seconds + RETEST_OVERTIME_SECONDS + grace_seconds));
    network_measure(&check->network, part, seconds);
    supervisor_end_deadline();
}

static void measure_links(struct inspection *check, double seconds)
{
    measure_network(check, PROBE_LINKS, seconds);
}

static void measure_noise(struct inspection *check, double seconds)
{
    measure_network(check, PROBE_NOISE, seconds);
}

/* With buffers on the host only, so that a node whose device is broken takes part like any other. */
static void prepare_network(struct inspection *check)
{
    struct net_endpoint endpoint = resources_endpoint(&check->plan->run.resources, NULL);
    endpoint.device_memory = NULL;
    struct network *network = &check->network;
    *network = network_begin(endpoint, &check->result.record);
    network->settings.geometry = (struct geometry){.rank = comm_rank()};
    process_grid_default(comm_size(), network->settings.geometry.grid);
    network->settings.brief = true;
    network->settings.overtime_seconds = RETEST_OVERTIME_SECONDS;
    const struct check_limits *limits = &check->plan->request->limits;
    network->settings.limits = (struct link_limits){limits->least_link_gbs, limits->most_latency_usec};
    network->observer.advanced = network_console().advanced;
}

/* A step that ran late takes its time from the later ones. */
static double seconds_for(const struct inspection *check, enum step step)
{
    const double *planned = check->plan->step_seconds;
    double earlier = 0, later = 0;
    for (enum step other = 0; other < STEP_COUNT; other++)
        *(other < step ? &earlier : &later) += planned[other];
    double late_seconds = comm_max(clock_seconds() - check->started) - earlier;
    return planned[step] * fmin(1, fmax(1 - late_seconds / later, LEAST_STEP_SHARE));
}

static void take_steps(struct inspection *check)
{
    static void (*const steps[STEP_COUNT])(struct inspection * check,
                                           double seconds) = {[STEP_DEVICES] = rate_devices,
                                                              [STEP_NODE_JOBS] = run_node_jobs,
                                                              [STEP_LINKS] = measure_links,
                                                              [STEP_NOISE] = measure_noise};
    for (enum step step = 0; step < STEP_COUNT; step++) {
        if (check->plan->step_seconds[step] == 0)
            continue;
        double seconds = seconds_for(check, step), start = clock_seconds();
        results_lock();
        if (comm_rank() == 0)
            printf("%7.1f s  %s\n", start - check->started, step_title(step));
        fflush(stdout);
        results_unlock();
        steps[step](check, seconds);
        results_lock();
        check->result.step_seconds[step] = clock_seconds() - start;
        results_unlock();
    }
}

/* The files need not exist yet, but their folders must. */
static bool is_same_path(const char *one, const char *other)
{
    if (!one || !other)
        return false;
    const char *paths[] = {one, other}, *names[2];
    struct stat folders[2];
    for (int i = 0; i < 2; i++) {
        char folder[PATH_MAX];
        names[i] = basename(paths[i]);
        snprintf(folder, sizeof folder, "%.*s.", (int)(names[i] - paths[i]), paths[i]);
        if (stat(folder, &folders[i]) != 0)
            return false;
    }
    return strcmp(names[0], names[1]) == 0 && folders[0].st_dev == folders[1].st_dev &&
           folders[0].st_ino == folders[1].st_ino;
}

static bool prepare_files(struct inspection *check, time_t started, struct message *why)
{
    const struct check_request *request = check->plan->request;
    const char *list = request->bad_hosts_path, *gauges = request->prometheus_path,
               *json = request->json_path;
    if (!result_files_prepare(&check->files, request->folder, json, started, why))
        return false;
    if (is_same_path(list, gauges) || is_same_path(list, json) || is_same_path(gauges, json))
        return refuse(why, "two of --json, --bad-hosts and --prometheus name the same file");
    return (!list || output_file_probe(list, why)) && (!gauges || output_file_probe(gauges, why));
}

static int measure_and_conclude(struct inspection *check, struct message *why)
{
    prepare_network(check);
    results_lock();
    supervisor_set_save((struct save){conclude_early, check, EXIT_CODE_INVALID});
    results_unlock();
    check_plan_announce(check->plan);
    take_steps(check);

    results_lock();
    int exit_code = comm_rank() == 0 ? conclude(check, why) : 0;
    supervisor_clear_save();
    results_unlock();
    comm_broadcast(&exit_code, sizeof exit_code);
    return exit_code;
}

int check_run(const struct check_plan *plan, struct survey *survey)
{
    const struct resources *resources = &plan->run.resources;
    struct provenance provenance = resources_provenance(resources, plan->request->argc, plan->request->argv);
    provenance.kernels = survey->kernels.text;
    struct inspection check = {.plan = plan, .survey = survey, .started = clock_seconds()};
    struct message why;
    if (!comm_agree(comm_rank() > 0 || prepare_files(&check, provenance.started, &why), &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);

    struct rank_info *ranks = comm_gather_new(&resources->info, sizeof resources->info);
    struct check_result *result = &check.result;
    *result = (struct check_result){.plan = plan,
                                    .record = {&provenance, comm_size(), ranks, .is_diagnosed = true},
                                    .alone = survey_records_new(ranks),
                                    .together = survey_records_new(ranks),
                                    .bus_gpus = comm_gather_new(&plan->bus_gpus, sizeof plan->bus_gpus)};
    int exit_code = measure_and_conclude(&check, &why);

    findings_free(&result->record.findings);
    tables_free(&result->record.tables);
    memory_free(result->bus_gpus);
    memory_free(result->together);
    memory_free(result->alone);
    memory_free(ranks);
    return exit_code == EXIT_CODE_FAULT ? comm_fail(exit_code, &why) : exit_code;
}
