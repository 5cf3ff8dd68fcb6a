#include "check/verdicts.h"

#include "base/figures.h"
#include "base/memory.h"
#include "judge/devices.h"
#include "judge/judge.h"
#include "results/placement_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_PEERS = 8 };

/* An H100 reads 95% of what its memory's clock and width promise, but AMD's chiplets lose much more on the
   way. No card whose memory runs at half speed can reach half. The overhead is ample for a kernel's start and
   end, which take most of a pass over a small buffer. */
#define LEAST_SHARE_OF_PROMISE 0.5
#define PASS_OVERHEAD_SECONDS 3e-5

/* Less noise is a finding, but no reason to drain a node. */
#define LEAST_FAILING_LOSS 0.05
#define LEAST_FAILING_LOSS_IF_SHARED 0.5

enum { SPELLED_OUT_CAUSES = 8, WHOLE_NODE = -1 };

static int by_host_and_rank(const void *left, const void *right)
{
    const struct rank_info *a = *(const struct rank_info *const *)left;
    const struct rank_info *b = *(const struct rank_info *const *)right;
    int order = strcmp(a->host, b->host);
    return order ? order : a->rank - b->rank;
}

static void describe_node(struct node *node, const struct evidence *evidence)
{
    int first = node->ranks[0];
    const struct solo_device *job = &(node->rank_count > 1 ? evidence->together : evidence->alone)[first];
    node->gpus = evidence->alone[first].rank.info.node_gpus;
    node->rating_gflops = job->end == SOLO_FINISHED ? job->rating_gflops : NAN;
    node->verdict = VERDICT_PASSED;
}

static int compare_with_host(const void *host, const void *node)
{
    return strcmp(host, ((const struct node *)node)->host);
}

/* MPI may take one host's ranks for several nodes, so a node may have several rows. */
static void find_links(const struct nodes *nodes, struct table rows)
{
    for (int i = 0; i < rows.count; i++) {
        const struct host_links_row *row = table_row(&rows, i);
        struct node *node = bsearch(row->host, nodes->items, nodes->count, sizeof *node, compare_with_host);
        if (node && (!node->links || row->verdict > node->links->verdict))
            node->links = row;
    }
}

struct nodes nodes_of(const struct evidence *evidence)
{
    int count = evidence->rank_count;
    const struct rank_info **sorted = memory_allocate(count, sizeof(const struct rank_info *));
    for (int rank = 0; rank < count; rank++)
        sorted[rank] = &evidence->alone[rank].rank.info;
    qsort(sorted, count, sizeof(const struct rank_info *), by_host_and_rank);

    struct nodes nodes = {.items = memory_allocate(count, sizeof *nodes.items),
                          .ranks = memory_allocate(count, sizeof *nodes.ranks)};
    for (int i = 0; i < count; i++) {
        if (i == 0 || strcmp(sorted[i]->host, sorted[i - 1]->host) != 0)
            nodes.items[nodes.count++] = (struct node){.host = sorted[i]->host, .ranks = nodes.ranks + i};
        nodes.ranks[i] = sorted[i]->rank;
        nodes.items[nodes.count - 1].rank_count++;
    }
    memory_free(sorted);
    for (int i = 0; i < nodes.count; i++)
        describe_node(&nodes.items[i], evidence);
    find_links(&nodes, tables_find(evidence->tables, &host_links_schema));
    return nodes;
}

void nodes_free(struct nodes *nodes)
{
    for (int i = 0; i < nodes->count; i++)
        memory_free(nodes->items[i].causes);
    memory_free(nodes->items);
    memory_free(nodes->ranks);
}

struct inquest {
    const struct evidence *evidence;
    struct nodes *nodes;
    struct node **node_of_rank;
};

static const struct rank_info *info_of(const struct inquest *judge, int rank)
{
    return &judge->evidence->alone[rank].rank.info;
}

