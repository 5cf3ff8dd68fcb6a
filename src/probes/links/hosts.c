#include "probes/links/p2p.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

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
        qsort(values, count, sizeof *values, by_value);
        median.of[figure] = values[(count - 1) / 2];
    }
    memory_free(values);
    return median;
}

static struct link_tally tally_of(const struct link_survey *survey, struct own_links own, bool same_node,
                                  enum side side, struct link_costs *room)
{
    struct link_tally tally = {0};
    for (const struct link *link = own.links[side]; link < own.links[side] + own.count; link++) {
        int rank = side == SIDE_SENDER ? link->from : link->to, partner = link->from + link->to - rank;
        if (link->same_node != same_node || (survey->blamed[partner] && !survey->blamed[rank]))
            continue;
        room[tally.links++] = link_costs_of(link);
        tally.suspects += link_suspicion(survey, link) > 1;
    }
    tally.median = lower_median(room, tally.links);
    return tally;
}

struct rank_links rank_links_of(const struct link_survey *survey, struct own_links own)
{
    struct rank_links rank = {0};
    struct link_costs *room = memory_allocate(own.count, sizeof *room);
    for (int same_node = 0; same_node < 2; same_node++)
        for (int side = 0; side < SIDE_COUNT; side++)
            rank.tallies[same_node][side] = tally_of(survey, own, same_node, side, room);
    memory_free(room);
    for (int i = 0; i < own.count; i++) {
        const struct link *link = &own.links[SIDE_SENDER][i];
        struct link_costs costs = link_costs_of(link), typical = survey->classes[link->same_node].typical;
        double closeness = 1;
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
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

static void condemn(struct host_links *host, enum link_verdict verdict, const struct link_cause *cause)
{
    double cost = cause->example.costs.of[cause->figure], limit = cause->limits.of[cause->figure];
    bool is_rate = cause->figure == FIGURE_LARGE;
    host->verdict = verdict;
    host->factor = cause->factor;
    host->figure = is_rate ? 1e-3 / cost : cost;
    host->limit = is_rate ? 1e-3 / limit : limit;
    host->unit = is_rate ? "GB/s" : "usec";
}

void hosts_judge(struct link_survey *survey, const struct rank_links *ranks)
{
    const struct layout *layout = survey->layout;
    struct host_links *hosts = survey->hosts = memory_allocate(layout->hosts, sizeof *hosts);
    for (int rank = 0; rank < layout->ranks; rank++) {
        struct host_links *host = &hosts[layout->host_of[rank]];
        if (host->rank_count++ == 0)
            host->first_rank = rank;
        if (!is_judged(ranks[rank].tallies[layout->hosts == 1]))
            host->verdict = LINKS_UNJUDGED;
    }
    for (const struct link_cause *cause = survey->causes; cause < survey->causes + survey->cause_count;
         cause++) {
        bool is_shared = cause->scope < CAUSE_RANK && !cause->example.link.same_node;
        enum link_verdict verdict = is_shared ? LINKS_SLOW_PAIR : LINKS_SLOW;
        for (int end = 0; end <= is_shared; end++) {
            struct host_links *host = &hosts[layout->host_of[cause->ranks.ranks[end]]];
            if (verdict > host->verdict || (verdict == host->verdict && cause->factor > host->factor))
                condemn(host, verdict, cause);
        }
    }
    for (int host = 0; host < layout->hosts; host++)
        survey->unjudged_hosts += hosts[host].verdict == LINKS_UNJUDGED;
}

static struct link_medians medians_of(struct link_costs costs)
{
    return (struct link_medians){costs.of[FIGURE_SEND], costs.of[FIGURE_ONE_WAY],
                                 1e6 / costs.of[FIGURE_LARGE]};
}

void hosts_set_medians(struct link_survey *survey, const struct rank_links *ranks)
{
    const struct layout *layout = survey->layout;
    struct link_costs *sent = memory_allocate(2 * (size_t)layout->lanes, sizeof *sent);
    struct link_costs *received = sent + layout->lanes;
    for (int index = 0; index < layout->hosts; index++) {
        struct host_links *host = &survey->hosts[index];
        struct link_costs slowest = {{NAN, NAN, NAN}};
        int count = 0;
        for (int lane = 0; lane < host->rank_count; lane++) {
            const struct link_tally *tallies = ranks[layout_rank(layout, index, lane)].tallies[false];
            if (tallies[SIDE_SENDER].links == 0)
                continue;
            host->links += tallies[SIDE_SENDER].links;
            sent[count] = tallies[SIDE_SENDER].median;
            for (int figure = 0; figure < FIGURE_COUNT; figure++)
                slowest.of[figure] = fmax(slowest.of[figure], sent[count].of[figure]);
            received[count++] = tallies[SIDE_RECEIVER].median;
        }
        host->sent = medians_of(lower_median(sent, count));
        host->received = medians_of(lower_median(received, count));
        host->slowest_rank = medians_of(slowest);
    }
    memory_free(sent);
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
    memory_free(survey->hosts);
    memory_free(survey->matrix.cells);
}

void net_verdicts_free(struct net_verdicts *verdicts)
{
    for (struct link_hosts *hosts = verdicts->links; hosts < verdicts->links + 2; hosts++) {
        memory_free(hosts->items);
        memory_free(hosts->host_of_rank);
    }
    memory_free(verdicts->noisy);
    *verdicts = (struct net_verdicts){0};
}
