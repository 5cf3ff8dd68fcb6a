#include "render/check.h"

#include "base/memory.h"
#include "render/prometheus.h"
#include "render/text.h"
#include "results/files.h"

#include <string.h>
#include <strings.h>

enum { PRINTED_NODES = 64, PRINTED_CAUSES = 8, PRINTED_PASSED_NODES = 16 };

static void print_causes(FILE *out, const void *row)
{
    const struct findings *causes = &((const struct node_row *)row)->causes;
    for (int i = 0; i < causes->count && i < PRINTED_CAUSES; i++) {
        const struct judgement *figure = &causes->items[i].judgement;
        fprintf(out, "      %s", causes->items[i].kind);
        if (figure->unit)
            fprintf(out, " (%.4g %s, limit %.4g)", figure->value, figure->unit, figure->limit);
        fprintf(out, ": %s\n", printable(causes->items[i].text.text).text);
    }
    if (causes->count > PRINTED_CAUSES)
        fprintf(out, "      ... and %d more causes\n", causes->count - PRINTED_CAUSES);
}

static int causes_of_kind(const struct findings *causes, int among_first, const char *kind)
{
    int count = 0;
    for (int i = 0; i < among_first; i++)
        count += strcmp(causes->items[i].kind, kind) == 0;
    return count;
}

static void print_other_findings(FILE *out, const struct check_report *report, const struct findings *all)
{
    struct findings others = {.items = memory_allocate(all->count, sizeof *all->items)};
    for (const struct finding *one = all->items; one < all->items + all->count; one++) {
        int told = 0;
        for (const struct node_row *node = report->nodes; node < report->nodes + report->node_count && !told;
             node++)
            told = causes_of_kind(&node->causes, node->causes.count, one->kind);
        if (!told)
            others.items[others.count++] = *one;
    }
    findings_print(out, &others);
    memory_free(others.items);
}

void check_print(FILE *out, const struct check_report *report, const struct findings *findings)
{
    const int *tally = report->summary.tally;
    int count = report->node_count,
        shown = count - (tally[VERDICT_PASSED] > PRINTED_PASSED_NODES ? tally[VERDICT_PASSED] : 0);
    shown = shown < PRINTED_NODES ? shown : PRINTED_NODES;
    fputc('\n', out);
    if (shown > 0) {
        fputs("Nodes, failed first\n", out);
        table_print_with_notes(out, &(struct table){&node_schema, shown, (void *)report->nodes},
                               print_causes);
        if (shown < count)
            fprintf(out, "  ... and %d more, which the JSON and the page list\n", count - shown);
        fputc('\n', out);
    }
    print_other_findings(out, report, findings);
    if (report->summary.cut_short)
        fprintf(out, "The check was cut short: %s.\n", printable(report->summary.cut_short).text);
    fprintf(out, "Check: %d failed, %d untested and %d passed, of %d node%s%s, in %.0f s.\n",
            tally[VERDICT_FAILED], tally[VERDICT_UNTESTED], tally[VERDICT_PASSED], count, plural(count),
            report->is_emulated ? " with emulated GPUs" : "", report->summary.seconds);
    fflush(out);
}

static void store_causes(const struct findings *causes, json_t *node)
{
    rows_store(&cause_schema, causes->items, causes->count, node);
    for (int i = 0; i < causes->count; i++) {
        const struct finding *cause = &causes->items[i];
        json_t *entry = json_array_get(json_object_get(node, "causes"), i);
        json_object_set_new(entry, "ranks",
                            cause->ranks.count > 0 ? json_pack("[i]", cause->ranks.ranks[0]) : json_array());
        json_object_update(entry, cause->details);
    }
}

void check_store(const struct check_report *report, json_t *result)
{
    json_object_set_new(result, "check", json_pack("{s{}}", "limits"));
    rows_store(&check_schema, &report->summary, 1, result);
    rows_store(&check_step_schema, report->steps, STEP_COUNT, result);
    if (!report->nodes)
        return;
    rows_store(&node_schema, report->nodes, report->node_count, result);
    for (int i = 0; i < report->node_count; i++)
        store_causes(&report->nodes[i].causes, json_array_get(json_object_get(result, "nodes"), i));
}

/* Slurm reads brackets as ranges, and ALL as every node. A name that was cut may be another host's. */
static bool can_be_listed(const char *host)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t length = strlen(host);
    return length > 0 && length + 1 < HOST_NAME_BYTES && strspn(host, plain) == length && host[0] != '-' &&
           strcasecmp(host, "all") != 0;
}

bool bad_hosts_write(const struct check_report *report, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    int listed = 0;
    for (const struct node_row *node = report->nodes;
         node < report->nodes + report->summary.tally[VERDICT_FAILED]; node++) {
        if (can_be_listed(node->host)) {
            fprintf(file.stream, "%s%s", listed++ ? "," : "", node->host);
            continue;
        }
        struct message text;
        message_set(
            &text,
            "warning: the failed host '%s' is left out of --bad-hosts: its name cannot stand in a list",
            node->host);
        message_print(&text);
    }
    if (listed > 0)
        fputc('\n', file.stream);
    return output_file_finish(&file, why);
}

