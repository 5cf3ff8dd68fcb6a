/* Noise as text, JSON and findings. */
#include "probes/noise/noise.h"

#include "probes/network/verdicts.h"

#include <inttypes.h>
#include <math.h>

enum { SPELLED_OUT_RANKS = 16 };

static void print_ring(FILE *stream, const struct noise *noise)
{
    const struct statistics *lap = &noise->lap_usec;
    if (lap->count == 0) {
        fputs("Left out the token ring: it needs two or more ranks.\n", stream);
        return;
    }
    fprintf(stream, "\nToken ring, %zu laps (usec): min %.2f, median %.2f, mean %.2f, p99 %.2f, max %.2f\n",
            lap->count, lap->min, lap->median, lap->mean, lap->p99, lap->max);
    if (noise->period_usec > 0)
        fprintf(stream, " %d were slow, with a period of %.0f usec\n", noise->slow_laps, noise->period_usec);
    else
        fprintf(stream, " %d were slow, with no clear period\n", noise->slow_laps);
}

static void print_ranks(const struct net_report *report, const struct noise *noise)
{
    const struct printed_rows *printed = &noise->printed_ranks;
    fprintf(report->stream, "\nInterruptions of more than %g usec%s\n", noise->gap_usec,
            printed->count == noise->rank_count ? "" : ", worst ranks first");
    fputs("   rank   lost(%)  longest(usec)    count host\n", report->stream);
    for (int i = 0; i < printed->count; i++) {
        const struct interruptions *rank = &noise->ranks[printed->rows[i]];
        fprintf(report->stream, " %6d %9.3f %14s %8" PRId64 " %s%s\n", rank->rank, 100 * rank->lost_fraction,
                cell(rank->longest_usec).text, rank->count, host_cell(report, rank->rank).text,
                rank->noisy ? " noisy" : "");
    }
}

static struct figure lap_cell(const struct noise_level *level)
{
    return cell(level->lap_p99_usec > 0 ? level->lap_p99_usec : NAN);
}

static void print_remedies(FILE *stream, const struct noise *noise)
{
    fputs("\nRemedies, on the worst rank\n"
          " remedy                 lost(%) without  with(%)  longest(usec) without     with  lap p99 without "
          "    with\n",
          stream);
    for (const struct remedy *remedy = noise->remedies; remedy < noise->remedies + noise->remedy_count;
         remedy++) {
        const struct noise_level *before = &remedy->before, *after = &remedy->after;
        if (remedy->skipped[0])
            fprintf(stream, " %-21s  skipped: %s\n", remedy->name, remedy->skipped);
        else
            fprintf(stream, " %-21s %16.3f %8.3f %22s %8s %16s %8s%s\n", remedy->name,
                    100 * before->lost_fraction, 100 * after->lost_fraction, cell(before->longest_usec).text,
                    cell(after->longest_usec).text, lap_cell(before).text, lap_cell(after).text,
                    remedy->helps ? " helps" : "");
    }
}

static void fill_histogram(json_t *bins, const struct noise *noise)
{
    for (const struct lap_bin *bin = noise->lap_histogram; bin < noise->lap_histogram + LAP_BINS; bin++) {
        if (bin->laps == 0)
            continue;
        json_t *row = tree_append_object(bins);
        tree_put_real(row, "from_usec", bin->from_usec);
        tree_put_real(row, "to_usec", bin->to_usec);
        tree_put_integer(row, "laps", bin->laps);
    }
}

static void fill_ring(json_t *ring, const struct noise *noise)
{
    tree_put_integer(ring, "laps", (int64_t)noise->lap_usec.count);
    tree_put_real(ring, "min_usec", noise->lap_usec.min);
    tree_put_real(ring, "median_usec", noise->lap_usec.median);
    tree_put_real(ring, "mean_usec", noise->lap_usec.mean);
    tree_put_real(ring, "p99_usec", noise->lap_usec.p99);
    tree_put_real(ring, "max_usec", noise->lap_usec.max);
    tree_put_integer(ring, "slow_laps", noise->slow_laps);
    if (noise->period_usec > 0)
        tree_put_real(ring, "period_usec", noise->period_usec);
    fill_histogram(tree_put_array(ring, "histogram"), noise);
}

static void fill_level(json_t *figures, const struct noise_level *level)
{
    tree_put_real(figures, "lost_fraction", level->lost_fraction);
    tree_put_real(figures, "longest_usec", level->longest_usec);
    if (level->lap_p99_usec > 0)
        tree_put_real(figures, "lap_p99_usec", level->lap_p99_usec);
}

static void fill_remedy(json_t *row, const struct remedy *remedy)
{
    tree_put_text(row, "name", remedy->name);
    if (remedy->skipped[0]) {
        tree_put_text(row, "skipped", remedy->skipped);
        return;
    }
    fill_level(tree_put_object(row, "without"), &remedy->before);
    fill_level(tree_put_object(row, "with"), &remedy->after);
    tree_put_boolean(row, "helps", remedy->helps);
}

static void fill_busiest(json_t *object, const struct busiest *busiest)
{
    tree_put_text(object, "kind", busiest->pid ? "process" : "interrupt");
    tree_put_text(object, "name", busiest->name);
    tree_put_integer(object, "cpu", busiest->cpu);
    if (busiest->pid)
        tree_put_integer(object, "pid", busiest->pid);
    tree_put_real(object, busiest->pid ? "cpu_fraction" : "per_second", busiest->rate);
}

