#include "render/hpcg/writers.h"

#include "base/figures.h"
#include "base/message.h"

#include <inttypes.h>
#include <string.h>

#define UPLOAD_ADDRESS "http://hpcg-benchmark.org"

/* Lines read `section::group::key=value`, and a section or group is announced by a line without a value. */
struct document {
    FILE *stream;
    const char *section, *group;
};

static void section(struct document *out, const char *name)
{
    *out = (struct document){out->stream, name, NULL};
    fprintf(out->stream, "%s=\n", name);
}

static void group(struct document *out, const char *name)
{
    out->group = name;
    fprintf(out->stream, "%s::%s=\n", out->section, name);
}

static void text(struct document *out, const char *key, const char *value)
{
    fprintf(out->stream, "%s::", out->section);
    if (out->group)
        fprintf(out->stream, "%s::", out->group);
    fprintf(out->stream, "%s=%s\n", key, value);
}

static void count(struct document *out, const char *key, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    text(out, key, digits);
}

/* Parsers read ratings, times and memory as digits and a point. */
static void fixed(struct document *out, const char *key, double value)
{
    text(out, key, figure_fixed(value, 6).text);
}

static void general(struct document *out, const char *key, double value)
{
    text(out, key, figure_general(value).text);
}

/* Parsers take four times PASSED for a valid run, so each added check fails the line of its nearest kin. */
static void outcome(struct document *out, const struct validation *validation, enum check check)
{
    static const enum check reported_as[CHECK_COUNT] = {
        [CHECK_SPECTRAL] = CHECK_SPECTRAL,
        [CHECK_SYMMETRY] = CHECK_SYMMETRY,
        [CHECK_ITERATION_COUNT] = CHECK_ITERATION_COUNT,
        [CHECK_REPRODUCIBILITY] = CHECK_REPRODUCIBILITY,
        [CHECK_MATRIX] = CHECK_SYMMETRY,
        [CHECK_SMOOTHER] = CHECK_SYMMETRY,
        [CHECK_CROSS] = CHECK_ITERATION_COUNT,
        [CHECK_SET_RESIDUAL] = CHECK_REPRODUCIBILITY,
    };
    const char *word = validation->outcomes[check] == OUTCOME_PASSED ? "PASSED" : "SKIPPED";
    for (int other = 0; other < CHECK_COUNT; other++)
        if (reported_as[other] == check && validation->outcomes[other] == OUTCOME_FAILED)
            word = "FAILED";
    text(out, "Result", word);
}

static void print_slab(struct document *out, int first_ipz, int end_ipz, int nz)
{
    count(out, "Lower ipz", first_ipz);
    count(out, "Upper ipz", end_ipz - 1);
    count(out, "nz", nz);
}

static void print_dimensions(struct document *out, const struct run *run)
{
    const struct geometry *geometry = &run->plan->geometry;
    struct box box = geometry_box(geometry);
    section(out, "Machine Summary");
    count(out, "Distributed Processes", run->record.rank_count);
    count(out, "Threads per processes", run->plan->threads);
    section(out, "Global Problem Dimensions");
    count(out, "Global nx", box.global_nx);
    count(out, "Global ny", box.global_ny);
    count(out, "Global nz", box.global_nz);
    section(out, "Processor Dimensions");
    count(out, "npx", geometry->grid[0]);
    count(out, "npy", geometry->grid[1]);
    count(out, "npz", geometry->grid[2]);
    section(out, "Local Domain Dimensions");
    count(out, "nx", box.nx);
    count(out, "ny", box.ny);
    if (geometry->pz > 0)
        print_slab(out, 0, geometry->pz, geometry->zl);
    print_slab(out, geometry->pz, geometry->grid[2], geometry->pz > 0 ? geometry->zu : box.nz);
}

static void print_level_size(struct document *out, const struct level_result *level)
{
    count(out, "Number of Equations", level->equations);
    count(out, "Number of Nonzero Terms", level->nonzeros);
}

static void print_problem(struct document *out, const struct result *result)
{
    section(out, "########## Problem Summary  ##########");
    section(out, "Setup Information");
    fixed(out, "Setup Time", result->setup_seconds);
    section(out, "Linear System Information");
    print_level_size(out, &result->levels[0]);
    section(out, "Multigrid Information");
    count(out, "Number of coarse grid levels", LEVELS - 1);
    group(out, "Coarse Grids");
    for (int level = 1; level < LEVELS; level++) {
        count(out, "Grid Level", level);
        print_level_size(out, &result->levels[level]);
        count(out, "Number of Presmoother Steps", 1);
        count(out, "Number of Postsmoother Steps", 1);
    }
}

