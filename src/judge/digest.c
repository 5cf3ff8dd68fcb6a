#include "judge/digest.h"

#include "base/statistics.h"
#include "judge/changes.h"
#include "judge/network_tables.h"
#include "results/network.h"
#include "results/reader.h"

#include <math.h>
#include <string.h>

#define DIGESTED_PARTS                                                                                       \
    "ranks.host ranks.backend ranks.device ranks.device_index ranks.device_uuid ranks.pci_address "          \
    "ranks.cpus ranks.threads ranks.rows ranks.compute_seconds ranks.telemetry.power_limit_watts "           \
    "hpcg.cut_short hpcg.emulated hpcg.flops hpcg.equations hpcg.transport check.cut_short "                 \
    "solo.cut_short solo.emulated solo.devices.outcome solo.devices.rating_gflops "                          \
    "nodes.host nodes.verdict nodes.rating_gflops link_coverage.planned_bytes link_classes sweep halo rma "  \
    "collectives "                                                                                           \
    "host_links.host host_links.buffers host_links.sent.one_way_usec host_links.sent.rate_GBps "             \
    "host_links.received.one_way_usec host_links.received.rate_GBps "                                        \
    "noise.typical_lost_fraction noise.ranks.rank noise.ranks.steady_lost_fraction"
#define LINK_PARTS                                                                                           \
    " latency.from latency.to latency.buffers latency.one_way_usec "                                         \
    "p2p.planned_bytes p2p.from p2p.to p2p.buffers p2p.rate_GBps.mean"

double merit_of(const struct measure *measure, double value)
{
    return (measure->higher_is_better ? 1 : -1) * log(value + measure->offset);
}

double value_of_merit(const struct measure *measure, double merit)
{
    return exp(measure->higher_is_better ? merit : -merit) - measure->offset;
}

double allowed_loss(const struct measure *measure, struct thresholds thresholds)
{
    double share = measure->aspect == ASPECT_RATING ? thresholds.rating : thresholds.network;
    /* The margin is for rounding, so that a change of exactly the threshold is within it. */
    return 1e-9 + (measure->higher_is_better ? -log1p(-fmin(share, 1)) : log1p(share));
}

struct digestion {
    struct catalog *catalog;
    const json_t *result;
    struct digest *digest;
    struct node_seats {
        int first, count;
    } * nodes; /* by host */
};

static const char *keep_text(struct catalog *catalog, const char *text)
{
    int number = names_add(&catalog->texts, text);
    return catalog->texts.texts[number];
}

static int measure_number(struct catalog *catalog, struct measure measure)
{
    for (int job_size = 0;; job_size++) {
        struct message key;
        message_set(&key, "%d %s\n%s", job_size, measure.name, measure.conditions);
        int known = catalog->measure_keys.count, number = names_add(&catalog->measure_keys, key.text);
        if (number < known && !is_about_as_many(catalog->measures[number].ranks, measure.ranks))
            continue;
        if (number == known) {
            measure.name = keep_text(catalog, measure.name);
            measure.conditions = keep_text(catalog, measure.conditions);
            catalog->measures = room_for_one_more(catalog->measures, known, sizeof measure);
            catalog->measures[number] = measure;
        }
        return number;
    }
}

/* A value that no machine gives is left out like an absent one. */
static void add_reading(struct digestion *work, struct measure measure, int seat, double value)
{
    if (!(value >= 0 && value + measure.offset > 1e-30 && value < 1e30))
        return;
    struct digest *digest = work->digest;
    digest->readings = room_for_one_more(digest->readings, digest->reading_count, sizeof *digest->readings);
    digest->readings[digest->reading_count++] =
        (struct reading){measure_number(work->catalog, measure), seat, value};
}

static const json_t *row_of_seat(const struct digestion *work, int seat)
{
    return json_array_get(result_at(work->result, "ranks"), work->digest->seats.items[seat].row);
}

static int seat_of_host(const struct digestion *work, const json_t *row)
{
    int host = names_find(&work->catalog->inventory.hosts, result_text(row, "host"));
    return host != NONE && work->nodes[host].count > 0 ? work->nodes[host].first : NONE;
}

