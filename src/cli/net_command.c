/* The net command: network measurements alone. */
#include "base/fault.h"
#include "cli/commands.h"
#include "cli/net_options.h"
#include "job/transport_setup.h"
#include "problem/rank_order.h"
#include "render/csv.h"
#include "render/network.h"
#include "render/result_files.h"
#include "render/text.h"
#include "results/placement_text.h"
#include "supervisor/supervisor.h"

#include <math.h>
#include <string.h>

/* A part that takes this much longer than planned has hung. */
#define HANG_FACTOR 3
#define HANG_SECONDS 30
#define SLOWEST_BYTES_PER_SECOND 1e6

/* NCCL is only for the collectives on GPU buffers. Collective, but for a job that is only described. */
static bool plan_transport(const struct net_options *options, const struct resources *resources,
                           const struct network *network, const double seconds[PROBE_COUNT],
                           struct transport_setup *transport, struct message *why)
{
    enum transport_request request = options->launch.device.transport;
    *transport = (struct transport_setup){.kind = TRANSPORT_MPI};
    if (seconds[PROBE_COLLECTIVES] == 0 || request == TRANSPORT_REQUEST_MPI ||
        (request == TRANSPORT_REQUEST_AUTO &&
         (!network_has_gpu_buffers(network) || net_options_ranks(options) == 1)))
        return true;
    if (options->buffers == BUFFERS_HOST)
        return refuse(why, "--transport=nccl needs GPU buffers, which --buffers=host leaves out");
    return transport_plan(request, resources, net_options_ranks(options) > 1, transport, why);
}

/* Says nothing where NCCL was never in question. */
static void print_transport(const struct transport_setup *transport)
{
    if (transport->kind == TRANSPORT_FASTEST)
        puts("Transport of the collectives: both mpi and nccl");
    else if (transport->note.text[0])
        printf("Transport of the collectives: %s\n", printable(transport->note.text).text);
}

struct net_run {
    struct network network;
    struct result_files files;
    const char *csv_path; /* or NULL */
    json_t *left_out;     /* the names of the parts that need more ranks */
    enum probe_name part; /* that is running */
};

static bool prepare_files(struct net_run *net, const struct net_options *options, time_t started,
                          struct message *why)
{
    const char *json = options->launch.json_path, *csv = net->csv_path = options->csv_path;
    if (json && csv && strcmp(json, csv) == 0)
        return refuse(why, "--json and --csv name the same file");
    return result_files_prepare(&net->files, options->launch.folder, json, started, why) &&
           (!csv || output_file_probe(csv, why));
}

/* Prints the findings and writes the files. */
static bool conclude(const struct net_run *net, struct message *why)
{
    const struct record *record = net->network.record;
    fputs(record->findings.count ? "\n" : "\nNo findings.\n", stdout);
    findings_print(stdout, &record->findings);
    fflush(stdout);
    json_t *result = record_json(
        record, json_array_size(net->left_out) ? json_pack("{sO}", "left_out", net->left_out) : NULL);
    bool written = result_files_write(&net->files, result, stdout, why);
    json_decref(result);
    struct message later;
    return (!net->csv_path || csv_write(&record->tables, true, net->csv_path, written ? why : &later)) &&
           written;
}

static void save_unfinished(void *context, const struct message *why)
{
    struct net_run *net = context;
    struct message what, unwritten;
    message_set(&what, "The measurement %s", probes[net->part].name);
    network_add_unfinished(net->network.record, what.text, why);
    if (!conclude(net, &unwritten))
        message_print(&unwritten);
    fprintf(stderr, "rochpcg: %s did not finish: %s\n", probes[net->part].name, why->text);
}

static void measure_parts(struct net_run *net, const double seconds[PROBE_COUNT])
{
    const struct network_settings *settings = &net->network.settings;
    /* Sizes that the user fixed are sent however long they take. */
    double fixed_bytes =
        fmin((double)(settings->greatest_is_given ? settings->greatest_bytes : settings->least_bytes),
             (double)largest_message_bytes(settings));
    double fixed_seconds = ((double)settings->link_bytes + fixed_bytes) / SLOWEST_BYTES_PER_SECOND;
    for (enum probe_name part = 0; part < PROBE_COUNT; part++) {
        if (seconds[part] == 0)
            continue;
        bool is_left_out = comm_size() < probes[part].least_ranks;
        results_lock();
        net->part = part;
        supervisor_set_save((struct save){save_unfinished, net, EXIT_CODE_FAULT});
        if (is_left_out) {
            printf("Left out %s: it needs two or more ranks.\n", probes[part].name);
            json_array_append_new(net->left_out, json_string(probes[part].name));
        }
        results_unlock();
        if (is_left_out)
            continue;
        supervisor_begin_deadline(HANG_FACTOR * seconds[net->part] + HANG_SECONDS + fixed_seconds);
        network_measure(&net->network, net->part, seconds[net->part]);
        supervisor_end_deadline();
    }
}

/* As p2p will count them. Collective, but for a job that is only described. */
static int count_hosts(struct job described)
{
    if (described.ranks > 0)
        return (described.ranks + described.ranks_per_node - 1) / described.ranks_per_node;
    comm_set_by_host(true);
    bool is_first = comm_rank() == 0;
    comm_set_by_host(false);
    return (int)comm_sum(is_first);
}

