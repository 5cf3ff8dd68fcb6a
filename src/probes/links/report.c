/* The links and the hosts as text and JSON. Every figure that is judged or compared is a median. */
#include "probes/links/p2p.h"

#include "probes/links/forecast.h"

#include <inttypes.h>

const char *const link_figure_keys[] = {
    [FIGURE_SEND] = "send_usec", [FIGURE_ONE_WAY] = "one_way_usec", [FIGURE_LARGE] = "rate_GBps"};

static const char *const verdict_names[] = {[LINKS_PASSED] = "passed",
                                            [LINKS_UNJUDGED] = "unjudged",
                                            [LINKS_SLOW_PAIR] = "slow_pair",
                                            [LINKS_SLOW] = "slow"};

static double rate_of(const struct link_costs *costs)
{
    return link_figure_value(costs, FIGURE_LARGE);
}

static double median_rate(const struct link *link)
{
    struct link_costs costs = link_costs_of(link);
    return rate_of(&costs);
}

static double gib_per_second(const struct link_medians *medians)
{
    return 1e-6 * medians->bytes_per_second * GIB_PER_SECOND_AT_BYTE_PER_USEC;
}

static void print_classes(FILE *stream, enum buffer_kind kind, const struct link_survey *survey)
{
    fprintf(stream, "\nLinks, %s buffers: %" PRId64 " of %" PRId64 " ordered pairs (%.3g%%)\n",
            buffer_kind_name(kind), survey->measured, survey->possible, coverage_percent(survey->coverage));
    fputs(" class              links  one-way(usec) best  typical    worst   GiB/s best  typical    worst\n",
          stream);
    for (int same_node = 1; same_node >= 0; same_node--) {
        const struct link_class *summary = &survey->classes[same_node];
        if (summary->links > 0)
            fprintf(stream, " %-13s %10" PRId64 " %19s %8s %8s %12s %8s %8s\n", link_class_names[same_node],
                    summary->links, cell(summary->best.of[FIGURE_ONE_WAY]).text,
                    cell(summary->typical.of[FIGURE_ONE_WAY]).text,
                    cell(summary->worst.of[FIGURE_ONE_WAY]).text, cell(rate_of(&summary->best)).text,
                    cell(rate_of(&summary->typical)).text, cell(rate_of(&summary->worst)).text);
    }
    const struct suspect_counts *suspects = &survey->suspects;
    if (suspects->cleared > 0)
        fprintf(stream, " %" PRId64 " looked slow while other pairs ran, but not when tested again.\n",
                suspects->cleared);
    if (survey->masked.all > 0)
        fprintf(stream,
                " The typical link was far slower while other pairs ran than alone. Of the %" PRId64
                " that this may mask, %" PRId64 " were tested again.\n",
                survey->masked.all, survey->masked.all - survey->masked.untested);
    if (suspects->crowded > 0)
        fprintf(stream,
                " %" PRId64
                " could not be judged, because other work kept their ranks waiting for a processor.\n",
                suspects->crowded);
}

static void print_hosts(const struct net_report *report, const struct link_survey *survey)
{
    int count = survey->layout->hosts;
    double *costs = memory_allocate(count, sizeof *costs);
    for (int i = 0; i < count; i++)
        costs[i] = (int)survey->hosts[i].verdict + 1 / (2 + fmax(gib_per_second(&survey->hosts[i].sent), 0));
    struct printed_rows printed = choose_printed_rows(costs, count, count <= MAX_WORST_ROWS);
    memory_free(costs);
    fprintf(report->stream, "\nHosts%s: medians of the links to other hosts\n",
            printed.count < count ? ", slowest first" : "");
    fputs(" ranks    links  send(usec)  one-way(usec)  GiB/s sent  received verdict   host\n",
          report->stream);
    for (int i = 0; i < printed.count; i++) {
        const struct host_links *host = &survey->hosts[printed.rows[i]];
        fprintf(report->stream, " %5d %8" PRId64 " %11s %14s %11s %9s %-9s %s\n", host->rank_count,
                host->links, cell(host->sent.send_usec).text, cell(host->sent.one_way_usec).text,
                cell(gib_per_second(&host->sent)).text, cell(gib_per_second(&host->received)).text,
                verdict_names[host->verdict], host_cell(report, host->first_rank).text);
    }
}

