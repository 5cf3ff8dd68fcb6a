/* The causes of slow links, and what was left unjudged, in words. */
#include "probes/links/links.h"

#include "base/figures.h"
#include "judge/judge.h"
#include "probes/links/forecast.h"

#include <inttypes.h>

enum { SPELLED_OUT_RANKS = 8, SPELLED_OUT_HOSTS = 4, FINDINGS_OF_LIMITS = 8 };

static const char *host_of(const struct record *record, int rank)
{
    return record->ranks[rank].host;
}

static void append_slow_figures(struct message *text, const struct slow_link *found)
{
    static const char *const phrases[] = {
        [FIGURE_ONE_WAY] = "half a round trip takes", [FIGURE_LARGE] = "the bandwidth is"};
    const char *separator = "";
    for (int figure = FIGURE_COUNT - 1; figure >= FIGURE_ONE_WAY; figure--) {
        if (!found->slow[figure])
            continue;
        message_append(text, "%s %s %s %s against %s", separator, phrases[figure],
                       figure_fixed(link_figure_value(&found->costs, figure), 3).text,
                       figure == FIGURE_LARGE ? "GiB/s" : "usec",
                       figure_fixed(link_figure_value(&found->typical, figure), 3).text);
        separator = ",";
    }
}

static void name_pair(struct message *text, const struct record *record, const struct link_cause *cause)
{
    const struct slow_link *example = &cause->example;
    int from = example->link.from, to = example->link.to;
    bool one_way = example->has_direction && !example->slow_back;
    if (cause->scope == CAUSE_LINK)
        message_set(text, "The link %s rank %d on %s %s rank %d on %s is slow", one_way ? "from" : "between",
                    from, host_of(record, from), one_way ? "to" : "and", to, host_of(record, to));
    else
        message_set(text, "The links %s host %s %s host %s are slow", one_way ? "from" : "between",
                    host_of(record, from), one_way ? "to" : "and", host_of(record, to));
    if (example->slow_back)
        message_append(text, " in both directions");
}

static void name_end(struct message *text, const struct record *record, const struct link_cause *cause)
{
    const struct rank_list *ranks = &cause->ranks;
    bool are_several = cause->scope == CAUSE_RANK && ranks->count > 1;
    if (cause->scope == CAUSE_HOST && ranks->count > 1) {
        message_set(text, "Host");
    } else {
        message_set(text, "Rank%s", plural(ranks->count));
        for (int i = 0; i < ranks->count && i < SPELLED_OUT_RANKS; i++)
            message_append(text, "%s %d",
                           i == 0                  ? ""
                           : i == ranks->count - 1 ? " and"
                                                   : ",",
                           ranks->ranks[i]);
        if (ranks->count > SPELLED_OUT_RANKS)
            message_append(text, " and %d more", ranks->count - SPELLED_OUT_RANKS);
        message_append(text, " on");
    }
    const char *how = !cause->example.has_direction ? "with"
                      : cause->example.slow_back    ? "to send to and to receive from"
                      : cause->side == SIDE_SENDER  ? "to send to"
                                                    : "to receive from";
    message_append(text, " %s %s slow %s %s %s partners %s", host_of(record, ranks->ranks[0]),
                   are_several ? "are" : "is", how, cause->spares_some ? "several of" : "all",
                   are_several ? "their" : "its",
                   cause->in_both_classes          ? "within the node and on other nodes"
                   : cause->example.link.same_node ? "within the node"
                                                   : "on other nodes");
}

/* The row that the first pass stored of the same link, or NULL. */
static const struct link *first_pass_of(const struct link_survey *survey, const struct link *link)
{
    for (const struct link *stored = survey->links; stored < survey->links + survey->link_count; stored++)
        if (stored->from == link->from && stored->to == link->to)
            return stored;
    return NULL;
}

static struct slow_link_row details_of(const struct record *record, const struct link_survey *survey,
                                       const struct link_cause *cause)
{
    const struct slow_link *example = &cause->example;
    const struct link *link = &example->link, *first = first_pass_of(survey, link);
    bool is_rate = cause->figure == FIGURE_LARGE;
    struct slow_link_row row = {.cause = cause->scope,
                                .direction = !example->has_direction      ? "unknown"
                                             : example->slow_back         ? "both"
                                             : cause->scope < CAUSE_RANK  ? "forward"
                                             : cause->side == SIDE_SENDER ? "send"
                                                                          : "receive",
                                .from = link->from,
                                .to = link->to,
                                .from_host = host_of(record, link->from),
                                .to_host = host_of(record, link->to),
                                .buffers = survey->kind,
                                .figure = is_rate ? "rate_GBps" : "one_way_usec",
                                .value = link_figure_value(&example->costs, cause->figure),
                                .typical = link_figure_value(&example->typical, cause->figure),
                                .retest = true,
                                .alone = link_figures_of(&example->costs),
                                .alone_bytes = link->large_bytes,
                                .bytes = is_rate ? link->large_bytes : SMALL_MESSAGE_BYTES};
    if (first) {
        struct link_costs costs = link_costs_of(first);
        row.first_pass_value = link_figure_value(&costs, cause->figure);
        row.first_pass_bytes = is_rate ? first->large_bytes : SMALL_MESSAGE_BYTES;
    }
    return row;
}

