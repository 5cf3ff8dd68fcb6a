/* The causes of slow links, and what was left unjudged, in words. */
#include "probes/links/p2p.h"

#include "probes/links/forecast.h"

#include <inttypes.h>
#include <string.h>

enum { SPELLED_OUT_RANKS = 8, SPELLED_OUT_HOSTS = 4 };

static void append_slow_figures(struct message *text, const struct slow_link *found)
{
    static const char *const phrases[] = {[FIGURE_SEND] = "a small send takes",
                                          [FIGURE_ONE_WAY] = "half a round trip takes",
                                          [FIGURE_LARGE] = "a large message moves at"};
    const char *separator = "";
    for (int figure = FIGURE_COUNT - 1; figure >= 0; figure--) {
        if (!found->slow[figure])
            continue;
        message_append(text, "%s %s %s %s against %s", separator, phrases[figure],
                       figure_fixed(link_figure_value(&found->costs, figure), 3).text,
                       figure == FIGURE_LARGE ? "GiB/s" : "usec",
                       figure_fixed(link_figure_value(&found->typical, figure), 3).text);
        separator = ",";
    }
}

static void name_pair(struct message *text, const struct net_report *report, const struct link_cause *cause)
{
    const struct slow_link *example = &cause->example;
    int from = example->link.from, to = example->link.to;
    bool one_way = example->has_direction && !example->slow_back;
    if (cause->scope == CAUSE_LINK)
        message_set(text, "The link %s rank %d on %s %s rank %d on %s is slow", one_way ? "from" : "between",
                    from, net_host(report, from), one_way ? "to" : "and", to, net_host(report, to));
    else
        message_set(text, "The links %s host %s %s host %s are slow", one_way ? "from" : "between",
                    net_host(report, from), one_way ? "to" : "and", net_host(report, to));
    if (example->slow_back)
        message_append(text, " in both directions");
}

static void name_end(struct message *text, const struct net_report *report, const struct link_cause *cause)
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
    message_append(text, " %s %s slow %s %s %s partners %s", net_host(report, ranks->ranks[0]),
                   are_several ? "are" : "is", how, cause->spares_some ? "several of" : "all",
                   are_several ? "their" : "its",
                   cause->in_both_classes          ? "within the node and on other nodes"
                   : cause->example.link.same_node ? "within the node"
                                                   : "on other nodes");
}

static struct message text_of(const struct net_report *report, enum buffer_kind kind,
                              const struct link_cause *cause)
{
    const struct slow_link *example = &cause->example;
    struct message text;
    (cause->scope < CAUSE_RANK ? name_pair : name_end)(&text, report, cause);
    message_append(&text, ", with %s buffers. Tested alone", buffer_kind_name(kind));
    if (cause->scope != CAUSE_LINK)
        message_append(&text, " from rank %d to rank %d", example->link.from, example->link.to);
    message_append(&text, ",");
    append_slow_figures(&text, example);
    message_append(&text, " for a typical link %s. That is %s times as slow.",
                   link_class_names[example->link.same_node], figure_fixed(cause->factor, 2).text);
    if (!example->has_direction)
        message_append(&text, " A round trip does not tell which direction.");
    return text;
}

static const char *const scope_names[] = {
    [CAUSE_LINK] = "link", [CAUSE_HOST_PAIR] = "host_pair", [CAUSE_RANK] = "rank", [CAUSE_HOST] = "host"};

static json_t *details_of(const struct net_report *report, enum buffer_kind kind,
                          const struct link_cause *cause)
{
    const struct slow_link *example = &cause->example;
    json_t *details = json_object(), *link = tree_put_object(details, "link");
    tree_put_text(link, "cause", scope_names[cause->scope]);
    tree_put_text(link, "direction",
                  !example->has_direction      ? "unknown"
                  : example->slow_back         ? "both"
                  : cause->scope < CAUSE_RANK  ? "forward"
                  : cause->side == SIDE_SENDER ? "send"
                                               : "receive");
    tree_put_integer(link, "from", example->link.from);
    tree_put_integer(link, "to", example->link.to);
    tree_put_text(link, "from_host", net_host(report, example->link.from));
    tree_put_text(link, "to_host", net_host(report, example->link.to));
    tree_put_text(link, "buffers", buffer_kind_name(kind));
    tree_put_text(link, "figure", link_figure_keys[cause->figure]);
    tree_put_real(link, "value", link_figure_value(&example->costs, cause->figure));
    tree_put_real(link, "typical", link_figure_value(&example->typical, cause->figure));
    return details;
}

