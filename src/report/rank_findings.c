#include "report/rank_findings.h"

#include "base/memory.h"
#include "benchmark/diagnosis/slow_ranks.h"
#include "report/placement_text.h"

enum { SPELLED_OUT_RANKS = 8, SPELLED_OUT_FACTS = 3, LISTED_RANKS = 256 };

/* Counts any number of ranks, and keeps the first. */
struct roll {
    int count;
    int ranks[LISTED_RANKS];
};

static void enrol(struct roll *roll, int rank)
{
    if (roll->count < LISTED_RANKS)
        roll->ranks[roll->count] = rank;
    roll->count++;
}

static void add_with_roll(json_t *findings, const char *kind, const struct roll *roll,
                          const struct message *text)
{
    findings_add(findings, kind, roll->ranks, roll->count < LISTED_RANKS ? roll->count : LISTED_RANKS, text);
}

struct message rank_name(const struct rank_info *rank)
{
    struct message name;
    bool on_gpu = rank->device_index >= 0;
    message_set(&name, "%d (%s, %s%s%s)", rank->rank, rank->host, rank->device, on_gpu ? " at " : ", CPUs ",
                on_gpu ? rank->pci_address : rank->cpus);
    return name;
}

static void add_slow_ranks(json_t *findings, const struct lags *lags, const struct rank_result *ranks)
{
    struct roll rest = {0};
    struct message text;
    int spelled_out = 0;
    for (const struct lag *lag = lags->items; lag < lags->items + lags->count; lag++) {
        if (lag->cause != LAG_SLOW)
            continue;
        struct message name = rank_name(&ranks[lag->rank].info);
        if (spelled_out++ < SPELLED_OUT_RANKS) {
            message_set(&text, "Rank %s is slow: it computes %.0f%% longer than its peers for the same work.",
                        name.text, 100 * lag->excess);
            findings_add(findings, "slow_rank", &lag->rank, 1, &text);
            continue;
        }
        if (rest.count == 0)
            message_set(&text, "Rank %s is slow by %.0f%%", name.text, 100 * lag->excess);
        enrol(&rest, lag->rank);
    }
    if (rest.count == 0)
        return;
    if (rest.count > 1)
        message_append(&text, ", and %d more by no more than that", rest.count - 1);
    message_append(&text, ".");
    add_with_roll(findings, "slow_rank", &rest, &text);
}

static void add_imbalance(json_t *findings, const struct lags *lags, const struct rank_result *ranks)
{
    struct roll unlike = {0};
    const struct lag *worst = NULL;
    for (const struct lag *lag = lags->items; lag < lags->items + lags->count; lag++)
        if (lag->cause == LAG_UNLIKE) {
            worst = worst ? worst : lag;
            enrol(&unlike, lag->rank);
        }
    if (!worst)
        return;
    const struct rank_result *rank = &ranks[worst->rank], *usual = &ranks[lags->usual_rank];
    struct message text;
    message_set(&text, "The ranks are not alike: rank %s computes %.0f%% longer than rank %s, and has ",
                rank_name(&rank->info).text, 100 * worst->excess, rank_name(&usual->info).text);
    if (rank->rows != usual->rows)
        message_append(&text, "%.2f times its rows.", (double)rank->rows / usual->rows);
    else
        message_append(&text, "another device, or another share of one.");
    if (unlike.count > 1)
        message_append(&text, " In all, %d ranks lag for such reasons.", unlike.count);
    add_with_roll(findings, "imbalance", &unlike, &text);
}

void findings_add_lags(json_t *findings, const struct rank_result *ranks, int rank_count)
{
    struct lags lags = lags_of(ranks, rank_count);
    add_slow_ranks(findings, &lags, ranks);
    add_imbalance(findings, &lags, ranks);
    memory_free(lags.items);
}

bool findings_add_throttling(json_t *findings, const struct rank_result *ranks, int rank_count)
{
    const struct rank_result *worst = ranks;
    for (const struct rank_result *rank = ranks; rank < ranks + rank_count; rank++)
        worst = rank->compute_slowing > worst->compute_slowing ? rank : worst;
    if (worst->compute_slowing == 0)
        return false;

    struct roll slowing = {0};
    enrol(&slowing, worst->info.rank);
    for (const struct rank_result *rank = ranks; rank < ranks + rank_count; rank++)
        if (rank != worst && rank->compute_slowing > 0)
            enrol(&slowing, rank->info.rank);
    struct message text;
    message_set(
        &text,
        "Rank %s slows down over the run: it computes %.0f%% longer in the last sets than in the first.",
        rank_name(&worst->info).text, 100 * worst->compute_slowing);
    if (slowing.count > 1)
        message_append(&text, " It is the worst of %d such ranks.", slowing.count);
    message_append(&text, " Look for a limit on heat or power, or for other load.");
    add_with_roll(findings, "throttling", &slowing, &text);
    return true;
}

static void add_facts_of_kind(json_t *findings, const struct placement_facts *facts,
                              enum placement_fact_kind kind)
{
    static const char *const names[] = {[PLACEMENT_SHARED_GPU] = "shared_device",
                                        [PLACEMENT_SHARED_CORES] = "shared_cores",
                                        [PLACEMENT_IDLE_GPUS] = "idle_devices"};
    int total = 0, count = 0;
    for (int i = 0; i < facts->count; i++)
        total += facts->items[i].kind == kind;

    struct roll roll = {0};
    struct message text, described;
    for (const struct placement_fact *fact = facts->items; count < total; fact++) {
        if (fact->kind != kind)
            continue;
        if (++count <= SPELLED_OUT_FACTS) {
            placement_describe_fact(fact, &described);
            message_set(&text, "Placement: %s.", described.text);
            roll.count = 0;
        }
        for (int i = 0; i < fact->rank_count; i++)
            enrol(&roll, fact->ranks[i]);
        if (count == total && total > SPELLED_OUT_FACTS)
            message_append(&text, " There are %d such cases in all.", total);
        if (count == total || count < SPELLED_OUT_FACTS)
            add_with_roll(findings, names[kind], &roll, &text);
    }
}

void findings_add_placement(json_t *findings, const struct rank_result *ranks, int rank_count)
{
    struct placement_facts facts = placement_facts_of_results(ranks, rank_count);
    for (enum placement_fact_kind kind = PLACEMENT_SHARED_GPU; kind <= PLACEMENT_IDLE_GPUS; kind++)
        add_facts_of_kind(findings, &facts, kind);
    placement_facts_free(&facts);
}
