/* The plan as it is printed before a run: each value with its source. */
#include "base/figures.h"
#include "job/study_plan.h"
#include "probes/hpcg/result.h"
#include "render/study.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_triple(FILE *out, const char *label, const char *prefix, const int values[3],
                         const struct source sources[3])
{
    fprintf(out, "  %-14s%d x %d x %d (", label, values[0], values[1], values[2]);
    if (strcmp(sources[0].text, sources[1].text) == 0 && strcmp(sources[0].text, sources[2].text) == 0)
        fputs(sources[0].text, out);
    else
        for (int i = 0; i < 3; i++)
            fprintf(out, "%s%s%c: %s", i > 0 ? "; " : "", prefix, "xyz"[i], sources[i].text);
    fputs(")\n", out);
}

static void print_halo(FILE *out, const struct planned_run *planned)
{
    fprintf(out, "  Halo          %.1f%% of it leaves a node", 100 * planned->plan.halo_share);
    if (planned->plan.geometry.order)
        fprintf(out, ", with a block of the grid on each node (%.1f%% in rank order)",
                100 * planned->unordered_halo_share);
    fputc('\n', out);
}

static void print_problem(FILE *out, const struct planned_run *planned)
{
    const struct plan *plan = &planned->plan;
    const struct request *request = &planned->request;
    const struct geometry *geometry = &plan->geometry;
    const struct box *box = &planned->box;
    print_triple(out, "Local size", "n", geometry->local, request->size_sources);
    if (planned->is_size_raised)
        fputs("                raised to the least size whose data fill HPCG's quarter of the memory\n", out);
    if (geometry->pz > 0)
        fprintf(out,
                "  Slabs         nz = %d on the first %d of %d layers of ranks, then %d (command line)\n",
                geometry->zl, geometry->pz, geometry->grid[2], geometry->zu);
    print_triple(out, "Process grid", "np", geometry->grid, request->grid_sources);
    if (plan->idle_ranks > 0)
        fprintf(
            out,
            "  Idle          %d of %d ranks, since only %d on %d node%s have a legal grid (--allow-idle)\n",
            plan->idle_ranks, plan->idle_ranks + planned->job.ranks, planned->job.ranks, planned->nodes,
            plural(planned->nodes));
    if (planned->nodes > 1 && !plan->solo)
        print_halo(out, planned);
    fprintf(out, "  Global size   %lld x %lld x %lld\n", (long long)box->global_nx, (long long)box->global_ny,
            (long long)box->global_nz);
    fprintf(out, "  Runtime       %.10g s%s (%s)\n", plan->runtime_seconds,
            plan->runtime_seconds > 0 ? "" : ", so one set", request->runtime_source.text);
}

static void print_method(FILE *out, const struct planned_run *planned)
{
    const struct plan *plan = &planned->plan;
    const struct planned_backend *kinds = planned->backends, *end = kinds + planned->backend_count;
    if (planned->backend_count == 1)
        fprintf(out, "  Back end      %s (%s)\n", kinds->name, planned->resources.choice.reason.text);
    for (const struct planned_backend *kind = kinds; kind < end && planned->backend_count > 1; kind++) {
        fprintf(out, "  %-14s%s on %d rank%s with nz = %d", kind == kinds ? "Back end" : "", kind->name,
                kind->ranks, plural(kind->ranks), kind->least_depth);
        if (kind->most_depth > kind->least_depth)
            fprintf(out, " or %d", kind->most_depth);
        fprintf(out, ": %.3f GB per rank predicted, of %.3f GB\n", 1e-9 * kind->bytes_per_rank,
                1e-9 * kind->least_memory_bytes);
    }
    fprintf(out, "  Rules         %s (%s)\n", rules_name(plan->rules), planned->rules_reason);
    for (const struct planned_backend *kind = kinds; kind < end; kind++)
        if (kind->halo_path[0])
            fprintf(out, "  Halos         %s\n  Transport     %s\n", kind->halo_path,
                    planned->transport.note.text);
    if (plan->has_tolerance)
        fprintf(out, "  Tolerance     %g (command line), with no reference or validation phase\n",
                plan->tolerance);
    if (plan->verify_on_host)
        fputs("  Verification  the reference phase runs on the host (command line)\n", out);
}