/* One row serves all the tables of gauges, in the units that Prometheus asks for. */
struct gauges {
    const char *host, *word;
    int local_rank;
    double figures[5];
};

#define LABEL(member) COLUMN(struct gauges, member)
#define GAUGE(index) COLUMN(struct gauges, figures[index])

static const struct column
    check_gauges[] =
        {
            {GAUGE(0), "check_timestamp_seconds", "When the check began, since 1970."},
            {GAUGE(1), "check_duration_seconds", "How long the check took."},
},
    verdict_gauges[] =
        {
            {LABEL(word), "verdict"},
            {GAUGE(0), "check_nodes", "Nodes with this verdict."},
},
    node_gauges[] =
        {
            {LABEL(host), "host"},
            {GAUGE(0), "node_passed", "1 if the node passed, 0 if it failed or is untested."},
            {GAUGE(1), "node_failed", "1 if the node failed."},
            {GAUGE(2), "node_rating_gflops", "Rating of the node as one HPCG job."},
            {GAUGE(3), "node_link_bytes_per_second", "Median rate of its ranks' sends to other nodes."},
            {GAUGE(4), "node_link_latency_seconds", "Median of half a round trip to other nodes."},
},
    cause_gauges[] =
        {
            {LABEL(host), "host"},
            {LABEL(word), "kind"},
            {GAUGE(0), "node_causes", "Causes of this kind that keep the node from passing."},
},
    device_gauges[] = {
        {LABEL(host), "host"},
        {LABEL(local_rank), "local_rank"},
        {GAUGE(0), "device_rating_gflops", "Rating of the rank's device by itself."},
        {GAUGE(1), "device_bandwidth_bytes_per_second", "Its measured read bandwidth."},
        {GAUGE(2), "device_power_watts", "Its mean power meanwhile.", .presence = PRESENT_IF_NONZERO},
        {GAUGE(3), "device_temperature_celsius", "Its highest temperature meanwhile.",
         .presence = PRESENT_IF_NONZERO},
};

enum { OF_CHECK, OF_VERDICTS, OF_NODES, OF_CAUSES, OF_DEVICES, GAUGE_TABLES };

static const struct schema gauge_schemas[GAUGE_TABLES] = {{SCHEMA(struct gauges, check_gauges)},
                                                          {SCHEMA(struct gauges, verdict_gauges)},
                                                          {SCHEMA(struct gauges, node_gauges)},
                                                          {SCHEMA(struct gauges, cause_gauges)},
                                                          {SCHEMA(struct gauges, device_gauges)}};

static void add_gauges_of_node(struct table *tables, const struct node_row *node,
                               const struct solo_device *devices)
{
    table_add(&tables[OF_NODES],
              &(struct gauges){node->host,
                               .figures = {node->verdict == VERDICT_PASSED, node->verdict == VERDICT_FAILED,
                                           node->rating_gflops, BYTES_PER_GIB * node->sent.rate_GBps,
                                           1e-6 * node->sent.one_way_usec}});
    for (int i = 0; i < node->causes.count; i++) {
        const char *kind = node->causes.items[i].kind;
        if (causes_of_kind(&node->causes, i, kind) == 0)
            table_add(&tables[OF_CAUSES],
                      &(struct gauges){node->host, kind,
                                       .figures = {causes_of_kind(&node->causes, node->causes.count, kind)}});
    }
    for (int place = 0; devices && place < node->rank_count; place++) {
        const struct solo_device *device = &devices[node->ranks[place]];
        const struct telemetry *telemetry = &device->rank.telemetry;
        table_add(&tables[OF_DEVICES], &(struct gauges){node->host,
                                                        .local_rank = place,
                                                        {device->rating_gflops, 1e9 * device->bandwidth_gbs,
                                                         telemetry->mean_watts, telemetry->max_celsius}});
    }
}

bool gauges_write(const struct check_report *report, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    struct table tables[GAUGE_TABLES];
    for (int i = 0; i < GAUGE_TABLES; i++)
        tables[i] = (struct table){.schema = &gauge_schemas[i]};
    table_add(&tables[OF_CHECK],
              &(struct gauges){.figures = {(double)report->started, report->summary.seconds}});
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        table_add(&tables[OF_VERDICTS], &(struct gauges){.word = verdict_names[verdict],
                                                         .figures = {report->summary.tally[verdict]}});
    for (int i = 0; i < report->node_count; i++)
        add_gauges_of_node(tables, &report->nodes[i], report->devices);
    for (int i = 0; i < GAUGE_TABLES; i++) {
        table_print_gauges(file.stream, &tables[i]);
        table_free(&tables[i]);
    }
    return output_file_finish(&file, why);
}
