/* Estimates from a stored profile what a trace would cost. */
#include "profile/profile.h"

#include "base/figures.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* In an OTF2 file, each with a time stamp of 9 bytes. MPI's records differ in size, so theirs is a mean. */
#define OTF2_EDGE_BYTES 12.0
#define OTF2_MPI_RECORD_BYTES 16.0
#define OTF2_REGION_DEFINITION_BYTES 36.0
#define OTF2_RANK_DEFINITION_BYTES 120.0

#define COSTLY_BUFFER_SHARE 0.01
#define SHORT_VISIT_SECONDS 1e-6

/* The region types come first. */
enum { GROUP_COM = REGION_TYPE_COUNT, GROUP_FILTERED, GROUP_RECORDED, GROUP_ALL, GROUP_COUNT };

struct row {
    char flag; /* + recorded, - filtered, * both */
    const char *type, *name;
    double most_events; /* on one rank */
    double visits, seconds, trace_bytes;
};

static bool is_excluded(const struct stored_region *region, const struct filter *filter)
{
    for (int known = 0; filter && known < REGION_COUNT; known++)
        if (filter->excluded[known] && strcmp(REGIONS[known].name, region->name) == 0)
            return true;
    return false;
}

static int group_of(const struct stored_region *region)
{
    return region->type == REGION_TYPE_USR && region->leads_outside ? GROUP_COM : (int)region->type;
}

static const char *group_name(int group)
{
    return group < GROUP_COM         ? REGION_TYPE_NAMES[group]
           : group == GROUP_COM      ? "COM"
           : group == GROUP_FILTERED ? "FLT"
                                     : "ALL";
}

static struct row region_row(const struct stored_region *region, const struct filter *filter)
{
    const double *sums = region->sums, *maxima = region->maxima;
    return (struct row){
        .flag = is_excluded(region, filter) ? '-' : '+',
        .type = group_name(group_of(region)),
        .name = region->name,
        .most_events = 2 * maxima[METRIC_VISITS] + maxima[METRIC_MPI_RECORDS],
        .visits = sums[METRIC_VISITS],
        .seconds = sums[METRIC_EXCLUSIVE_NANOSECONDS],
        .trace_bytes =
            2 * OTF2_EDGE_BYTES * sums[METRIC_VISITS] + OTF2_MPI_RECORD_BYTES * sums[METRIC_MPI_RECORDS],
    };
}

static void add_row(struct row *sum, const struct row *row)
{
    sum->flag = (char)(!sum->flag || sum->flag == row->flag ? row->flag : '*');
    sum->most_events += row->most_events;
    sum->visits += row->visits;
    sum->seconds += row->seconds;
    sum->trace_bytes += row->trace_bytes;
}

static void sum_groups(const struct stored_profile *profile, const struct filter *filter, struct row *groups)
{
    for (int group = 0; group < GROUP_COUNT; group++)
        groups[group] = (struct row){.type = group_name(group), .name = group_name(group)};
    groups[GROUP_RECORDED].name = "ALL-FLT";
    for (int i = 0; i < profile->region_count; i++) {
        struct row row = region_row(&profile->regions[i], filter);
        add_row(&groups[GROUP_ALL], &row);
        add_row(&groups[row.flag == '-' ? GROUP_FILTERED : GROUP_RECORDED], &row);
        add_row(&groups[group_of(&profile->regions[i])], &row);
    }
}

static int by_falling_buffer(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = (a->most_events < b->most_events) - (a->most_events > b->most_events);
    return order ? order : strcmp(a->name, b->name);
}

static void print_rows(struct row *rows, int count, double all_seconds, bool shows_flags, FILE *out)
{
    qsort(rows, count, sizeof *rows, by_falling_buffer);
    for (const struct row *row = rows; row < rows + count; row++)
        if (row->visits > 0)
            fprintf(out, "%3c %4s %12.0f %12.0f %10.3f %7.1f %14.2f  %s\n", shows_flags ? row->flag : ' ',
                    row->type, row->most_events * sizeof(struct event), row->visits, row->seconds,
                    100 * share_of(row->seconds, all_seconds), 1e6 * row->seconds / row->visits, row->name);
}

