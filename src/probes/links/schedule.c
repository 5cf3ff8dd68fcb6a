#include "probes/links/schedule.h"

#include "base/random.h"
#include "probes/network/probes.h"

#include <math.h>
#include <stdlib.h>

/* A step sends the large message about 50 times, which then fits at 5 GB/s. */
#define LARGE_BYTES_PER_STEP_SECOND 1e8

enum { FULL_LARGE_BYTES = 127401984, LEAST_LARGE_BYTES = 256 << 10, SEED = 1994 };

/* The opening: enough partners to tell a bad adapter from a bad link. */
enum { OPENING_SAME_LANE = 3, OPENING_CROSS_LANE = 2, OPENING_WITHIN = 1 };

static bool are_neighbours(const struct geometry *geometry, int a, int b)
{
    int p[3], q[3];
    geometry_position(geometry, a, p);
    geometry_position(geometry, b, q);
    return abs(p[0] - q[0]) <= 1 && abs(p[1] - q[1]) <= 1 && abs(p[2] - q[2]) <= 1;
}

/* Each direction gives two rounds. Along its first axis, ranks at even places look one way and those at odd
   places the other. */
static int neighbour_in_round(const struct geometry *geometry, int round, int rank)
{
    const int *direction = grid_directions[round / 2];
    int first_axis = direction[0] ? 0 : direction[1] ? 1 : 2, position[3];
    geometry_position(geometry, rank, position);
    int sign = (position[first_axis] + round) % 2 ? -1 : 1;
    for (int axis = 0; axis < 3; axis++)
        position[axis] += sign * direction[axis];
    int partner = geometry_rank_at(geometry, position);
    return partner < 0 ? NO_PARTNER : partner;
}

/* The circle method: the players on a circle of odd length pair off across it, and the one at the pivot meets
   the player left over, if there is one. `pair` numbers the round's pairs. */
static int opponent(const struct tournament *tournament, int64_t round, int player, int *pair)
{
    int circle = tournament->rounds, pivot = (int)(round * tournament->stride % circle);
    *pair = 0;
    if (player == circle)
        return pivot;
    if (player == pivot)
        return tournament->players > circle ? circle : NO_PARTNER;
    int ahead = (player - pivot + circle) % circle;
    *pair = ahead < circle - ahead ? ahead : circle - ahead;
    return (pivot - ahead + circle) % circle;
}

/* The lanes play the tournament of the hosts from different places, and so finish it in this many rounds. */
static int lane_spacing(const struct schedule *schedule)
{
    return (schedule->of_hosts.rounds + schedule->layout->lanes - 1) / schedule->layout->lanes;
}

static int partner_in_round(const struct schedule *schedule, enum round_kind kind, int64_t round, int rank)
{
    const struct layout *layout = schedule->layout;
    int host = layout->host_of[rank], lane = layout->lane_of[rank], pair;
    if (kind == ROUND_NEIGHBOURS)
        return neighbour_in_round(&schedule->geometry, (int)round, rank);
    if (kind == ROUND_SERIAL) {
        int pairs = layout->ranks / 2, partner = opponent(&schedule->of_ranks, round / pairs, rank, &pair);
        return pair == round % pairs + layout->ranks % 2 ? partner : NO_PARTNER;
    }
    if (kind == ROUND_SAME_LANE)
        host = opponent(&schedule->of_hosts, round + (int64_t)lane * lane_spacing(schedule), host, &pair);
    else
        lane = opponent(&schedule->of_lanes, round, lane, &pair);
    if (kind == ROUND_CROSS_LANE) {
        /* Of two lanes, the lower looks ahead by each distance in turn. */
        int lane_rounds = schedule->of_lanes.rounds;
        int ahead = 1 + (int)((round / lane_rounds + round % lane_rounds) % (layout->hosts - 1));
        host = (host + (layout->lane_of[rank] < lane ? ahead : layout->hosts - ahead)) % layout->hosts;
    }
    return host == NO_PARTNER || lane == NO_PARTNER ? NO_PARTNER : layout_rank(layout, host, lane);
}

static int planned_partner(const struct schedule *schedule, int64_t step, int rank)
{
    const struct stage *stage = schedule->stages;
    for (; step >= stage->count; stage++)
        step -= stage->count;
    return partner_in_round(schedule, stage->kind, stage->first + step, rank);
}

int schedule_partner(const struct schedule *schedule, int64_t step, int rank)
{
    int partner = planned_partner(schedule, step, rank);
    if (partner == NO_PARTNER || schedule->neighbour_rounds == 0 || step < schedule->opening_steps)
        return partner;
    if (step >= schedule->opening_steps + schedule->neighbour_rounds)
        return are_neighbours(&schedule->geometry, rank, partner) ? NO_PARTNER : partner;
    for (int64_t earlier = 0; earlier < schedule->opening_steps; earlier++)
        if (planned_partner(schedule, earlier, rank) == partner)
            return NO_PARTNER;
    return partner;
}

