/* Draws the figures that are held against the past from a result's tables. */
#include "judge/digest.h"

#include "judge/changes.h"
#include "results/hpcg.h"
#include "results/network.h"
#include "results/nodes.h"
#include "results/ranks.h"
#include "results/stored.h"
#include "results/study.h"

#include <math.h>
#include <string.h>

struct drawing {
    struct catalog *catalog;
    const struct tables *tables;
    struct digest *digest;
    struct message problem; /* all of the plan that a rating depends on, but the back end */
    struct node_slots {
        int first, count;
    } * nodes; /* by host */
};

static int metric_number(const struct drawing *drawing, struct metric metric)
{
    struct catalog *catalog = drawing->catalog;
    metric.is_of_one_node &= drawing->digest->node_count == 1 && !catalog->is_pair;
    for (int job_size = 0;; job_size++) {
        struct message key;
        message_set(&key, "%d %d %s\n%s", job_size, metric.is_of_one_node, metric.name, metric.conditions);
        int known = catalog->metric_keys.count, number = names_add(&catalog->metric_keys, key.text);
        if (number == known) {
            metric.name = names_keep(&catalog->texts, metric.name);
            metric.conditions = names_keep(&catalog->texts, metric.conditions);
            metric.table = metric.table ? names_keep(&catalog->texts, metric.table) : NULL;
            catalog->metrics = room_for_one_more(catalog->metrics, known, sizeof metric);
            catalog->metrics[number] = metric;
        }
        if (catalog->is_pair || is_about_as_many(catalog->metrics[number].ranks, metric.ranks))
            return number;
    }
}

/* A value that no machine gives is left out like an absent one. */
static void add_sample(const struct drawing *drawing, struct sample sample)
{
    struct digest *digest = drawing->digest;
    bool may_be_zero = policies[drawing->catalog->metrics[sample.metric].policy].margin > 0;
    if (sample.slot == NONE || !(sample.value >= (may_be_zero ? 0 : 1e-30) && sample.value < 1e30))
        return;
    digest->samples = room_for_one_more(digest->samples, digest->sample_count, sizeof sample);
    digest->samples[digest->sample_count++] = sample;
}

static void add_job_figure(const struct drawing *drawing, struct metric metric, double value, double error)
{
    metric.is_of_one_node = true;
    add_sample(drawing, (struct sample){metric_number(drawing, metric), 0, NONE, (float)error, value});
}

static int slot_of_host(const struct drawing *drawing, const char *name)
{
    int host = host_of_name(&drawing->catalog->inventory, name);
    return host != NONE && drawing->nodes[host].count > 0 ? drawing->nodes[host].first : NONE;
}

static struct message problem_of(const struct tables *tables)
{
    const struct plan_row *plan = tables_find(tables, &plan_schema).rows;
    const struct hpcg_row *run = tables_find(tables, &hpcg_schema).rows;
    const struct solo_summary *solo = tables_find(tables, &solo_schema).rows;
    struct message text = {""};
    if (!plan)
        return text;
    message_set(&text, "%.20s rules, %d x %d x %d", plan->rules, plan->local[0], plan->local[1],
                plan->local[2]);
    if (plan->pz)
        message_append(&text, ", --pz=%d --zl=%d --zu=%d", plan->pz, plan->zl, plan->zu);
    if (plan->tolerance >= 0)
        message_append(&text, ", --tol=%g", plan->tolerance);
    if ((run && run->emulated) || (solo && solo->is_emulated))
        message_append(&text, ", emulated");
    return text;
}

/* A rating depends on how many ranks share the hardware, and a processor's on the threads. Most ranks have
   the conditions of the one before, which spares putting them into words. */
struct rating {
    const char *name;
    enum subject subject;
    double error;
    const char *backend; /* of the last one, as is the rest */
    int sharers, threads, metric;
};

