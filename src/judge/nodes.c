/* One fault gives one cause, so the causes that explain others are looked for first. */
#include "judge/nodes.h"

#include "base/figures.h"
#include "base/memory.h"
#include "judge/devices.h"
#include "judge/peers.h"
#include "results/placement_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Ample for a kernel's start and end, which take most of a pass over a small buffer. */
#define PASS_OVERHEAD_SECONDS 3e-5

enum { FEW_PEERS = 8, WHOLE_NODE = -1 };

static const struct judgement no_figure = {0};

static int by_host_and_rank(const void *left, const void *right, void *devices)
{
    int a = *(const int *)left, b = *(const int *)right;
    const struct solo_device *alone = devices;
    int order = strcmp(alone[a].rank.info.host, alone[b].rank.info.host);
    return order ? order : a - b;
}

static int compare_with_host(const void *host, const void *node)
{
    return strcmp(host, ((const struct node_row *)node)->host);
}

struct node_row *node_named(const struct nodes *nodes, const char *host)
{
    return bsearch(host, nodes->items, nodes->count, sizeof *nodes->items, compare_with_host);
}

struct nodes nodes_of(const struct evidence *evidence)
{
    int count = evidence->rank_count;
    struct nodes nodes = {.ranks = memory_allocate(count, sizeof *nodes.ranks)};
    for (int rank = 0; rank < count; rank++)
        nodes.ranks[rank] = rank;
    qsort_r(nodes.ranks, count, sizeof *nodes.ranks, by_host_and_rank, evidence->alone);
    for (const int *rank = nodes.ranks; rank < nodes.ranks + count; rank++) {
        const struct rank_info *info = &evidence->alone[*rank].rank.info;
        if (nodes.count == 0 || strcmp(info->host, nodes.items[nodes.count - 1].host) != 0) {
            nodes.items = room_for_one_more(nodes.items, nodes.count, sizeof *nodes.items);
            nodes.items[nodes.count++] = (struct node_row){
                info->host, VERDICT_PASSED, .gpus = info->node_gpus, .ranks = rank, .sent = {NAN, NAN, NAN}};
        }
        struct node_row *node = &nodes.items[nodes.count - 1];
        const struct solo_device *job =
            &(++node->rank_count > 1 ? evidence->together : evidence->alone)[node->ranks[0]];
        node->rating_gflops = job->end == SOLO_FINISHED ? job->rating_gflops : NAN;
    }
    return nodes;
}

void nodes_free(struct nodes *nodes)
{
    for (int i = 0; i < nodes->count; i++)
        findings_free(&nodes->items[i].causes);
    findings_free(&nodes->doubts);
    memory_free(nodes->items);
    memory_free(nodes->ranks);
}

struct trial {
    const struct evidence *evidence;
    struct nodes *nodes;
    struct node_row **node_of_rank;
};

static const struct rank_info *info_of(const struct trial *trial, int rank)
{
    return &trial->evidence->alone[rank].rank.info;
}

/* Returns the cause's text, to be filled in. */
static struct message *accuse(struct node_row *node, const char *kind, int rank, struct judgement judgement)
{
    struct finding *cause =
        findings_add(&node->causes, kind, &rank, rank != WHOLE_NODE, &(struct message){""});
    cause->judgement = judgement;
    finding_add_host(cause, node->host);
    node->verdict = VERDICT_FAILED;
    return &cause->text;
}

/* Whether a figure that was timed in this step is a cause. */
static bool is_worse_in(const struct trial *trial, enum step step, struct judgement judgement)
{
    bool is_worse = judgement.outcome == JUDGED_WORSE && !trial->evidence->is_cut_short[step];
    trial->nodes->rests_on_timing[step] |= is_worse;
    return is_worse;
}

/* With a NULL kind, of any kind. */
static bool has_cause(const struct node_row *node, const char *kind, int rank)
{
    for (const struct finding *cause = node->causes.items; cause < node->causes.items + node->causes.count;
         cause++)
        if ((rank == WHOLE_NODE || (cause->ranks.count > 0 && cause->ranks.ranks[0] == rank)) &&
            (!kind || strcmp(cause->kind, kind) == 0))
            return true;
    return false;
}

bool node_has_cause(const struct node_row *node, const char *kind)
{
    return has_cause(node, kind, WHOLE_NODE);
}

