/* A slow link has two ends. Each is tried with other partners, and an end that is slow with all of them is
   the cause. Nobody is named but by tests that ran alone. */
#include "probes/links/links.h"

#include <math.h>

/* A rank is tried with other partners only if its median in the first pass was this much above the typical.
 */
#define TELLING_EXCESS 1.25

/* Before the last test of a single link, for a burst of other traffic to pass. */
#define PAUSE_SECONDS 0.05

enum { PROBES = 3, LINKS_TO_BLAME_AN_END = 3 };

static int end_of(const struct link *link, enum side side)
{
    return side == SIDE_SENDER ? link->from : link->to;
}

static bool is_late(const struct cause_search *search)
{
    return search->tester->now(search->tester->context) > search->tester->deadline;
}

static struct link measure_alone(const struct cause_search *search, int from, int to)
{
    struct link link = {.from = from, .to = to};
    search->tester->measure(search->tester->context, &link, 1, search->test_seconds);
    return link;
}

/* The sender of the link that was nearest to the typical one, of those that share no end with `unlike`. Ends
   are hosts if there are enough. NO_PARTNER if there is none. */
static int most_ordinary(const struct cause_search *search, bool same_node, const struct link *unlike)
{
    const struct layout *layout = search->survey->layout;
    bool by_host = !same_node && layout->hosts >= 2 * SIDE_COUNT;
    int best = NO_PARTNER;
    double best_closeness = 0;
    for (int from = 0; from < layout->ranks; from++) {
        double closeness = search->ranks[from].ordinary[same_node].closeness;
        int ends[] = {from, search->ranks[from].ordinary[same_node].to};
        for (int i = 0; i < SIDE_COUNT * SIDE_COUNT && unlike; i++) {
            int own = ends[i / SIDE_COUNT], other = end_of(unlike, i % SIDE_COUNT);
            if (by_host ? layout->host_of[own] == layout->host_of[other] : own == other)
                closeness = 0;
        }
        if (closeness > best_closeness) {
            best = from;
            best_closeness = closeness;
        }
    }
    return best;
}

/* Among congested links a slow one can look ordinary, so a second one vouches for the first. */
const struct link *search_ordinary_link(struct cause_search *search, bool same_node)
{
    struct link *ordinary = &search->ordinary[same_node];
    if (ordinary->from != ordinary->to)
        return ordinary;
    int from = most_ordinary(search, same_node, NULL);
    *ordinary = measure_alone(search, from, search->ranks[from].ordinary[same_node].to);
    if ((from = most_ordinary(search, same_node, ordinary)) == NO_PARTNER)
        return ordinary;
    struct link second = measure_alone(search, from, search->ranks[from].ordinary[same_node].to);
    struct link_costs costs = link_costs_of(ordinary);
    if (is_clear_outlier(&costs, &second))
        *ordinary = second;
    return ordinary;
}

/* Pairs that ran at once may have shared an adapter, so a link alone is held to an ordinary link alone. */
static struct link_costs baseline_of(struct cause_search *search, bool same_node)
{
    const struct link_class *summary = &search->survey->classes[same_node];
    struct link_costs baseline = link_costs_of(search_ordinary_link(search, same_node));
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        baseline.of[figure] = fmin(baseline.of[figure], summary->typical.of[figure]);
    return baseline;
}

/* A masked link has only one other to be compared with, from which it may differ by design. */
static struct link_judgement judge_alone(struct cause_search *search, const struct link *link)
{
    struct link_costs baseline = baseline_of(search, link->same_node);
    return link_judge(link, &baseline, search->survey->shares_core || search->is_of_masked);
}

enum link_state search_judge(struct cause_search *search, const struct link *link)
{
    return judge_alone(search, link).state;
}

static double factor_of(const struct slow_link *found, enum link_figure figure)
{
    return found->costs.of[figure] / found->typical.of[figure];
}

/* The figures by which a fault is recognized: the sender's own, if they are slow. */
static bool tells(const struct slow_link *fault, enum link_figure figure)
{
    return fault->slow[figure] && (figure != FIGURE_ONE_WAY || !fault->has_direction);
}

