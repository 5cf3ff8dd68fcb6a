/* Takes the check's steps, and has the nodes judged and the files written, at the end or when cut short. */
#include "check/check.h"

#include "base/clock.h"
#include "judge/devices.h"
#include "render/hpcg/report.h"
#include "render/network.h"
#include "results/placement_text.h"
#include "supervisor/supervisor.h"

#include <math.h>
#include <string.h>

#define LEAST_STEP_SHARE 0.5 /* of its planned time, however late the check is running */

/* A network measurement that takes this much longer than planned has hung. */
#define HANG_FACTOR 2
#define HANG_SHARE_OF_STALL_LIMIT 0.5
#define LINKS_OVERTIME_SECONDS 3.0

enum { MOST_RETESTS = 2 };

/* A node that is broken can run no job of its own. */
enum node_state { NODE_SOUND, NODE_FAILED, NODE_BROKEN };

/* What rank 0 knows changes only under the results' lock. Its arrays are in rank order. */
struct inspection {
    const struct check_plan *plan;
    struct survey *survey;
    double started;
    enum node_state state; /* of this rank's node, so far */

    struct record record;
    struct solo_device *alone, *together;
    struct gpu_expectation *gpus;
    bool *was_quiet;
    struct check_report report;
    struct result_files files;
};

static struct held_figures hold_against_baseline(const struct inspection *check, const struct nodes *nodes)
{
    const struct record *record = &check->record;
    const struct plan *plan = &check->plan->run.plan;
    const int *size = plan->geometry.local;
    struct plan_row problem = {
        .rules = rules_name(plan->rules), .local = {size[0], size[1], size[2]}, .tolerance = NAN};
    struct solo_summary solo = {.is_emulated = check->report.is_emulated};
    struct rank_result *ranks = memory_allocate(record->rank_count, sizeof *ranks);
    for (int rank = 0; rank < record->rank_count; rank++)
        ranks[rank] = check->alone[rank].rank;
    struct table *live[] = {&(struct table){&plan_schema, 1, &problem},
                            &(struct table){&rank_schema, record->rank_count, (void *)record->ranks},
                            &(struct table){&rank_telemetry_schema, record->rank_count, ranks},
                            &(struct table){&solo_schema, 1, &solo},
                            &(struct table){&solo_device_schema, record->rank_count, check->alone},
                            &(struct table){&node_schema, nodes->count, nodes->items},
                            (struct table[]){tables_find(&record->tables, &host_links_schema)},
                            (struct table[]){tables_find(&record->tables, &noise_ranks_schema)}};
    struct held_figures held = baseline_judge(
        check->plan->baseline, &(struct tables){sizeof live / sizeof(struct table *), .items = live});
    memory_free(ranks);
    return held;
}

/* By all that is known so far. On rank 0, under the results' lock. */
static struct nodes judge_nodes(const struct inspection *check)
{
    const struct check_plan *plan = check->plan;
    struct evidence evidence = {.rank_count = check->record.rank_count,
                                .alone = check->alone,
                                .together = check->together,
                                .bandwidth_bytes = benchmark_bandwidth_bytes(&plan->run.plan),
                                .gpus = check->gpus,
                                .tables = &check->record.tables,
                                .network_findings = &check->record.findings,
                                .was_quiet = check->was_quiet,
                                .limits = plan->request->limits,
                                .tests = plan->tests,
                                .baseline = plan->baseline};
    for (enum step step = 0; step < STEP_COUNT; step++)
        evidence.is_cut_short[step] =
            check->report.summary.cut_short && check->report.steps[step].outcome != STEP_DONE;
    struct nodes nodes = nodes_of(&evidence);
    if (plan->baseline)
        evidence.past = hold_against_baseline(check, &nodes);
    nodes_judge(&nodes, &evidence);
    memory_free(evidence.past.items);
    return nodes;
}

static bool write_result(const struct inspection *check, struct message *why)
{
    const struct check_report *report = &check->report;
    bool has_devices = report->steps[STEP_DEVICES].outcome == STEP_DONE;
    struct solo_run solo = solo_run_of(&check->record, &check->plan->run.plan, check->alone,
                                       has_devices ? NULL : report->summary.cut_short);
    json_t *root = solo_json(&solo.run, solo.devices);
    solo_run_free(&solo);
    check_store(report, root);
    rows_store(&link_forecast_schema, &check->plan->links, check->plan->step_seconds[STEP_LINKS] > 0, root);
    bool written = result_files_write(&check->files, root, stdout, why);
    json_decref(root);
    return written;
}