static void print_links(const struct net_report *report, const struct link_survey *survey,
                        const struct printed_rows *printed, enum link_figure figure)
{
    FILE *stream = report->stream;
    fprintf(stream, "  from    to  mean(usec)       err       min    median       p99%s hosts\n",
            figure == FIGURE_LARGE ? "      bytes    GiB/s" : "   one-way       p99");
    for (int i = 0; i < printed->count; i++) {
        const struct link *link = &survey->links[printed->rows[i]];
        const struct statistics *usec = &link->usec[figure], *one_way = &link->usec[FIGURE_ONE_WAY];
        fprintf(stream, " %5d %5d %11s %9s %9s %9s %9s", link->from, link->to, cell(usec->mean).text,
                error_cell(usec->error).text, cell(usec->min).text, cell(usec->median).text,
                cell(usec->p99).text);
        if (figure == FIGURE_LARGE)
            fprintf(stream, " %10zu %8s", link->large_bytes, cell(median_rate(link)).text);
        else
            fprintf(stream, " %9s %9s", cell(one_way->median).text, cell(one_way->p99).text);
        fprintf(stream, " %s %s%s\n", host_cell(report, link->from).text, host_cell(report, link->to).text,
                survey_names(survey, link) ? " slow" : "");
    }
}

static json_t *append_link(const struct net_report *report, json_t *rows, enum buffer_kind kind,
                           const struct link *link, bool is_named)
{
    json_t *row = net_append_pair(rows, link->from, link->to, kind);
    tree_put_text(row, "from_host", net_host(report, link->from));
    tree_put_text(row, "to_host", net_host(report, link->to));
    tree_put_boolean(row, "same_node", link->same_node);
    if (is_named)
        tree_put_boolean(row, "slow", true);
    return row;
}

static void store_links(const struct net_report *report, enum buffer_kind kind,
                        const struct link_survey *survey)
{
    json_t *latency = net_section(report, "latency"), *p2p = net_section(report, "p2p");
    for (const struct link *link = survey->links; link < survey->links + survey->link_count; link++) {
        bool is_named = survey_names(survey, link);
        json_t *row = append_link(report, latency, kind, link, is_named);
        net_put_times(row, &link->usec[FIGURE_SEND]);
        tree_put_real(row, "one_way_usec", link->usec[FIGURE_ONE_WAY].median);
        tree_put_real(row, "one_way_usec_p99", link->usec[FIGURE_ONE_WAY].p99);

        row = append_link(report, p2p, kind, link, is_named);
        tree_put_integer(row, "bytes", (int64_t)link->large_bytes);
        tree_put_integer(row, "planned_bytes", (int64_t)survey->planned_bytes);
        net_put_times(row, &link->usec[FIGURE_LARGE]);
        json_t *rate = tree_put_object(row, "rate_GBps");
        tree_put_real(rate, "mean", link->rate.mean);
        tree_put_real(rate, "error", link->rate.error);
        tree_put_real(rate, "min", link->rate.min);
        tree_put_real(rate, "max", link->rate.max);
        tree_put_real(rate, "median", median_rate(link));
    }
}

static void put_costs(json_t *figures, const struct link_costs *costs)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        tree_put_real(figures, link_figure_keys[figure], link_figure_value(costs, figure));
}

static void store_classes(json_t *rows, enum buffer_kind kind, const struct link_survey *survey)
{
    for (int same_node = 1; same_node >= 0; same_node--) {
        const struct link_class *summary = &survey->classes[same_node];
        if (summary->links == 0)
            continue;
        json_t *row = tree_append_object(rows);
        tree_put_text(row, "class", link_class_names[same_node]);
        tree_put_text(row, "buffers", buffer_kind_name(kind));
        tree_put_integer(row, "links", summary->links);
        tree_put_real(row, "job_coverage", survey->coverage);
        put_costs(tree_put_object(row, "best"), &summary->best);
        put_costs(tree_put_object(row, "typical"), &summary->typical);
        put_costs(tree_put_object(row, "worst"), &summary->worst);
    }
}

