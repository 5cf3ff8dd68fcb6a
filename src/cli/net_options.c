#include "cli/net_options.h"

#include "job/request.h"

#include <math.h>
#include <string.h>

#define MAX_MESSAGE_BYTES 0x1p40

enum { MAX_SAMPLES = 1000000, DEFAULT_SIDE = 104, MAX_SIDE = 1024 };

static const struct option_spec sampling_options[] = {
    {"--net-time", OPTION_REAL, "SECONDS", "Time for all parts together (default: at most 58)",
     .min = LEAST_NET_SECONDS, .max = MAX_NET_SECONDS},
    {"--error", OPTION_FRACTION, "FRACTION", "Sample until the standard error is under this share (3%)",
     .min = 1e-6, .max = 1},
    {"--min-samples", OPTION_INTEGER, "N", "Take at least this many, if time allows (100)", .min = 1,
     .max = MAX_SAMPLES},
    {"--max-samples", OPTION_INTEGER, "N", "Take at most this many (10000)", .min = 1, .max = MAX_SAMPLES},
    {0},
};

static const struct option_spec part_options[] = {
    {"--pairs", OPTION_CHOICE, "all|serial|neighbours",
     .help = "p2p: disjoint pairs at once, one at a time, or the solver's only"},
    {"--bytes", OPTION_BYTES, "SIZE", "p2p: the large message (default: what the time allows)", .min = 1,
     .max = MAX_MESSAGE_BYTES},
    {"--between", OPTION_INTEGER_LIST, "A,B", "sweep, rma: the pair of ranks", .max = MAX_RANKS},
    {"--min-bytes", OPTION_BYTES, "SIZE", "sweep, collectives, rma: the least size, which may be 0 (1)",
     .max = MAX_MESSAGE_BYTES},
    {"--max-bytes", OPTION_BYTES, "SIZE", "sweep, collectives, rma: the greatest size (16M)",
     .max = MAX_MESSAGE_BYTES},
    {"--buffers", OPTION_CHOICE, "all|host|gpu",
     .help = "p2p, sweep, halo, collectives: where the data lies"},
    {"--nx", OPTION_INTEGER, "N", "halo: the solver's size on each rank (104)", .min = LEAST_SIDE,
     .max = MAX_SIDE},
    {"--ny", OPTION_INTEGER, "N", "A side left out takes the largest one given", .min = LEAST_SIDE,
     .max = MAX_SIDE},
    {"--nz", OPTION_INTEGER, "N", "Each is a multiple of 8", .min = LEAST_SIDE, .max = MAX_SIDE},
    {"--realtime", OPTION_FLAG,
     .help = "noise: try real-time scheduling too, which can starve a node briefly"},
    {0},
};

const struct option_spec link_limit_option_table[] = {
    {"--min-link-gbs", OPTION_REAL, "X", "Least GB/s of a rank's links to other nodes, while all send",
     .max = 1e12},
    {"--max-latency-usec", OPTION_REAL, "X", "Most latency of those links", .min = 1e-6, .max = 1e12},
    {0},
};

struct link_limits link_limits_read(const struct command_line *line)
{
    return (struct link_limits){option(line, "--min-link-gbs").number,
                                option(line, "--max-latency-usec").number};
}

static const struct option_spec output_options[] = {
    {"--out", OPTION_TEXT, "DIR", "Folder for the JSON result and the page (default .)", .per_rank = true},
    {"--json", OPTION_TEXT, "FILE", "Path of the JSON result", .per_rank = true},
    {"--csv", OPTION_TEXT, "FILE", "Write every table to this file too", .per_rank = true},
    {0},
};

const struct option_group net_option_groups[] = {
    {"Sampling", sampling_options},
    {"Measurements", part_options},
    {"Limits of the links", link_limit_option_table},
    {"Device", device_option_table},
    {"Faults", fault_option_table},
    {"Output", output_options},
    {"Planning", dry_run_option_table},
    {0},
};

