#include "probes/network/report.h"

#include "render/text.h"
#include "results/placement_text.h"

#include <inttypes.h>
#include <string.h>

void net_report_announce(const struct net_report *report)
{
    struct record *record = report->record;
    fprintf(report->stream, "rochpcg %s (commit %s), network measurements on %d rank%s, MPI: %s\n",
            record->provenance->version, record->provenance->commit, record->rank_count,
            plural(record->rank_count), record->provenance->mpi_library);
    fflush(report->stream);
    findings_add_placement(&record->findings, record->ranks, record->rank_count);
}

void net_report_progress(const char *part, double share_done)
{
    printf("  %s: %.0f%% done\n", part, 100 * share_done);
    fflush(stdout);
}

void net_report_left_out(const struct net_report *report, const char *part)
{
    fprintf(report->stream, "Left out %s: it needs two or more ranks.\n", part);
    json_array_append_new(net_section(report, "left_out"), tree_text(part));
}

void net_report_corruption(const struct net_report *report, const char *part,
                           const struct corruption *corruption)
{
    int from = corruption->from, to = corruption->to;
    struct message text;
    message_set(&text, "Data arrived corrupted in %s: %" PRId64 " payload%s, such as ", part,
                corruption->count, plural((double)corruption->count));
    /* A wrong sum does not tell who sent the wrong part, and nobody sent a rank's own block. */
    if (from == to)
        message_append(&text, "%zu bytes of a collective's result on", corruption->bytes);
    else
        message_append(&text, "%zu bytes from rank %d on %s to", corruption->bytes, from,
                       net_host(report, from));
    message_append(&text, " rank %d on %s. Trust no result from this machine until that is mended.", to,
                   net_host(report, to));
    findings_add(&report->record->findings, "corrupted_payload", (int[]){from, to}, from == to ? 1 : 2,
                 &text);
}

void net_report_unfinished(const struct net_report *report, const char *what, const struct message *why)
{
    struct message text;
    message_set(&text, "%s did not finish: %s. What was measured before it is unaffected.", what, why->text);
    findings_add(&report->record->findings, "network_unfinished", NULL, 0, &text);
}

bool net_files_prepare(struct net_files *files, const char *folder, const char *json, const char *csv,
                       time_t started, struct message *why)
{
    files->csv = csv;
    if (json && csv && strcmp(json, csv) == 0)
        return refuse(why, "--json and --csv name the same file");
    return result_files_prepare(&files->result, folder, json, started, why) &&
           (!csv || output_file_probe(csv, why));
}

bool net_report_finish(const struct net_report *report, struct net_files *files, struct message *why)
{
    struct record *record = report->record;
    fputs(record->findings.count ? "\n" : "\nNo findings.\n", report->stream);
    findings_print(report->stream, &record->findings);
    fflush(report->stream);
    struct message later;
    json_t *result = record_json(record, NULL);
    bool written = result_files_write(&files->result, result, report->stream, why);
    json_decref(result);
    return (!files->csv || net_csv_write(record->network, files->csv, written ? why : &later)) && written;
}