/* Other work slows all of a node, and a lost card those that stand in for it. */
static bool is_slowness_explained(const struct node_row *node, int rank)
{
    return has_cause(node, NULL, rank) || node_has_cause(node, "noisy_rank") ||
           node_has_cause(node, "missing_device");
}

static bool accuse_if_failed(const struct trial *trial, const struct solo_device *device, const char *when)
{
    const struct rank_info *info = &device->rank.info;
    const char *kind = device->end == SOLO_MISSING ? "missing_device"
                       : solo_is_broken(device)    ? "failed_device"
                                                   : "wrong_result";
    struct message failure;
    bool has_failed = device_describe_failure(device, when, &failure);
    if (has_failed)
        message_set(accuse(trial->node_of_rank[info->rank], kind, info->rank, no_figure), "Rank %s %s.",
                    rank_name(info).text, failure.text);
    return has_failed;
}

/* A device's own failure stalls its node's job or spoils its result, so it comes first. */
static void judge_results(const struct trial *trial, struct node_row *node)
{
    const struct solo_device *alone = trial->evidence->alone, *together = trial->evidence->together,
                             *stalled = NULL;
    bool is_explained = false;
    for (const int *rank = node->ranks; rank < node->ranks + node->rank_count; rank++) {
        is_explained |= accuse_if_failed(trial, &alone[*rank], "");
        if (solo_is_broken(&together[*rank]) && !solo_is_broken(&alone[*rank]))
            is_explained |= accuse_if_failed(trial, &together[*rank], " in its node's job");
        stalled = *together[*rank].trouble ? &together[*rank] : stalled;
    }
    struct message wrong;
    if (!is_explained && stalled)
        message_set(accuse(node, "failed_job", WHOLE_NODE, no_figure), "The job of %s stalls on rank %d: %s.",
                    node->host, stalled->rank.info.rank, stalled->trouble);
    else if (!is_explained && device_describe_failure(&together[node->ranks[0]], "", &wrong))
        message_set(accuse(node, "wrong_result", WHOLE_NODE, no_figure),
                    "The job of %s %s, though each device is right by itself.", node->host, wrong.text);
}

/* Nodes are peers if they have as many ranks, and their first ranks are alike. */
static struct peer_reference *references_of_nodes(const struct trial *trial, enum policy_name policy,
                                                  const double *figures)
{
    const struct nodes *nodes = trial->nodes;
    struct likeness *likenesses = memory_allocate(nodes->count, sizeof *likenesses);
    for (int i = 0; i < nodes->count; i++) {
        likenesses[i] = likeness_of(info_of(trial, nodes->items[i].ranks[0]));
        likenesses[i].node_ranks = nodes->items[i].rank_count;
    }
    struct peers peers = peers_of(likenesses, nodes->count);
    struct peer_reference *references = peers_references(&peers, &policies[policy], figures);
    peers_free(&peers);
    memory_free(likenesses);
    return references;
}

static bool on_same_gpu(const struct rank_info *one, const struct rank_info *other)
{
    return one == other || (one->device_index >= 0 && strcmp(one->pci_address, other->pci_address) == 0);
}

/* How many of the node's ranks find their GPU taken by an earlier one. */
static int ranks_without_own_gpu(const struct trial *trial, const struct node_row *node)
{
    int count = 0;
    for (int i = 0; i < node->rank_count; i++) {
        int first = 0;
        while (!on_same_gpu(info_of(trial, node->ranks[i]), info_of(trial, node->ranks[first])))
            first++;
        count += first < i;
    }
    return count;
}

static void expect_gpus(struct node_row *node, double expected, const char *witness)
{
    struct judgement count = judge_limit(&policies[POLICY_GPU_COUNT], node->gpus, expected);
    if (count.outcome == JUDGED_WORSE && !node_has_cause(node, "missing_device"))
        message_set(accuse(node, "missing_device", WHOLE_NODE, count), "%s has %d GPU%s, though %s %.0f.",
                    node->host, node->gpus, plural(node->gpus), witness, expected);
}