static struct message text_of(const struct record *record, const struct link_cause *cause,
                              const struct slow_link_row *row)
{
    const struct slow_link *example = &cause->example;
    struct message text;
    (cause->scope < CAUSE_RANK ? name_pair : name_end)(&text, record, cause);
    message_append(&text, ", with %s buffers. Tested again alone", buffer_kind_names[row->buffers]);
    if (cause->scope != CAUSE_LINK)
        message_append(&text, " from rank %d to rank %d", row->from, row->to);
    message_append(&text, ",");
    append_slow_figures(&text, example);
    message_append(&text, " for a typical link %s. That is %s times as slow.",
                   link_class_names[example->link.same_node], figure_fixed(cause->judgement.factor, 2).text);
    if (cause->figure == FIGURE_LARGE)
        message_append(&text, " The message had %zu bytes.", row->bytes);
    if (cause->figure == FIGURE_LARGE && row->first_pass_bytes > 0)
        message_append(&text, " The table has %s GiB/s, with %zu bytes while other pairs ran.",
                       figure_fixed(row->first_pass_value, 3).text, row->first_pass_bytes);
    if (!example->has_direction)
        message_append(&text, " A round trip does not tell which direction.");
    return text;
}

static void attach(struct finding *finding, struct slow_link_row *row)
{
    json_t *details = json_object();
    table_store(&(struct table){&slow_link_schema, 1, row}, details);
    json_decref(finding->details);
    finding->details = details;
}

static bool names_the_same(const struct finding *finding, const struct link_cause *cause,
                           const int *host_of_rank)
{
    const int *known = finding->ranks.ranks, *ranks = cause->ranks.ranks;
    if (cause->scope >= CAUSE_RANK)
        return known[0] == ranks[0];
    for (int end = 0; end < 2; end++)
        if (cause->scope == CAUSE_LINK ? known[end] == ranks[0] && known[!end] == ranks[1]
                                       : host_of_rank[known[end]] == host_of_rank[ranks[0]] &&
                                             host_of_rank[known[!end]] == host_of_rank[ranks[1]])
            return true;
    return false;
}

/* False unless the finding, of the other kind of buffers, has the same cause. */
static bool add_to_known(struct finding *known, const struct link_survey *survey,
                         const struct link_cause *cause)
{
    struct table details = table_load(&slow_link_schema, known->details);
    struct slow_link_row *row = details.rows;
    bool is_same = row && row->buffers != survey->kind && row->cause == cause->scope &&
                   names_the_same(known, cause, survey->layout->host_of);
    if (is_same) {
        row->other_buffers = buffer_kind_names[survey->kind];
        row->other_factor = cause->judgement.factor;
        message_append(&known->text, " With %s buffers it is %s times as slow.", row->other_buffers,
                       figure_fixed(row->other_factor, 2).text);
        attach(known, row);
    }
    table_free(&details);
    return is_same;
}

static void add_slow_link(struct record *record, struct link_survey *survey, const struct link_cause *cause)
{
    struct slow_link_row row = details_of(record, survey, cause);
    struct message text = text_of(record, cause, &row);
    for (int end = 0; end < (cause->scope < CAUSE_RANK ? 2 : 1); end++) {
        struct host_links_row *host = &survey->hosts[survey->layout->host_of[cause->ranks.ranks[end]]];
        if (host->judgement.factor == cause->judgement.factor)
            host->text = tables_keep_text(&record->tables, text.text);
    }
    struct findings *findings = &record->findings;
    for (int i = 0; i < findings->count; i++)
        if (add_to_known(&findings->items[i], survey, cause))
            return;
    struct finding *finding =
        findings_add(findings, "slow_link", cause->ranks.ranks, cause->ranks.count, &text);
    finding->judgement = cause->judgement;
    attach(finding, &row);
}

