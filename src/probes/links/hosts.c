#include "probes/links/links.h"

#include "judge/judge.h"

#include <math.h>

/* Of two partners, one of them bad, this gives the good one. NaN for none. */
static struct link_costs lower_median(const struct link_costs *costs, int count)
{
    struct link_costs median = {{NAN, NAN, NAN}};
    if (count == 0)
        return median;
    double *values = memory_allocate(count, sizeof *values);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        for (int i = 0; i < count; i++)
            values[i] = costs[i].of[figure];
        sort_ascending(values, count);
        median.of[figure] = values[(count - 1) / 2];
    }
    memory_free(values);
    return median;
}

static struct link_tally tally_of(const struct link_survey *survey, struct own_links own, bool same_node,
                                  enum side side, struct link_costs *room)
{
    struct link_tally tally = {0};
    struct link_costs *proven = room + own.count;
    for (const struct link *link = own.links[side]; link < own.links[side] + own.count; link++) {
        int rank = side == SIDE_SENDER ? link->from : link->to, partner = link->from + link->to - rank;
        if (link->same_node != same_node || (survey->blamed[partner] && !survey->blamed[rank]))
            continue;
        proven[tally.links] = link_proven_costs(link);
        room[tally.links++] = link_costs_of(link);
        double suspicion = link_suspicion(survey, link);
        tally.suspects += suspicion > 1;
        tally.spoilt += suspicion > 1 && suspicion < PROVEN_SUSPICION;
    }
    tally.median = lower_median(room, tally.links);
    tally.proven = lower_median(proven, tally.links);
    return tally;
}

struct rank_links rank_links_of(const struct link_survey *survey, struct own_links own)
{
    struct rank_links rank = {0};
    struct link_costs *room = memory_allocate(2 * (size_t)own.count, sizeof *room);
    for (int same_node = 0; same_node < 2; same_node++)
        for (int side = 0; side < SIDE_COUNT; side++)
            rank.tallies[same_node][side] = tally_of(survey, own, same_node, side, room);
    memory_free(room);
    for (int i = 0; i < own.count; i++) {
        const struct link *link = &own.links[SIDE_SENDER][i];
        struct link_costs costs = link_costs_of(link), typical = survey->classes[link->same_node].typical;
        double closeness = 1;
        for (int figure = FIGURE_ONE_WAY; figure < FIGURE_COUNT; figure++)
            closeness *= fmin(costs.of[figure] / typical.of[figure], typical.of[figure] / costs.of[figure]);
        if (closeness > rank.ordinary[link->same_node].closeness) {
            rank.ordinary[link->same_node].closeness = closeness;
            rank.ordinary[link->same_node].to = link->to;
        }
    }
    return rank;
}

/* A bad adapter slows every link, so one sound link each way acquits it. A rank whose links were all
   explained is the partner of a slow one. */
static bool is_judged(const struct link_tally tallies[SIDE_COUNT])
{
    for (const struct link_tally *tally = tallies; tally < tallies + SIDE_COUNT; tally++)
        if (isnan(tally->median.of[0]) || (tally->suspects > 0 && tally->suspects == tally->links))
            return false;
    return true;
}

static void leave_unjudged(struct link_survey *survey, struct host_links_row *host,
                           enum unjudged_reason reason)
{
    survey->unjudged_hosts += host->verdict != LINKS_UNJUDGED;
    host->verdict = LINKS_UNJUDGED;
    host->reason = reason;
}

static void condemn(struct link_survey *survey, struct host_links_row *host, enum link_verdict verdict,
                    struct judgement judgement)
{
    survey->unjudged_hosts -= host->verdict == LINKS_UNJUDGED;
    host->verdict = verdict;
    host->reason = UNJUDGED_NONE;
    host->judgement = judgement;
}

void hosts_judge(struct link_survey *survey, const struct rank_links *ranks)
{
    const struct layout *layout = survey->layout;
    struct host_links_row *hosts = survey->hosts = memory_allocate(layout->hosts, sizeof *hosts);
    for (int rank = 0; rank < layout->ranks; rank++) {
        struct host_links_row *host = &hosts[layout->host_of[rank]];
        const struct link_tally *tallies = ranks[rank].tallies[layout->hosts == 1];
        if (host->rank_count++ == 0)
            *host = (struct host_links_row){.first_rank = rank, .rank_count = 1, .reason = UNJUDGED_NONE};
        bool is_spoilt = tallies[SIDE_SENDER].spoilt + tallies[SIDE_RECEIVER].spoilt > 0;
        if (!takes_part(survey, rank))
            leave_unjudged(survey, host, UNJUDGED_NO_DEVICE);
        else if (!is_judged(tallies))
            leave_unjudged(survey, host, is_spoilt ? UNJUDGED_OTHER_WORK : UNJUDGED_NO_TIME);
    }
    for (const struct link_cause *cause = survey->causes; cause < survey->causes + survey->cause_count;
         cause++) {
        bool is_shared = cause->scope < CAUSE_RANK && !cause->example.link.same_node;
        enum link_verdict verdict = is_shared ? LINKS_SLOW_PAIR : LINKS_SLOW;
        for (int end = 0; end <= is_shared; end++) {
            struct host_links_row *host = &hosts[layout->host_of[cause->ranks.ranks[end]]];
            if (verdict > host->verdict ||
                (verdict == host->verdict && cause->judgement.factor > host->judgement.factor))
                condemn(survey, host, verdict, cause->judgement);
        }
    }
}

