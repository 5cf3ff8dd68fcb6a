#include "report/net_report.h"

#include "report/findings.h"
#include "report/json_tree.h"
#include "report/net_csv.h"
#include "report/net_findings.h"
#include "report/net_json.h"
#include "report/net_text.h"
#include "report/output_file.h"
#include "report/rank_findings.h"

#include <errno.h>
#include <string.h>

void net_report_announce(const struct net_report *report)
{
    const struct run *run = report->run;
    fprintf(report->stream, "rochpcg %s (commit %s), network measurements on %d rank%s, MPI: %s\n",
            run->provenance->version, run->provenance->commit, run->rank_count,
            run->rank_count > 1 ? "s" : "", run->provenance->mpi_library);
    fflush(report->stream);
    findings_add_placement(run->findings, run->ranks, run->rank_count);
}

void net_report_progress(double share_done)
{
    printf("  ... %.0f%% done\n", 100 * share_done);
    fflush(stdout);
}

/* Moves the rows to the end of a section. */
static void keep(const struct net_report *report, const char *key, json_t *rows)
{
    json_t *section = json_object_get(report->run->network, key);
    json_array_extend(section ? section : tree_put_array(report->run->network, key), rows);
    json_decref(rows);
}

void net_report_left_out(const struct net_report *report, const char *part)
{
    fprintf(report->stream, "Left out %s: it needs two or more ranks.\n", part);
    keep(report, "left_out", json_pack("[s]", part));
}

void net_report_links(const struct net_report *report, enum buffer_kind kind,
                      const struct link_survey *survey)
{
    json_t *latency = net_json_latency(report->run, kind, survey),
           *p2p = net_json_p2p(report->run, kind, survey);
    json_t *classes = net_json_link_classes(kind, survey);
    net_text_links(report->stream, kind, survey, latency, p2p, classes);
    keep(report, "latency", latency);
    keep(report, "p2p", p2p);
    keep(report, "link_classes", classes);
    net_findings_links(report->run, kind, survey);
}

void net_report_sweep(const struct net_report *report, enum buffer_kind kind, const struct sweep *sweep)
{
    json_t *rows = net_json_sweep(kind, sweep);
    net_text_sweep(report->stream, report->run, kind, sweep, rows, report->brief);
    keep(report, "sweep", rows);
}

void net_report_timings(const struct net_report *report, const char *key, enum buffer_kind kind,
                        const struct timings *timings)
{
    json_t *rows = net_json_timings(kind, timings);
    net_text_timings(report->stream, report->run, kind, timings, rows);
    keep(report, key, rows);
}

void net_report_noise(const struct net_report *report, const struct noise *noise)
{
    json_t *section = net_json_noise(report->run, noise);
    net_text_noise(report->stream, noise, section);
    json_object_set_new(report->run->network, "noise", section);
    net_findings_noise(report->run, noise);
}

void net_report_corruption(const struct net_report *report, const char *part,
                           const struct corruption *corruption)
{
    net_findings_corruption(report->run, part, corruption);
}

void net_report_unfinished(const struct net_report *report, const char *what, const struct message *why)
{
    struct message text;
    message_set(&text, "%s did not finish: %s. What was measured before it is unaffected.", what, why->text);
    findings_add(report->run->findings, "network_unfinished", NULL, 0, &text);
}

static bool name_by_time(struct net_files *files, time_t moment, struct message *why)
{
    struct tm local;
    char name[64];
    strftime(name, sizeof name, "rochpcg_%Y-%m-%d_%H-%M-%S.json", localtime_r(&moment, &local));
    return snprintf(files->json, sizeof files->json, "%s/%s", files->folder, name) <
               (int)sizeof files->json ||
           refuse(why, "the name of the output folder is too long");
}

/* Takes the first second that no other run in the folder has. */
static bool claim_name(struct net_files *files, struct message *why)
{
    for (time_t moment = files->started; name_by_time(files, moment, why); moment++) {
        FILE *claim = fopen(files->json, "wx");
        if (claim)
            return fclose(claim) == 0 || refuse_to_write(why, files->json);
        if (errno != EEXIST)
            return refuse_to_write(why, files->json);
    }
    return false;
}

bool net_files_prepare(struct net_files *files, const char *folder, const char *json, const char *csv,
                       time_t started, struct message *why)
{
    *files = (struct net_files){
        .csv = csv, .named_by_time = !json, .folder = folder ? folder : ".", .started = started};
    if (json && csv && strcmp(json, csv) == 0)
        return refuse(why, "--json and --csv name the same file");
    if (json)
        snprintf(files->json, sizeof files->json, "%s", json);
    return output_folder_create(files->folder, why) && (json || name_by_time(files, started, why)) &&
           output_file_probe(files->json, why) && (!csv || output_file_probe(csv, why));
}

bool net_report_finish(const struct net_report *report, struct net_files *files, struct message *why)
{
    const struct run *run = report->run;
    fputs(json_array_size(run->findings) ? "\n" : "\nNo findings.\n", report->stream);
    findings_print(report->stream, run->findings);
    fflush(report->stream);
    struct message later;
    bool has_json =
        (!files->named_by_time || claim_name(files, why)) && run_write_json(run, files->json, why);
    if (has_json)
        fprintf(report->stream, "Result: %s\n", files->json);
    return (!files->csv || net_csv_write(run->network, files->csv, has_json ? why : &later)) && has_json;
}