/* Returns the cause's text, to be filled in. */
static struct message *accuse(struct node *node, struct cause cause)
{
    node->causes = memory_resize(node->causes, node->cause_count + 1, sizeof cause);
    node->causes[node->cause_count] = cause;
    node->verdict = VERDICT_FAILED;
    return &node->causes[node->cause_count++].text;
}

/* With a NULL kind, of any kind. */
static bool has_cause(const struct node *node, const char *kind, int rank)
{
    for (const struct cause *cause = node->causes; cause < node->causes + node->cause_count; cause++)
        if ((rank == WHOLE_NODE || cause->rank == rank) && (!kind || strcmp(cause->kind, kind) == 0))
            return true;
    return false;
}

static bool shares_hardware(const struct inquest *judge, const struct node *node)
{
    const struct rank_info *first = info_of(judge, node->ranks[0]);
    return first->cores < 0.99 * first->threads || (node->gpus > 0 && node->gpus < node->rank_count);
}

/* Completes a sentence about a device or a job. False if its results are right. */
static bool describe_wrong_result(const struct solo_device *run, struct message *text)
{
    if (*run->failed_check)
        message_set(text, "gives a wrong result: it fails the check %s", run->failed_check);
    else
        message_set(text, "gives a wrong result: %d of %d sets end on another residual", run->stray_sets,
                    run->sets);
    return *run->failed_check || run->stray_sets > 0;
}

static bool accuse_if_broken(const struct inquest *judge, const struct solo_device *device, const char *when)
{
    const struct rank_info *info = &device->rank.info;
    const char *kind = device->end == SOLO_MISSING ? "missing_device" : "failed_device";
    if (solo_is_broken(device))
        message_set(accuse(judge->node_of_rank[info->rank], (struct cause){kind, .rank = info->rank}),
                    "Rank %s fails%s: %s.", rank_name(info).text, when, device->trouble);
    return solo_is_broken(device);
}

static void judge_results(const struct inquest *judge)
{
    struct message wrong;
    for (int rank = 0; rank < judge->evidence->rank_count; rank++) {
        const struct solo_device *device = &judge->evidence->alone[rank];
        if (!accuse_if_broken(judge, device, "") && describe_wrong_result(device, &wrong))
            message_set(accuse(judge->node_of_rank[rank], (struct cause){"wrong_result", .rank = rank}),
                        "Rank %s %s.", rank_name(info_of(judge, rank)).text, wrong.text);
    }
}

/* A device has one cause of slowness. Takes over the cases. */
static void accuse_devices(const struct inquest *judge, struct findings cases)
{
    double least_gflops = judge->evidence->limits.least_gflops;
    for (struct finding *one = cases.items; one < cases.items + cases.count; one++) {
        int rank = one->ranks.ranks[0];
        struct node *node = judge->node_of_rank[rank];
        bool is_of_speed = strcmp(one->kind, "slow_rank") == 0 || strcmp(one->kind, "throttling") == 0;
        if (one->severity != SEVERITY_FAULT || has_cause(node, is_of_speed ? NULL : one->kind, rank))
            continue;
        double gflops = judge->evidence->alone[rank].rating_gflops;
        if (is_of_speed && gflops < least_gflops)
            message_append(&one->text, " It rates %s GFLOP/s, under --min-gflops=%g.",
                           figure_fixed(gflops, 4).text, least_gflops);
        accuse(node, (struct cause){one->kind, rank, one->judgement.value, one->judgement.limit,
                                    one->judgement.unit, .text = one->text, one->judgement.factor});
    }
    findings_free(&cases);
}

/* Ranks that share a GPU each read a part of its bandwidth. NaN unless the rank is the GPU's first. */
static double bandwidth_of_gpu(const struct inquest *judge, const struct node *node, int rank)
{
    double gbs = 0;
    for (const int *other = node->ranks; other < node->ranks + node->rank_count; other++)
        if (strcmp(info_of(judge, *other)->pci_address, info_of(judge, rank)->pci_address) == 0)
            gbs += *other < rank ? NAN : judge->evidence->alone[*other].bandwidth_gbs;
    return gbs;
}