static void add_rating(const struct drawing *drawing, struct rating *rating, int index, double gflops)
{
    if (index == NONE)
        return;
    const struct slot *slot = &drawing->digest->slots.items[index];
    struct table ranks = tables_find(drawing->tables, &rank_schema);
    const struct rank_info *info = table_row(&ranks, slot->row);
    int sharers = rating->subject == SUBJECT_NODE ? drawing->nodes[slot->host].count : slot->sharers;
    int threads = slot->is_gpu ? 0 : info->threads;
    if (!rating->backend || strcmp(rating->backend, info->backend) != 0 || rating->sharers != sharers ||
        rating->threads != threads) {
        struct message conditions;
        message_set(&conditions, "%s, %s", info->backend, drawing->problem.text);
        if (sharers > 1)
            message_append(&conditions, ", %d ranks to a %s", sharers,
                           rating->subject == SUBJECT_DEVICE && slot->is_gpu ? "GPU" : "node");
        if (threads > 1)
            message_append(&conditions, ", %d threads", threads);
        struct metric metric = {
            rating->name,    "GFLOP/s",     drawing->catalog->is_pair ? "" : conditions.text,
            rating->subject, ASPECT_RATING, .policy = POLICY_PAST_RATING};
        *rating = (struct rating){rating->name,
                                  rating->subject,
                                  rating->error,
                                  info->backend,
                                  sharers,
                                  threads,
                                  metric_number(drawing, metric)};
    }
    add_sample(drawing, (struct sample){rating->metric, index, NONE, (float)rating->error, gflops});
}

/* The ranks wait for each other, so only its compute time tells how fast each is. A pair of runs is judged by
   its ratings, even of a run that failed, and its ranks by their findings. */
static void add_run(const struct drawing *drawing)
{
    const struct hpcg_row *run = tables_find(drawing->tables, &hpcg_schema).rows;
    const struct run_facts *facts = tables_find(drawing->tables, &run_facts_schema).rows;
    const struct plan_row *plan = tables_find(drawing->tables, &plan_schema).rows;
    bool is_pair = drawing->catalog->is_pair;
    if (!run || !plan ||
        (!is_pair && drawing->digest->failures & (1U << FAILURE_CUT_SHORT | 1U << FAILURE_INVALID)))
        return;
    const struct slots *slots = &drawing->digest->slots;
    struct message conditions;
    message_set(&conditions, "%.20s, %s", plan->backend, drawing->problem.text);
    add_job_figure(drawing,
                   (struct metric){"HPCG rating", "GFLOP/s", is_pair ? "" : conditions.text, SUBJECT_JOB,
                                   ASPECT_RATING, POLICY_PAST_RATING, .ranks = slots->count,
                                   .is_per_rank = true},
                   run->result.rating_gflops / slots->count, facts ? facts->relative_error : NAN);
    struct cells rows = tables_cells(drawing->tables, "ranks", "rows");
    struct cells seconds = tables_cells(drawing->tables, "ranks", "compute_seconds");
    struct rating speed = {"Device speed while computing", SUBJECT_DEVICE, .error = NAN};
    for (int slot = 0; slot < slots->count && slots->count > 1 && !is_pair; slot++) {
        double share = cells_number(rows, slots->items[slot].row) / (double)run->result.levels[0].equations;
        double gflop = (isnan(share) ? 1.0 / slots->count : share) * run->result.total.flops / 1e9;
        add_rating(drawing, &speed, slot, gflop / cells_number(seconds, slots->items[slot].row));
    }
}

/* A study has no one plan, so each point keeps its conditions even in a pair. */
static void add_study(const struct drawing *drawing)
{
    struct table points = tables_find(drawing->tables, &study_schema);
    for (int i = 0; i < points.count; i++) {
        const struct study_point *point = table_row(&points, i);
        struct message name, conditions;
        message_set(&name, "Rating at %dx%dx%d on %d rank%s", point->local[0], point->local[1],
                    point->local[2], point->ranks, plural(point->ranks));
        message_set(&conditions, "%s, %s rules, %d node%s%s", point->backend, point->rules, point->nodes,
                    plural(point->nodes), point->emulated ? ", emulated" : "");
        struct metric metric = {name.text,     "GFLOP/s",          conditions.text,    SUBJECT_JOB,
                                ASPECT_RATING, POLICY_PAST_RATING, .is_of_study = true};
        if (point->valid)
            add_job_figure(drawing, metric, point->rating_gflops, point->relative_error);
    }
}

static void add_devices_and_nodes(const struct drawing *drawing)
{
    const struct tables *tables = drawing->tables;
    struct cells ranks = tables_cells(tables, "solo.devices", "rank");
    struct cells ratings = tables_cells(tables, "solo.devices", "rating_gflops");
    struct rating of_device = {"Device rating", SUBJECT_DEVICE,
                               .error = cells_number(tables_cells(tables, "solo", "relative_error"), 0)};
    struct rating of_node = {"Node rating", SUBJECT_NODE, .error = of_device.error};
    struct cells outcomes = tables_cells(tables, "solo.devices", "outcome");
    for (int i = 0; i < ranks.table.count; i++)
        if (cells_number(outcomes, i) != SOLO_CHECKS_FAILED &&
            cells_number(outcomes, i) != SOLO_CHECKS_UNFINISHED)
            add_rating(drawing, &of_device,
                       slot_of_rank(&drawing->digest->slots, (int)cells_number(ranks, i)),
                       cells_number(ratings, i));
    struct table nodes = tables_find(tables, &node_schema);
    for (int i = 0; i < nodes.count; i++) {
        const struct node_row *node = table_row(&nodes, i);
        add_rating(drawing, &of_node, slot_of_host(drawing, node->host), node->rating_gflops);
    }
}

