#include "render/network.h"

#include "base/memory.h"
#include "probes/links/forecast.h"
#include "render/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SIZES_PER_SUMMARY_ROW = 4 };

/* The rows from `first` on that belong together. */
static struct table rows_alike(const struct table *table, int first,
                               bool (*are_alike)(const void *, const void *))
{
    int end = first + 1;
    while (end < table->count && are_alike(table_row(table, end - 1), table_row(table, end)))
        end++;
    return (struct table){table->schema, end - first, table_row(table, first)};
}

/* They follow each other, since a probe ends with one kind before it takes the next. */
static struct table rows_with_buffers(const struct record *record, const struct schema *schema,
                                      enum buffer_kind kind)
{
    const struct column *buffers = schema->columns;
    while (buffers->words != buffer_kind_names)
        buffers++;
    struct table all = tables_find(&record->tables, schema), some = {.schema = schema};
    for (int i = all.count - 1; i >= 0; i--)
        if (cell_number(buffers, table_row(&all, i)) == kind)
            some = (struct table){schema, some.count + 1, table_row(&all, i)};
    return some;
}

static void print_all_or_worst(const struct table *table, bool prints_all, double (*cost_of)(const void *row))
{
    int worst[MAX_WORST_ROWS];
    table_print_rows(stdout, table, prints_all ? NULL : worst,
                     prints_all ? table->count : table_worst_rows(table, cost_of, worst, MAX_WORST_ROWS));
}

/* Both directions share a slow round trip, so the send's own time decides between them. */
static double latency_cost(const void *row)
{
    const struct link_row *link = row;
    return link->usec.median + link->one_way_usec;
}

static double bandwidth_cost(const void *row)
{
    return -((const struct link_row *)row)->rate_GBps.median;
}

static double host_cost(const void *row)
{
    const struct host_links_row *host = row;
    return (int)host->verdict + 1 / (2 + fmax(host->sent.rate_GBps, 0));
}

static void print_retests(const struct link_coverage_row *coverage)
{
    if (coverage->suspects.cleared > 0)
        printf(" %" PRId64 " looked slow while other pairs ran, but not when tested again.\n",
               coverage->suspects.cleared);
    if (coverage->congested > 0)
        printf(" The typical link was far slower while other pairs ran than alone. Of the %" PRId64
               " that this may mask, %" PRId64 " were judged again.\n",
               coverage->congested, coverage->congested - coverage->masked);
    if (coverage->suspects.spoilt > 0)
        printf(" %" PRId64
               " could not be judged, because other work kept their ranks waiting for a processor.\n",
               coverage->suspects.spoilt);
}

static void print_links(const struct record *record, enum buffer_kind kind)
{
    const struct link_coverage_row *coverage = rows_with_buffers(record, &link_coverage_schema, kind).rows;
    if (!coverage)
        return;
    printf("\nLinks, %s buffers: %" PRId64 " of %" PRId64 " ordered pairs (%.3g%%)\n",
           buffer_kind_names[kind], coverage->pairs, coverage->possible_pairs,
           coverage_percent((double)coverage->pairs / (double)coverage->possible_pairs));
    struct table rows = rows_with_buffers(record, &link_classes_schema, kind);
    table_print(stdout, &rows);
    print_retests(coverage);

    rows = rows_with_buffers(record, &host_links_schema, kind);
    if (rows.count > 0)
        printf("\nHosts%s: medians of the links to other hosts\n",
               rows.count > MAX_WORST_ROWS ? ", slowest first" : "");
    print_all_or_worst(&rows, rows.count <= MAX_WORST_ROWS, host_cost);

    bool prints_all = record->rank_count <= MAX_PRINTED_RANKS;
    const char *which = prints_all ? "" : ", slowest first";
    printf("\nLatency%s: a send of 8 bytes timed on the sender, and half a round trip (one-way)\n", which);
    rows = rows_with_buffers(record, &latency_schema, kind);
    print_all_or_worst(&rows, prints_all, latency_cost);
    printf("\nBandwidth%s: a large send timed on the sender, with the rate from its median\n", which);
    rows = rows_with_buffers(record, &p2p_schema, kind);
    print_all_or_worst(&rows, prints_all, bandwidth_cost);
}