/* A slow large message can hold up the round trips after it, unless the small send shows their own delay. */
static enum link_figure worst_figure(const struct slow_link *found)
{
    bool is_delayed = found->slow[FIGURE_SEND] && found->slow[FIGURE_ONE_WAY] &&
                      factor_of(found, FIGURE_ONE_WAY) > factor_of(found, FIGURE_LARGE);
    return found->slow[FIGURE_LARGE] && !is_delayed ? FIGURE_LARGE : FIGURE_ONE_WAY;
}

static double worst_factor(const struct slow_link *found)
{
    return factor_of(found, worst_figure(found));
}

/* A fault near the limit puts some links just under it. So where one is known, it is enough that a figure is
   nearer to the fault's than to the typical one. */
static struct slow_link test(struct cause_search *search, int from, int to, const struct slow_link *fault)
{
    struct slow_link found = {.link = measure_alone(search, from, to)};
    found.costs = link_costs_of(&found.link);
    found.typical = baseline_of(search, found.link.same_node);
    struct link_judgement judged = judge_alone(search, &found.link);
    struct link_costs proven = link_proven_costs(&found.link);
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        found.slow[figure] = judged.slow[figure] ||
                             (fault && fault->link.same_node == found.link.same_node && fault->slow[figure] &&
                              proven.of[figure] / found.typical.of[figure] > sqrt(factor_of(fault, figure)));
    found.slow[FIGURE_SEND] &= found.slow[FIGURE_ONE_WAY] || found.slow[FIGURE_LARGE];
    found.has_direction = found.slow[FIGURE_SEND] || found.slow[FIGURE_LARGE];
    return found;
}

static bool shares_fault(const struct slow_link *found, const struct slow_link *fault)
{
    bool shares = false;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        shares |= tells(fault, figure) && found->slow[figure];
    return shares;
}

/* A figure is slow only if it is every time. */
static enum link_state confirm(struct cause_search *search, struct slow_link *found)
{
    struct slow_link again = test(search, found->link.from, found->link.to, found);
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        again.slow[figure] &= found->slow[figure];
    again.has_direction = again.slow[FIGURE_SEND] || again.slow[FIGURE_LARGE];
    again.slow_back = found->slow_back && again.has_direction;
    *found = again;
    if (again.has_direction || again.slow[FIGURE_ONE_WAY])
        return LINK_SLOW;
    return search_judge(search, &again.link) == LINK_SPOILT ? LINK_SPOILT : LINK_SOUND;
}

static struct slow_link with_direction(struct cause_search *search, const struct slow_link *found)
{
    return slow_direction(*found, test(search, found->link.to, found->link.from, found));
}

/* Of the rank's median in the first pass over the typical link's, in the figures that tell of the fault. */
static double excess_of(const struct cause_search *search, int rank, bool same_node, enum side side,
                        const struct slow_link *fault)
{
    const struct link_costs *median = &search->ranks[rank].tallies[same_node][side].median;
    double excess = 0;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (tells(fault, figure))
            excess = fmax(excess, median->of[figure] / search->survey->classes[same_node].typical.of[figure]);
    return excess;
}

enum circle { CIRCLE_OWN_HOST, CIRCLE_PARTNERS_HOST, CIRCLE_OTHER_HOSTS };

/* Up to PROBES ranks from all round the circle, which are neither blamed nor an end of the link. */
static int choose_partners(const struct cause_search *search, const struct link *link, enum side side,
                           enum circle circle, int partners[PROBES])
{
    const struct layout *layout = search->survey->layout;
    int rank = end_of(link, side), other = end_of(link, !side), count = 0;
    int host = layout->host_of[circle == CIRCLE_PARTNERS_HOST ? other : rank];
    bool across = circle == CIRCLE_OTHER_HOSTS;
    int size = across ? layout->hosts : layout_host_size(layout, host);
    int start = across ? host : layout->lane_of[rank], wanted = is_late(search) ? 1 : PROBES;
    for (int i = 0; i < size && count < wanted; i++) {
        int place = (start + size / (2 * PROBES) + i) % size;
        int partner =
            across ? layout_rank(layout, place, layout->lane_of[rank] % layout_host_size(layout, place))
                   : layout_rank(layout, host, place);
        bool is_end =
            across ? place == host || place == layout->host_of[other] : partner == rank || partner == other;
        if (is_end || search->survey->blamed[partner] || !takes_part(search->survey, partner))
            continue;
        partners[count++] = partner;
        i += size > 2 * PROBES ? size / PROBES - 1 : 0;
    }
    return count;
}