/* All of the plan that a rating depends on, but the back end. */
static struct message problem_of(const json_t *result)
{
    const json_t *plan = result_at(result, "plan"), *local = result_at(plan, "local");
    struct message text;
    message_set(&text, "%.20s rules, %g x %g x %g", result_text(plan, "rules"),
                json_number_value(json_array_get(local, 0)), json_number_value(json_array_get(local, 1)),
                json_number_value(json_array_get(local, 2)));
    if (result_at(plan, "pz"))
        message_append(&text, ", --pz=%g --zl=%g --zu=%g", result_number(plan, "pz"),
                       result_number(plan, "zl"), result_number(plan, "zu"));
    if (result_at(plan, "tolerance"))
        message_append(&text, ", --tol=%g", result_number(plan, "tolerance"));
    if (json_is_true(result_at(result, "hpcg.emulated")) || json_is_true(result_at(result, "solo.emulated")))
        message_append(&text, ", emulated");
    return text;
}

/* A rank's or node's rating depends on how many ranks share the hardware, and a processor's on the threads.
 */
static void add_rating(struct digestion *work, const char *name, enum scope scope, int index,
                       const struct message *problem, double gflops)
{
    const struct seat *seat = &work->digest->seats.items[index];
    const json_t *row = row_of_seat(work, index);
    const char *backend = result_text(row, "backend");
    struct message conditions;
    message_set(&conditions, "%.20s, %s", *backend ? backend : result_text(work->digest->plan, "backend"),
                problem->text);
    int ranks = scope == SCOPE_NODE ? work->nodes[seat->host].count : seat->sharers;
    if (ranks > 1)
        message_append(&conditions, ", %d ranks to a %s", ranks,
                       scope == SCOPE_DEVICE && seat->is_gpu ? "GPU" : "node");
    if (!seat->is_gpu && result_number(row, "threads") > 1)
        message_append(&conditions, ", %g threads", result_number(row, "threads"));
    add_reading(work, (struct measure){name, "GFLOP/s", conditions.text, scope, .higher_is_better = true},
                index, gflops);
}

static void note_failure(struct digest *digest, enum failure failure, int seat)
{
    digest->failures[failure] = true;
    if (seat != NONE)
        digest->seat_failures[seat] |= (uint8_t)(1U << failure);
}

static bool has_text(const json_t *row, const char *key, const char *text)
{
    return strcmp(result_text(row, key), text) == 0;
}

/* A run under --tol is never valid, but has failed only if a check has. */
static bool is_invalid(const json_t *result)
{
    json_t *checks = result_at(result, "hpcg.checks");
    for (void *at = json_object_iter(checks); at; at = json_object_iter_next(checks, at))
        if (has_text(json_object_iter_value(at), "outcome", "failed"))
            return true;
    return !(result_number(result, "hpcg.rating_gflops") > 0) ||
           (json_is_false(result_at(result, "hpcg.valid")) && !result_at(result, "plan.tolerance"));
}

/* The ranks wait for each other, so only its compute time tells how fast each is. */
static void add_run(struct digestion *work, const struct message *problem)
{
    struct digest *digest = work->digest;
    const json_t *hpcg = result_at(work->result, "hpcg");
    if (!hpcg || digest->failures[FAILURE_CUT_SHORT])
        return;
    if (is_invalid(work->result)) {
        note_failure(digest, FAILURE_INVALID, NONE);
        return;
    }
    int ranks = digest->seats.count;
    struct message conditions;
    message_set(&conditions, "%.20s, %s", result_text(digest->plan, "backend"), problem->text);
    add_reading(work,
                (struct measure){"HPCG rating", "GFLOP/s", conditions.text, .higher_is_better = true,
                                 .is_per_rank = true, .ranks = ranks},
                NONE, result_number(hpcg, "rating_gflops") / ranks);
    double equations = result_number(hpcg, "equations"), gflop = result_number(hpcg, "flops") / 1e9;
    for (int seat = 0; seat < ranks && ranks > 1; seat++) {
        const json_t *row = row_of_seat(work, seat);
        double share = result_at(row, "rows") ? result_number(row, "rows") / equations : 1.0 / ranks;
        add_rating(work, "Device speed while computing", SCOPE_DEVICE, seat, problem,
                   share * gflop / result_number(row, "compute_seconds"));
    }
}

static void add_devices(struct digestion *work, const struct message *problem)
{
    const json_t *devices = result_at(work->result, "solo.devices");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        int seat = seat_of_rank(&work->digest->seats, result_at(device, "rank"));
        if (has_text(device, "outcome", "unfinished"))
            note_failure(work->digest, FAILURE_CUT_SHORT, NONE);
        else if (has_text(device, "outcome", "failed") || !(result_number(device, "rating_gflops") > 0))
            note_failure(work->digest, FAILURE_DEVICE, seat);
        else if (seat != NONE)
            add_rating(work, "Device rating", SCOPE_DEVICE, seat, problem,
                       result_number(device, "rating_gflops"));
    }
}

