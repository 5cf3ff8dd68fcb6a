/* The verdicts of a check that has no figures, since its launch hung or it lost rank 0. */
#include "check/check.h"
#include "supervisor/supervisor.h"

#include <string.h>

static struct solo_device *devices_on_roll(int *count)
{
    const struct roll_entry *roll = supervisor_roll(count);
    struct solo_device *devices = memory_allocate(*count, sizeof *devices);
    for (int rank = 0; rank < *count; rank++) {
        struct rank_info info = {.rank = rank, .device_index = -1};
        snprintf(info.host, sizeof info.host, "%s", *roll[rank].host ? roll[rank].host : "(unknown)");
        devices[rank] = solo_device_of(&(struct rank_result){.info = info}, &(struct result){0});
        devices[rank].end = SOLO_CUT_SHORT;
    }
    survey_note_lost_ranks(devices);
    return devices;
}

bool check_conclude_bare(const struct check_request *request, const struct message *cut_short, time_t started,
                         json_t *result, struct message *why)
{
    if (!check_files_prepare(request, &(struct result_files){0}, started, why))
        return false;
    struct evidence evidence = {.tables = &(struct tables){0}, .network_findings = &(struct findings){0}};
    evidence.alone = evidence.together = devices_on_roll(&evidence.rank_count);
    evidence.gpus = memory_allocate(evidence.rank_count, sizeof *evidence.gpus);
    struct nodes nodes = nodes_of(&evidence);
    nodes_judge(&nodes, &evidence);

    struct check_report report = {
        {request->seconds, difftime(time(NULL), started), request->limits, .cut_short = cut_short->text},
        .started = started,
        .node_count = nodes.count,
        .nodes = nodes.items ? nodes.items : &(struct node_row){0}};
    memcpy(report.summary.tally, nodes.tally, sizeof nodes.tally);
    for (enum step step = 0; step < STEP_COUNT; step++)
        report.steps[step] = (struct check_step){step, .outcome = STEP_UNFINISHED};
    check_print(stdout, &report, &(struct findings){0});
    check_store(&report, result);
    if (!check_files_write_lists(request, &report, why))
        message_print(why);
    return true;
}
