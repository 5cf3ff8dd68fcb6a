/* The verdicts for other programs: a list of hosts for a scheduler, and gauges for Prometheus. */
#include "check/check.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* Slurm reads brackets as ranges, and ALL as every node. A name that was cut may be another host's. */
static bool can_be_listed(const char *host)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t length = strlen(host);
    return length > 0 && length + 1 < HOST_NAME_BYTES && strspn(host, plain) == length && host[0] != '-' &&
           strcasecmp(host, "all") != 0;
}

bool bad_hosts_write(const struct nodes *nodes, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    int listed = 0;
    for (const struct node *node = nodes->items; node < nodes->items + nodes->tally[VERDICT_FAILED]; node++) {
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

/* The format takes any UTF-8 in a label's value, with three characters escaped. */
static void print_label(FILE *out, char before, const char *name, const char *value)
{
    json_t *utf8 = tree_text(value);
    fprintf(out, "%c%s=\"", before, name);
    for (const char *c = json_string_value(utf8); *c; c++) {
        if (strchr("\\\"\n", *c))
            fputc('\\', out);
        fputc(*c == '\n' ? 'n' : *c, out);
    }
    fputc('"', out);
    json_decref(utf8);
}

struct gauge {
    const char *name, *help;
};

static void print_heading(FILE *out, struct gauge gauge)
{
    fprintf(out, "# HELP rochpcg_%s %s\n# TYPE rochpcg_%s gauge\n", gauge.name, gauge.help, gauge.name);
}

/* With a second label, unless that is NULL. A figure that is not known has no line. */
static void print_sample(FILE *out, struct gauge gauge, const char *host, const char *label, const char *text,
                         double value)
{
    if (!isfinite(value))
        return;
    fprintf(out, "rochpcg_%s", gauge.name);
    print_label(out, '{', "host", host);
    if (label)
        print_label(out, ',', label, text);
    fprintf(out, "} %.9g\n", value);
}

static void print_totals(FILE *out, const struct check_result *result, const struct nodes *nodes)
{
    print_heading(out, (struct gauge){"check_timestamp_seconds", "When the check began, since 1970."});
    fprintf(out, "rochpcg_check_timestamp_seconds %lld\n", (long long)result->record.provenance->started);
    print_heading(out, (struct gauge){"check_duration_seconds", "How long the check took."});
    fprintf(out, "rochpcg_check_duration_seconds %.3f\n", result->seconds);
    print_heading(out, (struct gauge){"check_nodes", "Nodes with this verdict."});
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        fprintf(out, "rochpcg_check_nodes{verdict=\"%s\"} %d\n", verdict_names[verdict],
                nodes->tally[verdict]);
}

static void print_node_gauges(FILE *out, const struct nodes *nodes)
{
    static const struct gauge gauges[] = {
        {"node_passed", "1 if the node passed, 0 if it failed or is untested."},
        {"node_failed", "1 if the node failed."},
        {"node_rating_gflops", "Rating of the node as one HPCG job."},
        {"node_link_bytes_per_second", "Median rate of its ranks' sends to other nodes."},
        {"node_link_latency_seconds", "Median of half a round trip to other nodes."},
    };
    for (size_t i = 0; i < sizeof gauges / sizeof *gauges; i++) {
        print_heading(out, gauges[i]);
        for (const struct node *node = nodes->items; node < nodes->items + nodes->count; node++) {
            double values[] = {node->verdict == VERDICT_PASSED, node->verdict == VERDICT_FAILED,
                               node->rating_gflops,
                               node->links ? BYTES_PER_GIB * node->links->sent.rate_GBps : NAN,
                               node->links ? 1e-6 * node->links->sent.one_way_usec : NAN};
            print_sample(out, gauges[i], node->host, NULL, NULL, values[i]);
        }
    }
}

/* 0 unless the cause is the first of its kind. */
static int causes_like(const struct node *node, const struct cause *cause)
{
    int count = 0;
    for (const struct cause *other = node->causes; other < node->causes + node->cause_count; other++) {
        bool is_alike = strcmp(other->kind, cause->kind) == 0;
        if (is_alike && other < cause)
            return 0;
        count += is_alike;
    }
    return count;
}

static void print_causes(FILE *out, const struct nodes *nodes)
{
    const struct gauge gauge = {"node_causes", "Causes of this kind that keep the node from passing."};
    print_heading(out, gauge);
    for (const struct node *node = nodes->items; node < nodes->items + nodes->count; node++)
        for (const struct cause *cause = node->causes; cause < node->causes + node->cause_count; cause++)
            if (causes_like(node, cause) > 0)
                print_sample(out, gauge, node->host, "kind", cause->kind, causes_like(node, cause));
}

static double if_measured(double figure)
{
    return figure > 0 ? figure : NAN;
}

static void print_device_gauges(FILE *out, const struct check_result *result, const struct nodes *nodes)
{
    static const struct gauge gauges[] = {
        {"device_rating_gflops", "Rating of the rank's device by itself."},
        {"device_bandwidth_bytes_per_second", "Its measured read bandwidth."},
        {"device_power_watts", "Its mean power meanwhile."},
        {"device_temperature_celsius", "Its highest temperature meanwhile."},
    };
    for (size_t i = 0; i < sizeof gauges / sizeof *gauges; i++) {
        print_heading(out, gauges[i]);
        for (const struct node *node = nodes->items; node < nodes->items + nodes->count; node++)
            for (int place = 0; place < node->rank_count; place++) {
                const struct solo_device *device = &result->alone[node->ranks[place]];
                const struct telemetry *telemetry = &device->rank.telemetry;
                double values[] = {device->rating_gflops, 1e9 * device->bandwidth_gbs,
                                   if_measured(telemetry->mean_watts), if_measured(telemetry->max_celsius)};
                char local_rank[16];
                snprintf(local_rank, sizeof local_rank, "%d", place);
                print_sample(out, gauges[i], node->host, "local_rank", local_rank, values[i]);
            }
    }
}

bool gauges_write(const struct check_result *result, const struct nodes *nodes, const char *path,
                  struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    print_totals(file.stream, result, nodes);
    print_node_gauges(file.stream, nodes);
    print_causes(file.stream, nodes);
    print_device_gauges(file.stream, result, nodes);
    return output_file_finish(&file, why);
}