static void add_nodes(struct digestion *work, const struct message *problem)
{
    struct digest *digest = work->digest;
    const json_t *nodes = result_at(work->result, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        int seat = seat_of_host(work, node);
        if (result_at(node, "verdict") && !has_text(node, "verdict", "passed"))
            note_failure(digest, has_text(node, "verdict", "untested") ? FAILURE_UNTESTED_NODE : FAILURE_NODE,
                         seat);
        if (seat != NONE)
            add_rating(work, "Node rating", SCOPE_NODE, seat, problem, result_number(node, "rating_gflops"));
    }
    for (int seat = 0; seat < digest->seats.count; seat++) {
        int first = work->nodes[digest->seats.items[seat].host].first;
        digest->seat_failures[seat] |=
            digest->seat_failures[first] & (1U << FAILURE_NODE | 1U << FAILURE_UNTESTED_NODE);
    }
}

static struct message rate_conditions(const struct digest *digest, bool is_rate)
{
    struct message text = {""};
    if (is_rate && digest->link_bytes < LARGE_LINK_BYTES)
        message_set(&text, "messages of %.0f bytes", digest->link_bytes);
    return text;
}

/* A node's links count by the worse of its two directions. */
static void add_node_links(struct digestion *work, const char *buffers, bool is_rate, int seat, double sent,
                           double received)
{
    struct message name, conditions = rate_conditions(work->digest, is_rate);
    message_set(&name, "Link %s to other nodes, %.20s", is_rate ? "rate" : "latency", buffers);
    add_reading(work,
                (struct measure){name.text, is_rate ? "GiB/s" : "usec", conditions.text, SCOPE_NODE,
                                 ASPECT_LINKS, .higher_is_better = is_rate},
                seat, is_rate ? fmin(sent, received) : fmax(sent, received));
}

static void add_host_links(struct digestion *work, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *sent = result_at(row, "sent"), *received = result_at(row, "received");
        int seat = seat_of_host(work, row);
        for (int is_rate = 0; is_rate < 2 && seat != NONE; is_rate++) {
            const char *key = is_rate ? "rate_GBps" : "one_way_usec";
            add_node_links(work, network_row_buffers(row), is_rate, seat, result_number(sent, key),
                           result_number(received, key));
        }
    }
}

struct samples {
    int count;
    double *values;
};

static void add_sample(struct samples *samples, double value)
{
    samples->values = room_for_one_more(samples->values, samples->count, sizeof value);
    samples->values[samples->count++] = value;
}

/* Of two middle values, the better, so that one bad partner does not count. It frees the samples. */
static double take_median(struct samples *samples, bool higher_is_better)
{
    if (samples->count > 0 && samples->count % 2 == 0)
        add_sample(samples, higher_is_better ? 1e30 : 0);
    double median = samples->count > 0 ? statistics_of(samples->values, samples->count).median : NAN;
    memory_free(samples->values);
    return median;
}

/* The same figures from the rows of single links, for a result that has no host_links. */
static void add_link_rows(struct digestion *work, const struct network_table *table, const char *buffers)
{
    const struct seats *seats = &work->digest->seats;
    struct samples *sent = memory_allocate(2 * seats->count, sizeof *sent), *received = sent + seats->count;
    const json_t *rows = result_at(work->result, table->section);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        int from = seat_of_rank(seats, result_at(row, "from")),
            to = seat_of_rank(seats, result_at(row, "to"));
        if (from == NONE || to == NONE || seats->items[from].host == seats->items[to].host ||
            strcmp(network_row_buffers(row), buffers) != 0 || !(result_number(row, table->value) > 0))
            continue;
        add_sample(&sent[work->nodes[seats->items[from].host].first], result_number(row, table->value));
        add_sample(&received[work->nodes[seats->items[to].host].first], result_number(row, table->value));
    }
    bool is_rate = table->higher_is_better;
    for (int seat = 0; seat < seats->count; seat++)
        add_node_links(work, buffers, is_rate, seat, take_median(&sent[seat], is_rate),
                       take_median(&received[seat], is_rate));
    memory_free(sent);
}