static struct slow_link test_end(struct cause_search *search, int rank, enum side side, int partner,
                                 const struct slow_link *fault)
{
    return side == SIDE_SENDER ? test(search, rank, partner, fault) : test(search, partner, rank, fault);
}

/* Whether that end of the fault is slow with all its other partners too. Then `mildest` is the least slow of
   those links, which owes least to its other end. */
static bool is_slow_with(struct cause_search *search, const struct slow_link *fault, enum side side,
                         enum circle circle, struct slow_link *mildest)
{
    int rank = end_of(&fault->link, side), partners[PROBES];
    bool same_node = circle == CIRCLE_OWN_HOST;
    if (search->survey->classes[same_node].links == 0 ||
        (!search->is_of_masked && excess_of(search, rank, same_node, side, fault) < TELLING_EXCESS))
        return false;
    int count = choose_partners(search, &fault->link, side, circle, partners);
    *mildest = *fault;
    for (int i = 0; i < count; i++) {
        struct slow_link found = test_end(search, rank, side, partners[i], fault);
        if (!shares_fault(&found, fault))
            return false;
        if (found.link.same_node == fault->link.same_node && worst_factor(&found) < worst_factor(mildest))
            *mildest = found;
    }
    return count > 0;
}

/* Whether other pairs of the same two hosts are slow too. */
static bool is_slow_between_hosts(struct cause_search *search, const struct slow_link *fault)
{
    int others[SIDE_COUNT][PROBES], counts[SIDE_COUNT], most = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        others[side][0] = end_of(&fault->link, side);
        counts[side] = choose_partners(search, &fault->link, side, CIRCLE_OWN_HOST, others[side]);
        most = counts[side] > most ? counts[side] : most;
        counts[side] += counts[side] == 0;
    }
    for (int i = 0; i < most; i++) {
        struct slow_link found = test(search, others[SIDE_SENDER][i % counts[SIDE_SENDER]],
                                      others[SIDE_RECEIVER][i % counts[SIDE_RECEIVER]], fault);
        if (!shares_fault(&found, fault))
            return false;
    }
    return most > 0;
}

static void add_cause(struct cause_search *search, struct link_cause *cause)
{
    struct link_survey *survey = search->survey;
    cause->figure = worst_figure(&cause->example);
    const struct slow_link *example = &cause->example;
    double cost = example->costs.of[cause->figure], usual = example->typical.of[cause->figure];
    double limit = judge_alone(search, &example->link).limits.of[cause->figure];
    cause->judgement =
        cause->figure == FIGURE_LARGE
            ? (struct judgement){JUDGED_WORSE, "link_rate",  "GB/s",      1e-3 / cost,
                                 1e-3 / usual, 1e-3 / limit, cost / usual}
            : (struct judgement){JUDGED_WORSE, "latency", "usec", cost, usual, limit, cost / usual};
    survey->causes = memory_resize(survey->causes, survey->cause_count + 1, sizeof *survey->causes);
    survey->causes[survey->cause_count++] = *cause;
}

/* The host's other ranks are at fault too if their medians were like this one's, and one of them is slow when
   tested. Within a host that holds only if it does for all, since they have no adapter in common. */
static void blame_siblings(struct cause_search *search, const struct link_cause *cause)
{
    const struct layout *layout = search->survey->layout;
    const struct slow_link *example = &cause->example;
    bool same_node = example->link.same_node, *blamed = search->survey->blamed;
    int rank = end_of(&example->link, cause->side), partner = end_of(&example->link, !cause->side);
    int host = layout->host_of[rank], size = layout_host_size(layout, host), alike = 0, tried = NO_PARTNER;
    const int *members = &layout->members[layout->starts[host]];
    double least = fmax(TELLING_EXCESS, sqrt(excess_of(search, rank, same_node, cause->side, example)));
    for (int i = 0; i < size; i++) {
        bool is_alike = excess_of(search, members[i], same_node, cause->side, example) >= least;
        alike += is_alike || blamed[members[i]];
        if (is_alike && !blamed[members[i]] && members[i] != partner)
            tried = members[i];
    }
    if (tried == NO_PARTNER || (same_node && alike < size))
        return;
    struct slow_link found = test_end(search, tried, cause->side, partner, example);
    for (int i = 0; i < size && shares_fault(&found, example); i++)
        blamed[members[i]] |= excess_of(search, members[i], same_node, cause->side, example) >= least;
}