/* --gpus overrules the bus and the past, for a job that has only a part of each node. */
static void judge_gpu_count(const struct trial *trial, struct node_row *node, double of_peers)
{
    const struct evidence *evidence = trial->evidence;
    const struct gpu_expectation *expected = &evidence->gpus[node->ranks[0]];
    expect_gpus(node, evidence->limits.gpus, "--gpus asks for");
    expect_gpus(node, of_peers, "its peers have");
    if (evidence->limits.gpus == 0) {
        expect_gpus(node, evidence->baseline ? past_gpus(evidence->baseline, node->host) : 0,
                    "its baseline had");
        expect_gpus(node, expected->on_bus, "its PCI bus shows");
    }
    int sharers = expected->may_share ? 0 : ranks_without_own_gpu(trial, node),
        used = node->rank_count - sharers;
    if (sharers > 0 && !node_has_cause(node, "missing_device"))
        message_set(accuse(node, "missing_device", WHOLE_NODE,
                           judge_limit(&policies[POLICY_GPU_COUNT], used, node->rank_count)),
                    "The %d ranks of %s share %d GPU%s. If they are meant to, list each rank's with --dev.",
                    node->rank_count, node->host, used, plural(used));
}

/* A rank whose driver hangs or crashes sees no GPU, and has its cause already. */
static void judge_gpu_counts(const struct trial *trial)
{
    const struct nodes *nodes = trial->nodes;
    double *counts = memory_allocate(nodes->count, sizeof *counts);
    for (int i = 0; i < nodes->count; i++)
        counts[i] = nodes->items[i].gpus > 0 ? (double)nodes->items[i].gpus : NAN;
    struct peer_reference *usual = references_of_nodes(trial, POLICY_GPU_COUNT, counts);
    for (int i = 0; i < nodes->count; i++)
        if (nodes->items[i].gpus > 0 && !node_has_cause(&nodes->items[i], "failed_device"))
            judge_gpu_count(trial, &nodes->items[i], usual[i].reference.value);
    memory_free(usual);
    memory_free(counts);
}

/* Ranks that take turns on a core disturb each other, so they may lose more, unless a process is named. */
static void judge_noise(const struct trial *trial)
{
    struct table ranks = tables_find(trial->evidence->tables, &noise_ranks_schema);
    for (int i = 0; i < ranks.count; i++) {
        const struct interruptions *rank = table_row(&ranks, i);
        struct node_row *node = trial->node_of_rank[rank->rank];
        bool takes_turns = info_of(trial, rank->rank)->cores < 0.99 && rank->busiest.kind != BUSIEST_PROCESS;
        struct judgement loss = judge_limit(&policies[takes_turns ? POLICY_SHARED_NOISE : POLICY_ANY_NOISE],
                                            100 * rank->steady_lost_fraction, 0);
        loss.limit = fmax(loss.limit, rank->judgement.limit);
        loss.factor = loss.value / loss.limit;
        bool was_quiet = trial->evidence->was_quiet && trial->evidence->was_quiet[rank->rank];
        /* A runtime that has failed may leave a thread spinning. */
        if (rank->noisy && !was_quiet && !node_has_cause(node, "failed_device") &&
            is_worse_in(trial, STEP_NOISE, loss))
            message_set(accuse(node, "noisy_rank", rank->rank, loss), "%s", rank->text);
    }
}

static struct message missed_rating(struct judgement rating, const char *option)
{
    struct message text;
    message_set(&text, "rates %s GFLOP/s, under %s=%g.", figure_fixed(rating.value, 4).text, option,
                rating.reference);
    return text;
}

static struct judgement judge_least_rating(const struct trial *trial, int rank)
{
    return judge_limit(&policies[POLICY_LEAST_RATING], trial->evidence->alone[rank].rating_gflops,
                       trial->evidence->limits.least_gflops);
}

/* A limit that the user gave is named even where another cause explains the rating. */
static void accuse_of_slowness(const struct trial *trial, const struct finding *one)
{
    const struct evidence *evidence = trial->evidence;
    int rank = one->ranks.ranks[0];
    struct node_row *node = trial->node_of_rank[rank];
    unsigned reasons = evidence->alone[rank].rank.telemetry.lasting_reasons |
                       evidence->together[rank].rank.telemetry.lasting_reasons;
    bool is_timed = !(reasons & THROTTLE_FAULTS);
    if (is_timed ? is_slowness_explained(node, rank) : has_cause(node, "throttling", rank))
        return;
    if (one->severity != SEVERITY_FAULT) {
        *findings_add(&trial->nodes->doubts, one->kind, NULL, 0, &one->text) = *one;
    } else if (!is_timed || is_worse_in(trial, STEP_DEVICES, one->judgement)) {
        struct message *text = accuse(node, one->kind, rank, one->judgement);
        *text = one->text;
        struct judgement rating = judge_least_rating(trial, rank);
        if (rating.outcome == JUDGED_WORSE)
            message_append(text, " It %s", missed_rating(rating, "--min-gflops").text);
    }
}