static void print_memory(struct document *out, const struct result *result)
{
    const struct level_result *levels = result->levels;
    double bytes = result_data_bytes(result);
    section(out, "########## Memory Use Summary  ##########");
    section(out, "Memory Use Information");
    fixed(out, "Total memory used for data (Gbytes)", bytes / 1e9);
    /* The optimized form replaces the generated one, so it is counted with its level. */
    fixed(out, "Memory used for OptimizeProblem data (Gbytes)", 0);
    fixed(out, "Bytes per equation (Total memory / Number of Equations)",
          share_of(bytes, (double)levels[0].equations));
    fixed(out, "Memory used for linear system and CG (Gbytes)", levels[0].memory_bytes / 1e9);
    group(out, "Coarse Grids");
    for (int level = 1; level < LEVELS; level++) {
        count(out, "Grid Level", level);
        fixed(out, "Memory used", levels[level].memory_bytes / 1e9);
    }
}

static void print_validation(struct document *out, const struct validation *validation)
{
    section(out, "########## V&V Testing Summary  ##########");
    section(out, "Spectral Convergence Tests");
    outcome(out, validation, CHECK_SPECTRAL);
    group(out, "Unpreconditioned");
    count(out, "Maximum iteration count", validation->spectral_plain_iterations);
    count(out, "Expected iteration count", SPECTRAL_PLAIN_LIMIT);
    group(out, "Preconditioned");
    count(out, "Maximum iteration count", validation->spectral_preconditioned_iterations);
    count(out, "Expected iteration count", SPECTRAL_PRECONDITIONED_LIMIT);
    section(out, "Departure from Symmetry |x'Ay-y'Ax|/(2*||x||*||A||*||y||)/epsilon");
    outcome(out, validation, CHECK_SYMMETRY);
    general(out, "Departure for SpMV", validation->spmv_departure);
    general(out, "Departure for MG", validation->mg_departure);
}

static void print_iterations(struct document *out, const struct result *result)
{
    int64_t sets = result->set_count;
    section(out, "########## Iterations Summary  ##########");
    section(out, "Iteration Count Information");
    outcome(out, &result->validation, CHECK_ITERATION_COUNT);
    count(out, "Reference CG iterations per set", result->reference_iterations);
    count(out, "Optimized CG iterations per set", result->iterations);
    count(out, "Total number of reference iterations", sets * result->reference_iterations);
    count(out, "Total number of optimized iterations", sets * result->iterations);
    section(out, "########## Reproducibility Summary  ##########");
    section(out, "Reproducibility Information");
    outcome(out, &result->validation, CHECK_REPRODUCIBILITY);
    general(out, "Scaled residual mean", result->residual_mean);
    general(out, "Scaled residual variance", result->residual_variance);
}

static struct message raw_key(enum kernel kernel)
{
    struct message key;
    message_set(&key, "Raw %s", kernel_title(kernel));
    return key;
}

static void print_times_and_flops(struct document *out, const struct result *result)
{
    section(out, "########## Performance Summary (times in sec) ##########");
    section(out, "Benchmark Time Summary");
    fixed(out, "Optimization phase", result->optimize_seconds);
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        fixed(out, kernel_title(kernel), result->kernels[kernel].seconds);
    fixed(out, "Total", result->total.seconds);
    section(out, "Floating Point Operations Summary");
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        general(out, raw_key(kernel).text, result->kernels[kernel].flops);
    general(out, "Total", result->total.flops);
    general(out, "Total with convergence overhead", result->credited_flops);
}

static void print_rates(struct document *out, const struct result *result)
{
    const struct work *total = &result->total;
    section(out, "GB/s Summary");
    fixed(out, "Raw Read B/W", giga_per_second(total->read_bytes, total->seconds));
    fixed(out, "Raw Write B/W", giga_per_second(total->written_bytes, total->seconds));
    fixed(out, "Raw Total B/W", work_model_gbs(total));
    fixed(out, "Total with convergence and optimization phase overhead", result->rated_gbs);
    section(out, "GFLOP/s Summary");
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        fixed(out, raw_key(kernel).text, work_gflops(&result->kernels[kernel]));
    fixed(out, "Raw Total", result->raw_gflops);
    fixed(out, "Total with convergence overhead", giga_per_second(result->credited_flops, total->seconds));
    fixed(out, "Total with convergence and optimization phase overhead", result->rating_gflops);
}