static int common_divisor(int a, int b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static struct tournament tournament_of(int players)
{
    if (players < 2)
        return (struct tournament){.players = players};
    int rounds = players - 1 + players % 2, stride = 1 + (int)(random_mix(SEED) % rounds);
    /* So that stepping by it visits every round once. */
    while (common_divisor(stride, rounds) != 1)
        stride++;
    return (struct tournament){players, rounds, stride};
}

/* Adds the rounds of a kind that come before round `until` and are not yet planned. */
static void add_stage(struct schedule *plan, enum round_kind kind, int64_t until)
{
    int64_t ranks = plan->layout->ranks, first = 0;
    const int64_t rounds[ROUND_KINDS] = {[ROUND_SAME_LANE] = plan->of_hosts.rounds,
                                         [ROUND_CROSS_LANE] =
                                             (int64_t)plan->of_lanes.rounds * (plan->layout->hosts - 1),
                                         [ROUND_WITHIN] = plan->of_lanes.rounds,
                                         [ROUND_NEIGHBOURS] = plan->neighbour_rounds,
                                         [ROUND_SERIAL] = plan->of_ranks.rounds * (ranks / 2)};
    for (int i = 0; i < plan->stage_count; i++)
        first += plan->stages[i].kind == kind ? plan->stages[i].count : 0;
    int64_t count = (until < rounds[kind] ? until : rounds[kind]) - first;
    if (count > 0) {
        plan->stages[plan->stage_count++] = (struct stage){kind, first, count};
        plan->steps += count;
    }
}

/* Every rank's adapter, the solver's neighbours, every two hosts, and then all other pairs. */
static void add_all_pairs(struct schedule *plan)
{
    if (plan->layout->hosts > 1) {
        add_stage(plan, ROUND_SAME_LANE, OPENING_SAME_LANE);
        add_stage(plan, ROUND_CROSS_LANE, OPENING_CROSS_LANE);
        add_stage(plan, ROUND_WITHIN, OPENING_WITHIN);
    }
    plan->opening_steps = plan->steps;
    add_stage(plan, ROUND_NEIGHBOURS, INT64_MAX);
    add_stage(plan, ROUND_SAME_LANE, lane_spacing(plan));
    plan->host_pair_steps = plan->steps;
    add_stage(plan, ROUND_WITHIN, INT64_MAX);
    add_stage(plan, ROUND_SAME_LANE, INT64_MAX);
    add_stage(plan, ROUND_CROSS_LANE, INT64_MAX);
}

static size_t large_bytes_for(double step_seconds)
{
    double bytes = LARGE_BYTES_PER_STEP_SECOND * step_seconds;
    return bytes >= FULL_LARGE_BYTES ? FULL_LARGE_BYTES
                                     : (size_t)exp2(floor(log2(fmax(bytes, LEAST_LARGE_BYTES))));
}

struct schedule schedule_plan(const struct layout *layout, const int grid[3], enum pairing pairing,
                              double seconds)
{
    struct schedule plan = {.layout = layout,
                            .geometry = {.grid = {grid[0], grid[1], grid[2]}},
                            .of_hosts = tournament_of(layout->hosts),
                            .of_lanes = tournament_of(layout->lanes),
                            .of_ranks = tournament_of(layout->ranks),
                            .stores_all = layout->ranks <= MAX_STORED_RANKS};
    double affordable_steps = fmax(1, floor(seconds / LEAST_STEP_SECONDS));
    double all_rounds = plan.of_hosts.rounds + (double)plan.of_lanes.rounds * layout->hosts;
    if (pairing == PAIRING_NEIGHBOURS ||
        (pairing == PAIRING_ALL && all_rounds > fmax(affordable_steps, 2 * DIRECTIONS)))
        plan.neighbour_rounds = 2 * DIRECTIONS;
    if (pairing == PAIRING_ALL) {
        add_all_pairs(&plan);
    } else {
        add_stage(&plan, pairing == PAIRING_SERIAL ? ROUND_SERIAL : ROUND_NEIGHBOURS, INT64_MAX);
        plan.host_pair_steps = plan.steps;
    }
    plan.owed_steps = layout->ranks <= MAX_PRINTED_RANKS ? plan.steps : plan.opening_steps;
    plan.sure_steps = (int64_t)fmin((double)plan.steps, affordable_steps);
    plan.large_bytes = large_bytes_for(seconds / (double)plan.sure_steps);
    return plan;
}