static void store(struct record *record, const struct noise *noise)
{
    json_t *section = tree_put_object(record->network, "noise");
    tree_put_real(section, "gap_usec", noise->gap_usec);
    tree_put_real(section, "typical_lost_fraction", noise->typical_lost_fraction);
    if (noise->lap_usec.count > 0)
        fill_ring(tree_put_object(section, "ring"), noise);
    json_t *ranks = tree_put_array(section, "ranks"), *remedies = tree_put_array(section, "remedies");
    for (const struct interruptions *rank = noise->ranks; rank < noise->ranks + noise->rank_count; rank++) {
        json_t *row = tree_append_object(ranks);
        tree_put_integer(row, "rank", rank->rank);
        tree_put_text(row, "host", record->ranks[rank->rank].host);
        tree_put_real(row, "lost_fraction", rank->lost_fraction);
        tree_put_real(row, "steady_lost_fraction", rank->steady_lost_fraction);
        tree_put_real(row, "longest_usec", rank->longest_usec);
        tree_put_integer(row, "interruptions", rank->count);
        tree_put_boolean(row, "noisy", rank->noisy);
        if (rank->busiest.rate > 0)
            fill_busiest(tree_put_object(row, "busiest"), &rank->busiest);
    }
    for (int i = 0; i < noise->remedy_count; i++)
        fill_remedy(tree_append_object(remedies), &noise->remedies[i]);
}

static void append_remedies(struct message *text, const struct noise *noise)
{
    for (const struct remedy *remedy = noise->remedies; remedy < noise->remedies + noise->remedy_count;
         remedy++)
        if (remedy->helps)
            message_append(text, " With %s, the worst rank lost %.1f%% in place of %.1f%%.", remedy->name,
                           100 * remedy->after.lost_fraction, 100 * remedy->before.lost_fraction);
}

static struct message describe(const struct record *record, const struct noise *noise,
                               const struct interruptions *rank)
{
    const struct busiest *busiest = &rank->busiest;
    struct message text;
    message_set(
        &text,
        "Rank %d on %s (CPUs %s) loses %.1f%% of its time to interruptions of up to %.0f usec, where the "
        "typical rank loses %.1f%%. ",
        rank->rank, record->ranks[rank->rank].host, record->ranks[rank->rank].cpus, 100 * rank->lost_fraction,
        rank->longest_usec, 100 * noise->typical_lost_fraction);
    if (busiest->rate == 0)
        message_append(&text, "Look for another process or a timer there.");
    else if (busiest->pid)
        message_append(&text,
                       "The busiest other process on CPU %d is '%s' (pid %d), with %.1f%% of the time.",
                       busiest->cpu, printable(busiest->name).text, busiest->pid, 100 * busiest->rate);
    else
        message_append(&text,
                       "No other process that /proc shows explains that. The busiest interrupt on CPU %d is "
                       "'%s', %.0f times a second.",
                       busiest->cpu, printable(busiest->name).text, busiest->rate);
    return text;
}

static void fill_verdicts(const struct net_report *report, const struct noise *noise,
                          const struct interruptions *noisy)
{
    struct net_verdicts *verdicts = report->verdicts;
    verdicts->has_noise = true;
    verdicts->noisy_machine = noise->noisy_machine;
    verdicts->noisy_count = noise->noisy_count;
    verdicts->noisy = memory_allocate(noise->noisy_count, sizeof *verdicts->noisy);
    for (int i = 0; i < noise->noisy_count; i++)
        verdicts->noisy[i] =
            (struct noisy_rank){noisy[i].rank, noisy[i].steady_lost_fraction, noise->noisy_lost_fraction,
                                describe(report->record, noise, &noisy[i])};
}

static void add_findings(struct record *record, const struct noise *noise, const struct interruptions *noisy)
{
    struct message text;
    for (int i = 0; i < noise->noisy_count && i < SPELLED_OUT_RANKS; i++) {
        text = describe(record, noise, &noisy[i]);
        if (i == 0)
            append_remedies(&text, noise);
        if (i + 1 == SPELLED_OUT_RANKS && noise->noisy_count > SPELLED_OUT_RANKS)
            message_append(&text, " There are %d such ranks in all.", noise->noisy_count);
        /* The typical rank may lose nothing at all, so the factor is over the limit. */
        findings_add(&record->findings, "noisy_rank", &noisy[i].rank, 1, &text)->judgement.factor =
            noisy[i].steady_lost_fraction / noise->noisy_lost_fraction;
    }
    if (noise->noisy_machine) {
        message_set(
            &text,
            "The typical rank loses %.1f%% of its time to interruptions: something else runs on these nodes.",
            100 * noise->typical_lost_fraction);
        append_remedies(&text, noise);
        findings_add(&record->findings, "noisy_machine", NULL, 0, &text)->judgement.factor =
            noise->typical_lost_fraction / NOISY_MACHINE_LOSS;
    }
}

void noise_report(const struct net_report *report, const struct noise *noise,
                  const struct interruptions *noisy)
{
    print_ring(report->stream, noise);
    print_ranks(report, noise);
    if (noise->remedy_count > 0)
        print_remedies(report->stream, noise);
    store(report->record, noise);
    add_findings(report->record, noise, noisy);
    if (report->verdicts)
        fill_verdicts(report, noise, noisy);
}