static void add_gpu_links(const struct drawing *drawing)
{
    struct cells links = tables_cells(drawing->tables, "ranks", "telemetry.live_links");
    const struct slots *slots = &drawing->digest->slots;
    int metric =
        metric_number(drawing, (struct metric){"Live NVLink or xGMI links", "links", "", SUBJECT_DEVICE,
                                               ASPECT_GPU_LINKS, .policy = POLICY_PAST_GPU_LINKS});
    for (int slot = 0; slot < slots->count && !drawing->catalog->is_pair; slot++)
        add_sample(drawing,
                   (struct sample){metric, slot, NONE, NAN, cells_number(links, slots->items[slot].row)});
}

/* A link's rate depends on the size of its messages. One that has slowed takes smaller ones than were
   planned, which must not excuse it. */
static int link_metric(const struct drawing *drawing, struct metric metric, double buffers,
                       double planned_bytes)
{
    struct message conditions = {""};
    if (metric.policy == POLICY_PAST_RATE && planned_bytes > 0 && buffers >= 0) {
        drawing->digest->message_bytes[(int)buffers] = planned_bytes;
        metric.buffers = (int)buffers + 1;
        if (!drawing->catalog->is_pair)
            message_set(&conditions, "messages of %.0f bytes", planned_bytes);
    }
    metric.conditions = conditions.text;
    return metric_number(drawing, metric);
}

static int node_link_metric(const struct drawing *drawing, const struct host_links_row *row, bool is_rate)
{
    struct message name;
    message_set(&name, "Link %s to other nodes, %s", is_rate ? "rate" : "latency",
                cell_text(column_of(&host_links_schema, "buffers"), row));
    struct metric metric = {name.text, is_rate ? "GiB/s" : "usec", .subject = SUBJECT_NODE, ASPECT_LINKS,
                            is_rate ? POLICY_PAST_RATE : POLICY_PAST_TIME};
    return link_metric(drawing, metric, (int)row->buffers, (double)row->planned_bytes);
}

/* A node's links count by the worse of its two directions. */
static void add_node_links(const struct drawing *drawing)
{
    struct table table = tables_find(drawing->tables, &host_links_schema);
    const struct host_links_row *rows = table.rows;
    for (int i = 0, latency = NONE, rate = NONE; i < table.count; i++) {
        const struct host_links_row *row = &rows[i];
        if (i == 0 || row->buffers != row[-1].buffers || row->planned_bytes != row[-1].planned_bytes) {
            latency = node_link_metric(drawing, row, false);
            rate = node_link_metric(drawing, row, true);
        }
        int slot = slot_of_host(drawing, row->host);
        add_sample(drawing, (struct sample){latency, slot, NONE, NAN,
                                            fmax(row->sent.one_way_usec, row->received.one_way_usec)});
        add_sample(drawing, (struct sample){rate, slot, NONE, NAN,
                                            fmin(row->sent.rate_GBps, row->received.rate_GBps)});
    }
}

/* Its column tells the unit, and whether more is better. */
static const struct network_figure {
    const char *name;
    const struct schema *schema;
    const char *key, *error_key;
} network_figures[] = {
    {"Link latency", &latency_schema, "one_way_usec", NULL},
    {"Link rate", &p2p_schema, "rate_GBps.median", "rate_GBps.error"},
    {"Typical link latency", &link_classes_schema, "typical.one_way_usec", NULL},
    {"Typical link rate", &link_classes_schema, "typical.rate_GBps", NULL},
    {"Latency by size", &sweep_schema, "one_way_usec", NULL},
    {"Stream by size", &sweep_schema, "stream_MBps", NULL},
    {"Both ways by size", &sweep_schema, "bidirectional_MBps", NULL},
    {"Solver traffic", &halo_schema, "time_usec_median", "time_usec_error"},
    {"One-sided", &rma_schema, "time_usec_median", "time_usec_error"},
    {"Collective", &collectives_schema, "time_usec_median", "time_usec_error"},
};

/* Each is as if unknown where the schema has no such column. */
static double number_at(const struct schema *schema, const void *row, const char *key)
{
    const struct column *column = key ? column_of(schema, key) : NULL;
    return column ? cell_number(column, row) : NAN;
}