/* Of a host that misses a limit. After the first few, only the last one is a finding, which counts them. */
static void add_missed_limit(struct record *record, struct link_survey *survey, int index, int earlier,
                             int count)
{
    struct host_links_row *host = &survey->hosts[index];
    const struct judgement *missed = &host->judgement;
    bool is_rate = missed->metric == policies[POLICY_LEAST_LINK_RATE].metric;
    struct message text;
    message_set(&text, "The links of %s are slow", host_of(record, host->first_rank));
    if (survey->kind != BUFFER_HOST)
        message_append(&text, " with %s buffers", buffer_kind_names[survey->kind]);
    message_append(&text,
                   is_rate ? ": they carry %s GB/s, under --min-link-gbs=%g."
                           : ": their latency is %s usec, over --max-latency-usec=%g.",
                   figure_fixed(missed->value, 3).text, missed->reference);
    host->text = tables_keep_text(&record->tables, text.text);
    if (earlier >= FINDINGS_OF_LIMITS)
        return;
    if (earlier + 1 == FINDINGS_OF_LIMITS && count > FINDINGS_OF_LIMITS)
        message_append(&text, " %d hosts miss a limit in all.", count);
    struct finding *finding =
        findings_add(&record->findings, "slow_link", &survey->layout->members[survey->layout->starts[index]],
                     host->rank_count, &text);
    finding->judgement = *missed;
    attach(finding, &(struct slow_link_row){
                        .cause = CAUSE_HOST,
                        .direction = !is_rate                                                   ? "unknown"
                                     : host->slowest_rank.rate_GBps <= host->received.rate_GBps ? "send"
                                                                                                : "receive",
                        .from = -1,
                        .to = -1,
                        .buffers = survey->kind,
                        .figure = is_rate ? "rate_GBps" : "one_way_usec",
                        .value = is_rate ? 1e9 * missed->value / BYTES_PER_GIB : missed->value});
}

static void add_missed_limits(struct record *record, struct link_survey *survey)
{
    int count = 0, added = 0;
    for (int host = 0; host < survey->layout->hosts; host++)
        count += survey->hosts[host].verdict == LINKS_SLOW && !survey->hosts[host].text;
    for (int host = 0; host < survey->layout->hosts; host++)
        if (survey->hosts[host].verdict == LINKS_SLOW && !survey->hosts[host].text)
            add_missed_limit(record, survey, host, added++, count);
}

static void name_unjudged_hosts(struct finding *finding, struct record *record, struct link_survey *survey)
{
    static const char *const reasons[] = {
        [UNJUDGED_NO_TIME] = "one of its ranks has none that was measured and found sound in the time",
        [UNJUDGED_OTHER_WORK] = "other work kept the ranks at their ends waiting for a processor",
        [UNJUDGED_NO_DEVICE] = "it has no sound GPU to hold the buffers"};
    int count = survey->unjudged_hosts;
    finding->severity = SEVERITY_FAULT; /* such a host must not pass for sound in a comparison */
    message_append(&finding->text, " %d host%s could not be judged:", count, plural(count));
    for (struct host_links_row *host = survey->hosts; host < survey->hosts + survey->layout->hosts; host++) {
        if (host->verdict != LINKS_UNJUDGED)
            continue;
        const char *name = host_of(record, host->first_rank);
        if (finding->host_count < SPELLED_OUT_HOSTS)
            message_append(&finding->text, "%s %s", finding->host_count ? "," : "", name);
        finding_add_host(finding, name);
        struct message text;
        message_set(&text, "The links of %s could not be judged: %s.", name, reasons[host->reason]);
        host->text = tables_keep_text(&record->tables, text.text);
    }
    message_append(&finding->text, count > SPELLED_OUT_HOSTS ? " and others." : ".");
}

static void add_untested(struct record *record, struct link_survey *survey)
{
    const struct suspect_counts *suspects = &survey->suspects;
    bool is_partial = survey->measured < survey->possible;
    int64_t masked = survey->masked.untested + survey->masked.spoilt;
    if (!is_partial && suspects->untested + suspects->spoilt + masked + survey->unjudged_hosts == 0)
        return;
    struct message text;
    message_set(&text, "Not every link was judged with %s buffers.", buffer_kind_names[survey->kind]);
    if (is_partial)
        message_append(&text, " %" PRId64 " of %" PRId64 " ordered pairs were measured (%.3g%%), %s.",
                       survey->measured, survey->possible,
                       coverage_percent((double)survey->measured / (double)survey->possible),
                       survey->only_neighbours ? "since only the solver's neighbours were asked for"
                                               : "in the time that was given");
    if (suspects->untested > 0)
        message_append(&text,
                       " %" PRId64 " looked slow while other pairs ran, but were not tested again. That ends "
                       "with the time, or at %d slow links that have no common cause.",
                       suspects->untested, MAX_WORST_LINKS);
    if (suspects->spoilt > 0)
        message_append(&text,
                       " %" PRId64 " looked slow, but other work kept their ranks waiting for a processor.",
                       suspects->spoilt);
    if (masked > 0)
        message_append(&text,
                       " %" PRId64
                       " were judged only while other pairs ran, when even the typical link was far "
                       "slower than alone. That can hide a slow one.",
                       masked);
    if (survey->unjudged_hosts == 0 && survey->layout->hosts > 1)
        message_append(&text, " Every host was judged.");
    struct finding *finding = findings_add(&record->findings, "untested_links", NULL, 0, &text);
    if (survey->unjudged_hosts > 0)
        name_unjudged_hosts(finding, record, survey);
}

void links_add_findings(struct record *record, struct link_survey *survey)
{
    for (int i = 0; i < survey->cause_count; i++)
        add_slow_link(record, survey, &survey->causes[i]);
    add_missed_limits(record, survey);
    add_untested(record, survey);
}