enum {
    P2P = 1 << PROBE_LINKS,
    SWEEP = 1 << PROBE_SIZES,
    HALO = 1 << PROBE_HALO,
    COLLECTIVES = 1 << PROBE_COLLECTIVES,
    RMA = 1 << PROBE_RMA,
    NOISE = 1 << PROBE_NOISE,
    WITH_BUFFERS = P2P | SWEEP | HALO | COLLECTIVES,
};

/* The options that only some parts heed. */
static const struct {
    const char *name;
    int parts;
} option_scopes[] = {
    {"--error", WITH_BUFFERS | RMA},
    {"--min-samples", WITH_BUFFERS | RMA},
    {"--max-samples", WITH_BUFFERS | RMA},
    {"--pairs", P2P},
    {"--bytes", P2P},
    {"--min-link-gbs", P2P},
    {"--max-latency-usec", P2P},
    {"--between", SWEEP | RMA},
    {"--min-bytes", SWEEP | COLLECTIVES | RMA},
    {"--max-bytes", SWEEP | COLLECTIVES | RMA},
    {"--buffers", WITH_BUFFERS},
    {"--nx", HALO},
    {"--ny", HALO},
    {"--nz", HALO},
    {"--realtime", NOISE},
    {"--dev", WITH_BUFFERS},
    {"--gpu-aware-mpi", WITH_BUFFERS},
    {"--transport", COLLECTIVES},
};

enum { SCOPE_COUNT = sizeof option_scopes / sizeof *option_scopes };

static unsigned scoped_options_given(const struct command_line *line)
{
    unsigned given = 0;
    for (int i = 0; i < SCOPE_COUNT; i++)
        given |= (unsigned)option_given(line, option_scopes[i].name) << i;
    return given;
}

struct net_options net_options_read(const struct command_line *line)
{
    struct net_options options = {
        .launch = launch_options_read(line),
        .csv_path = option(line, "--csv").text,
        .part_count = line->operand_count,
        .part_names = line->operands,
        .seconds = option(line, "--net-time").number,
        .error_limit = option(line, "--error").number,
        .limits = link_limits_read(line),
        .pairing = (enum pairing)option(line, "--pairs").number,
        .buffers = (enum buffer_request)option(line, "--buffers").number,
        .size = {(int)option(line, "--nx").number, (int)option(line, "--ny").number,
                 (int)option(line, "--nz").number},
        .realtime = option_given(line, "--realtime"),
        .has_stall_limit = option_given(line, "--stall-limit"),
        .sample_limits = {option(line, "--min-samples"), option(line, "--max-samples")},
        .byte_limits = {option(line, "--min-bytes"), option(line, "--max-bytes")},
        .link_bytes = option(line, "--bytes"),
        .between = option(line, "--between"),
        .scoped_options = scoped_options_given(line),
    };
    options.has_conflict = !plan_options_read_dry_run(line, &options.plan, &options.conflict);
    return options;
}

int net_options_ranks(const struct net_options *options)
{
    return options->plan.described.ranks > 0 ? options->plan.described.ranks : comm_size();
}

static bool find_part(const char *word, enum probe_name *found, struct message *why)
{
    struct suggestion best = {0};
    for (*found = 0; *found < PROBE_COUNT; (*found)++) {
        if (strcmp(word, probes[*found].name) == 0)
            return true;
        suggestion_consider(&best, word, strlen(word), probes[*found].name);
    }
    message_set(why, "'%.80s' is not one of p2p, sweep, halo, collectives, rma and noise", word);
    if (best.name && best.edits <= 2)
        message_append(why, ". Did you mean %s?", best.name);
    return false;
}