static void print_estimates(const struct stored_profile *profile, const struct row *recorded, FILE *out)
{
    double trace_bytes = recorded->trace_bytes + OTF2_REGION_DEFINITION_BYTES * REGION_COUNT +
                         OTF2_RANK_DEFINITION_BYTES * profile->ranks;
    double buffer_bytes = recorded->most_events * sizeof(struct event);
    double overhead_seconds = recorded->most_events * profile->event_seconds;
    double run_seconds = profile->regions[0].maxima[METRIC_INCLUSIVE_NANOSECONDS];
    fprintf(out, "Estimated size of the OTF2 trace:      %.0f bytes (%.1f MiB), from %d rank%s\n",
            trace_bytes, trace_bytes / (1 << 20), profile->ranks, plural(profile->ranks));
    fprintf(out, "Largest buffer of any rank (max_buf):  %.0f bytes (%.1f MiB)\n", buffer_bytes,
            buffer_bytes / (1 << 20));
    fprintf(out, "Memory setting to use:                 ROCHPCG_TOTAL_MEMORY=%.0fM\n",
            event_buffer_advised_mib(recorded->most_events));
    fprintf(out, "Estimated overhead of measuring:       %.2f%% (%.0f events of %.0f ns in %.3f s)\n\n",
            100 * share_of(overhead_seconds, run_seconds), recorded->most_events,
            1e9 * profile->event_seconds, run_seconds);
}

void score_print(const struct stored_profile *profile, const struct filter *filter, bool lists_regions,
                 FILE *out)
{
    struct row groups[GROUP_COUNT];
    sum_groups(profile, filter, groups);
    print_estimates(profile, &groups[GROUP_RECORDED], out);

    double all_seconds = groups[GROUP_ALL].seconds;
    fprintf(out, "flt type %12s %12s %10s time[%%] time/visit[us]  region\n", "max_buf[B]", "visits",
            "time[s]");
    print_rows(groups + GROUP_ALL, 1, all_seconds, filter, out);
    print_rows(groups, GROUP_FILTERED, all_seconds, filter, out);
    if (filter) {
        fputc('\n', out);
        print_rows(groups + GROUP_FILTERED, 2, all_seconds, true, out);
    }
    if (!lists_regions)
        return;
    struct row *rows = memory_allocate(profile->region_count, sizeof *rows);
    for (int i = 0; i < profile->region_count; i++)
        rows[i] = region_row(&profile->regions[i], filter);
    fputc('\n', out);
    print_rows(rows, profile->region_count, all_seconds, filter, out);
    memory_free(rows);
}

int score_print_filter(const struct stored_profile *profile, const struct filter *filter, FILE *out)
{
    struct row groups[GROUP_COUNT];
    sum_groups(profile, filter, groups);
    int excluded = 0;
    fputs("# Written by rochpcg score -g. For ROCHPCG_FILTERING_FILE, or rochpcg score -f.\n"
          "SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE\n",
          out);
    for (const struct stored_region *region = profile->regions + 1;
         region < profile->regions + profile->region_count; region++) {
        struct row row = region_row(region, filter);
        double share = share_of(row.most_events, groups[GROUP_ALL].most_events);
        /* Inclusive, or an operation that hands all its work to threads would seem to be short. */
        double visit_seconds = share_of(region->sums[METRIC_INCLUSIVE_NANOSECONDS], row.visits);
        bool is_costly = share > COSTLY_BUFFER_SHARE && visit_seconds < SHORT_VISIT_SECONDS;
        if (row.flag == '-' || (is_costly && region->type != REGION_TYPE_MPI)) {
            fprintf(out, "    %-24s # %.1f%% of the buffer, %.2f us a visit\n", region->name, 100 * share,
                    1e6 * visit_seconds);
            excluded++;
        }
    }
    fputs("SCOREP_REGION_NAMES_END\n", out);
    return excluded;
}