/* One cause takes the place of those that it accounts for. */
static void blame(struct cause_search *search, const struct slow_link *mildest, enum side side)
{
    struct link_survey *survey = search->survey;
    const struct layout *layout = survey->layout;
    int rank = end_of(&mildest->link, side), host = layout->host_of[rank], at_fault = 0, kept = 0;
    struct link_cause cause = {.example = with_direction(search, mildest)};
    cause.side = cause.example.link.from == rank ? SIDE_SENDER : SIDE_RECEIVER;
    const struct link_tally *tally = &search->ranks[rank].tallies[cause.example.link.same_node][cause.side];
    cause.spares_some = tally->suspects < tally->links;
    struct slow_link other;
    cause.in_both_classes =
        is_slow_with(search, &cause.example, cause.side,
                     cause.example.link.same_node ? CIRCLE_OTHER_HOSTS : CIRCLE_OWN_HOST, &other);
    survey->blamed[rank] = true;
    blame_siblings(search, &cause);
    for (int lane = 0; lane < layout_host_size(layout, host); lane++)
        at_fault += survey->blamed[layout_rank(layout, host, lane)];
    cause.scope = at_fault == layout_host_size(layout, host) ? CAUSE_HOST : CAUSE_RANK;
    bool stands_for_host = cause.scope == CAUSE_HOST || !cause.example.link.same_node;
    for (int lane = 0; lane < layout_host_size(layout, host); lane++) {
        int member = layout_rank(layout, host, lane);
        if (stands_for_host ? survey->blamed[member] : member == rank)
            rank_list_add(&cause.ranks, member);
    }
    for (const struct link_cause *known = survey->causes; known < survey->causes + survey->cause_count;
         known++) {
        const int *ranks = known->ranks.ranks;
        bool is_replaced = known->scope < CAUSE_RANK ? survey->blamed[ranks[0]] || survey->blamed[ranks[1]]
                                                     : stands_for_host && layout->host_of[ranks[0]] == host;
        if (!is_replaced)
            survey->causes[kept++] = *known;
    }
    survey->cause_count = kept;
    add_cause(search, &cause);
}

static bool blame_ends(struct cause_search *search, const struct slow_link *fault, enum circle circle)
{
    bool found = false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct slow_link mildest;
        if (!search->survey->blamed[end_of(&fault->link, side)] &&
            is_slow_with(search, fault, side, circle, &mildest)) {
            blame(search, &mildest, side);
            found = true;
        }
    }
    return found;
}

enum link_state search_pursue(struct cause_search *search, int from, int to)
{
    struct slow_link fault = test(search, from, to, NULL);
    enum link_state outcome = search_judge(search, &fault.link);
    if (outcome == LINK_SLOW && !is_late(search))
        outcome = confirm(search, &fault);
    if (outcome != LINK_SLOW)
        return outcome;
    struct link_cause cause = {.scope = CAUSE_LINK, .example = fault = with_direction(search, &fault)};

    /* Without a third host, only a host's own links can tell which of the two is at fault. */
    bool same_node = fault.link.same_node, has_third = search->survey->layout->hosts > 2;
    if (blame_ends(search, &fault, !same_node && has_third ? CIRCLE_OTHER_HOSTS : CIRCLE_OWN_HOST))
        return LINK_SLOW;
    if (!same_node && is_slow_between_hosts(search, &fault))
        cause.scope = CAUSE_HOST_PAIR;
    else if (!same_node && !has_third && blame_ends(search, &fault, CIRCLE_PARTNERS_HOST))
        return LINK_SLOW;

    if (!is_late(search)) {
        search->tester->measure(search->tester->context, NULL, 0, PAUSE_SECONDS);
        outcome = confirm(search, &cause.example);
    }
    if (outcome == LINK_SLOW) {
        rank_list_add(&cause.ranks, fault.link.from);
        rank_list_add(&cause.ranks, fault.link.to);
        add_cause(search, &cause);
    }
    return outcome;
}

