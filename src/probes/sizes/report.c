/* The size curve as text and JSON. */
#include "probes/sizes/sizes.h"

static void store_point(json_t *row, const struct size_point *point)
{
    tree_put_integer(row, "bytes", (int64_t)point->bytes);
    tree_put_real(row, "one_way_usec", point->one_way_usec.median);
    tree_put_real(row, "one_way_usec_error", point->one_way_usec.error);
    tree_put_real(row, "one_way_usec_p99", point->one_way_usec.p99);
    tree_put_real(row, "stream_MBps", point->stream_MBps);
    tree_put_real(row, "bidirectional_MBps", point->bidirectional_MBps);
    tree_put_integer(row, "window", point->window);
    tree_put_boolean(row, "refined", point->refined);
}

void sizes_report(const struct net_report *report, enum buffer_kind kind, const struct size_curve *curve)
{
    FILE *stream = report->stream;
    fprintf(stream, "\nMessage sizes, %s buffers: medians, from rank %d on %s to rank %d on %s\n",
            buffer_kind_name(kind), curve->from, printable(net_host(report, curve->from)).text, curve->to,
            printable(net_host(report, curve->to)).text);
    fputs("      bytes  one-way(usec)       p99  stream(MB/s)  both ways(MB/s)  in flight\n", stream);
    json_t *rows = net_section(report, "sweep");
    for (int i = 0; i < curve->count; i++) {
        const struct size_point *point = &curve->points[i];
        store_point(net_append_pair(rows, curve->from, curve->to, kind), point);
        if (!report->brief || i % 4 == 0 || i + 1 == curve->count)
            fprintf(stream, " %10zu %14s %9s %13s %16s %10d%s\n", point->bytes,
                    cell(point->one_way_usec.median).text, cell(point->one_way_usec.p99).text,
                    cell(point->stream_MBps).text, cell(point->bidirectional_MBps).text, point->window,
                    point->refined ? " refined" : "");
    }
    if (!report->brief)
        fputs(" Each message in flight has a buffer of its own, as with osu_bw -b multiple.\n", stream);
    if (curve->left_out_bytes)
        fprintf(stream, " Sizes from %zu bytes on did not fit the time (--net-time) or the memory.\n",
                curve->left_out_bytes);
}