/* Whether a finding from the other kind of buffers names the same cause. */
static bool names_the_same(const struct finding *finding, const struct link_cause *cause, const int *host_of)
{
    const json_t *link = json_object_get(finding->details, "link");
    const char *scope = json_string_value(json_object_get(link, "cause"));
    const int *known = finding->ranks.ranks, *ranks = cause->ranks.ranks;
    if (!scope || strcmp(scope, scope_names[cause->scope]) != 0)
        return false;
    if (cause->scope >= CAUSE_RANK)
        return known[0] == ranks[0];
    for (int end = 0; end < 2; end++)
        if (cause->scope == CAUSE_LINK
                ? known[end] == ranks[0] && known[!end] == ranks[1]
                : host_of[known[end]] == host_of[ranks[0]] && host_of[known[!end]] == host_of[ranks[1]])
            return true;
    return false;
}

static void add_slow_link(const struct net_report *report, enum buffer_kind kind, struct link_survey *survey,
                          const struct link_cause *cause, int earlier_findings)
{
    const int *host_of = survey->layout->host_of;
    struct message text = text_of(report, kind, cause);
    for (int end = 0; end < (cause->scope < CAUSE_RANK ? 2 : 1); end++) {
        struct host_links *host = &survey->hosts[host_of[cause->ranks.ranks[end]]];
        if (host->factor == cause->factor)
            host->text = text;
    }
    struct findings *findings = &report->record->findings;
    for (struct finding *known = findings->items; known < findings->items + earlier_findings; known++)
        if (names_the_same(known, cause, host_of)) {
            message_append(&known->text, " With %s buffers it is %s times as slow.", buffer_kind_name(kind),
                           figure_fixed(cause->factor, 2).text);
            return;
        }
    struct finding *finding =
        findings_add(findings, "slow_link", cause->ranks.ranks, cause->ranks.count, &text);
    finding->judgement.factor = cause->factor;
    finding->details = details_of(report, kind, cause);
}

static void append_unjudged_hosts(struct message *text, const struct net_report *report,
                                  const struct link_survey *survey)
{
    int named = 0, count = survey->unjudged_hosts;
    message_append(text, " %d host%s could not be judged:", count, plural(count));
    for (int host = 0; host < survey->layout->hosts && named < SPELLED_OUT_HOSTS; host++)
        if (survey->hosts[host].verdict == LINKS_UNJUDGED)
            message_append(text, "%s %s", named++ ? "," : "",
                           net_host(report, survey->hosts[host].first_rank));
    message_append(text, count > named ? " and others." : ".");
}

static void add_untested(const struct net_report *report, enum buffer_kind kind, struct link_survey *survey)
{
    const struct suspect_counts *suspects = &survey->suspects;
    bool is_partial = survey->measured < survey->possible;
    int64_t masked = survey->masked.untested + survey->masked.crowded;
    if (!is_partial && suspects->untested + suspects->crowded + masked == 0)
        return;
    struct message text;
    message_set(&text, "Not every link was judged with %s buffers.", buffer_kind_name(kind));
    if (is_partial)
        message_append(&text, " %" PRId64 " of %" PRId64 " ordered pairs were measured (%.3g%%), %s.",
                       survey->measured, survey->possible, coverage_percent(survey->coverage),
                       survey->only_neighbours ? "since only the solver's neighbours were asked for"
                                               : "in the time that was given");
    if (suspects->untested > 0)
        message_append(&text,
                       " %" PRId64 " looked slow while other pairs ran, but were not tested again. That ends "
                       "with the time, or at %d slow links that have no common cause.",
                       suspects->untested, MAX_WORST_LINKS);
    if (suspects->crowded > 0)
        message_append(&text,
                       " %" PRId64 " looked slow, but other work kept their ranks waiting for a processor.",
                       suspects->crowded);
    if (masked > 0)
        message_append(&text,
                       " %" PRId64
                       " were judged only while other pairs ran, when even the typical link was far "
                       "slower than alone. That can hide a slow one.",
                       masked);
    if (survey->unjudged_hosts > 0)
        append_unjudged_hosts(&text, report, survey);
    else if (survey->layout->hosts > 1)
        message_append(&text, " Every host was judged.");
    struct finding *finding = findings_add(&report->record->findings, "untested_links", NULL, 0, &text);
    for (struct host_links *host = survey->hosts; host < survey->hosts + survey->layout->hosts; host++)
        if (host->verdict == LINKS_UNJUDGED) {
            finding_add_host(finding, net_host(report, host->first_rank));
            message_set(
                &host->text,
                "The links of %s could not be judged: one of its ranks has none that was measured and "
                "found sound.",
                net_host(report, host->first_rank));
        }
}

void p2p_add_findings(const struct net_report *report, enum buffer_kind kind, struct link_survey *survey)
{
    int earlier_findings = report->record->findings.count;
    for (int i = 0; i < survey->cause_count; i++)
        add_slow_link(report, kind, survey, &survey->causes[i], earlier_findings);
    add_untested(report, kind, survey);
}