static const char *text_at(const struct schema *schema, const void *row, const char *key)
{
    const struct column *column = column_of(schema, key);
    return column ? cell_text(column, row) : "";
}

static int slot_at(const struct drawing *drawing, const struct schema *schema, const void *row,
                   const char *key)
{
    double rank = number_at(schema, row, key);
    return rank >= 0 ? slot_of_rank(&drawing->digest->slots, (int)rank) : NONE;
}

/* A collective rounds a power of two down to a multiple of the ranks, which is undone here. */
static double nominal_bytes(const struct schema *schema, const void *row)
{
    double bytes = number_at(schema, row, "bytes");
    return number_at(schema, row, "block_bytes") >= 0 && bytes > 0 ? exp2(ceil(log2(bytes))) : bytes;
}

/* Such as ", between nodes" or ", nccl allreduce, over 1 KiB". Curves are cut into bands of sizes, since a
   lost bandwidth leaves the small messages alone. */
static void append_class(struct message *name, const struct drawing *drawing, const struct schema *schema,
                         const void *row)
{
    const struct slot *slots = drawing->digest->slots.items;
    int from = slot_at(drawing, schema, row, "from"), to = slot_at(drawing, schema, row, "to");
    const char *group =
        from != NONE && to != NONE
            ? link_class_names[slots[from].host == slots[to].host ? WITHIN_NODE : BETWEEN_NODES]
            : text_at(schema, row, schema == &link_classes_schema ? "class" : "group");
    if (*group)
        message_append(name, ", %s", group);
    if (schema == &collectives_schema)
        message_append(name, ", %.20s %.20s", text_at(schema, row, "transport"),
                       text_at(schema, row, "name"));
    double kib =
        schema == &sweep_schema || schema == &collectives_schema ? nominal_bytes(schema, row) / 1024 : 0;
    if (kib > 1)
        message_append(name, ", over %d KiB", kib > 1024 ? 1024 : kib > 64 ? 64 : 1);
}

/* Rows are the same if their conditions are. The job's size is the metric's concern. */
static int row_number(const struct drawing *drawing, const struct schema *schema, const void *row)
{
    const char *name = column_of(schema, "group") ? text_at(schema, row, "name") : "";
    struct message text;
    message_set(&text, "%s%s%.0f bytes\n", name, *name ? " " : "", nominal_bytes(schema, row));
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count;
         column++) {
        if (!column->is_condition || strcmp(column->key, "bytes") == 0 || strcmp(column->key, "ranks") == 0)
            continue;
        if (cell_text(column, row))
            message_append(&text, "%s/", cell_text(column, row));
        else
            message_append(&text, "%g/", cell_number(column, row));
    }
    return names_add(&drawing->catalog->rows, text.text);
}

static void add_network_row(const struct drawing *drawing, const struct network_figure *figure,
                            const void *row)
{
    const struct schema *schema = figure->schema;
    const struct column *column = column_of(schema, figure->key);
    bool is_rate = column->better == MORE_IS_BETTER;
    struct message table, name;
    message_set(&table, "%s, %s", figure->name, text_at(schema, row, "buffers"));
    message_set(&name, "%s", table.text);
    append_class(&name, drawing, schema, row);
    struct metric metric = {
        name.text,    column->unit ? column->unit : "usec",          .subject = SUBJECT_JOB,
        ASPECT_LINKS, is_rate ? POLICY_PAST_RATE : POLICY_PAST_TIME, .table = table.text};
    struct sample sample = {.row = NONE, .value = cell_number(column, row)};
    sample.error = (float)(number_at(schema, row, figure->error_key) / sample.value);
    if (schema == &latency_schema || schema == &p2p_schema) {
        metric.subject = SUBJECT_LINK;
        sample.row = slot_at(drawing, schema, row, "to");
        sample.slot = sample.row == NONE ? NONE : slot_at(drawing, schema, row, "from");
    } else if (schema == &link_classes_schema) {
        metric.is_of_one_node = true;
    } else {
        metric.is_brief = schema == &sweep_schema;
        metric.ranks = metric.is_brief ? 0 : drawing->digest->slots.count;
        sample.row = row_number(drawing, schema, row);
    }
    sample.metric = link_metric(drawing, metric, number_at(schema, row, "buffers"),
                                number_at(schema, row, "planned_bytes"));
    add_sample(drawing, sample);
}

/* A large job stores only its worst links, which say nothing of a median. The sizes that refine a curve
   differ between runs. In a history of a few nodes, their own links say all of those between nodes. */