/* Faulty memory or links come first, since they slow a GPU. Frees the cases. */
static void accuse_devices(const struct trial *trial, struct findings cases)
{
    for (const struct finding *one = cases.items; one < cases.items + cases.count; one++) {
        int rank = one->ranks.ranks[0];
        bool is_of_state = strcmp(one->kind, "ecc_errors") == 0 || strcmp(one->kind, "degraded_link") == 0;
        if (is_of_state && !has_cause(trial->node_of_rank[rank], one->kind, rank))
            *accuse(trial->node_of_rank[rank], one->kind, rank, one->judgement) = one->text;
    }
    for (const struct finding *one = cases.items; one < cases.items + cases.count; one++)
        if (strcmp(one->kind, "slow_rank") == 0 || strcmp(one->kind, "throttling") == 0)
            accuse_of_slowness(trial, one);
    findings_free(&cases);
}

/* Ranks that share a GPU each read a part of its bandwidth. NaN unless the rank is the GPU's first. */
static double bandwidth_of_device(const struct trial *trial, const struct node_row *node, int rank)
{
    double gbs = 0;
    for (const int *other = node->ranks; other < node->ranks + node->rank_count; other++)
        if (on_same_gpu(info_of(trial, rank), info_of(trial, *other)))
            gbs += *other < rank ? NAN : trial->evidence->alone[*other].bandwidth_gbs;
    return gbs;
}

static void hold_to_limits(const struct trial *trial, struct node_row *node, int rank)
{
    const struct rank_info *info = info_of(trial, rank);
    const struct policy *promise = &policies[POLICY_PROMISED_BANDWIDTH];
    double gbs = bandwidth_of_device(trial, node, rank), gb = 1e-9 * trial->evidence->bandwidth_bytes;
    struct reference promised = {
        info->promised_gbs, .excused = promise->factor + PASS_OVERHEAD_SECONDS * info->promised_gbs / gb};
    struct judgement rating = judge_least_rating(trial, rank), of_promise = judge(promise, gbs, promised),
                     bandwidth = judge_limit(&policies[POLICY_LEAST_BANDWIDTH], gbs,
                                             trial->evidence->limits.least_memory_gbs);
    if (is_worse_in(trial, STEP_DEVICES, rating))
        message_set(accuse(node, "slow_rank", rank, rating), "Rank %s is slow: it %s", rank_name(info).text,
                    missed_rating(rating, "--min-gflops").text);
    else if (is_worse_in(trial, STEP_DEVICES, bandwidth))
        message_set(accuse(node, "slow_memory", rank, bandwidth),
                    "Rank %s has slow memory: it reads %s GB/s, under --min-memory-gbs=%g.",
                    rank_name(info).text, figure_fixed(gbs, 4).text, bandwidth.reference);
    else if (is_worse_in(trial, STEP_DEVICES, of_promise))
        message_set(accuse(node, "slow_memory", rank, of_promise),
                    "Rank %s has slow memory: its bandwidth is %.0f%% of the %.0f GB/s that the GPU's clock "
                    "and bus width promise.",
                    rank_name(info).text, 100 / of_promise.factor, info->promised_gbs);
}

static void judge_devices(const struct trial *trial)
{
    const struct evidence *evidence = trial->evidence;
    accuse_devices(
        trial,
        devices_judge(&(struct table){&solo_device_schema, evidence->rank_count, evidence->alone}, true));
    accuse_devices(trial, devices_judge_reports(&(struct table){&solo_device_schema, evidence->rank_count,
                                                                evidence->together}));
    for (int rank = 0; rank < evidence->rank_count; rank++)
        if (evidence->alone[rank].end == SOLO_FINISHED &&
            !is_slowness_explained(trial->node_of_rank[rank], rank))
            hold_to_limits(trial, trial->node_of_rank[rank], rank);
}

