/* The check's plan and verdicts, on the terminal and as JSON. */
#include "check/check.h"
#include "render/network.h"

#include "base/figures.h"
#include "render/hpcg/report.h"
#include "render/text.h"
#include "results/reader.h"

#include <math.h>
#include <string.h>

enum { PRINTED_NODES = 64, PRINTED_CAUSES = 8, PRINTED_PASSED_NODES = 16 };

static const struct {
    const char *name, *title, *why_left_out;
} steps[STEP_COUNT] = {
    [STEP_DEVICES] = {"devices", .title = "Every device by itself"},
    [STEP_NODE_JOBS] = {"node_jobs", "Every node as one job", "each node has one rank"},
    [STEP_LINKS] = {"links", "Links between nodes", "the job has one node"},
    [STEP_NOISE] = {"noise", .title = "Noise"},
};

const char *step_title(enum step step)
{
    return steps[step].title;
}

static void print_limits(FILE *out, const struct check_plan *plan)
{
    const struct check_request *request = plan->request;
    const struct check_limits *limits = &request->limits;
    const struct planned_run *run = &plan->run;
    fprintf(out, "  Held against  HPCG's checks%s", run->job.ranks > 1 ? "; its peers" : "");
    if (run->is_described ? run->plan.backend->list_devices != NULL : run->resources.info.promised_gbs > 0)
        fputs("; a GPU's promised bandwidth", out);
    if (limits->least_gflops > 0)
        fprintf(out, "; %g GFLOP/s", limits->least_gflops);
    if (limits->least_link_gbs > 0)
        fprintf(out, "; %g GB/s", limits->least_link_gbs);
    if (limits->most_latency_usec > 0)
        fprintf(out, "; %g usec", limits->most_latency_usec);
    fputs(request->baseline_path ? "; its own past\n" : "\n", out);
}

static void print_plan(FILE *out, const struct check_plan *plan)
{
    const struct planned_run *run = &plan->run;
    const int *size = run->plan.geometry.local;
    fprintf(out, "Plan\n  Job           %d rank%s on %d node%s%s\n", run->job.ranks, plural(run->job.ranks),
            plan->hosts, plural(plan->hosts), run->is_described ? ", as described" : "");
    fprintf(out, "  Local size    %d x %d x %d (%s)\n", size[0], size[1], size[2], plan->size_source);
    fprintf(out, "  Back end      %s (%s)\n", run->plan.backend->name, run->resources.choice.reason.text);
    fprintf(out, "  Memory        %.3f GB per rank predicted, of %.3f GB\n", 1e-9 * run->plan.bytes_per_rank,
            1e-9 * run->least_memory_bytes);
    print_limits(out, plan);
    fprintf(out, "  Time          about %g s, after the launch\n", plan->request->seconds);
    for (enum step step = 0; step < STEP_COUNT; step++)
        if (plan->step_seconds[step] > 0)
            fprintf(out, "    %-24s%.1f s\n", steps[step].title, plan->step_seconds[step]);
        else
            fprintf(out, "    %-24sdoes not apply: %s\n", steps[step].title, steps[step].why_left_out);
    if (plan->step_seconds[STEP_LINKS] > 0)
        link_forecast_print(out, &plan->links);
}

void check_plan_announce(const struct check_plan *plan)
{
    if (comm_rank() == 0) {
        struct provenance build = provenance_of_build();
        printf("rochpcg %s (commit %s), health check\n", build.version, build.commit);
        print_plan(stdout, plan);
        fflush(stdout);
        warnings_print(&plan->run.warnings);
    }
    if (!plan->run.is_described)
        resources_print_placement(&plan->run.resources);
}

static void store_check(json_t *root, const struct check_plan *plan, const struct check_result *result,
                        const struct nodes *nodes)
{
    struct check_summary summary = {plan->request->seconds, result ? result->seconds : NAN,
                                    plan->request->limits, .cut_short = result ? result->cut_short : NULL};
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        summary.tally[verdict] = nodes ? nodes->tally[verdict] : -1;
    table_store(&(struct table){&check_schema, 1, &summary}, root);
    if (!result_at(root, "check.limits"))
        tree_put_object(result_at(root, "check"), "limits");
    struct check_step rows[STEP_COUNT];
    for (enum step step = 0; step < STEP_COUNT; step++)
        rows[step] =
            (struct check_step){step, plan->step_seconds[step], result ? result->step_seconds[step] : NAN,
                                !result                          ? -1
                                : plan->step_seconds[step] == 0  ? STEP_NOT_APPLICABLE
                                : result->step_seconds[step] > 0 ? STEP_DONE
                                                                 : STEP_UNFINISHED};
    table_store(&(struct table){&check_step_schema, STEP_COUNT, rows}, root);
    if (plan->step_seconds[STEP_LINKS] > 0)
        table_store(&(struct table){&link_forecast_schema, 1, (void *)&plan->links}, root);
}