static int run_on_device(const struct net_options *options, const struct resources *resources,
                         struct device *device, struct warnings *warnings, const double seconds[PROBE_COUNT])
{
    struct provenance provenance =
        resources_provenance(resources, options->launch.argc, options->launch.argv);
    struct record record = {.provenance = &provenance, .rank_count = comm_size(), .is_diagnosed = true};
    struct net_run net = {.network = network_begin(resources_endpoint(resources, device), &record)};
    struct transport_setup transport;
    struct message why;
    if (!comm_agree(net_options_apply(options, &net.network, &why), &why) ||
        !plan_transport(options, resources, &net.network, seconds, &transport, &why) ||
        !comm_agree(comm_rank() > 0 || prepare_files(&net, options, provenance.started, &why), &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    if (!transport_start(&transport, resources->choice.backend, device, NULL, 0, &why))
        return comm_fail(EXIT_CODE_FAULT, &why);
    net.network.settings.nccl_backend = transport.kind == TRANSPORT_MPI ? NULL : resources->choice.backend;
    net.network.settings.only_nccl = transport.kind == TRANSPORT_NCCL;
    net_options_warn_of_unused(options, &net.network, count_hosts((struct job){0}), seconds, warnings);

    struct rank_info *ranks = comm_gather_new(&resources->info, sizeof resources->info);
    record.ranks = ranks;
    net.left_out = json_array();
    net.network.observer = network_console();
    net.network.observer.in_summary[PROBE_RMA] = options->part_count == 0;
    if (comm_rank() == 0) {
        printf("rochpcg %s (commit %s), network measurements on %d rank%s, MPI: %s\n", provenance.version,
               provenance.commit, comm_size(), plural(comm_size()), provenance.mpi_library);
        findings_add_placement(&record.findings, ranks, comm_size());
        print_transport(&transport);
        fflush(stdout);
        warnings_print(warnings);
    }
    resources_print_placement(resources);

    struct layout layout = layout_find();
    rank_order_choose(&net.network.settings.geometry, &layout);
    layout_destroy(&layout);
    measure_parts(&net, seconds);
    rank_order_free(&net.network.settings.geometry);
    results_lock();
    bool written = comm_rank() > 0 || conclude(&net, &why);
    supervisor_clear_save();
    results_unlock();
    written = comm_agree(written, &why);
    json_decref(net.left_out);
    tables_free(&record.tables);
    findings_free(&record.findings);
    memory_free(ranks);
    if (!written)
        return comm_fail(EXIT_CODE_FAULT, &why);
    return net.network.corrupted ? EXIT_CODE_INVALID : EXIT_CODE_OK;
}

static int run_dry(const struct net_options *options, const struct resources *resources,
                   struct warnings *warnings, const double seconds[PROBE_COUNT])
{
    int hosts = count_hosts(options->plan.described);
    struct provenance provenance =
        resources_provenance(resources, options->launch.argc, options->launch.argv);
    struct record record = {.provenance = &provenance, .rank_count = net_options_ranks(options)};
    struct network network = network_begin(resources_endpoint(resources, NULL), &record);
    struct transport_setup transport;
    struct message why;
    if (!comm_agree(net_options_apply(options, &network, &why), &why) ||
        !plan_transport(options, resources, &network, seconds, &transport, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);

    bool written = true;
    if (comm_rank() == 0) {
        for (enum probe_name probe = 0; probe < PROBE_COUNT; probe++)
            if (probes[probe].plan && seconds[probe] > 0 && record.rank_count >= probes[probe].least_ranks)
                probes[probe].plan(&network, hosts, seconds[probe], &record.tables);
        struct network_plan plan = {record.rank_count, hosts, &network, seconds, &record.tables};
        json_t *result = record_json(&record, network_plan_json(&plan));
        written = !options->launch.json_path || tree_write(result, options->launch.json_path, &why);
        json_decref(result);
        if (written) {
            network_plan_print(stdout, &plan);
            print_transport(&transport);
            net_options_warn_of_unused(options, &network, hosts, seconds, warnings);
            warnings_print(warnings);
        }
        tables_free(&record.tables);
    }
    return comm_agree(written, &why) ? EXIT_CODE_OK : comm_fail(EXIT_CODE_BAD_INPUT, &why);
}

/* The launch checks the ranks' options, but not their operands. */
static bool ranks_agree_on_parts(const double seconds[PROBE_COUNT], struct message *why)
{
    double first[PROBE_COUNT];
    memcpy(first, seconds, sizeof first);
    comm_broadcast(first, sizeof first);
    bool same = true;
    for (int part = 0; part < PROBE_COUNT; part++)
        same = same && first[part] == seconds[part];
    return comm_agree(same || refuse(why, "ranks 0 and %d were given different measurements", comm_rank()),
                      why);
}

static int run(const void *context)
{
    const struct net_options *options = context;
    double seconds[PROBE_COUNT] = {0};
    struct resources resources;
    struct warnings warnings = *options->launch.warnings;
    struct message why = options->conflict;
    if (!comm_agree(!options->has_conflict && net_options_choose_parts(options, seconds, &why), &why) ||
        !ranks_agree_on_parts(seconds, &why) ||
        !plan_find_resources(&options->plan, &options->launch.device, &resources, &warnings, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    if (options->plan.dry_run)
        return run_dry(options, &resources, &warnings, seconds);
    struct device *device = resources_open(&resources, &why);
    if (!device)
        return comm_fail(EXIT_CODE_FAULT, &why);
    int exit_code = run_on_device(options, &resources, device, &warnings, seconds);
    resources.choice.backend->close(device);
    return exit_code;
}

static int start(const struct command_line *line)
{
    struct net_options options = net_options_read(line);
    if (options.plan.described.ranks > 0)
        return launch_described(line, run, &options);
    return launch_run(line, options.launch.stall_limit_seconds, run, &options);
}

const struct command net_command = {
    .name = "net",
    .operands = "[p2p|sweep|halo|collectives|rma|noise]...",
    .summary =
        "Measure the links, the solver's traffic, collectives, one-sided MPI and noise; with no name, all.",
    .groups = net_option_groups,
    .uses_ranks = true,
    .run = start,
};