static bool is_drawn(const struct drawing *drawing, const struct schema *schema, const void *row)
{
    const struct digest *digest = drawing->digest;
    bool is_pair = drawing->catalog->is_pair, is_small = digest->slots.count <= MAX_STORED_RANKS;
    if (schema == &latency_schema || schema == &p2p_schema)
        return is_pair && is_small;
    if (schema == &link_classes_schema && ((const struct link_class_row *)row)->name == BETWEEN_NODES)
        return is_pair || !is_small || digest->node_count >= ENOUGH_PEERS ||
               tables_find(drawing->tables, &host_links_schema).count == 0;
    return !(number_at(schema, row, "refined") > 0);
}

static void add_network(const struct drawing *drawing)
{
    for (size_t i = 0; i < sizeof network_figures / sizeof *network_figures; i++) {
        struct table table = tables_find(drawing->tables, network_figures[i].schema);
        for (int row = 0; row < table.count; row++)
            if (is_drawn(drawing, table.schema, table_row(&table, row)))
                add_network_row(drawing, &network_figures[i], table_row(&table, row));
    }
}

static struct metric noise_metric(const char *name, const char *unit, enum subject subject,
                                  enum policy_name policy)
{
    /* A lap of the ring visits every rank. */
    return (struct metric){
        name, unit, "", subject, ASPECT_NOISE, policy, .is_per_rank = policies[policy].margin == 0};
}

static void add_noise(const struct drawing *drawing)
{
    const struct noise_row *noise = tables_find(drawing->tables, &noise_schema).rows;
    const struct ring_row *ring = tables_find(drawing->tables, &ring_schema).rows;
    struct table ranks = tables_find(drawing->tables, &noise_ranks_schema);
    const struct slots *slots = &drawing->digest->slots;
    if (ring && drawing->catalog->is_pair) {
        add_job_figure(drawing, noise_metric("Noise ring, median lap", "usec", SUBJECT_JOB, POLICY_PAST_TIME),
                       ring->lap_usec.median / slots->count, NAN);
        add_job_figure(drawing,
                       noise_metric("Noise ring, 99th percentile", "usec", SUBJECT_JOB, POLICY_PAST_TAIL),
                       ring->lap_usec.p99 / slots->count, NAN);
    }
    if (noise)
        add_job_figure(
            drawing,
            noise_metric("Time that the typical rank loses to noise", "%", SUBJECT_JOB, POLICY_PAST_NOISE),
            100 * noise->typical_lost_fraction, NAN);
    double *worst = memory_allocate(slots->count, sizeof *worst), sum = 0;
    for (int slot = 0; slot < slots->count; slot++)
        worst[slot] = NAN;
    for (int i = 0; i < ranks.count; i++) {
        const struct interruptions *rank = table_row(&ranks, i);
        int slot = slot_of_rank(slots, rank->rank);
        int first = slot == NONE ? NONE : drawing->nodes[slots->items[slot].host].first;
        if (first != NONE)
            worst[first] = fmax(worst[first], rank->steady_lost_fraction);
        sum += rank->lost_fraction;
    }
    if (drawing->catalog->is_pair)
        add_job_figure(
            drawing,
            noise_metric("Time lost to noise, mean of the ranks", "%", SUBJECT_JOB, POLICY_PAST_NODE_NOISE),
            100 * sum / ranks.count, NAN);
    int metric = metric_number(drawing, noise_metric("Time that a node's worst rank loses to noise", "%",
                                                     SUBJECT_NODE, POLICY_PAST_NODE_NOISE));
    for (int slot = 0; slot < slots->count; slot++)
        add_sample(drawing, (struct sample){metric, slot, NONE, NAN, 100 * worst[slot]});
    memory_free(worst);
}

void digest_draw_figures(struct catalog *catalog, const struct tables *tables, struct digest *digest)
{
    struct drawing drawing = {catalog, tables, digest, problem_of(tables),
                              memory_allocate(catalog->inventory.host_count, sizeof *drawing.nodes)};
    for (int slot = digest->slots.count - 1; slot >= 0; slot--) {
        struct node_slots *node = &drawing.nodes[digest->slots.items[slot].host];
        *node = (struct node_slots){slot, node->count + 1};
    }
    if (digest->slots.count > 0) {
        add_run(&drawing);
        add_study(&drawing);
        add_devices_and_nodes(&drawing);
        add_gpu_links(&drawing);
        add_node_links(&drawing);
        add_network(&drawing);
        add_noise(&drawing);
    }
    digest->samples = memory_resize(digest->samples, digest->sample_count, sizeof *digest->samples);
    memory_free(drawing.nodes);
}