static bool needs_link_rows(const json_t *result)
{
    const json_t *ranks = result_at(result, "ranks");
    if (result_at(result, "host_links") || result_at(result, "solo") ||
        json_array_size(ranks) > MAX_STORED_RANKS)
        return false;
    for (size_t i = 1; i < json_array_size(ranks); i++)
        if (!has_text(json_array_get(ranks, i), "host", result_text(json_array_get(ranks, 0), "host")))
            return true;
    return false;
}

struct class_of_rows {
    int rows;
    double logarithms, most_bytes;
    bool has_method;
};

/* A curve ends where its time does, so a slower network has fewer rows. In bands of sizes, the lower ones
   keep their pasts. */
static struct message class_and_band(const struct digestion *work, const struct network_table *table,
                                     const json_t *row)
{
    struct message class = network_row_class(table, row, &work->digest->seats);
    double kib = network_row_bytes(row) / 1024;
    if (table->is_curve && kib > 1)
        message_append(&class, ", over %d KiB", kib > 1024 ? 1024 : kib > 64 ? 64 : 1);
    return class;
}

/* Each class of a table gives one figure, the geometric mean of its rows. Refined sizes differ between runs.
 */
static void add_table(struct digestion *work, const struct network_table *table, bool is_told_by_nodes)
{
    struct names names = {0};
    const json_t *rows = result_at(work->result, table->section);
    struct class_of_rows *classes = memory_allocate(json_array_size(rows), sizeof *classes);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!(result_number(row, table->value) > 0) || json_is_true(result_at(row, "refined")) ||
            (is_told_by_nodes && has_text(row, "class", "between nodes")))
            continue;
        struct class_of_rows *class = &classes[names_add(&names, class_and_band(work, table, row).text)];
        class->rows++;
        class->logarithms += log(result_number(row, table->value));
        class->most_bytes = fmax(class->most_bytes, network_row_bytes(row));
        class->has_method = table->method && result_at(row, table->method);
    }
    for (int i = 0; i < names.count; i++) {
        struct message name, conditions = rate_conditions(work->digest, table->higher_is_better);
        message_set(&name, "%s, %s", table->name, names.texts[i]);
        if (table->subject != ROWS_OF_CLASSES)
            message_set(&conditions, "mean of %d row%s of up to %.0f bytes%s", classes[i].rows,
                        plural(classes[i].rows), classes[i].most_bytes,
                        table->method && !classes[i].has_method ? ", from one buffer" : "");
        add_reading(work,
                    (struct measure){name.text, table->unit, conditions.text, SCOPE_MACHINE, ASPECT_LINKS,
                                     table->higher_is_better,
                                     .ranks = table->subject == ROWS_OF_JOB ? work->digest->seats.count : 0},
                    NONE, exp(classes[i].logarithms / classes[i].rows));
    }
    memory_free(classes);
    names_free(&names);
}

static void add_network(struct digestion *work)
{
    int before = work->digest->reading_count;
    const json_t *sized = result_at(work->result, result_at(work->result, "p2p") ? "p2p" : "link_coverage");
    double bytes = result_number(json_array_get(sized, 0), "planned_bytes");
    work->digest->link_bytes = bytes >= 1 && bytes < LARGE_LINK_BYTES ? bytes : LARGE_LINK_BYTES;
    add_host_links(work, result_at(work->result, "host_links"));
    const struct network_table *end = network_tables + NETWORK_TABLES;
    for (const struct network_table *table = network_tables; table < end; table++)
        if (table->subject == ROWS_OF_LINKS && needs_link_rows(work->result))
            for (enum buffer_kind kind = BUFFER_HOST; kind <= BUFFER_GPU_STAGED; kind++)
                add_link_rows(work, table, buffer_kind_names[kind]);
    /* A few nodes' own figures say it all. A large job's earlier results may hold only the classes. */
    bool is_told_by_nodes = work->digest->reading_count > before && work->digest->node_count < CROWD &&
                            work->digest->seats.count <= MAX_STORED_RANKS;
    for (const struct network_table *table = network_tables; table < end; table++)
        if (table->subject != ROWS_OF_LINKS)
            add_table(work, table, is_told_by_nodes);
}

