/* The collectives as text and JSON. */
#include "probes/collectives/collectives.h"

#include <math.h>

void collectives_report_heading(const struct net_report *report, const char *library, enum buffer_kind kind)
{
    fprintf(report->stream, "\nCollectives through %s, %s buffers: the slowest of %d ranks\n",
            printable(library).text, buffer_kind_name(kind), report->record->rank_count);
    fputs(" collective       bytes  mean(usec)       err      median samples  algbw(GB/s)  busbw(GB/s)\n",
          report->stream);
}

static json_t *append_row(const struct net_report *report, const struct collective_curve *curve, size_t bytes)
{
    json_t *row = tree_append_object(net_section(report, "collectives"));
    tree_put_text(row, "name", curve->collective->name);
    tree_put_text(row, "transport", curve->transport);
    tree_put_text(row, "buffers", buffer_kind_name(curve->kind));
    tree_put_integer(row, "ranks", report->record->rank_count);
    tree_put_integer(row, "bytes", (int64_t)bytes);
    return row;
}

static void store_point(json_t *row, const struct collective_curve *curve,
                        const struct collective_point *point)
{
    if (collective_has_blocks(curve->collective))
        tree_put_integer(row, "block_bytes", (int64_t)point->block_bytes);
    net_put_times(row, &point->usec);
    if (point->late_starts)
        tree_put_boolean(row, "late_starts", true);
    if (!isnan(point->bus_GBps)) {
        tree_put_real(row, "algorithm_GBps", point->algorithm_GBps);
        tree_put_real(row, "bus_GBps", point->bus_GBps);
    }
    if (!isnan(point->total_GBps)) {
        tree_put_real(row, "total_GBps", point->total_GBps);
        tree_put_integer(row, "senders", curve->senders);
    }
}

static void print_point(FILE *stream, const struct collective_curve *curve,
                        const struct collective_point *point)
{
    const struct statistics *usec = &point->usec;
    fprintf(stream, " %-10s %11zu %11s %9s %11s %7zu %12s %12s", curve->collective->name, point->bytes,
            cell(usec->mean).text, error_cell(usec->error).text, cell(usec->median).text, usec->count,
            cell(point->algorithm_GBps).text, cell(point->bus_GBps).text);
    if (!isnan(point->total_GBps))
        fprintf(stream, "  %s GB/s for all %d senders", cell(point->total_GBps).text, curve->senders);
    fputs(point->late_starts ? " late_starts\n" : "\n", stream);
}

void collectives_report_curve(const struct net_report *report, const struct collective_curve *curve)
{
    for (const struct collective_point *point = curve->points; point < curve->points + curve->count;
         point++) {
        print_point(report->stream, curve, point);
        store_point(append_row(report, curve, point->bytes), curve, point);
    }
    if (curve->skipped) {
        fprintf(report->stream, " %-10s %11zu  skipped: %s\n", curve->collective->name, curve->skipped_bytes,
                curve->skipped);
        tree_put_text(append_row(report, curve, curve->skipped_bytes), "skipped", curve->skipped);
    }
}