json_t *check_plan_json(const struct check_plan *plan, const struct provenance *provenance)
{
    json_t *root = run_json(
        &(struct run){.record = {provenance, .rank_count = plan->run.job.ranks}, .plan = &plan->run.plan});
    store_check(root, plan, NULL, NULL);
    return root;
}

static void fill_cause(json_t *entry, const struct cause *cause)
{
    tree_put_text(entry, "kind", cause->kind);
    tree_put_text(entry, "text", cause->text.text);
    json_t *ranks = tree_put_array(entry, "ranks");
    if (cause->rank >= 0)
        json_array_append_new(ranks, json_integer(cause->rank));
    if (!cause->unit)
        return;
    tree_put_real(entry, "figure", cause->figure);
    tree_put_real(entry, "limit", cause->limit);
    tree_put_text(entry, "unit", cause->unit);
}

json_t *check_json(const struct check_result *result, const struct nodes *nodes)
{
    bool has_devices = result->step_seconds[STEP_DEVICES] > 0;
    struct solo_run solo = solo_run_of(&result->record, &result->plan->run.plan, result->alone,
                                       has_devices ? NULL : result->cut_short);
    json_t *root = solo_json(&solo.run, solo.devices);
    solo_run_free(&solo);
    store_check(root, result->plan, result, nodes);
    struct table rows = {.schema = &node_schema};
    for (const struct node *node = nodes->items; node < nodes->items + nodes->count; node++)
        table_add(&rows, &(struct node_row){node->host, node->verdict, node->rating_gflops, node->rank_count,
                                            node->gpus});
    table_store(&rows, root);
    table_free(&rows);
    for (int index = 0; index < nodes->count; index++) {
        json_t *causes = tree_put_array(json_array_get(result_at(root, "nodes"), index), "causes");
        for (int i = 0; i < nodes->items[index].cause_count; i++)
            fill_cause(tree_append_object(causes), &nodes->items[index].causes[i]);
    }
    return root;
}

static void print_cause(FILE *out, const struct cause *cause)
{
    fprintf(out, "      %s", cause->kind);
    if (cause->unit)
        fprintf(out, " (%.4g %s, limit %.4g)", cause->figure, cause->unit, cause->limit);
    fprintf(out, ": %s\n", printable(cause->text.text).text);
}

static void print_node(FILE *out, const struct node *node)
{
    fprintf(out, "  %-9s %10s  %s\n", verdict_names[node->verdict],
            isfinite(node->rating_gflops) ? figure_fixed(node->rating_gflops, 4).text : "-",
            printable(node->host).text);
    for (int i = 0; i < node->cause_count && i < PRINTED_CAUSES; i++)
        print_cause(out, &node->causes[i]);
    if (node->cause_count > PRINTED_CAUSES)
        fprintf(out, "      ... and %d more causes\n", node->cause_count - PRINTED_CAUSES);
}

static bool is_cause_of_a_node(const struct nodes *nodes, const char *kind)
{
    for (const struct node *node = nodes->items; node < nodes->items + nodes->count; node++)
        for (int i = 0; i < node->cause_count; i++)
            if (strcmp(node->causes[i].kind, kind) == 0)
                return true;
    return false;
}

/* Those that the list of nodes has not told. */
static void print_other_findings(FILE *out, const struct findings *all, const struct nodes *nodes)
{
    struct findings others = {.items = memory_allocate(all->count, sizeof *all->items)};
    for (int i = 0; i < all->count; i++)
        if (!is_cause_of_a_node(nodes, all->items[i].kind))
            others.items[others.count++] = all->items[i];
    findings_print(out, &others);
    memory_free(others.items);
}

void check_print(FILE *out, const struct check_result *result, const struct nodes *nodes)
{
    int shown = nodes->count - nodes->tally[VERDICT_PASSED];
    shown = nodes->tally[VERDICT_PASSED] <= PRINTED_PASSED_NODES ? nodes->count : shown;
    shown = shown < PRINTED_NODES ? shown : PRINTED_NODES;
    fputc('\n', out);
    if (shown > 0)
        fprintf(out, "Nodes, failed first\n  %-9s %10s  %s\n", "verdict", "GFLOP/s", "host");
    for (int i = 0; i < shown; i++)
        print_node(out, &nodes->items[i]);
    if (shown > 0 && shown < nodes->count)
        fprintf(out, "  ... and %d more, which the JSON and the page list\n", nodes->count - shown);
    if (shown > 0)
        fputc('\n', out);
    print_other_findings(out, &result->record.findings, nodes);
    if (result->cut_short)
        fprintf(out, "The check was cut short: %s.\n", printable(result->cut_short).text);
    fprintf(out, "Check: %d failed, %d untested and %d passed, of %d node%s%s, in %.0f s.\n",
            nodes->tally[VERDICT_FAILED], nodes->tally[VERDICT_UNTESTED], nodes->tally[VERDICT_PASSED],
            nodes->count, plural(nodes->count),
            result->plan->run.plan.backend->vendor == GPU_VENDOR_EMULATED ? " with emulated GPUs" : "",
            result->seconds);
    fflush(out);
}