static void print_overheads(struct document *out, const struct result *result)
{
    section(out, "User Optimization Overheads");
    fixed(out, "Optimization phase time (sec)", result->optimize_seconds);
    fixed(out, "Optimization phase time vs reference SpMV+MG time",
          share_of(result->optimize_seconds, result->reference_step_seconds));
    section(out, "DDOT Timing Variations");
    fixed(out, "Min DDOT MPI_Allreduce time", result->allreduce_min_seconds);
    fixed(out, "Max DDOT MPI_Allreduce time", result->allreduce_max_seconds);
    fixed(out, "Avg DDOT MPI_Allreduce time", result->allreduce_mean_seconds);
}

static void print_reference_notes(struct document *out)
{
    static const char *const note = "Performance results are most likely suboptimal";
    text(out, "Reference version of ComputeDotProduct used", note);
    text(out, "Reference version of ComputeSPMV used", note);
    text(out, "Reference version of ComputeMG used", note);
    text(out, "Reference version of ComputeWAXPBY used", note);
}

/* Each name once, and no more than a line can hold. */
static void print_devices(FILE *stream, const struct record *record)
{
    const char *names[8];
    size_t name_count = 0;
    for (int rank = 0; rank < record->rank_count && name_count < sizeof names / sizeof *names; rank++) {
        size_t known = 0;
        while (known < name_count && strcmp(names[known], record->ranks[rank].device) != 0)
            known++;
        if (known == name_count)
            names[name_count++] = record->ranks[rank].device;
    }
    fputs("Device=", stream);
    for (size_t i = 0; i < name_count; i++)
        fprintf(stream, "%s%s", i > 0 ? "; " : "", printable(names[i]).text);
    fputc('\n', stream);
}

/* The only lines that the reference lacks. Scripts take the rating by its line number and read the last line,
   so these stand between. The closing lines go by the runtime alone. */
static void print_origin_and_standing(FILE *stream, const struct run *run)
{
    const struct provenance *provenance = run->record.provenance;
    fprintf(stream, "Program=rochpcg %s (commit %s)\n", provenance->version, provenance->commit);
    fprintf(stream, "Rule set=%s\n", rules_name(run->plan->rules));
    print_devices(stream, &run->record);
    unsigned shortfalls = run->result->shortfalls;
    const char *before = "Not official. An official run needs=";
    for (unsigned flag = 1; flag <= shortfalls; flag *= 2)
        if (shortfalls & flag) {
            fprintf(stream, "%s%s", before, shortfall_describe(flag, run).text);
            before = "; ";
        }
    if (shortfalls)
        fputc('\n', stream);
}

static void print_final_summary(struct document *out, const struct run *run)
{
    const struct plan *plan = run->plan;
    const struct result *result = run->result;
    section(out, "Final Summary");
    if (!result->valid) {
        if (run->cut_short)
            text(out, "This run was cut short and is not official", printable(run->cut_short).text);
        else
            text(out, "HPCG result is", "INVALID.");
        print_origin_and_standing(out->stream, run);
        text(out, "Please review the YAML file contents",
             "You may NOT submit these results for consideration.");
        return;
    }
    fixed(out, "HPCG result is VALID with a GFLOP/s rating of", result->rating_gflops);
    fixed(out, "HPCG 2.4 rating for historical reasons is", result->rating_2_4_gflops);
    print_origin_and_standing(out->stream, run);
    if (plan->backend->is_reference)
        print_reference_notes(out);
    if (result->total.seconds >= OFFICIAL_SECONDS) {
        text(out, "Please upload results from the YAML file contents to", UPLOAD_ADDRESS);
        return;
    }
    fixed(out, "Results are valid but execution time (sec) is", result->total.seconds);
    if (plan->runtime_seconds > 0) {
        general(out, "Official results execution time (sec) must be at least", OFFICIAL_SECONDS);
        return;
    }
    text(out, "You have selected the QuickPath option",
         "Results are official for legacy installed systems with confirmation from the HPCG Benchmark "
         "leaders.");
    text(out, "After confirmation please upload results from the YAML file contents to", UPLOAD_ADDRESS);
}

void hpcg_text_print(FILE *stream, const struct run *run)
{
    struct document out = {.stream = stream};
    fputs("HPCG-Benchmark\nversion=3.1\nRelease date=March 28, 2019\n", stream);
    print_dimensions(&out, run);
    print_problem(&out, run->result);
    print_memory(&out, run->result);
    print_validation(&out, &run->result->validation);
    print_iterations(&out, run->result);
    print_times_and_flops(&out, run->result);
    print_rates(&out, run->result);
    print_overheads(&out, run->result);
    print_final_summary(&out, run);
}