/* A node has a row for each kind of buffer, and more if MPI takes its ranks for several nodes. */
static void judge_links(const struct trial *trial)
{
    struct table rows = tables_find(trial->evidence->tables, &host_links_schema);
    for (int i = 0; i < rows.count; i++) {
        const struct host_links_row *row = table_row(&rows, i);
        struct node_row *node = node_named(trial->nodes, row->host);
        if (row->buffers == BUFFER_HOST)
            node->sent = row->sent;
        if (!node->links || row->verdict > node->links->verdict)
            node->links = row;
    }
    for (struct node_row *node = trial->nodes->items; node < trial->nodes->items + trial->nodes->count;
         node++)
        if (node->links && node->links->verdict >= LINKS_SLOW_PAIR && !node_has_cause(node, "noisy_rank"))
            message_set(accuse(node, "slow_link", WHOLE_NODE, node->links->judgement), "%s",
                        node->links->text);

    const struct findings *findings = trial->evidence->network_findings;
    for (const struct finding *one = findings->items; one < findings->items + findings->count; one++)
        for (int i = 0; i < one->ranks.count && strcmp(one->kind, "corrupted_payload") == 0; i++)
            if (!node_has_cause(trial->node_of_rank[one->ranks.ranks[i]], one->kind))
                *accuse(trial->node_of_rank[one->ranks.ranks[i]], one->kind, WHOLE_NODE, no_figure) =
                    one->text;
}

/* In iterations per second, since one delay in the setup can sway a small job's rating. */
static double job_speed(const struct solo_device *job)
{
    return (double)job->sets * job->iterations / (job->rank.compute_seconds + job->rank.wait_seconds);
}

/* Links between nodes play no part in a node's own job. */
static bool is_sound_within(const struct node_row *node)
{
    return node->causes.count == node_has_cause(node, "slow_link");
}

static enum step step_that_rates(const struct node_row *node)
{
    return node->rank_count > 1 ? STEP_NODE_JOBS : STEP_DEVICES;
}

/* Few peers say little of their scatter. */
static void judge_job_speed(const struct trial *trial, struct node_row *node, double speed,
                            const struct peer_reference *peers)
{
    bool takes_turns =
        rank_shares_cores(info_of(trial, node->ranks[0])) || ranks_without_own_gpu(trial, node) > 0;
    enum policy_name policy = takes_turns                ? POLICY_SHARED_NODE_SPEED
                              : peers->count < FEW_PEERS ? POLICY_NODE_SPEED_AMONG_FEW
                                                         : POLICY_NODE_SPEED;
    struct judgement lag = judge(&policies[policy], speed, peers->reference),
                     rating = judge_limit(&policies[POLICY_LEAST_RATING], node->rating_gflops,
                                          trial->evidence->limits.least_node_gflops);
    if (is_worse_in(trial, step_that_rates(node), rating))
        message_set(accuse(node, "slow_node", WHOLE_NODE, rating), "The job of %s is slow: it %s", node->host,
                    missed_rating(rating, "--min-node-gflops").text);
    else if (is_worse_in(trial, step_that_rates(node), lag))
        message_set(accuse(node, "slow_node", WHOLE_NODE, lag),
                    "The job of %s is slow, though each device is sound by itself: it takes %.0f%% longer "
                    "than those of its peers. Look at the links and the placement within the node.",
                    node->host, 100 * (lag.factor - 1));
}

static void judge_job_speeds(const struct trial *trial)
{
    const struct nodes *nodes = trial->nodes;
    double *speeds = memory_allocate(nodes->count, sizeof *speeds);
    for (int i = 0; i < nodes->count; i++) {
        const struct solo_device *job = &trial->evidence->together[nodes->items[i].ranks[0]];
        speeds[i] = job->end == SOLO_FINISHED && is_sound_within(&nodes->items[i]) ? job_speed(job) : NAN;
    }
    struct peer_reference *usual = references_of_nodes(trial, POLICY_NODE_SPEED, speeds);
    for (int i = 0; i < nodes->count; i++)
        if (is_sound_within(&nodes->items[i]))
            judge_job_speed(trial, &nodes->items[i], speeds[i], &usual[i]);
    memory_free(usual);
    memory_free(speeds);
}