static struct link_costs worse_of(struct link_costs one, struct link_costs other)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        one.of[figure] = fmax(one.of[figure], other.of[figure]);
    return one;
}

/* Over a host's ranks, of their own medians. */
struct host_costs {
    struct link_costs sent, received, slowest_rank;
};

static struct host_costs costs_of_host(const struct layout *layout, const struct rank_links *ranks, int host,
                                       bool only_proven)
{
    struct link_costs *sent = memory_allocate(2 * (size_t)layout->lanes, sizeof *sent);
    struct link_costs *received = sent + layout->lanes, slowest = {{NAN, NAN, NAN}};
    int count = 0;
    for (int lane = 0; lane < layout_host_size(layout, host); lane++) {
        const struct link_tally *out = ranks[layout_rank(layout, host, lane)].tallies[false],
                                *in = out + SIDE_RECEIVER;
        if (out->links == 0)
            continue;
        sent[count] = only_proven ? out->proven : out->median;
        slowest = worse_of(slowest, sent[count]);
        received[count++] = only_proven ? in->proven : in->median;
    }
    struct host_costs costs = {lower_median(sent, count), lower_median(received, count), slowest};
    memory_free(sent);
    return costs;
}

/* By the worst of its medians, which is that of its slowest sender or of what it receives. */
static struct judgement judge_by_limit(struct host_costs costs, enum link_figure figure, double limit)
{
    double cost = worse_of(costs.slowest_rank, costs.received).of[figure];
    struct reference reference = {.value = limit > 0 ? limit : NAN};
    return figure == FIGURE_LARGE ? judge(&policies[POLICY_LEAST_LINK_RATE], 1e-3 / cost, reference)
                                  : judge(&policies[POLICY_MOST_LATENCY], cost, reference);
}

void hosts_set_medians(struct link_survey *survey, const struct rank_links *ranks, struct link_limits limits)
{
    const struct layout *layout = survey->layout;
    for (int rank = 0; rank < layout->ranks; rank++)
        survey->hosts[layout->host_of[rank]].links += ranks[rank].tallies[false][SIDE_SENDER].links;
    for (int index = 0; index < layout->hosts; index++) {
        struct host_links_row *host = &survey->hosts[index];
        struct host_costs costs = costs_of_host(layout, ranks, index, false);
        host->sent = link_figures_of(&costs.sent);
        host->received = link_figures_of(&costs.received);
        host->slowest_rank = link_figures_of(&costs.slowest_rank);
        for (int figure = FIGURE_LARGE; figure >= FIGURE_ONE_WAY && host->verdict < LINKS_SLOW_PAIR;
             figure--) {
            double limit = figure == FIGURE_LARGE ? limits.least_gbs : limits.most_latency_usec;
            struct judgement seen = judge_by_limit(costs, figure, limit);
            if (seen.outcome != JUDGED_WORSE)
                continue;
            if (judge_by_limit(costs_of_host(layout, ranks, index, true), figure, limit).outcome ==
                JUDGED_WORSE)
                condemn(survey, host, LINKS_SLOW, seen);
            else
                leave_unjudged(survey, host, UNJUDGED_OTHER_WORK);
        }
    }
}

struct host_matrix host_matrix_plan(const struct link_survey *survey)
{
    int hosts = survey->layout->hosts, per_cell = (hosts + MAX_MATRIX_SIZE - 1) / MAX_MATRIX_SIZE;
    struct host_matrix matrix = {.size = (hosts + per_cell - 1) / per_cell, .hosts_per_cell = per_cell};
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double best = NAN, worst = NAN;
        for (const struct link_class *summary = survey->classes; summary < survey->classes + 2; summary++)
            if (summary->links > 0) {
                best = fmin(best, summary->best.of[figure]);
                worst = fmax(worst, summary->worst.of[figure]);
            }
        matrix.first.of[figure] = best;
        matrix.ratio.of[figure] = fmax(pow(worst / best, 1.0 / (MATRIX_LEVELS - 1)), 1.01);
    }
    return matrix;
}

void host_matrix_enter(const struct link_survey *survey, const struct link *link, uint8_t *row)
{
    const struct host_matrix *matrix = &survey->matrix;
    struct link_costs costs = link_costs_of(link);
    uint8_t *cell = row + survey->layout->host_of[link->to] / matrix->hosts_per_cell;
    for (int figure = 0; figure < FIGURE_COUNT; figure++, cell += matrix->size) {
        double level =
            round(log(costs.of[figure] / matrix->first.of[figure]) / log(matrix->ratio.of[figure]));
        *cell = (uint8_t)fmax(*cell, 1 + fmin(fmax(level, 0), MATRIX_LEVELS - 1));
    }
}

void link_survey_free(struct link_survey *survey)
{
    memory_free(survey->links);
    memory_free(survey->causes);
    memory_free(survey->blamed);
    memory_free(survey->absent);
    memory_free(survey->hosts);
    memory_free(survey->matrix.cells);
}