static void print_shortfalls(FILE *out, const struct planned_run *planned)
{
    unsigned shortfalls = planned->forecast.shortfalls;
    bool mem_would_help = planned->backend_count == 1 && planned->plan.geometry.pz == 0 &&
                          planned->request.memory_fraction < OFFICIAL_MEMORY_FRACTION;
    /* The data fill at least their forecast, and at most the peak. */
    struct message too_small;
    message_set(&too_small, "CG's data %s less than a quarter of the memory%s",
                planned->peak_fraction < OFFICIAL_MEMORY_FRACTION ? "fill" : "may fill",
                mem_would_help ? " (use --mem=25%)" : "");
    const struct {
        enum shortfall flag;
        const char *text;
    } reasons[] = {
        {SHORTFALL_VALIDITY, "--tol skips validation"},
        {SHORTFALL_RUNTIME, "the runtime is under 1800 s (use --rt=1860)"},
        {SHORTFALL_MEMORY, too_small.text},
        {SHORTFALL_EMULATED, "the GPU is emulated"},
    };
    fprintf(out, "  Official      %s", shortfalls ? "no" : "yes, if it passes validation");
    const char *separator = ": ";
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
        if (shortfalls & reasons[i].flag) {
            fprintf(out, "%s%s", separator, reasons[i].text);
            separator = ";\n                    ";
        }
    fputc('\n', out);
}

static void print_described_job(FILE *out, const struct planned_run *planned)
{
    int ranks = planned->job.ranks, nodes = planned->nodes;
    fprintf(out, "  Placement     as described: %d rank%s on %d node%s, %d per node, %s\n", ranks,
            plural(ranks), nodes, plural(nodes), planned->job.ranks_per_node,
            planned->plan.backend->list_devices ? "each with a GPU of its own"
                                                : "sharing its memory equally");
}

static void print_memory_doubt(FILE *out, double doubt)
{
    if (doubt > 0)
        fprintf(
            out,
            "  Margin        a label's GB are often GiB, so HPCG's quarter is taken of %.1f%% more memory.\n"
            "                A dry run on a compute node gives the true figure: pass that in bytes or MiB\n",
            100 * doubt);
}

static void print_wall_time(FILE *out, long minutes)
{
    fprintf(out, "  Wall time     request %ld:%02ld:00 (an estimate, from a model of a slow device)\n",
            minutes / 60, minutes % 60);
}

static void print_memory(FILE *out, const struct planned_run *planned)
{
    fputs("  Memory        ", out);
    if (planned->backend_count == 1)
        fprintf(out, "%.3f GB per rank predicted, of %.3f GB; ", 1e-9 * planned->plan.bytes_per_rank,
                1e-9 * planned->least_memory_bytes);
    fprintf(out, "%s of the job's memory at the peak\n", figure_percent_down(planned->peak_fraction).text);
    print_memory_doubt(out, planned->memory_doubt);
}

static void print_plan(FILE *out, const struct planned_run *planned)
{
    const struct forecast *forecast = &planned->forecast;
    fputs("Plan\n", out);
    print_problem(out, planned);
    print_method(out, planned);
    if (planned->is_described)
        print_described_job(out, planned);
    print_memory(out, planned);
    if (planned->plan.solo) {
        fputs("  Official      no: --solo rates the devices, not the machine\n", out);
    } else {
        fprintf(out, "  CG's data     at least %s of the job's memory, which is what HPCG counts\n",
                figure_percent_down(forecast->data_fraction).text);
        print_shortfalls(out, planned);
    }
    print_wall_time(out, forecast->request_minutes);
}

static void print_study(FILE *out, const struct study_plan *study)
{
    const struct layout *layout = &study->layout;
    const struct backend_choice *choice = &study->resources.choice;
    const struct study_step *steps = study->steps.rows;
    double seconds = 0;
    for (int i = 0; i < study->steps.count; i++)
        seconds += steps[i].seconds;
    fprintf(out, "Plan of a study on %d rank%s and %d node%s\n", layout->ranks, plural(layout->ranks),
            layout->hosts, plural(layout->hosts));
    study_print_steps(out, &study->steps);
    fprintf(out, "\n  Runtime       %.10g s for each point\n", study->request.plan.problem.runtime_seconds);
    fprintf(out, "  Back end      %s (%s)\n", choice->backend->name, choice->reason.text);
    fprintf(out, "  Rules         %s\n", rules_name(study->rules));
    print_memory_doubt(out, study->request.plan.memory_doubt);
    print_wall_time(out, forecast_request_minutes(seconds));
}

static void begin_announcement(void)
{
    struct provenance build = provenance_of_build();
    printf("rochpcg %s (commit %s), HPCG 3.1\n", build.version, build.commit);
}

/* A job that is only described has no placement. Collective. */
static void end_announcement(const struct warnings *warnings, const struct resources *resources,
                             bool is_described)
{
    fflush(stdout);
    if (comm_rank() == 0)
        warnings_print(warnings);
    if (!is_described)
        resources_print_placement(resources);
}

void plan_announce(const struct planned_run *planned)
{
    if (comm_rank() == 0) {
        begin_announcement();
        print_plan(stdout, planned);
    }
    end_announcement(&planned->warnings, &planned->resources, planned->is_described);
}

void study_announce(const struct study_plan *study)
{
    if (comm_rank() == 0) {
        begin_announcement();
        print_study(stdout, study);
    }
    end_announcement(&study->warnings, &study->resources, study->request.plan.described.ranks > 0);
}
