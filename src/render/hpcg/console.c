/* Progress lines, and the tables that close standard output. */
#include "render/hpcg/report.h"

#include "base/figures.h"
#include "render/hpcg/writers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The least time between two lines on the console. */
static const double step_gap_seconds = 2, iteration_gap_seconds = 10;

static double set_gap_seconds(double runtime_seconds)
{
    return fmin(fmax(runtime_seconds / 10, step_gap_seconds), 60);
}

static const char *phase_title(enum phase phase)
{
    static const char *const titles[] = {
        [PHASE_BANDWIDTH] = "Measuring the memory bandwidth",
        [PHASE_CROSS_CHECK] = "Checking the kernels against plain loops",
        [PHASE_REFERENCE] = "Running the reference iterations",
        [PHASE_SETUP] = "Setting up the problem",
        [PHASE_OPTIMIZE] = "Optimizing the problem",
        [PHASE_VALIDATE] = "Validating the optimized kernels",
        [PHASE_COUNT_ITERATIONS] = "Counting the iterations per set",
        [PHASE_TIMED_SETS] = "Running the timed sets",
    };
    return titles[phase];
}

static void print_progress(FILE *stream, const struct progress *progress, double runtime_seconds)
{
    switch (progress->kind) {
    case PROGRESS_PHASE_BEGUN:
        fprintf(stream, "%s\n", phase_title(progress->phase));
        break;
    case PROGRESS_STEP:
        fprintf(stream, "  %.1f s: %s\n", progress->seconds, progress->step);
        break;
    case PROGRESS_ITERATION:
        fprintf(stream, "  %.1f s: iteration %d, scaled residual %s\n", progress->seconds, progress->number,
                figure_general(progress->scaled_residual).text);
        break;
    case PROGRESS_SET:
        fprintf(stream, "  %.1f s of %.10g: set %d done, %s GFLOP/s so far\n", progress->seconds,
                runtime_seconds, progress->number, figure_fixed(progress->rating_gflops, 4).text);
        break;
    case PROGRESS_PHASE_ENDED:
        fprintf(stream, "  done in %.2f s\n", progress->seconds);
        break;
    }
    fflush(stream);
}

static bool is_due(const struct progress_text *text, const struct progress *progress)
{
    double silent_seconds = progress->seconds - text->shown_seconds;
    switch (progress->kind) {
    case PROGRESS_PHASE_BEGUN:
        return true;
    case PROGRESS_STEP:
        return silent_seconds >= step_gap_seconds;
    case PROGRESS_ITERATION:
        return silent_seconds >= iteration_gap_seconds;
    case PROGRESS_SET:
        return text->runtime_seconds > 0 &&
               (progress->number == 0 || silent_seconds >= set_gap_seconds(text->runtime_seconds));
    case PROGRESS_PHASE_ENDED:
        break;
    }
    return progress->seconds >= step_gap_seconds;
}

void progress_text_notify(void *context, const struct progress *progress)
{
    struct progress_text *text = context;
    if (text->log && progress->kind == PROGRESS_SET)
        fprintf(text->log, "Call [%d] Scaled Residual [%s]\n", progress->number,
                figure_general(progress->scaled_residual).text);
    if (text->log)
        print_progress(text->log, progress, text->runtime_seconds);
    if (is_due(text, progress)) {
        print_progress(text->console, progress, text->runtime_seconds);
        text->shown_seconds = progress->seconds;
    }
}

static struct figure four_digits(double value)
{
    return figure_fixed(value, 4);
}

static void print_traffic_row(FILE *stream, const char *title, const struct work *work,
                              const struct result *result)
{
    double moved_gbs = work_moved_gbs(work);
    fprintf(stream, "  %-8s %10.2f %6.1f%% %12s %12.1f%%\n", title, work->seconds,
            100 * share_of(work->seconds, result->total.seconds), four_digits(moved_gbs).text,
            100 * share_of(moved_gbs, result->bandwidth_gbs));
}

void summary_print_traffic(FILE *stream, const struct result *result)
{
    fprintf(stream, "  %-8s %10s %7s %12s %13s\n", "Kernel", "seconds", "share", "GB/s moved",
            "of bandwidth");
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        print_traffic_row(stream, kernel_title(kernel), &result->kernels[kernel], result);
    print_traffic_row(stream, "all", &result->total, result);
    fprintf(stream,
            "Measured read bandwidth: %s GB/s, which allows %s GFLOP/s. This run reaches %.1f%% of that.\n",
            four_digits(result->bandwidth_gbs).text, four_digits(result->limit_gflops).text,
            100 * result->fraction_of_limit);
}

static void print_transport(FILE *stream, const struct transport_choice *choice)
{
    enum transport_kind other = choice->chosen == TRANSPORT_MPI ? TRANSPORT_NCCL : TRANSPORT_MPI;
    double seconds = choice->seconds[choice->chosen];
    fprintf(stream,
            "Transport: %s, %.2f times as fast as %s: an iteration's halos and sums take %s ms, not %s.\n\n",
            TRANSPORTS[choice->chosen].name, share_of(choice->seconds[other], seconds),
            TRANSPORTS[other].name, four_digits(1e3 * seconds).text,
            four_digits(1e3 * choice->seconds[other]).text);
}

