/* A node passes only if every test that applies to it was made. */
#include "judge/nodes.h"

#include "base/memory.h"
#include "results/placement_text.h"

/* Returns the text, to be filled in with the reason. */
static struct message *mark(struct node_row *node, const char *test)
{
    struct finding *cause = findings_add(&node->causes, "untested", NULL, 0, &(struct message){""});
    cause->details = json_pack("{ss}", "test", test);
    node->verdict = VERDICT_UNTESTED;
    return &cause->text;
}

static bool has_finished(const struct node_row *node, const struct solo_device *records)
{
    for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++)
        if (records[*rank].end != SOLO_FINISHED)
            return false;
    return true;
}

/* A step that was not reached stands for the later ones. */
static void find_missing_step(struct node_row *node, const struct evidence *evidence, bool has_partners)
{
    if (!has_finished(node, evidence->alone))
        message_set(mark(node, "devices"), "Its devices were not rated to the end.");
    else if (node->rank_count > 1 && !has_finished(node, evidence->together))
        message_set(mark(node, "node_jobs"), "Its own job did not run to the end.");
    else if (has_partners && (!node->links || node->links->verdict == LINKS_UNJUDGED))
        message_set(mark(node, "links"), "%s",
                    node->links ? node->links->text : "Its links were not measured.");
    else if (tables_find(evidence->tables, &noise_schema).count == 0)
        message_set(mark(node, "noise"), "Its noise was not measured.");
}

static void find_silent_gpu(struct node_row *node, const struct evidence *evidence)
{
    for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++) {
        const struct rank_result *alone = &evidence->alone[*rank].rank;
        const char *lost =
            *alone->telemetry.lost ? alone->telemetry.lost : evidence->together[*rank].rank.telemetry.lost;
        bool is_absent = evidence->tests & TEST_GPU_STATE && !*alone->telemetry.source;
        if (alone->info.device_index < 0 || evidence->alone[*rank].end != SOLO_FINISHED ||
            !(*lost || is_absent))
            continue;
        message_set(mark(node, "gpu_state"), "The state of the GPU of rank %s is not known, since %s: %s.",
                    rank_name(&alone->info).text, *lost ? "its telemetry was lost" : "it has no telemetry",
                    *lost ? lost : alone->telemetry.missing);
        return;
    }
}

/* Where all ranks lose much and no process shows, none is singled out, but none was rated undisturbed. */
static void find_hidden_work(struct nodes *nodes, const struct evidence *evidence)
{
    struct table rows = tables_find(evidence->tables, &noise_ranks_schema);
    for (int i = 0; i < rows.count; i++) {
        const struct interruptions *row = table_row(&rows, i);
        const struct rank_info *info = &evidence->alone[row->rank].rank.info;
        struct node_row *node = node_named(nodes, info->host);
        struct judgement loss =
            judge_limit(&policies[POLICY_UNEXPLAINED_NOISE], 100 * row->steady_lost_fraction, 0);
        if (node->verdict == VERDICT_PASSED && !row->noisy && !rank_shares_cores(info) &&
            loss.outcome == JUDGED_WORSE)
            message_set(mark(node, "noise"),
                        "Rank %s loses %.0f%% of its time to work that /proc does not show, as from another "
                        "container or under hidepid, so its figures say nothing of the node.",
                        rank_name(info).text, loss.value);
    }
}

/* The ratings of a node's devices must have been held against their past, unless the baseline is of another
   kind and served for something else. Any other figure that has none is only told of. */
static void find_missing_past(struct nodes *nodes, const struct evidence *evidence)
{
    struct gaps {
        const struct held_figure *first, *of_device;
        bool has_past;
    } *gaps = memory_allocate(nodes->count, sizeof *gaps);
    for (const struct held_figure *one = evidence->past.items;
         one < evidence->past.items + evidence->past.count; one++) {
        struct gaps *own = &gaps[node_named(nodes, one->host) - nodes->items];
        own->has_past |= one->gap == GAP_NONE;
        if (one->gap != GAP_NONE && !own->first)
            own->first = one;
        if (one->gap != GAP_NONE && one->gap != GAP_NOT_MEASURED && one->rank >= 0 &&
            one->metric->aspect == ASPECT_RATING && !own->of_device)
            own->of_device = one;
    }
    for (int i = 0; i < nodes->count; i++) {
        struct node_row *node = &nodes->items[i];
        const struct held_figure *gap = gaps[i].of_device ? gaps[i].of_device : gaps[i].first;
        if (node->verdict == VERDICT_FAILED || !gap)
            continue;
        if (gaps[i].of_device || !gaps[i].has_past) {
            message_set(mark(node, "past"), "It could not be compared with the baseline. %s",
                        held_figure_text(gap).text);
        } else {
            struct message text = held_figure_text(gap);
            finding_add_host(findings_add(&nodes->doubts, "no_baseline", NULL, 0, &text), node->host);
        }
    }
    memory_free(gaps);
}

void nodes_find_untested(struct nodes *nodes, const struct evidence *evidence)
{
    for (struct node_row *node = nodes->items; node < nodes->items + nodes->count; node++) {
        if (node->verdict == VERDICT_FAILED)
            continue;
        find_missing_step(node, evidence, nodes->count > 1);
        find_silent_gpu(node, evidence);
    }
    find_hidden_work(nodes, evidence);
    find_missing_past(nodes, evidence);
}
