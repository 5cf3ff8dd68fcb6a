#include "report/net_text.h"

#include "report/figures.h"
#include "report/net_json.h"

#include <inttypes.h>
#include <string.h>

/* A negative width puts the text on the left. Columns of width 0 come last, and are left out if empty. */
struct column {
    const char *heading;
    int width;
    const char *key, *inner_key;
};

static void print_cell(FILE *stream, const struct column *column, const json_t *value)
{
    if (json_is_integer(value))
        fprintf(stream, " %*" JSON_INTEGER_FORMAT, column->width, json_integer_value(value));
    else if (json_is_real(value) && strchr(column->heading, '%'))
        fprintf(stream, " %*.3f", column->width, 100 * json_real_value(value));
    else if (json_is_real(value) && json_real_value(value) == 0 && strcmp(column->heading, "err") == 0)
        fprintf(stream, " %*s", column->width, "-"); /* one sample says nothing of its error */
    else if (json_is_real(value))
        fprintf(stream, " %*s", column->width, figure_fixed(json_real_value(value), 3).text);
    else
        fprintf(stream, " %*s", column->width,
                json_is_string(value) ? json_string_value(value)
                : json_is_true(value) ? column->key
                                      : "");
}

static void print_headings(FILE *stream, const struct column *columns)
{
    for (const struct column *column = columns; column->heading && *column->heading; column++)
        fprintf(stream, " %*s", column->width, column->heading);
    fputc('\n', stream);
}

/* A row that was skipped ends with the reason, where its figures would start. */
static void print_row(FILE *stream, const struct column *columns, const json_t *row)
{
    const char *skipped = json_string_value(json_object_get(row, "skipped"));
    for (const struct column *column = columns; column->heading; column++) {
        const json_t *value = json_object_get(row, column->key);
        if (skipped && !value) {
            fprintf(stream, "  skipped: %s", skipped);
            break;
        }
        if (column->width != 0 || (value && !json_is_false(value)))
            print_cell(stream, column, column->inner_key ? json_object_get(value, column->inner_key) : value);
    }
    fputc('\n', stream);
}

static void print_table(FILE *stream, const struct column *columns, const json_t *rows)
{
    print_headings(stream, columns);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(stream, columns, json_array_get(rows, i));
}

static double number_in(const json_t *row, const char *key)
{
    return json_number_value(json_object_get(row, key));
}

/* The rows with the greatest `key`, or with `per_key` the greatest ratio of the two, from the worst down. */
static void print_worst(FILE *stream, const struct column *columns, json_t *rows, const char *key,
                        const char *per_key)
{
    json_t *left = json_copy(rows);
    print_headings(stream, columns);
    for (int shown = 0; shown < MAX_WORST_LINKS && json_array_size(left) > 0; shown++) {
        size_t worst = 0;
        double greatest = 0;
        for (size_t i = 0; i < json_array_size(left); i++) {
            const json_t *row = json_array_get(left, i);
            double value = number_in(row, key) / (per_key ? number_in(row, per_key) : 1);
            if (value > greatest)
                worst = i, greatest = value;
        }
        print_row(stream, columns, json_array_get(left, worst));
        json_array_remove(left, worst);
    }
    json_decref(left);
}

static const struct column latency_columns[] = {
    {"from", 5, "from", NULL},
    {"to", 5, "to", NULL},
    {"mean(usec)", 11, "time_usec", NULL},
    {"err", 9, "time_usec_error", NULL},
    {"min", 9, "time_usec_min", NULL},
    {"median", 9, "time_usec_median", NULL},
    {"p99", 9, "time_usec_p99", NULL},
    {"one-way", 9, "one_way_usec", NULL},
    {"p99", 9, "one_way_usec_p99", NULL},
    {"hosts", 0, "from_host", NULL},
    {"", 0, "to_host", NULL},
    {0},
};