static bool are_of_one_curve(const void *one, const void *next)
{
    const struct size_point *a = one, *b = next;
    return a->from == b->from && a->to == b->to;
}

static void print_curve(const struct record *record, const struct table *curve, bool in_summary)
{
    const struct size_point *last = table_row(curve, curve->count - 1);
    printf("\nMessage sizes, %s buffers: medians, from rank %d on %s to rank %d on %s\n",
           buffer_kind_names[last->buffers], last->from, printable(record->ranks[last->from].host).text,
           last->to, printable(record->ranks[last->to].host).text);
    int *shown = memory_allocate(curve->count, sizeof *shown), count = 0;
    for (int i = 0; i < curve->count; i++)
        if (!in_summary || i % SIZES_PER_SUMMARY_ROW == 0 || i + 1 == curve->count)
            shown[count++] = i;
    table_print_rows(stdout, curve, shown, count);
    memory_free(shown);
    if (!in_summary)
        puts(" Each message in flight has a buffer of its own, as with osu_bw -b multiple.");
    if (last->stopped != STOPPED_NOT)
        printf(" Sizes from %zu bytes on did not fit the %s.\n", last->stopped_at_bytes,
               last->stopped == STOPPED_BY_TIME ? "time; see --net-time" : "memory");
}

static void print_curves(const struct record *record, enum buffer_kind kind, bool in_summary)
{
    struct table points = rows_with_buffers(record, &sweep_schema, kind), curve;
    for (int first = 0; first < points.count; first += curve.count) {
        curve = rows_alike(&points, first, are_of_one_curve);
        print_curve(record, &curve, in_summary);
    }
}

static void explain_late_starts(const struct table *table)
{
    const struct column *late = table->schema->columns;
    while (strcmp(late->key, "late_starts") != 0)
        late++;
    for (int i = 0; i < table->count; i++)
        if (cell_is_present(late, table_row(table, i))) {
            puts(
                " late_starts: the ranks could not start together, so the time may include waiting for one.");
            return;
        }
}

static void print_halo(const struct record *record, enum buffer_kind kind)
{
    struct table rows = rows_with_buffers(record, &halo_schema, kind);
    if (rows.count > 0)
        printf("\nThe solver's traffic, %s buffers: the slowest rank's time, and the most bytes that a rank "
               "sends\n",
               buffer_kind_names[kind]);
    table_print(stdout, &rows);
    explain_late_starts(&rows);
}

static bool are_of_one_transport(const void *one, const void *next)
{
    const struct collective_point *a = one, *b = next;
    return strcmp(a->transport, b->transport) == 0 && a->buffers == b->buffers;
}

static void print_collectives(const struct record *record)
{
    struct table all = tables_find(&record->tables, &collectives_schema), rows;
    for (int first = 0; first < all.count; first += rows.count) {
        rows = rows_alike(&all, first, are_of_one_transport);
        const struct collective_point *point = rows.rows;
        printf("\nCollectives through %s, %s buffers: the slowest of %d ranks\n",
               *point->library ? printable(point->library).text : "MPI", buffer_kind_names[point->buffers],
               point->ranks);
        table_print(stdout, &rows);
        explain_late_starts(&rows);
    }
}

static bool are_of_one_group(const void *one, const void *next)
{
    return strcmp(((const struct timing *)one)->group, ((const struct timing *)next)->group) == 0;
}