bool net_options_choose_parts(const struct net_options *options, double seconds[PROBE_COUNT],
                              struct message *why)
{
    enum probe_name part;
    for (part = 0; part < PROBE_COUNT; part++)
        seconds[part] = options->part_count == 0 ? probes[part].default_seconds : 0;
    for (int i = 0; i < options->part_count; i++) {
        if (!find_part(options->part_names[i], &part, why))
            return false;
        seconds[part] = probes[part].default_seconds;
    }
    double total = 0;
    for (part = 0; part < PROBE_COUNT; part++)
        total += net_options_ranks(options) >= probes[part].least_ranks ? seconds[part] : 0;
    for (part = 0; part < PROBE_COUNT && options->seconds > 0 && total > 0; part++)
        seconds[part] *= options->seconds / total;
    return true;
}

/* Of two limits, the one that is given moves the default of the other out of its way. */
static bool apply_range(const struct option_value limits[2], double range[2], struct message *why)
{
    struct option_value low = limits[0], high = limits[1];
    if (low.text && high.text && low.number > high.number)
        return refuse(why, "%s=%.80s is above %s=%.80s", low.spec->name, low.text, high.spec->name,
                      high.text);
    range[0] = low.text ? low.number : range[0];
    range[1] = high.text ? high.number : range[1];
    if (range[0] > range[1])
        range[0] = range[1] = low.text ? low.number : high.number;
    return true;
}

static bool apply_pair(struct option_value between, int ranks, int pair[2], struct message *why)
{
    if (!between.text)
        return true;
    for (int i = 0; i < 2 && between.number == 2; i++)
        pair[i] = option_list_item(between.text, i);
    return (pair[0] != pair[1] && pair[0] < ranks && pair[1] < ranks) ||
           refuse(why, "--between=%.80s must name two different ranks from 0 to %d", between.text, ranks - 1);
}

static bool apply_size(const int size[3], int ranks, struct geometry *geometry, struct message *why)
{
    int largest = 0;
    *geometry = (struct geometry){.rank = comm_rank()};
    process_grid_default(ranks, geometry->grid);
    for (int axis = 0; axis < 3; axis++) {
        int side = geometry->local[axis] = size[axis];
        if (side % SIDE_STEP != 0)
            return refuse(why, "--n%c=%d is not a multiple of %d", "xyz"[axis], side, SIDE_STEP);
        largest = side > largest ? side : largest;
    }
    for (int axis = 0; axis < 3; axis++)
        if (geometry->local[axis] == 0)
            geometry->local[axis] = largest ? largest : DEFAULT_SIDE;
    return true;
}

static bool apply_buffers(enum buffer_request request, struct network *network, struct message *why)
{
    if (request == BUFFERS_GPU && network->kind_count == 1)
        return refuse(why, "--buffers=gpu, but this run uses no GPU. See --backend");
    if (request == BUFFERS_GPU)
        network->kinds[0] = network->kinds[1];
    if (request != BUFFERS_ALL)
        network->kind_count = 1;
    return true;
}

static bool check_room(struct option_value size, double room_bytes, struct message *why)
{
    return size.number <= room_bytes ||
           refuse(why, "%s=%.80s does not fit: a rank has room for messages of %.0f bytes", size.spec->name,
                  size.text, room_bytes);
}

bool net_options_apply(const struct net_options *options, struct network *network, struct message *why)
{
    struct network_settings *settings = &network->settings;
    double counts[] = {settings->rule.least, settings->rule.greatest};
    double sizes[] = {(double)settings->least_bytes, (double)settings->greatest_bytes};
    if (!apply_range(options->sample_limits, counts, why) || !apply_range(options->byte_limits, sizes, why) ||
        !check_room(options->byte_limits[0], (double)largest_message_bytes(settings), why) ||
        !apply_pair(options->between, net_options_ranks(options), settings->between, why) ||
        !apply_size(options->size, net_options_ranks(options), &settings->geometry, why) ||
        !apply_buffers(options->buffers, network, why))
        return false;
    settings->rule.least = (int)counts[0];
    settings->rule.greatest = (int)counts[1];
    if (options->error_limit > 0)
        settings->rule.error_limit = options->error_limit;
    settings->least_bytes = (size_t)sizes[0];
    settings->greatest_bytes = (size_t)sizes[1];
    settings->least_is_given = options->byte_limits[0].text != NULL;
    settings->greatest_is_given = options->byte_limits[1].text != NULL;
    settings->takes_every_size = settings->greatest_is_given && options->seconds == 0;
    settings->link_bytes = (size_t)fmin(options->link_bytes.number, (double)largest_message_bytes(settings));
    settings->limits = options->limits;
    settings->pairing = options->pairing;
    settings->realtime = options->realtime;
    return true;
}

