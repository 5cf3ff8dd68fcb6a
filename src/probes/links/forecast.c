#include "probes/links/forecast.h"

#include "probes/links/schedule.h"

#include <math.h>
#include <string.h>

/* Hosts differ little in what they reach, so a large job follows only some of them through its schedule. */
#define FOLLOWED_STEPS 4e6

static struct link_reach reach_of(const struct schedule *schedule, double step_count)
{
    const struct layout *layout = schedule->layout;
    int64_t steps = (int64_t)fmin(fmax(step_count, (double)schedule->owed_steps), (double)schedule->steps);
    if (steps == schedule->steps && schedule->stages[0].kind != ROUND_NEIGHBOURS)
        return (struct link_reach){1, 1, 1};
    if (schedule->stages[0].kind == ROUND_SERIAL && (double)steps * layout->ranks > FOLLOWED_STEPS) {
        /* Too few ranks take part for a sample of hosts, and a large job's pairs are close to random. */
        double pairs = (double)steps / (double)schedule->steps;
        return (struct link_reach){pairs, 1 - pow(1 - pairs, (double)layout->lanes * layout->lanes),
                                   layout->hosts == 1 ? 1 : fmin(1, 2.0 * (double)steps / layout->ranks)};
    }
    int followed = (int)fmin(layout->hosts, ceil(FOLLOWED_STEPS / (double)steps / layout->lanes));
    bool *met = memory_allocate(layout->hosts, sizeof *met);
    double ranks = 0, pairs = 0, host_pairs = 0, reaching_out = 0;
    for (int64_t i = 0; i < followed; i++) {
        int host = (int)((2 * i + 1) * layout->hosts / (2 * (int64_t)followed));
        memset(met, 0, layout->hosts * sizeof *met);
        for (int lane = 0; lane < layout_host_size(layout, host); lane++) {
            bool reaches_out = false;
            for (int64_t step = 0; step < steps; step++) {
                int partner = schedule_partner(schedule, step, layout_rank(layout, host, lane));
                pairs += partner != NO_PARTNER;
                if (partner == NO_PARTNER || layout->host_of[partner] == host)
                    continue;
                host_pairs += !met[layout->host_of[partner]];
                met[layout->host_of[partner]] = reaches_out = true;
            }
            reaching_out += reaches_out;
            ranks++;
        }
    }
    memory_free(met);
    struct link_reach reach = {pairs / ranks / (layout->ranks - 1), 1, 1};
    if (layout->hosts > 1) {
        reach.host_pairs = host_pairs / followed / (layout->hosts - 1);
        reach.ranks = reaching_out / ranks;
    }
    return reach;
}

struct link_forecast link_forecast_of(const int grid[3], int hosts, enum pairing pairing, int kinds,
                                      double seconds)
{
    struct layout layout = layout_create_even(grid[0] * grid[1] * grid[2], hosts);
    double step_cost = LEAST_STEP_SECONDS / FIRST_PASS_SHARE * kinds;
    struct schedule schedule = schedule_plan(&layout, grid, pairing, FIRST_PASS_SHARE * seconds / kinds);
    struct link_forecast forecast = {
        .ranks = layout.ranks,
        .hosts = layout.hosts,
        .seconds = seconds,
        .least = reach_of(&schedule, (double)schedule.sure_steps),
        .most = reach_of(&schedule, (double)schedule.sure_steps / HURRIED_STEP_SHARE),
        .all_pairs_seconds = ceil(step_cost * (double)schedule.steps),
        .host_pairs_seconds = ceil(step_cost * (double)schedule.host_pair_steps)};
    layout_destroy(&layout);
    return forecast;
}

double coverage_percent(double share)
{
    return share < 1 ? fmin(100 * share, 99.9) : 100;
}