/* On rank 0, under the results' lock. Returns the exit code, with the reason for a fault. */
static int conclude(struct inspection *check, struct message *why)
{
    struct nodes nodes = judge_nodes(check);
    nodes_add_findings(&nodes, &check->record.findings);
    findings_add_placement(&check->record.findings, check->record.ranks, check->record.rank_count);
    struct check_report *report = &check->report;
    report->summary.seconds = clock_seconds() - check->started;
    memcpy(report->summary.tally, nodes.tally, sizeof nodes.tally);
    report->node_count = nodes.count;
    report->nodes = nodes.items;
    report->devices = check->alone;

    check_print(stdout, report, &check->record.findings);
    struct message later;
    bool written = check_files_write_lists(check->plan->request, report, why);
    written = write_result(check, written ? why : &later) && written;
    int exit_code = nodes.tally[VERDICT_PASSED] == nodes.count ? EXIT_CODE_OK : EXIT_CODE_INVALID;
    nodes_free(&nodes);
    return written ? exit_code : EXIT_CODE_FAULT;
}

static void conclude_early(void *context, const struct message *why)
{
    struct inspection *check = context;
    struct message unwritten;
    check->report.summary.cut_short = why->text;
    survey_note_lost_ranks(check->alone);
    if (conclude(check, &unwritten) == EXIT_CODE_FAULT)
        message_print(&unwritten);
}

/* A retest takes in all ranks, so that each meets the same load as before. */
static void rate_into(struct inspection *check, const struct survey_step *step, struct solo_device *records,
                      bool is_retest)
{
    struct solo_device *again = is_retest ? survey_records_new(check->record.ranks) : NULL;
    survey_rate(check->survey, step, again ? again : records);
    results_lock();
    for (int rank = 0; again && rank < comm_size(); rank++)
        device_take_retest(&records[rank], &again[rank]);
    results_unlock();
    memory_free(again);
}

static void rate_devices(struct inspection *check, double seconds, bool is_retest)
{
    rate_into(check, &(struct survey_step){.plan = check->plan->run.plan, .seconds = seconds}, check->alone,
              is_retest);
}

static void run_node_jobs(struct inspection *check, double seconds, bool is_retest)
{
    struct survey_step step = {.plan = check->plan->run.plan, .by_host = true, .seconds = seconds};
    step.plan.geometry = check->plan->job_geometry;
    step.plan.solo = false;
    const int *grid = step.plan.geometry.grid;
    step.is_left_out = grid[0] * grid[1] * grid[2] == 1 || check->state == NODE_BROKEN;
    rate_into(check, &step, check->together, is_retest);
}

/* The links between GPU buffers need two nodes that have not failed. */
static void measure_network(struct inspection *check, enum probe_name probe, double seconds)
{
    const struct check_plan *plan = check->plan;
    const struct resources *resources = &plan->run.resources;
    double grace_seconds = HANG_SHARE_OF_STALL_LIMIT * plan->request->stall_limit_seconds;
    supervisor_begin_deadline(ceil(HANG_FACTOR * seconds + LINKS_OVERTIME_SECONDS + grace_seconds));
    bool is_sound = probe == PROBE_LINKS && resources->info.device_index >= 0 && check->state == NODE_SOUND;
    bool takes_gpu = comm_sum(is_sound && plan->job_geometry.rank == 0) > 1 && is_sound;
    struct message unopened;
    struct device *device = takes_gpu ? plan->run.plan.backend->open(&resources->options, &unopened) : NULL;
    if (takes_gpu && !device)
        fault("the device will not open again: %s", unopened.text);
    struct net_endpoint endpoint = resources_endpoint(resources, device);
    endpoint.skips_gpu_links = !device;
    if (!device)
        endpoint.available_bytes = resources->host_memory.available_bytes;

    struct network network = network_begin(endpoint, &check->record);
    network.settings.geometry = (struct geometry){.rank = comm_rank()};
    process_grid_default(comm_size(), network.settings.geometry.grid);
    network.settings.brief = true;
    network.settings.overtime_seconds = LINKS_OVERTIME_SECONDS;
    network.settings.limits =
        (struct link_limits){plan->request->limits.least_link_gbs, plan->request->limits.most_latency_usec};
    network.observer.advanced = network_console().advanced;
    network_measure(&network, probe, seconds);
    if (device)
        plan->run.plan.backend->close(device);
    supervisor_end_deadline();
}

static void measure_links(struct inspection *check, double seconds, bool is_retest)
{
    (void)is_retest; /* the probe makes its own */
    measure_network(check, PROBE_LINKS, seconds);
}

static void forget_noise(struct record *record)
{
    const struct schema *const schemas[] = {&noise_schema, &noise_ranks_schema, &ring_schema,
                                            &lap_histogram_schema};
    for (size_t i = 0; i < sizeof schemas / sizeof(const struct schema *); i++)
        table_free(tables_get(&record->tables, schemas[i]));
    findings_remove(&record->findings, "noisy_rank");
    findings_remove(&record->findings, "noisy_machine");
}

static void measure_noise(struct inspection *check, double seconds, bool is_retest)
{
    results_lock();
    if (is_retest && comm_rank() == 0)
        forget_noise(&check->record);
    results_unlock();
    measure_network(check, PROBE_NOISE, seconds);
}