static const struct column p2p_columns[] = {
    {"from", 5, "from", NULL},
    {"to", 5, "to", NULL},
    {"mean(usec)", 11, "time_usec", NULL},
    {"err", 9, "time_usec_error", NULL},
    {"min", 9, "time_usec_min", NULL},
    {"median", 9, "time_usec_median", NULL},
    {"p99", 9, "time_usec_p99", NULL},
    {"bytes", 10, "bytes", NULL},
    {"GiB/s", 8, "rate_GBps", "mean"},
    {"hosts", 0, "from_host", NULL},
    {"", 0, "to_host", NULL},
    {0},
};

static const struct column class_columns[] = {
    {"class", -13, "class", NULL},
    {"links", 10, "links", NULL},
    {"one-way(usec) best", 19, "best", "one_way_usec"},
    {"typical", 8, "typical", "one_way_usec"},
    {"worst", 8, "worst", "one_way_usec"},
    {"GiB/s best", 12, "best", "rate_GBps"},
    {"typical", 8, "typical", "rate_GBps"},
    {"worst", 8, "worst", "rate_GBps"},
    {0},
};

void net_text_links(FILE *stream, enum buffer_kind kind, const struct link_survey *survey, json_t *latency,
                    json_t *p2p, const json_t *classes)
{
    fprintf(stream, "\nLinks, %s buffers: %" PRId64 " of %" PRId64 " ordered pairs (%.3g%%)\n",
            buffer_kind_name(kind), survey->measured, survey->possible,
            100 * (double)survey->measured / (double)survey->possible);
    print_table(stream, class_columns, classes);
    if (survey->excused_count > 0)
        fprintf(stream,
                " %d could not be judged, because other work kept their ranks waiting for a processor.\n",
                survey->excused_count);
    const char *which = survey->print_all ? "" : ", slowest first";
    fprintf(stream, "\nLatency%s: a send of %d bytes timed on the sender, and half a round trip (one-way)\n",
            which, SMALL_MESSAGE_BYTES);
    if (survey->print_all)
        print_table(stream, latency_columns, latency);
    else
        print_worst(stream, latency_columns, latency, "one_way_usec", NULL);
    fprintf(stream, "\nBandwidth%s: a large send timed on the sender\n", which);
    if (survey->print_all)
        print_table(stream, p2p_columns, p2p);
    else
        print_worst(stream, p2p_columns, p2p, "time_usec_median", "bytes");
}

static const struct column sweep_columns[] = {
    {"bytes", 10, "bytes", NULL},
    {"one-way(usec)", 14, "one_way_usec", NULL},
    {"p99", 9, "one_way_usec_p99", NULL},
    {"stream(MB/s)", 13, "stream_MBps", NULL},
    {"both ways(MB/s)", 16, "bidirectional_MBps", NULL},
    {"", 0, "refined", NULL},
    {0},
};

void net_text_sweep(FILE *stream, const struct run *run, enum buffer_kind kind, const struct sweep *sweep,
                    const json_t *rows, bool brief)
{
    fprintf(stream, "\nMessage sizes, %s buffers: medians, from rank %d on %s to rank %d on %s\n",
            buffer_kind_name(kind), sweep->from, run->ranks[sweep->from].info.host, sweep->to,
            run->ranks[sweep->to].info.host);
    json_t *shown = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!brief || i % 4 == 0 || i + 1 == json_array_size(rows))
            json_array_append(shown, json_array_get(rows, i));
    print_table(stream, sweep_columns, shown);
    json_decref(shown);
    if (sweep->left_out_bytes)
        fprintf(stream, " Sizes from %zu bytes on did not fit the time (--net-time) or the memory.\n",
                sweep->left_out_bytes);
}