/* The transfers and atomics under a held lock, as programs mostly use them, and what the library does. */
static void summarize_rma(const struct table *all)
{
    const struct timing *rows = all->rows, *first_skipped = NULL;
    int *shown = memory_allocate(all->count, sizeof *shown), count = 0, skipped = 0;
    for (int i = 0; i < all->count; i++) {
        if (*rows[i].skipped && skipped++ == 0)
            first_skipped = &rows[i];
        if (!*rows[i].skipped && (strcmp(rows[i].sync, "flush") == 0 || *rows[i].answer))
            shown[count++] = i;
    }
    table_print_rows(stdout, all, shown, count);
    memory_free(shown);
    if (first_skipped)
        printf(" %d row%s skipped, the first (%s) because %s.\n", skipped, skipped == 1 ? " was" : "s were",
               first_skipped->name, printable(first_skipped->skipped).text);
    printf(" These are %d of %d rows. The JSON has all, and 'rochpcg net rma' prints them.\n", count,
           all->count);
}

static void print_rma(const struct record *record, bool in_summary)
{
    const struct rma_pair_row *pair = tables_find(&record->tables, &rma_pair_schema).rows;
    if (!pair)
        return;
    printf("\nOne-sided communication: rank %d on %s with rank %d on %s%s\n", pair->from,
           printable(record->ranks[pair->from].host).text, pair->to,
           printable(record->ranks[pair->to].host).text,
           in_summary ? "" : ", and from 'many origins' on, all ranks");
    struct table all = tables_find(&record->tables, &rma_schema), group;
    if (in_summary) {
        summarize_rma(&all);
        return;
    }
    for (int first = 0; first < all.count; first += group.count) {
        group = rows_alike(&all, first, are_of_one_group);
        puts(((const struct timing *)group.rows)->group);
        table_print(stdout, &group);
    }
    explain_late_starts(&all);
    if (pair->sizes_left_out)
        puts(" Rows that have no size between --min-bytes and --max-bytes are left out.");
}

static double noise_cost(const void *row)
{
    return ((const struct interruptions *)row)->lost_fraction;
}

static void print_noise(const struct record *record)
{
    const struct noise_row *noise = tables_find(&record->tables, &noise_schema).rows;
    if (!noise)
        return;
    struct table rows = tables_find(&record->tables, &ring_schema);
    puts(rows.count > 0 ? "\nToken ring" : "Left out the token ring: it needs two or more ranks.");
    table_print(stdout, &rows);

    bool prints_all = record->rank_count <= MAX_PRINTED_RANKS;
    printf("\nInterruptions of more than %g usec%s\n", noise->gap_usec,
           prints_all ? "" : ", worst ranks first");
    rows = tables_find(&record->tables, &noise_ranks_schema);
    print_all_or_worst(&rows, prints_all, noise_cost);

    rows = tables_find(&record->tables, &remedies_schema);
    if (rows.count > 0)
        puts("\nRemedies, on the worst rank");
    table_print(stdout, &rows);
}

void network_print(const struct record *record, enum probe_name probe, bool in_summary)
{
    for (enum buffer_kind kind = 0; buffer_kind_names[kind]; kind++) {
        if (probe == PROBE_LINKS)
            print_links(record, kind);
        else if (probe == PROBE_SIZES)
            print_curves(record, kind, in_summary);
        else if (probe == PROBE_HALO)
            print_halo(record, kind);
    }
    if (probe == PROBE_COLLECTIVES)
        print_collectives(record);
    else if (probe == PROBE_RMA)
        print_rma(record, in_summary);
    else if (probe == PROBE_NOISE)
        print_noise(record);
    fflush(stdout);
}

static void print_progress(enum probe_name probe, double share_done)
{
    printf("  %s: %.0f%% done\n", probes[probe].name, 100 * share_done);
    fflush(stdout);
}

static void print_overrun(enum probe_name probe, double seconds)
{
    printf("  %s: its %.3g s are over, but even the fewest samples take longer. See --net-time.\n",
           probes[probe].name, seconds);
    fflush(stdout);
}

struct probe_observer network_console(void)
{
    return (struct probe_observer){print_progress, print_overrun, .ended = network_print};
}