static void store_coverage(json_t *row, enum buffer_kind kind, const struct link_survey *survey)
{
    tree_put_text(row, "buffers", buffer_kind_name(kind));
    tree_put_integer(row, "pairs", survey->measured);
    tree_put_integer(row, "possible_pairs", survey->possible);
    tree_put_integer(row, "planned_bytes", (int64_t)survey->planned_bytes);
    tree_put_integer(row, "hosts", survey->layout->hosts);
    tree_put_integer(row, "unjudged_hosts", survey->unjudged_hosts);
    tree_put_integer(row, "suspects", survey->suspects.all);
    tree_put_integer(row, "cleared", survey->suspects.cleared);
    tree_put_integer(row, "explained", survey->suspects.explained);
    tree_put_integer(row, "crowded", survey->suspects.crowded);
    tree_put_integer(row, "untested", survey->suspects.untested);
    tree_put_integer(row, "masked", survey->masked.untested + survey->masked.crowded);
}

static void put_medians(json_t *figures, const struct link_medians *medians)
{
    tree_put_real(figures, link_figure_keys[FIGURE_SEND], medians->send_usec);
    tree_put_real(figures, link_figure_keys[FIGURE_ONE_WAY], medians->one_way_usec);
    tree_put_real(figures, link_figure_keys[FIGURE_LARGE], gib_per_second(medians));
}

static void store_hosts(const struct net_report *report, enum buffer_kind kind,
                        const struct link_survey *survey)
{
    for (const struct host_links *host = survey->hosts; host < survey->hosts + survey->layout->hosts;
         host++) {
        json_t *row = tree_append_object(net_section(report, "host_links"));
        tree_put_text(row, "host", net_host(report, host->first_rank));
        tree_put_text(row, "buffers", buffer_kind_name(kind));
        tree_put_integer(row, "first_rank", host->first_rank);
        tree_put_integer(row, "ranks", host->rank_count);
        tree_put_integer(row, "links", host->links);
        tree_put_text(row, "verdict", verdict_names[host->verdict]);
        put_medians(tree_put_object(row, "sent"), &host->sent);
        put_medians(tree_put_object(row, "received"), &host->received);
        put_medians(tree_put_object(row, "slowest_rank"), &host->slowest_rank);
    }
}

/* One character a cell, and none that JSON escapes, so that a reader can skip the rows without parsing them.
 */
static void store_matrix(json_t *section, enum buffer_kind kind, const struct host_matrix *matrix)
{
    static const char letters[] = ".ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = matrix->size, cell_count = size * size * FIGURE_COUNT, measured = 0;
    for (size_t i = 0; i < cell_count; i++)
        measured += matrix->cells[i] > 0;
    tree_put_text(section, "buffers", buffer_kind_name(kind));
    tree_put_integer(section, "size", matrix->size);
    tree_put_integer(section, "hosts_per_cell", matrix->hosts_per_cell);
    tree_put_real(section, "coverage", (double)measured / (double)cell_count);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        json_t *packed = tree_put_object(section, link_figure_keys[figure]);
        double ratio = matrix->ratio.of[figure];
        tree_put_real(packed, "first", link_figure_value(&matrix->first, figure));
        tree_put_real(packed, "ratio", figure == FIGURE_LARGE ? 1 / ratio : ratio);
        json_t *rows = tree_put_array(packed, "rows");
        for (size_t row = 0; row < size; row++) {
            char text[MAX_MATRIX_SIZE];
            for (size_t column = 0; column < size; column++)
                text[column] = letters[matrix->cells[(row * FIGURE_COUNT + figure) * size + column]];
            json_array_append_new(rows, json_stringn_nocheck(text, size));
        }
    }
}

void p2p_report(const struct net_report *report, enum buffer_kind kind, const struct link_survey *survey)
{
    FILE *stream = report->stream;
    print_classes(stream, kind, survey);
    if (survey->layout->hosts > 1)
        print_hosts(report, survey);
    const char *which = survey->print_all ? "" : ", slowest first";
    fprintf(stream, "\nLatency%s: a send of %d bytes timed on the sender, and half a round trip (one-way)\n",
            which, SMALL_MESSAGE_BYTES);
    print_links(report, survey, &survey->by_latency, FIGURE_SEND);
    fprintf(stream, "\nBandwidth%s: a large send timed on the sender, with GiB/s from its median\n", which);
    print_links(report, survey, &survey->by_bandwidth, FIGURE_LARGE);
    store_links(report, kind, survey);
    store_classes(net_section(report, "link_classes"), kind, survey);
    store_coverage(tree_append_object(net_section(report, "link_coverage")), kind, survey);
    if (survey->layout->hosts > 1)
        store_hosts(report, kind, survey);
    if (survey->matrix.cells)
        store_matrix(tree_append_object(net_section(report, "node_links")), kind, &survey->matrix);
}