static void hold_device_to_limits(const struct inquest *judge, struct node *node, int rank)
{
    const struct rank_info *info = info_of(judge, rank);
    double gflops = judge->evidence->alone[rank].rating_gflops,
           least_gflops = judge->evidence->limits.least_gflops;
    if (gflops < least_gflops) {
        message_set(accuse(node, (struct cause){"slow_rank", rank, gflops, least_gflops, "GFLOP/s",
                                                .factor = least_gflops / gflops}),
                    "Rank %s is slow: it rates %s GFLOP/s, under --min-gflops=%g.", rank_name(info).text,
                    figure_fixed(gflops, 4).text, least_gflops);
        return;
    }
    if (info->promised_gbs == 0)
        return;
    double gbs = bandwidth_of_gpu(judge, node, rank), gb = 1e-9 * judge->evidence->bandwidth_bytes;
    double least_gbs = gb / (gb / (LEAST_SHARE_OF_PROMISE * info->promised_gbs) + PASS_OVERHEAD_SECONDS);
    if (gbs < least_gbs)
        message_set(accuse(node, (struct cause){"slow_memory", rank, gbs, least_gbs, "GB/s",
                                                .factor = info->promised_gbs / gbs}),
                    "Rank %s has slow memory: its bandwidth is %.0f%% of the %.0f GB/s that the GPU's clock "
                    "and bus width promise.",
                    rank_name(info).text, 100 * gbs / info->promised_gbs, info->promised_gbs);
}

static void judge_devices(const struct inquest *judge)
{
    const struct evidence *evidence = judge->evidence;
    accuse_devices(
        judge,
        devices_judge(&(struct table){&solo_device_schema, evidence->rank_count, evidence->alone}, true));
    for (int rank = 0; rank < evidence->rank_count; rank++)
        if (evidence->alone[rank].end == SOLO_FINISHED && !has_cause(judge->node_of_rank[rank], NULL, rank) &&
            !has_cause(judge->node_of_rank[rank], "missing_device", WHOLE_NODE))
            hold_device_to_limits(judge, judge->node_of_rank[rank], rank);
}

/* A device's own failure stalls its node's job or spoils its result, so it comes first. */
static void judge_job(const struct inquest *judge, struct node *node)
{
    const struct solo_device *records = judge->evidence->together, *stalled = NULL;
    bool is_explained = has_cause(node, "wrong_result", WHOLE_NODE);
    for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++) {
        is_explained |= accuse_if_broken(judge, &records[*rank], " in its node's job");
        stalled = *records[*rank].trouble ? &records[*rank] : stalled;
    }
    struct message wrong;
    if (!is_explained && stalled)
        message_set(accuse(node, (struct cause){"failed_job", .rank = WHOLE_NODE}),
                    "The job of %s stalls on rank %d: %s.", node->host, stalled->rank.info.rank,
                    stalled->trouble);
    else if (!is_explained && describe_wrong_result(&records[node->ranks[0]], &wrong))
        message_set(accuse(node, (struct cause){"wrong_result", .rank = WHOLE_NODE}),
                    "The job of %s %s, though each device is right by itself.", node->host, wrong.text);
}

static void judge_jobs(const struct inquest *judge)
{
    const struct evidence *evidence = judge->evidence;
    for (int i = 0; i < judge->nodes->count; i++)
        judge_job(judge, &judge->nodes->items[i]);
    accuse_devices(judge, devices_judge_reports(&(struct table){&solo_device_schema, evidence->rank_count,
                                                                evidence->together}));
}

/* Nodes are peers if they have as many ranks, on the same kind of device. */
struct peer {
    struct node *node;
    const struct rank_info *first;
    double figure;
};

static int compare_hardware(const struct peer *a, const struct peer *b)
{
    int order = strcmp(a->first->device, b->first->device);
    order = order ? order : strcmp(a->first->backend, b->first->backend);
    order = order ? order : a->first->threads - b->first->threads;
    return order ? order : a->node->rank_count - b->node->rank_count;
}