static const struct column timing_columns[] = {
    {"measurement", -32, "name", NULL},
    {"sync", -13, "sync", NULL},
    {"bytes", 8, "bytes", NULL},
    {"mean(usec)", 11, "time_usec", NULL},
    {"err", 9, "time_usec_error", NULL},
    {"median", 9, "time_usec_median", NULL},
    {"samples", 7, "samples", NULL},
    {"work(usec)", 10, "work_usec", NULL},
    {"", 0, "answer", NULL},
    {"", 0, "late_starts", NULL},
    {0},
};

void net_text_timings(FILE *stream, const struct run *run, enum buffer_kind kind,
                      const struct timings *timings, const json_t *rows)
{
    if (timings->from == timings->to)
        fprintf(stream,
                "\nThe solver's traffic, %s buffers: the slowest rank's time, and the most bytes that a rank "
                "sends\n",
                buffer_kind_name(kind));
    else
        fprintf(stream,
                "\nOne-sided communication: rank %d on %s with rank %d on %s, and from 'many origins' on, "
                "all ranks\n",
                timings->from, run->ranks[timings->from].info.host, timings->to,
                run->ranks[timings->to].info.host);
    print_headings(stream, timing_columns);
    bool has_late_starts = false;
    for (int i = 0; i < timings->count; i++) {
        has_late_starts |= timings->rows[i].late_starts;
        if (timings->from != timings->to &&
            (i == 0 || strcmp(timings->rows[i].group, timings->rows[i - 1].group) != 0))
            fprintf(stream, "%s\n", timings->rows[i].group);
        print_row(stream, timing_columns, json_array_get(rows, i));
    }
    if (has_late_starts)
        fputs(" late_starts: the ranks could not start together, so the time may include waiting for one.\n",
              stream);
}

static const struct column interruption_columns[] = {
    {"rank", 6, "rank", NULL},
    {"lost(%)", 9, "lost_fraction", NULL},
    {"longest(usec)", 14, "longest_usec", NULL},
    {"count", 8, "interruptions", NULL},
    {"host", 0, "host", NULL},
    {"", 0, "noisy", NULL},
    {0},
};

static const struct column remedy_columns[] = {
    {"remedy", -21, "name", NULL},
    {"lost(%) without", 16, "without", "lost_fraction"},
    {"with(%)", 8, "with", "lost_fraction"},
    {"longest(usec) without", 22, "without", "longest_usec"},
    {"with", 8, "with", "longest_usec"},
    {"lap p99 without", 16, "without", "lap_p99_usec"},
    {"with", 8, "with", "lap_p99_usec"},
    {"", 0, "helps", NULL},
    {0},
};

static void print_ring(FILE *stream, const struct noise *noise)
{
    const struct statistics *lap = &noise->lap_usec;
    if (lap->count == 0) {
        fputs("Left out the token ring: it needs two or more ranks.\n", stream);
        return;
    }
    fprintf(stream, "\nToken ring, %zu laps (usec): min %.2f, median %.2f, mean %.2f, p99 %.2f, max %.2f\n",
            lap->count, lap->min, lap->median, lap->mean, lap->p99, lap->max);
    if (noise->period_usec > 0)
        fprintf(stream, " %d were slow, with a period of %.0f usec\n", noise->slow_laps, noise->period_usec);
    else
        fprintf(stream, " %d were slow, with no clear period\n", noise->slow_laps);
}

void net_text_noise(FILE *stream, const struct noise *noise, const json_t *section)
{
    print_ring(stream, noise);
    bool prints_all = noise->rank_count <= MAX_PRINTED_RANKS;
    fprintf(stream, "\nInterruptions of more than %g usec%s\n", noise->gap_usec,
            prints_all ? "" : ", worst ranks first");
    if (prints_all)
        print_table(stream, interruption_columns, json_object_get(section, "ranks"));
    else
        print_worst(stream, interruption_columns, json_object_get(section, "ranks"), "lost_fraction", NULL);
    if (noise->remedy_count == 0)
        return;
    fputs("\nRemedies, on the worst rank\n", stream);
    print_table(stream, remedy_columns, json_object_get(section, "remedies"));
}
