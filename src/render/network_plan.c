/* What the network's probes would do, for a dry run. */
#include "render/network.h"

#include "base/figures.h"
#include "probes/links/forecast.h"

#include <math.h>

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

static double seconds_of(const struct network_plan *plan, enum probe_name probe)
{
    return plan->ranks < probes[probe].least_ranks ? 0 : plan->seconds[probe];
}

static double total_seconds(const struct network_plan *plan)
{
    double seconds = 0;
    for (enum probe_name probe = 0; probe < PROBE_COUNT; probe++)
        seconds += seconds_of(plan, probe);
    return seconds;
}

void network_plan_print(FILE *stream, const struct network_plan *plan)
{
    fprintf(stream, "Network measurements on %d rank%s and %d host%s, with %s%s buffers\n", plan->ranks,
            plural(plan->ranks), plan->hosts, plural(plan->hosts),
            plan->network->kind_count > 1 ? "host and " : "",
            network_has_gpu_buffers(plan->network) ? "GPU" : "host");
    for (enum probe_name probe = 0; probe < PROBE_COUNT; probe++) {
        if (seconds_of(plan, probe) > 0)
            fprintf(stream, "  %-12s %8s s\n", probes[probe].name,
                    figure_fixed(plan->seconds[probe], 2).text);
        else if (plan->seconds[probe] > 0)
            fprintf(stream, "  %-12s left out: it needs two or more ranks\n", probes[probe].name);
    }
    double seconds = total_seconds(plan);
    fprintf(stream, "  %-12s %8s s, or less where the samples agree early. See --net-time\n", "in all",
            figure_fixed(seconds, 2).text);
    const struct link_forecast *links = tables_find(plan->tables, &link_forecast_schema).rows;
    if (!links)
        return;
    link_forecast_print(stream, links);
    if (links->seconds < seconds && links->all_pairs_seconds > ceil(links->seconds))
        fprintf(stream,
                "  These seconds are for p2p alone, which gets %.0f%% of --net-time beside the other parts\n",
                100 * links->seconds / seconds);
}

json_t *network_plan_json(const struct network_plan *plan)
{
    json_t *parts = json_object();
    for (enum probe_name probe = 0; probe < PROBE_COUNT; probe++)
        if (seconds_of(plan, probe) > 0)
            tree_put_real(parts, probes[probe].name, plan->seconds[probe]);
    return json_pack("{s{si si sf so}}", "net_plan", "ranks", plan->ranks, "hosts", plan->hosts, "seconds",
                     total_seconds(plan), "part_seconds", parts);
}