static int by_hardware_and_figure(const void *left, const void *right)
{
    const struct peer *a = left, *b = right;
    int order = compare_hardware(a, b);
    return order ? order : (a->figure > b->figure) - (a->figure < b->figure);
}

/* Gives `hold` each set of peers that have a figure, in its ascending order. */
static void compare_peers(const struct inquest *judge,
                          double (*figure_of)(const struct inquest *, const struct node *),
                          void (*hold)(const struct inquest *, const struct peer *peers, int count))
{
    struct peer *peers = memory_allocate(judge->nodes->count, sizeof *peers);
    int count = 0;
    for (struct node *node = judge->nodes->items; node < judge->nodes->items + judge->nodes->count; node++) {
        peers[count] = (struct peer){node, info_of(judge, node->ranks[0]), figure_of(judge, node)};
        count += peers[count].figure > 0;
    }
    qsort(peers, count, sizeof *peers, by_hardware_and_figure);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && compare_hardware(&peers[begin], &peers[end]) == 0)
            end++;
        hold(judge, peers + begin, end - begin);
    }
    memory_free(peers);
}

static double gpus_of(const struct inquest *judge, const struct node *node)
{
    (void)judge;
    return node->gpus;
}

/* A card that has fallen off the bus leaves its rank to share another's. */
static void expect_gpus(struct node *node, int expected, const char *witness)
{
    if (node->gpus < expected && !has_cause(node, "missing_device", WHOLE_NODE) &&
        !has_cause(node, "failed_device", WHOLE_NODE))
        message_set(
            accuse(node, (struct cause){"missing_device", WHOLE_NODE, node->gpus, expected, .unit = "GPUs"}),
            "The %d ranks of %s share %d GPU%s, though %s %d.", node->rank_count, node->host, node->gpus,
            plural(node->gpus), witness, expected);
}

static void hold_gpu_counts(const struct inquest *judge, const struct peer *peers, int count)
{
    const struct evidence *evidence = judge->evidence;
    for (const struct peer *peer = peers; peer < peers + count; peer++) {
        struct node *node = peer->node;
        if (node->gpus >= node->rank_count)
            continue;
        expect_gpus(node, peers[count / 2].node->gpus, "its peers have");
        /* A job with fewer ranks than that may have been given only a part of the node. */
        int on_bus = evidence->bus_gpus[node->ranks[0]];
        int in_past = evidence->baseline ? past_gpus(evidence->baseline, node->host) : 0;
        expect_gpus(node, in_past <= node->rank_count ? in_past : 0, "its baseline had");
        expect_gpus(node, on_bus <= node->rank_count ? on_bus : 0, "its PCI bus shows");
    }
}

/* In iterations per second, since one delay in the setup can sway a small job's rating. 0 for a node that has
   failed already. */
static double job_speed(const struct inquest *judge, const struct node *node)
{
    const struct solo_device *job = &judge->evidence->together[node->ranks[0]];
    if (job->end != SOLO_FINISHED || node->cause_count > 0)
        return 0;
    return (double)job->sets * job->iterations / (job->rank.compute_seconds + job->rank.wait_seconds);
}

static double limit_of(enum policy_name policy, struct reference usual)
{
    return judge(&policies[policy], usual.value, usual).limit;
}

