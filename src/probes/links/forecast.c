#include "probes/links/forecast.h"

#include "base/figures.h"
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

static void print_range(FILE *stream, double least, double most, const char *what)
{
    fprintf(stream, "  %.3g%%", coverage_percent(least));
    if (most > least)
        fprintf(stream, " to %.3g%%", coverage_percent(most));
    fprintf(stream, " of %s", what);
}

void link_forecast_print(FILE *stream, const struct link_forecast *forecast)
{
    const struct link_reach *least = &forecast->least, *most = &forecast->most;
    fprintf(stream, "Link coverage in %s s, forecast for %d ranks on %d host%s:\n",
            figure_fixed(forecast->seconds, 2).text, forecast->ranks, forecast->hosts,
            plural(forecast->hosts));
    if (forecast->hosts > 1) {
        print_range(stream, least->ranks, most->ranks, "the ranks meet another host\n");
        print_range(stream, least->host_pairs, most->host_pairs, "the pairs of hosts");
        if (least->host_pairs < 1 && forecast->host_pairs_seconds > ceil(forecast->seconds))
            fprintf(stream, "; all would take up to %.0f s", forecast->host_pairs_seconds);
        fputc('\n', stream);
    }
    print_range(stream, least->pairs, most->pairs, "the pairs of ranks");
    if (least->pairs < 1 && forecast->all_pairs_seconds > ceil(forecast->seconds))
        fprintf(stream, "; all would take up to %.0f s", forecast->all_pairs_seconds);
    fputc('\n', stream);
}

static void put_reach(json_t *shares, const struct link_reach *reach)
{
    tree_put_real(shares, "pairs", reach->pairs);
    tree_put_real(shares, "host_pairs", reach->host_pairs);
    tree_put_real(shares, "ranks", reach->ranks);
}

void link_forecast_store(json_t *sections, const struct link_forecast *forecast)
{
    json_t *section = tree_put_object(sections, "link_forecast");
    tree_put_integer(section, "ranks", forecast->ranks);
    tree_put_integer(section, "hosts", forecast->hosts);
    tree_put_real(section, "seconds", forecast->seconds);
    put_reach(tree_put_object(section, "least"), &forecast->least);
    put_reach(tree_put_object(section, "most"), &forecast->most);
    tree_put_real(section, "all_pairs_seconds", forecast->all_pairs_seconds);
    tree_put_real(section, "host_pairs_seconds", forecast->host_pairs_seconds);
}
