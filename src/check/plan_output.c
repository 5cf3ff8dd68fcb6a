/* The check's plan, on the terminal and as JSON. */
#include "check/check.h"

#include "render/hpcg/report.h"
#include "render/network.h"

#include <math.h>

static void print_tests(FILE *out, const struct check_plan *plan)
{
    const struct check_limits *limits = &plan->request->limits;
    const struct {
        enum node_test test;
        const char *words;
        double limit; /* that they follow, or 0 */
    } tests[] = {
        {TEST_PEERS, plan->some_lack_peers ? "its peers, where it has any" : "its peers", 0},
        {TEST_PROMISE, "a GPU's promised bandwidth", 0},
        {TEST_GPU_STATE, "what a GPU reports of its state", 0},
        {TEST_GPUS, limits->gpus == 1 ? "GPU" : "GPUs", limits->gpus},
        {TEST_LEAST_RATING, "GFLOP/s", limits->least_gflops},
        {TEST_LEAST_NODE_RATING, "GFLOP/s for a node", limits->least_node_gflops},
        {TEST_LEAST_BANDWIDTH, "GB/s from memory", limits->least_memory_gbs},
        {TEST_LEAST_LINK_RATE, "GB/s", limits->least_link_gbs},
        {TEST_MOST_LATENCY, "usec", limits->most_latency_usec},
        {TEST_PAST, "its own past", 0},
    };
    fputs("  Held against  HPCG's checks", out);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (plan->tests & tests[i].test && tests[i].limit > 0)
            fprintf(out, "; %g %s", tests[i].limit, tests[i].words);
        else if (plan->tests & tests[i].test)
            fprintf(out, "; %s", tests[i].words);
    fputc('\n', out);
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
    print_tests(out, plan);
    fprintf(out, "  Time          about %g s, after the launch\n", plan->request->seconds);
    for (enum step step = 0; step < STEP_COUNT; step++)
        if (plan->step_seconds[step] > 0)
            fprintf(out, "    %-24s%.1f s\n", check_probes[step].title, plan->step_seconds[step]);
        else
            fprintf(out, "    %-24sdoes not apply: %s\n", check_probes[step].title,
                    check_probes[step].why_left_out);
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

struct check_report check_report_of_plan(const struct check_plan *plan)
{
    struct check_report report = {
        {plan->request->seconds, NAN, plan->request->limits, {-1, -1, -1}, .tests = plan->tests},
        .is_emulated = plan->run.plan.backend->vendor == GPU_VENDOR_EMULATED};
    for (enum step step = 0; step < STEP_COUNT; step++)
        report.steps[step] = (struct check_step){step, plan->step_seconds[step], NAN, .outcome = -1};
    return report;
}

json_t *check_plan_json(const struct check_plan *plan, const struct provenance *provenance)
{
    json_t *root = run_json(
        &(struct run){.record = {provenance, .rank_count = plan->run.job.ranks}, .plan = &plan->run.plan});
    struct check_report report = check_report_of_plan(plan);
    check_store(&report, root);
    rows_store(&link_forecast_schema, &plan->links, plan->step_seconds[STEP_LINKS] > 0, root);
    return root;
}