const struct check_probe check_probes[STEP_COUNT] = {
    [STEP_DEVICES] = {"Every device by itself", NULL, 0.42, 0.25, rate_devices},
    [STEP_NODE_JOBS] = {"Every node as one job", "each node has one rank", 0.26, 0.25, run_node_jobs},
    [STEP_LINKS] = {"Links between nodes", "the job has one node", 0.26, 0, measure_links},
    [STEP_NOISE] = {"Noise", NULL, 0.06, 1, measure_noise},
};

static enum node_state state_of(const struct inspection *check, const struct node_row *node)
{
    for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++)
        if (*check->alone[*rank].trouble || *check->together[*rank].trouble)
            return NODE_BROKEN;
    return node->verdict == VERDICT_FAILED ? NODE_FAILED : NODE_SOUND;
}

/* Tells each rank the state of its node. Returns whether some cause rests on this step's timing. Collective.
 */
static bool review(struct inspection *check, enum step step)
{
    unsigned char *states = memory_allocate(comm_size(), sizeof *states);
    results_lock();
    bool has_news = step != STEP_NOISE || check->plan->baseline || check->record.findings.count > 0;
    struct nodes nodes = comm_rank() == 0 && has_news ? judge_nodes(check) : (struct nodes){0};
    for (const struct node_row *node = nodes.items; node < nodes.items + nodes.count; node++) {
        enum node_state state = state_of(check, node);
        for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++) {
            states[*rank] = (unsigned char)state;
            check->was_quiet[*rank] |= step == STEP_NOISE && !node_has_cause(node, "noisy_rank");
        }
    }
    bool rests_on_timing = nodes.rests_on_timing[step];
    nodes_free(&nodes);
    results_unlock();
    comm_broadcast(states, comm_size());
    comm_broadcast(&rests_on_timing, sizeof rests_on_timing);
    check->state = states[comm_rank()];
    memory_free(states);
    return rests_on_timing;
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

static void announce(const struct inspection *check, const char *title)
{
    results_lock();
    if (comm_rank() == 0)
        printf("%7.1f s  %s\n", clock_seconds() - check->started, title);
    fflush(stdout);
    results_unlock();
}

/* A disturbance passes, and a fault does not. So a cause that rests on timing must show in each retest too.
 */
static void take_step(struct inspection *check, enum step step)
{
    const struct check_probe *probe = &check_probes[step];
    struct check_step *row = &check->report.steps[step];
    double seconds = seconds_for(check, step), start = clock_seconds();
    announce(check, probe->title);
    probe->run(check, seconds, false);
    int retests = 0;
    for (; probe->retest_share > 0 && review(check, step) && retests < MOST_RETESTS; retests++) {
        announce(check, "  again, to confirm a suspicion");
        probe->run(check, probe->retest_share * seconds, true);
    }
    results_lock();
    *row = (struct check_step){step, row->planned_seconds, clock_seconds() - start, STEP_DONE, retests};
    results_unlock();
}

static int measure_and_conclude(struct inspection *check, struct message *why)
{
    for (struct check_step *row = check->report.steps; row < check->report.steps + STEP_COUNT; row++) {
        row->seconds = 0;
        row->outcome = row->planned_seconds > 0 ? STEP_UNFINISHED : STEP_NOT_APPLICABLE;
    }
    results_lock();
    supervisor_set_save((struct save){conclude_early, check, EXIT_CODE_INVALID});
    results_unlock();
    check_plan_announce(check->plan);
    for (enum step step = 0; step < STEP_COUNT; step++)
        if (check->plan->step_seconds[step] > 0)
            take_step(check, step);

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
    struct inspection check = {plan, survey, clock_seconds(), .report = check_report_of_plan(plan)};
    check.report.started = provenance.started;
    struct message why;
    if (!comm_agree(comm_rank() > 0 ||
                        check_files_prepare(plan->request, &check.files, provenance.started, &why),
                    &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);

    survey_take_resources(survey, resources);
    struct rank_info *ranks = comm_gather_new(&resources->info, sizeof resources->info);
    check.record = (struct record){&provenance, comm_size(), ranks, .is_diagnosed = true};
    check.alone = survey_records_new(ranks);
    check.together = survey_records_new(ranks);
    check.gpus = comm_gather_new(&plan->gpus, sizeof plan->gpus);
    check.was_quiet = memory_allocate(comm_size(), sizeof *check.was_quiet);
    int exit_code = measure_and_conclude(&check, &why);

    findings_free(&check.record.findings);
    tables_free(&check.record.tables);
    memory_free(check.was_quiet);
    memory_free(check.gpus);
    memory_free(check.together);
    memory_free(check.alone);
    memory_free(ranks);
    return exit_code == EXIT_CODE_FAULT ? comm_fail(exit_code, &why) : exit_code;
}