static void add_noise(struct digestion *work)
{
    const struct seats *seats = &work->digest->seats;
    const json_t *ranks = result_at(work->result, "noise.ranks");
    add_reading(work,
                (struct measure){"Time that the typical rank loses to noise", "%", "", SCOPE_MACHINE,
                                 ASPECT_NOISE, .offset = MACHINE_NOISE_OFFSET_PERCENT},
                NONE, 100 * result_number(work->result, "noise.typical_lost_fraction"));
    double *worst = memory_allocate(seats->count, sizeof *worst);
    for (int seat = 0; seat < seats->count; seat++)
        worst[seat] = NAN;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        int seat = seat_of_rank(seats, result_at(json_array_get(ranks, i), "rank"));
        if (seat == NONE)
            continue;
        double *lost = &worst[work->nodes[seats->items[seat].host].first];
        *lost = fmax(*lost, result_number(json_array_get(ranks, i), "steady_lost_fraction"));
    }
    for (int seat = 0; seat < seats->count; seat++)
        add_reading(work,
                    (struct measure){"Time that a node's worst rank loses to noise", "%", "", SCOPE_NODE,
                                     ASPECT_NOISE, .offset = NODE_NOISE_OFFSET_PERCENT},
                    seat, 100 * worst[seat]);
    memory_free(worst);
}

void digest_of(struct catalog *catalog, const json_t *result, struct digest *digest)
{
    *digest = (struct digest){.kind = result_at(result, "nodes")  ? RESULT_CHECK
                                      : result_at(result, "hpcg") ? RESULT_RUN
                                      : result_at(result, "solo") ? RESULT_SOLO
                                                                  : RESULT_NET,
                              .provenance = json_incref(result_at(result, "provenance")),
                              .plan = json_incref(result_at(result, "plan")),
                              .findings = json_incref(result_at(result, "findings")),
                              .seats = seats_of(&catalog->inventory, result)};
    digest->seat_failures = memory_allocate(digest->seats.count, sizeof *digest->seat_failures);
    struct digestion work = {catalog, result, digest,
                             memory_allocate(catalog->inventory.hosts.count, sizeof *work.nodes)};
    for (int seat = digest->seats.count - 1; seat >= 0; seat--) {
        struct node_seats *node = &work.nodes[digest->seats.items[seat].host];
        node->first = seat;
        digest->node_count += node->count++ == 0;
    }
    digest->failures[FAILURE_CUT_SHORT] = result_at(result, "hpcg.cut_short") ||
                                          result_at(result, "solo.cut_short") ||
                                          result_at(result, "check.cut_short");
    for (size_t i = 0; i < json_array_size(digest->findings); i++)
        if (has_text(json_array_get(digest->findings, i), "kind", "corrupted_payload"))
            note_failure(digest, FAILURE_CORRUPTION, NONE);
    /* A run that names no transport is from a version that had only MPI. */
    const char *transport = result_text(result, "hpcg.transport");
    if (digest->kind == RESULT_RUN)
        digest->transport = keep_text(catalog, *transport ? transport : "mpi");
    struct message problem = problem_of(result);
    add_run(&work, &problem);
    add_devices(&work, &problem);
    add_nodes(&work, &problem);
    add_network(&work);
    add_noise(&work);
    memory_free(work.nodes);
}

json_t *result_read_for_digest(const char *path, struct message *why)
{
    json_t *result = result_read_parts(path, DIGESTED_PARTS, why);
    /* A pipe gives nothing the second time. */
    json_t *fuller = needs_link_rows(result) ? result_read_parts(path, DIGESTED_PARTS LINK_PARTS, why) : NULL;
    if (!fuller)
        return result;
    json_decref(result);
    return fuller;
}

const char *digest_date(const struct digest *digest)
{
    return result_text(digest->provenance, "date");
}

const char *digest_host(const struct catalog *catalog, const struct digest *digest, int seat)
{
    return catalog->inventory.hosts.texts[digest->seats.items[seat].host];
}

int reading_subject(const struct catalog *catalog, const struct digest *digest, const struct reading *reading,
                    const int *lines)
{
    if (reading->seat == NONE)
        return 0;
    const struct seat *seat = &digest->seats.items[reading->seat];
    return catalog->measures[reading->measure].scope == SCOPE_NODE ? seat->host : lines[seat->device];
}

void digest_free(struct digest *digest)
{
    json_decref(digest->provenance);
    json_decref(digest->plan);
    json_decref(digest->findings);
    memory_free(digest->seats.items);
    memory_free(digest->readings);
    memory_free(digest->seat_failures);
}

void catalog_free(struct catalog *catalog)
{
    inventory_free(&catalog->inventory);
    names_free(&catalog->measure_keys);
    names_free(&catalog->texts);
    memory_free(catalog->measures);
}