static void hold_job_speeds(const struct inquest *judge, const struct peer *peers, int count)
{
    double *speeds = memory_allocate(count, sizeof *speeds);
    for (int i = 0; i < count; i++)
        speeds[i] = peers[i].figure;
    struct reference usual =
        reference_of_peers(&policies[POLICY_NODE_SPEED], speeds, count, judge->nodes->count);
    memory_free(speeds);
    for (const struct peer *peer = peers; peer < peers + count; peer++) {
        double least = limit_of(shares_hardware(judge, peer->node) ? POLICY_SHARED_NODE_SPEED
                                : count < FEW_PEERS                ? POLICY_NODE_SPEED_AMONG_FEW
                                                                   : POLICY_NODE_SPEED,
                                usual);
        if (peer->figure < least)
            message_set(
                accuse(peer->node, (struct cause){"slow_node", WHOLE_NODE, peer->figure, least,
                                                  "iterations/s", .factor = usual.value / peer->figure}),
                "The job of %s is slow, though each device is sound by itself: it takes %.0f%% longer "
                "than those of its peers. Look at the links and the placement within the node.",
                peer->node->host, 100 * (usual.value / peer->figure - 1));
    }
}

static void judge_links(struct node *node)
{
    const struct judgement *slow = &node->links->judgement;
    if (node->links->verdict >= LINKS_SLOW_PAIR)
        message_set(accuse(node, (struct cause){"slow_link", WHOLE_NODE, slow->value, slow->limit, slow->unit,
                                                true, .factor = slow->factor}),
                    "%s", node->links->text);
}

static void judge_payloads(const struct inquest *judge, const struct finding *finding)
{
    for (int i = 0; i < finding->ranks.count; i++) {
        struct node *node = judge->node_of_rank[finding->ranks.ranks[i]];
        if (!has_cause(node, finding->kind, WHOLE_NODE))
            accuse(node,
                   (struct cause){finding->kind, WHOLE_NODE, .has_finding = true, .text = finding->text});
    }
}

static void judge_noise(const struct inquest *judge, const struct interruptions *noisy)
{
    struct node *node = judge->node_of_rank[noisy->rank];
    bool takes_turns = info_of(judge, noisy->rank)->cores < 0.99;
    double limit =
        fmax(noisy->judgement.limit / 100, takes_turns ? LEAST_FAILING_LOSS_IF_SHARED : LEAST_FAILING_LOSS);
    /* A runtime that has failed may leave a thread spinning. */
    if (noisy->steady_lost_fraction > limit && !has_cause(node, "failed_device", WHOLE_NODE))
        message_set(accuse(node, (struct cause){"noisy_rank", noisy->rank, 100 * noisy->steady_lost_fraction,
                                                100 * limit, "% of the time", .has_finding = true}),
                    "%s", noisy->text);
}

static void judge_network(const struct inquest *judge)
{
    const struct evidence *evidence = judge->evidence;
    const struct findings *findings = evidence->network_findings;
    for (int i = 0; i < judge->nodes->count; i++)
        if (judge->nodes->items[i].links)
            judge_links(&judge->nodes->items[i]);
    for (int i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].kind, "corrupted_payload") == 0)
            judge_payloads(judge, &findings->items[i]);
    struct table ranks = tables_find(evidence->tables, &noise_ranks_schema);
    for (int i = 0; i < ranks.count; i++)
        if (((const struct interruptions *)table_row(&ranks, i))->noisy)
            judge_noise(judge, table_row(&ranks, i));
}

/* What is known to be wrong already is no news. */
static void judge_regression(const struct inquest *judge, const struct held_figure *figure)
{
    struct node *node =
        bsearch(figure->host, judge->nodes->items, judge->nodes->count, sizeof *node, compare_with_host);
    if (!node)
        return;
    enum aspect aspect = figure->metric->aspect;
    const struct judgement *judgement = &figure->judgement;
    bool is_known = aspect == ASPECT_LINKS   ? has_cause(node, "slow_link", WHOLE_NODE)
                    : aspect == ASPECT_NOISE ? has_cause(node, "noisy_rank", WHOLE_NODE)
                                             : has_cause(node, NULL, figure->rank);
    if (!is_known)
        accuse(node, (struct cause){aspect == ASPECT_GPU_LINKS ? "degraded_link" : "regression", figure->rank,
                                    judgement->value, judgement->limit, judgement->unit,
                                    .text = held_figure_text(figure), judgement->factor});
}