/* How many slow links, or slow pairs of hosts, like this one have that end of it in common. */
static int causes_at(const struct link_survey *survey, const struct link_cause *like, enum side side)
{
    const int *host_of = survey->layout->host_of;
    int rank = end_of(&like->example.link, side), count = 0;
    for (const struct link_cause *cause = survey->causes; cause < survey->causes + survey->cause_count;
         cause++) {
        if (cause->scope != like->scope || cause->example.link.same_node != like->example.link.same_node)
            continue;
        for (const int *end = cause->ranks.ranks; end < cause->ranks.ranks + SIDE_COUNT; end++)
            count += like->scope == CAUSE_LINK ? *end == rank : host_of[*end] == host_of[rank];
    }
    return count;
}

/* The links of that end that are known or thought to be slow. */
static int evidence_against(const struct cause_search *search, const struct link_cause *cause, enum side side)
{
    const struct link *link = &cause->example.link;
    const struct link_tally *tallies = search->ranks[end_of(link, side)].tallies[link->same_node];
    return tallies[SIDE_SENDER].suspects + tallies[SIDE_RECEIVER].suspects +
           SIDE_COUNT * causes_at(search->survey, cause, side);
}

/* Behind a slow switch, a few hosts are slow with many. So the end with more slow links is taken. */
void search_merge(struct cause_search *search)
{
    struct link_survey *survey = search->survey;
    const struct layout *layout = survey->layout;
    for (int i = 0; i < survey->cause_count; i++) {
        if (survey->causes[i].scope >= CAUSE_RANK)
            continue;
        const struct link_cause cause = survey->causes[i];
        int lead =
            evidence_against(search, &cause, SIDE_SENDER) - evidence_against(search, &cause, SIDE_RECEIVER);
        enum side side = lead > 0 ? SIDE_SENDER : SIDE_RECEIVER;
        if (lead == 0 || causes_at(survey, &cause, side) < LINKS_TO_BLAME_AN_END)
            continue;
        int host = layout->host_of[end_of(&cause.example.link, side)];
        for (int lane = 0; lane < layout_host_size(layout, host) && cause.scope == CAUSE_HOST_PAIR; lane++)
            survey->blamed[layout_rank(layout, host, lane)] = true;
        blame(search, &cause.example, side);
        i = -1; /* the causes have moved up */
    }
}

/* With the link taken in the direction of the cause's example. */
static bool covers(const struct link_survey *survey, const struct link_cause *cause, int from, int to)
{
    const int *host_of = survey->layout->host_of;
    const struct link *example = &cause->example.link;
    if (cause->scope == CAUSE_LINK)
        return example->from == from && example->to == to;
    if (cause->scope == CAUSE_HOST_PAIR)
        return host_of[example->from] == host_of[from] && host_of[example->to] == host_of[to];
    int rank = cause->side == SIDE_SENDER ? from : to, named = end_of(example, cause->side);
    if (!cause->in_both_classes && (host_of[from] == host_of[to]) != example->same_node)
        return false;
    if (cause->scope == CAUSE_RANK && example->same_node)
        return rank == named;
    return survey->blamed[rank] && host_of[rank] == host_of[named];
}

bool survey_explains(const struct link_survey *survey, int from, int to)
{
    bool explains = survey->blamed[from] || survey->blamed[to];
    for (int i = 0; i < survey->cause_count && !explains; i++) {
        const struct link_cause *cause = &survey->causes[i];
        explains =
            cause->scope < CAUSE_RANK && (covers(survey, cause, from, to) || covers(survey, cause, to, from));
    }
    return explains;
}

bool survey_names(const struct link_survey *survey, const struct link *link)
{
    int from = link->from, to = link->to;
    bool names = false;
    for (int i = 0; i < survey->cause_count && !names; i++) {
        const struct link_cause *cause = &survey->causes[i];
        bool is_example = cause->example.link.from == from && cause->example.link.to == to;
        if (cause->spares_some && !is_example && link_suspicion(survey, link) <= 1)
            continue;
        bool names_both = cause->example.slow_back || !cause->example.has_direction;
        names = covers(survey, cause, from, to) || (names_both && covers(survey, cause, to, from));
    }
    return names;
}
