#include "probes/network/plan.h"

#include <math.h>

struct net_plan net_plan_of(const struct net_session *session, int hosts, const double seconds[PART_COUNT])
{
    const int *grid = session->settings.geometry.grid;
    struct net_plan plan = {.ranks = grid[0] * grid[1] * grid[2], .hosts = hosts, .session = session};
    for (enum net_part part = 0; part < PART_COUNT; part++) {
        plan.is_left_out[part] = seconds[part] > 0 && plan.ranks < net_part_least_ranks(part);
        plan.part_seconds[part] = plan.is_left_out[part] ? 0 : seconds[part];
        plan.seconds += plan.part_seconds[part];
    }
    if (plan.part_seconds[PART_P2P] > 0)
        plan.links =
            link_forecast_of(grid, hosts, session->settings.pairing, session->kind_count, seconds[PART_P2P]);
    return plan;
}

void net_plan_print(FILE *stream, const struct net_plan *plan)
{
    const struct net_session *session = plan->session;
    fprintf(stream, "Network measurements on %d rank%s and %d host%s, with %s%s buffers\n", plan->ranks,
            plural(plan->ranks), plan->hosts, plural(plan->hosts), session->kind_count > 1 ? "host and " : "",
            net_session_has_gpu_buffers(session) ? "GPU" : "host");
    for (enum net_part part = 0; part < PART_COUNT; part++) {
        if (plan->is_left_out[part])
            fprintf(stream, "  %-12s left out: it needs two or more ranks\n", net_part_name(part));
        else if (plan->part_seconds[part] > 0)
            fprintf(stream, "  %-12s %8s s\n", net_part_name(part),
                    figure_fixed(plan->part_seconds[part], 2).text);
    }
    fprintf(stream, "  %-12s %8s s, or less where the samples agree early. See --net-time\n", "in all",
            figure_fixed(plan->seconds, 2).text);
    double link_seconds = plan->part_seconds[PART_P2P];
    if (link_seconds == 0)
        return;
    link_forecast_print(stream, &plan->links);
    if (link_seconds < plan->seconds && plan->links.all_pairs_seconds > ceil(link_seconds))
        fprintf(stream,
                "  These seconds are for p2p alone, which gets %.0f%% of --net-time beside the other parts\n",
                100 * link_seconds / plan->seconds);
}

json_t *net_plan_sections(const struct net_plan *plan)
{
    json_t *sections = json_object(), *section = tree_put_object(sections, "net_plan");
    tree_put_integer(section, "ranks", plan->ranks);
    tree_put_integer(section, "hosts", plan->hosts);
    tree_put_real(section, "seconds", plan->seconds);
    json_t *parts = tree_put_object(section, "part_seconds");
    for (enum net_part part = 0; part < PART_COUNT; part++)
        if (plan->part_seconds[part] > 0)
            tree_put_real(parts, net_part_name(part), plan->part_seconds[part]);
    if (plan->part_seconds[PART_P2P] > 0)
        link_forecast_store(sections, &plan->links);
    return sections;
}