/* As in "sweep and rma". */
static struct message part_names(int parts)
{
    struct message names = {""};
    for (enum probe_name part = 0; part < PROBE_COUNT; part++)
        if (parts >> part & 1)
            message_append(&names, "%s%s",
                           !names.text[0]      ? ""
                           : parts >> part > 1 ? ", "
                                               : " and ",
                           probes[part].name);
    return names;
}

static void warn_of_unused_gpu(const struct net_options *options, const struct network *network, int parts,
                               struct warnings *warnings)
{
    const struct device_request *device = &options->launch.device;
    if (!(parts & WITH_BUFFERS)) {
        if (device->backend == BACKEND_GPU)
            message_set(warning(warnings), "--backend=gpu has no effect on %s. It is for %s",
                        part_names(parts).text, part_names(WITH_BUFFERS).text);
        return;
    }
    if (options->buffers == BUFFERS_GPU && (parts & RMA))
        message_set(warning(warnings), "--buffers=gpu has no effect on rma, which uses the host's memory");
    if (device->gpu_aware == GPU_AWARE_AUTO)
        return;
    if (!network_has_gpu_buffers(network))
        message_set(warning(warnings), "--gpu-aware-mpi has no effect without GPU buffers");
    else if ((parts & WITH_BUFFERS) == COLLECTIVES && device->transport == TRANSPORT_REQUEST_NCCL)
        message_set(warning(warnings), "--gpu-aware-mpi has no effect on collectives through NCCL");
}

void net_options_warn_of_unused(const struct net_options *options, const struct network *network, int hosts,
                                const double seconds[PROBE_COUNT], struct warnings *warnings)
{
    int parts = 0; /* that will run */
    for (enum probe_name part = 0; part < PROBE_COUNT; part++)
        parts |= (seconds[part] > 0 && net_options_ranks(options) >= probes[part].least_ranks) << part;
    if (parts == 0)
        return;
    for (int i = 0; i < SCOPE_COUNT; i++)
        if ((options->scoped_options >> i & 1) && !(option_scopes[i].parts & parts))
            message_set(warning(warnings), "%s has no effect on %s. It is for %s", option_scopes[i].name,
                        part_names(parts).text, part_names(option_scopes[i].parts).text);
    warn_of_unused_gpu(options, network, parts, warnings);
    if ((parts & P2P) && options->link_bytes.number > (double)network->settings.link_bytes)
        message_set(warning(warnings),
                    "--bytes=%.80s does not fit, so p2p sends the %zu bytes that a rank has room for",
                    options->link_bytes.text, network->settings.link_bytes);
    if ((parts & P2P) && hosts == 1 && options->limits.least_gbs + options->limits.most_latency_usec > 0)
        message_set(warning(warnings), "%s has no effect on one host. It is for links between hosts",
                    options->limits.least_gbs > 0 ? "--min-link-gbs" : "--max-latency-usec");
    const struct sampling_rule *rule = &network->settings.rule;
    if (options->error_limit > 0 && rule->least == rule->greatest && parts != NOISE)
        message_set(warning(warnings),
                    "--error has no effect, since the least and the most samples are both %d", rule->least);
    if (options->has_stall_limit)
        message_set(warning(warnings),
                    "--stall-limit has no effect once the measurements begin. Their deadlines "
                    "follow from --net-time");
}