static const char *chosen_schedule(const struct result *result, int depth)
{
    const struct schedule_choice *choice = &result->levels[depth].schedule;
    return choice->trials[choice->chosen].offer.name;
}

void summary_print_schedules(FILE *stream, const struct result *result)
{
    if (result->transport.was_timed)
        print_transport(stream, &result->transport);
    if (result->levels[0].schedule.count == 0)
        return;
    fputs("Smoother schedule: ", stream);
    for (int first = 0, last; first < LEVELS; first = last + 1) {
        const char *name = chosen_schedule(result, first);
        for (last = first; last + 1 < LEVELS && strcmp(chosen_schedule(result, last + 1), name) == 0;)
            last++;
        fprintf(stream, "%s\"%s\" on level%s %d", first > 0 ? ", " : "", name, plural(last + 1 - first),
                first);
        if (last > first)
            fprintf(stream, "-%d", last);
    }
    fputs(". The trials are in the JSON and on the page.\n\n", stream);
}

struct message energy_describe(const struct run *run)
{
    const struct energy *energy = &run->energy;
    const struct rank_result *unmetered = energy->first_unmetered;
    struct message text = {""};
    if (unmetered && unmetered->telemetry.missing[0]) {
        message_set(&text, "%s", unmetered->telemetry.missing);
        if (energy->unmetered_ranks < run->record.rank_count)
            message_append(&text, " (%d of %d ranks, such as %d on %s)", energy->unmetered_ranks,
                           run->record.rank_count, unmetered->info.rank, unmetered->info.host);
    }
    if (energy->watts == 0)
        return text;
    if (energy->cards > 0)
        message_append(&text, "%d GPU card%s%s", energy->cards, plural(energy->cards),
                       energy->packages > 0 ? " and " : "");
    if (energy->packages > 0)
        message_append(&text, "%d processor package%s (with memory, where metered)", energy->packages,
                       plural(energy->packages));
    message_append(&text, ", not whole nodes");
    return text;
}

void energy_print(FILE *stream, const struct run *run)
{
    const struct energy *energy = &run->energy;
    struct message text = printable(energy_describe(run).text);
    if (energy->watts > 0)
        fprintf(stream, "Energy: %s GFLOP/s per watt, at %s W and %s J for %s.\n",
                four_digits(energy->gflops_per_watt).text, four_digits(energy->watts).text,
                four_digits(energy->joules).text, text.text);
    else if (text.text[0])
        fprintf(stream, "Energy: not measured: %s.\n", text.text);
}

/* The summary's rates per process are means over all back ends. */
static void print_mix(FILE *stream, const struct run *run)
{
    struct mix mix = mix_of(run->ranks, run->record.rank_count);
    if (mix.count < 2)
        return;
    fprintf(stream, "  %-10s %8s %8s %12s %10s\n", "Back end", "ranks", "of rows", "GFLOP/s", "computing");
    for (const struct backend_part *part = mix.parts; part < mix.parts + mix.count; part++) {
        double share = share_of((double)part->rows, (double)run->result->levels[0].equations);
        fprintf(stream, "  %-10s %8d %7.1f%% %12s %9.1f%%\n", part->name, part->ranks, 100 * share,
                four_digits(share * run->result->rating_gflops).text,
                100 * share_of(part->compute_seconds, run->result->total.seconds));
    }
    fputc('\n', stream);
}

static void print_rates(FILE *stream, const char *title, double gflops, double gbs, int ranks)
{
    fprintf(stream, "%-6s = %7s GFlop/s (%s GB/s)   %7s GFlop/s per process (%s GB/s per process)\n", title,
            four_digits(gflops).text, four_digits(gbs).text, four_digits(gflops / ranks).text,
            four_digits(gbs / ranks).text);
}

void summary_print(FILE *stream, const struct run *run)
{
    const struct result *result = run->result;
    const int *grid = run->plan->geometry.grid;
    struct box box = geometry_box(&run->plan->geometry);
    print_mix(stream, run);
    energy_print(stream, run);
    fputs("The GB/s below use HPCG's model of the bytes, not those moved, and can exceed the bandwidth.\n\n",
          stream);
    fprintf(stream, "Local domain: %d x %d x %d\n", box.nx, box.ny, box.nz);
    fprintf(stream, "Global domain: %" PRId64 " x %" PRId64 " x %" PRId64 "\n", box.global_nx, box.global_ny,
            box.global_nz);
    fprintf(stream, "Process domain: %d x %d x %d\n\n", grid[0], grid[1], grid[2]);
    fprintf(stream, "Total Time: %.2f sec\nSetup Time: %.2f sec\nOptimization Time: %.2f sec\n\n",
            result->total.seconds, result->setup_seconds, result->optimize_seconds);

    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        const struct work *work = &result->kernels[kernel];
        print_rates(stream, kernel_title(kernel), work_gflops(work), work_model_gbs(work),
                    run->record.rank_count);
    }
    print_rates(stream, "Total", result->raw_gflops, work_model_gbs(&result->total), run->record.rank_count);
    print_rates(stream, "Final", result->rating_gflops, result->rated_gbs, run->record.rank_count);

    if (any_check_failed(result))
        fputs("\n*** WARNING *** INVALID RUN\n", stream);
    if (run->plan->has_tolerance)
        fputs("\n*** WARNING *** THIS IS NOT A VALID RUN ***\n", stream);
}
