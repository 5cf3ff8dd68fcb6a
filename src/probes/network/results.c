#include "probes/network/results.h"

#include "supervisor/supervisor.h"

#include <math.h>
#include <string.h>

bool net_report_begin(void)
{
    if (comm_rank() == 0)
        results_lock();
    return comm_rank() == 0;
}

void net_report_end(const struct net_report *report)
{
    fflush(report->stream);
    results_unlock();
}

json_t *net_section(const struct net_report *report, const char *key)
{
    json_t *section = json_object_get(report->record->network, key);
    return section ? section : tree_put_array(report->record->network, key);
}

const char *buffer_kind_name(enum buffer_kind kind)
{
    static const char *const names[] = {
        [BUFFER_HOST] = "host", [BUFFER_GPU] = "gpu", [BUFFER_GPU_STAGED] = "gpu-staged"};
    return names[kind];
}

void net_put_times(json_t *row, const struct statistics *usec)
{
    tree_put_real(row, "time_usec", usec->mean);
    tree_put_real(row, "time_usec_error", usec->error);
    tree_put_real(row, "time_usec_min", usec->min);
    tree_put_real(row, "time_usec_median", usec->median);
    tree_put_real(row, "time_usec_p99", usec->p99);
    tree_put_real(row, "time_usec_max", usec->max);
    tree_put_integer(row, "samples", (int64_t)usec->count);
}

json_t *net_append_pair(json_t *rows, int from, int to, enum buffer_kind kind)
{
    json_t *row = tree_append_object(rows);
    tree_put_integer(row, "from", from);
    tree_put_integer(row, "to", to);
    tree_put_text(row, "buffers", buffer_kind_name(kind));
    return row;
}

const char *net_host(const struct net_report *report, int rank)
{
    return report->record->ranks[rank].host;
}

struct figure cell(double value)
{
    return isfinite(value) ? figure_fixed(value, 3) : (struct figure){""};
}

struct figure error_cell(double error)
{
    return error == 0 ? (struct figure){"-"} : cell(error);
}

/* Spelled as in the JSON, even if the name is not UTF-8. */
struct message host_cell(const struct net_report *report, int rank)
{
    json_t *name = tree_text(net_host(report, rank));
    struct message shown = printable(json_string_value(name));
    json_decref(name);
    return shown;
}

struct printed_rows choose_printed_rows(double *costs, int count, bool all)
{
    struct printed_rows printed = {.count = all || count < MAX_WORST_ROWS ? count : MAX_WORST_ROWS};
    for (int place = 0; place < printed.count; place++) {
        int row = all ? place : 0;
        for (int other = 1; other < count && !all; other++)
            row = costs[other] > costs[row] ? other : row;
        costs[row] = -INFINITY;
        printed.rows[place] = row;
    }
    return printed;
}

static void print_timing(FILE *stream, const struct timing *timing)
{
    const struct statistics *usec = &timing->usec;
    fprintf(stream, " %-32s %-13s %8zu", timing->name, timing->sync, timing->bytes);
    if (timing->skipped[0])
        fprintf(stream, "  skipped: %s\n", timing->skipped);
    else
        fprintf(stream, " %11s %9s %9s %7zu %10s%s%s%s\n", cell(usec->mean).text,
                error_cell(usec->error).text, cell(usec->median).text, usec->count,
                cell(timing->work_usec > 0 ? timing->work_usec : NAN).text, timing->answer[0] ? " " : "",
                timing->answer, timing->late_starts ? " late_starts" : "");
}

static void fill_timing(json_t *row, enum buffer_kind kind, const struct timing *timing)
{
    tree_put_text(row, "group", timing->group);
    tree_put_text(row, "name", timing->name);
    tree_put_text(row, "sync", timing->sync);
    tree_put_text(row, "buffers", buffer_kind_name(kind));
    tree_put_integer(row, "bytes", (int64_t)timing->bytes);
    if (timing->skipped[0]) {
        tree_put_text(row, "skipped", timing->skipped);
        return;
    }
    net_put_times(row, &timing->usec);
    if (timing->work_usec > 0)
        tree_put_real(row, "work_usec", timing->work_usec);
    if (timing->late_starts)
        tree_put_boolean(row, "late_starts", true);
    if (timing->answer[0])
        tree_put_text(row, "answer", timing->answer);
}

void net_report_timings(const struct net_report *report, const char *key, enum buffer_kind kind,
                        const struct timings *timings, bool names_groups)
{
    FILE *stream = report->stream;
    fputs(" measurement                      sync             bytes  mean(usec)       err    median samples "
          "work(usec)\n",
          stream);
    bool has_late_starts = false;
    for (const struct timing *timing = timings->rows; timing < timings->rows + timings->count; timing++) {
        has_late_starts |= timing->late_starts;
        if (names_groups && (timing == timings->rows || strcmp(timing->group, timing[-1].group) != 0))
            fprintf(stream, "%s\n", timing->group);
        print_timing(stream, timing);
        fill_timing(tree_append_object(net_section(report, key)), kind, timing);
    }
    if (has_late_starts)
        net_explain_late_starts(report);
}

void net_explain_late_starts(const struct net_report *report)
{
    fputs(" late_starts: the ranks could not start together, so the time may include waiting for one.\n",
          report->stream);
}
