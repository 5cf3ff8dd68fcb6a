/* The ranks' noise as rows and findings. */
#include "probes/noise/noise.h"

#include "judge/judge.h"

#include <stdlib.h>

enum { SPELLED_OUT_RANKS = 16 };

static void append_remedies(struct message *text, const struct record *record)
{
    struct table remedies = tables_find(&record->tables, &remedies_schema);
    for (int i = 0; i < remedies.count; i++) {
        const struct remedy *remedy = table_row(&remedies, i);
        if (remedy->helps)
            message_append(text, " With %s, the worst rank lost %.1f%% in place of %.1f%%.", remedy->name,
                           100 * remedy->with.lost_fraction, 100 * remedy->without.lost_fraction);
    }
}

static struct message describe(const struct record *record, const struct interruptions *rank)
{
    const struct busiest *busiest = &rank->busiest;
    struct message text;
    message_set(&text,
                "Rank %d on %s (CPUs %s) loses %.1f%% of its time to interruptions of up to %.0f usec, where "
                "the limit is %.1f%%. ",
                rank->rank, rank->host, record->ranks[rank->rank].cpus, rank->judgement.value,
                rank->longest_usec, rank->judgement.limit);
    if (busiest->kind == BUSIEST_PROCESS)
        message_append(
            &text, "The busiest other process on CPU %d is '%s' (pid %d), with %.1f%% of the time.",
            busiest->cpu, printable(busiest->name).text, busiest->pid, 100 * busiest->cpu_fraction);
    else if (busiest->kind == BUSIEST_INTERRUPT)
        message_append(&text,
                       "No other process that /proc shows explains that. The busiest interrupt on CPU %d is "
                       "'%s', %.0f times a second.",
                       busiest->cpu, printable(busiest->name).text, busiest->per_second);
    else
        message_append(&text, "Look for another process or a timer there.");
    return text;
}

static void add_noisy_ranks(struct record *record, struct interruptions *ranks, int count)
{
    int noisy_count = 0, named = 0;
    for (int i = 0; i < count; i++)
        noisy_count += ranks[i].noisy;
    for (struct interruptions *rank = ranks; rank < ranks + count; rank++) {
        if (!rank->noisy)
            continue;
        struct message text = describe(record, rank);
        rank->text = tables_keep_text(&record->tables, text.text);
        if (++named == 1)
            append_remedies(&text, record);
        if (named == SPELLED_OUT_RANKS && noisy_count > SPELLED_OUT_RANKS)
            message_append(&text, " There are %d such ranks in all.", noisy_count);
        if (named <= SPELLED_OUT_RANKS)
            findings_add(&record->findings, "noisy_rank", &rank->rank, 1, &text)->judgement = rank->judgement;
    }
}

/* Unless the typical rank has a finding of its own, which names the cause. */
static void add_noisy_machine(struct record *record, const struct interruptions *typical)
{
    struct judgement judgement = noise_judge_alone(typical->steady_lost_fraction);
    if (judgement.outcome != JUDGED_WORSE || typical->noisy)
        return;
    struct message text;
    message_set(
        &text,
        "The typical rank loses %.1f%% of its time to interruptions: something else runs on these nodes.",
        judgement.value);
    append_remedies(&text, record);
    findings_add(&record->findings, "noisy_machine", NULL, 0, &text)->judgement = judgement;
}

static int by_rank(const void *left, const void *right)
{
    return ((const struct interruptions *)left)->rank - ((const struct interruptions *)right)->rank;
}

void noise_add_ranks(struct record *record, struct interruptions *ranks, int count)
{
    for (int i = 0; i < count; i++)
        ranks[i].host = record->ranks[ranks[i].rank].host;
    const struct interruptions *typical = typical_rank(ranks, count);
    add_noisy_ranks(record, ranks, count);
    add_noisy_machine(record, typical);
    table_add(tables_get(&record->tables, &noise_schema),
              &(struct noise_row){1e-3 * GAP_NANOSECONDS, typical->steady_lost_fraction});
    struct table *rows = tables_get(&record->tables, &noise_ranks_schema);
    for (int i = 0; i < count; i++)
        if (i < MAX_STORED_RANKS || ranks[i].noisy ||
            judge_limit(&policies[POLICY_UNEXPLAINED_NOISE], 100 * ranks[i].steady_lost_fraction, 0)
                    .outcome == JUDGED_WORSE)
            table_add(rows, &ranks[i]);
    qsort(rows->rows, rows->count, sizeof *ranks, by_rank);
}