/* What is known to be wrong already is no news. */
static void judge_regression(const struct trial *trial, const struct held_figure *figure)
{
    struct node_row *node = node_named(trial->nodes, figure->host);
    enum aspect aspect = figure->metric->aspect;
    bool is_known = aspect == ASPECT_LINKS
                        ? node_has_cause(node, "slow_link") || node_has_cause(node, "noisy_rank")
                    : aspect == ASPECT_NOISE     ? node_has_cause(node, "noisy_rank")
                    : aspect == ASPECT_GPU_LINKS ? has_cause(node, "degraded_link", figure->rank)
                                                 : is_slowness_explained(node, figure->rank);
    enum step step = aspect == ASPECT_NOISE       ? STEP_NOISE
                     : figure->rank == WHOLE_NODE ? step_that_rates(node)
                                                  : STEP_DEVICES;
    bool is_timed = aspect == ASPECT_RATING || aspect == ASPECT_NOISE;
    if (!is_known && (!is_timed || is_worse_in(trial, step, figure->judgement)))
        *accuse(node, aspect == ASPECT_GPU_LINKS ? "degraded_link" : "regression", figure->rank,
                figure->judgement) = held_figure_text(figure);
}

/* The devices come first, since one that has slowed slows its node. */
static void judge_past(const struct trial *trial)
{
    struct held_figures past = trial->evidence->past;
    for (int of_devices = 1; of_devices >= 0; of_devices--)
        for (const struct held_figure *figure = past.items; figure < past.items + past.count; figure++)
            if (figure->judgement.outcome == JUDGED_WORSE && (figure->rank != WHOLE_NODE) == of_devices)
                judge_regression(trial, figure);
}

static int failed_first(const void *left, const void *right)
{
    const struct node_row *a = left, *b = right;
    return a->verdict != b->verdict ? (int)a->verdict - (int)b->verdict : a->ranks[0] - b->ranks[0];
}

void nodes_judge(struct nodes *nodes, const struct evidence *evidence)
{
    struct trial trial = {evidence, nodes, memory_allocate(evidence->rank_count, sizeof(struct node_row *))};
    for (struct node_row *node = nodes->items; node < nodes->items + nodes->count; node++) {
        for (int i = 0; i < node->rank_count; i++)
            trial.node_of_rank[node->ranks[i]] = node;
        judge_results(&trial, node);
    }
    judge_gpu_counts(&trial);
    judge_noise(&trial);
    judge_devices(&trial);
    judge_links(&trial);
    judge_job_speeds(&trial);
    judge_past(&trial);
    memory_free(trial.node_of_rank);

    nodes_find_untested(nodes, evidence);
    for (int i = 0; i < nodes->count; i++)
        nodes->tally[nodes->items[i].verdict]++;
    qsort(nodes->items, nodes->count, sizeof *nodes->items, failed_first);
}

void nodes_add_findings(const struct nodes *nodes, struct findings *findings)
{
    static const char *const kinds[] = {"missing_device", "failed_device", "wrong_result", "failed_job",
                                        "ecc_errors",     "degraded_link", "throttling",   "slow_rank",
                                        "slow_memory",    "slow_node",     "regression"};
    struct findings causes = {0};
    for (const struct node_row *node = nodes->items; node < nodes->items + nodes->tally[VERDICT_FAILED];
         node++)
        for (const struct finding *cause = node->causes.items;
             cause < node->causes.items + node->causes.count; cause++)
            *findings_add(&causes, cause->kind, NULL, 0, &cause->text) = *cause;
    for (struct finding *one = findings->items; one < findings->items + findings->count; one++) {
        int rank = one->ranks.count > 0 ? one->ranks.ranks[0] : WHOLE_NODE;
        bool is_of_noise = strcmp(one->kind, "noisy_rank") == 0 || strcmp(one->kind, "noisy_machine") == 0;
        if (is_of_noise && !has_cause(&(struct node_row){.causes = causes}, "noisy_rank", rank))
            one->severity = SEVERITY_DOUBT; /* it fails no node */
    }
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        findings_add_first(findings, &causes, kinds[i], SPELLED_OUT_CASES);
        findings_add_first(findings, &nodes->doubts, kinds[i], 0);
    }
    findings_add_first(findings, &nodes->doubts, "no_baseline", 0);
    memory_free(causes.items); /* whose hosts the nodes own */
}