/* The devices come first, since one that has slowed slows its node. */
static void judge_past(const struct inquest *judge)
{
    struct held_figures held = judge->evidence->held;
    for (int of_devices = 1; of_devices >= 0; of_devices--)
        for (int i = 0; i < held.count; i++)
            if (held.items[i].judgement.outcome == JUDGED_WORSE && (held.items[i].rank >= 0) == of_devices)
                judge_regression(judge, &held.items[i]);
}

/* The first step that applies to the node and has not judged it, or NULL. */
static const char *missing_step(const struct inquest *judge, const struct node *node)
{
    const struct evidence *evidence = judge->evidence;
    for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++)
        if (evidence->alone[*rank].end != SOLO_FINISHED)
            return "Its devices were not rated to the end.";
    for (int i = 0; i < node->rank_count && node->rank_count > 1; i++)
        if (evidence->together[node->ranks[i]].end != SOLO_FINISHED)
            return "Its own job did not run to the end.";
    if (judge->nodes->count > 1 && !node->links)
        return "Its links were not measured.";
    if (judge->nodes->count > 1 && node->links->verdict == LINKS_UNJUDGED)
        return node->links->text;
    return tables_find(evidence->tables, &noise_schema).count > 0 ? NULL : "Its noise was not measured.";
}

static int failed_first(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return a->verdict != b->verdict ? (int)a->verdict - (int)b->verdict : a->ranks[0] - b->ranks[0];
}

void nodes_judge(struct nodes *nodes, const struct evidence *evidence)
{
    struct inquest judge = {evidence, nodes, memory_allocate(evidence->rank_count, sizeof(struct node *))};
    for (struct node *node = nodes->items; node < nodes->items + nodes->count; node++)
        for (int i = 0; i < node->rank_count; i++)
            judge.node_of_rank[node->ranks[i]] = node;

    judge_results(&judge);
    compare_peers(&judge, gpus_of, hold_gpu_counts);
    judge_devices(&judge);
    judge_jobs(&judge);
    judge_network(&judge);
    compare_peers(&judge, job_speed, hold_job_speeds);
    judge_past(&judge);

    for (struct node *node = nodes->items; node < nodes->items + nodes->count; node++) {
        const char *missing = node->cause_count == 0 ? missing_step(&judge, node) : NULL;
        if (missing) {
            message_set(accuse(node, (struct cause){"untested", .rank = WHOLE_NODE}), "%s", missing);
            node->verdict = VERDICT_UNTESTED;
        }
        nodes->tally[node->verdict]++;
    }
    memory_free(judge.node_of_rank);
    qsort(nodes->items, nodes->count, sizeof *nodes->items, failed_first);
}

static int count_findings(const struct findings *findings, const char *kind)
{
    int count = 0;
    for (int i = 0; i < findings->count; i++)
        count += strcmp(findings->items[i].kind, kind) == 0;
    return count;
}

static void add_finding(struct findings *findings, const struct node *node, const struct cause *cause)
{
    int earlier = count_findings(findings, cause->kind);
    if (earlier < SPELLED_OUT_CAUSES) {
        struct finding *finding =
            findings_add(findings, cause->kind, &cause->rank, cause->rank != WHOLE_NODE, &cause->text);
        finding->judgement.factor = isfinite(cause->factor) ? cause->factor : 0;
        finding_add_host(finding, node->host);
    } else if (earlier == SPELLED_OUT_CAUSES) {
        struct message text;
        message_set(&text, "There are more cases of %s. The list of nodes has each.", cause->kind);
        findings_add(findings, cause->kind, NULL, 0, &text);
    }
}

void nodes_add_findings(const struct nodes *nodes, struct findings *findings)
{
    for (const struct node *node = nodes->items; node < nodes->items + nodes->tally[VERDICT_FAILED]; node++)
        for (const struct cause *cause = node->causes; cause < node->causes + node->cause_count; cause++)
            if (!cause->has_finding)
                add_finding(findings, node, cause);
}
