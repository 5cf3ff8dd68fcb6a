/* Writes a run's files and closing lines, at its end or when it is cut short. */
#include "base/figures.h"
#include "base/memory.h"
#include "probes/hpcg/result.h"
#include "render/hpcg/report.h"
#include "render/hpcg/writers.h"
#include "render/result_files.h"
#include "render/text.h"
#include "supervisor/supervisor.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct run_report {
    struct run_files files;
    FILE *log;
    struct progress_text progress;
    bool has_text_file, has_json, has_page;
};

static bool start_log(struct run_report *report, const struct plan *plan, struct message *why)
{
    struct box box = geometry_box(&plan->geometry);
    const int *grid = plan->geometry.grid;
    fprintf(report->log,
            "rochpcg: %d x %d x %d rows on %s of %d x %d x %d ranks, %s back end%s, %s rule set\n", box.nx,
            box.ny, box.nz, plan->geometry.pz > 0 ? "the first" : "each", grid[0], grid[1], grid[2],
            plan->backend->name, plan->backends_differ ? " and others" : "", rules_name(plan->rules));
    return fflush(report->log) == 0 || refuse_to_write(why, report->files.log);
}

struct run_report *run_report_open(const char *folder, const char *json_path, const struct plan *plan,
                                   time_t started, struct message *why)
{
    if (!result_files_prepare(&(struct result_files){0}, folder, json_path, started, why))
        return NULL;
    struct run_report *report = memory_allocate(1, sizeof *report);
    report->log = run_files_claim(&report->files, folder, started, why);
    if (!report->log) {
        memory_free(report);
        return NULL;
    }
    if (!start_log(report, plan, why)) {
        unlink(report->files.log);
        run_report_close(report);
        return NULL;
    }
    if (json_path)
        snprintf(report->files.json, sizeof report->files.json, "%s", json_path);
    report->progress = (struct progress_text){
        .console = stdout, .log = report->log, .runtime_seconds = plan->runtime_seconds};
    return report;
}

struct observer run_report_observer(struct run_report *report)
{
    return (struct observer){progress_text_notify, &report->progress};
}

static bool write_text(const struct run *run, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    hpcg_text_print(file.stream, run);
    return output_file_finish(&file, why);
}

static bool end_log(struct run_report *report, const struct run *run, struct message *why)
{
    fputs("Results of the checks\n", report->log);
    checks_print(report->log, run->result, OUTCOME_PASSED);
    verdict_print(report->log, run);
    return (fflush(report->log) == 0 && !ferror(report->log)) || refuse_to_write(why, report->files.log);
}

static bool write_page(const struct run *run, const char *path, struct message *why)
{
    json_t *root = run_json(run);
    bool written = page_write(root, path, why);
    json_decref(root);
    return written;
}

/* Each file is tried whatever became of the others, and the first failure is the one told. */
static bool write_files(struct run_report *report, const struct run *run, struct message *why)
{
    struct message later;
    bool written = report->has_text_file = write_text(run, report->files.text, why);
    if (!written)
        message_append(why, "; the report went to standard output");
    report->has_json = run_write_json(run, report->files.json, written ? why : &later);
    /* After the files, since a write to standard output can block. */
    if (!written || run->plan->prints_report) {
        hpcg_text_print(stdout, run);
        fflush(stdout);
    }
    written = written && report->has_json;
    return end_log(report, run, written ? why : &later) && written;
}

bool run_report_write(struct run_report *report, const struct run *run, struct message *why)
{
    struct message later;
    bool written = write_files(report, run, why);
    report->has_page = write_page(run, report->files.page, written ? why : &later);
    return written && report->has_page;
}

/* Scripts find the rating as the only line of standard output with the word Final. */
static void print_path(const char *label, const char *path)
{
    path += strncmp(path, "./", 2) == 0 && path[2] != '/' ? 2 : 0;
    fprintf(strstr(path, "Final") ? stderr : stdout, "%s: %s\n", label, printable(path).text);
}

static void print_verdict_and_files(const struct run_report *report, const struct run *run)
{
    verdict_print(stdout, run);
    if (report->has_text_file)
        print_path("Report", report->files.text);
    if (report->has_json)
        print_path("Result", report->files.json);
    if (report->has_page)
        print_path("Page", report->files.page);
}

void run_report_cut_short(struct run_report *report, const struct run *run)
{
    struct message why;
    if (!write_files(report, run, &why))
        message_print(&why);
    putchar('\n');
    print_verdict_and_files(report, run);
}

void run_report_replace_json(const struct run_report *report, const struct run *run)
{
    const char *path = report->files.json;
    struct stat status;
    struct message why;
    if (!write_page(run, report->files.page, &why))
        fprintf(stderr, "rochpcg: warning: the page lacks the link sweep: %s\n", why.text);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        message_set(&why, "%s is not a file that can be replaced", path);
    else if (run_write_json(run, path, &why))
        return;
    fprintf(stderr, "rochpcg: warning: the JSON lacks the link sweep: %s\n", why.text);
}

void run_report_conclude(const struct run_report *report, const struct run *run)
{
    putchar('\n');
    summary_print_schedules(stdout, run->result);
    summary_print_traffic(stdout, run->result);
    putchar('\n');
    findings_print(stdout, &run->record.findings);
    print_verdict_and_files(report, run);
    putchar('\n');
    summary_print(stdout, run);
    fflush(stdout);
}

void run_report_close(struct run_report *report)
{
    if (!report)
        return;
    fclose(report->log);
    memory_free(report);
}

/* Never called inside a timed set. */
static void save_progress(void *context, const struct progress *progress)
{
    struct cut_short *state = context;
    const struct result *live = state->live->run.result;
    struct observer shown = run_report_observer(state->live->report);
    results_lock();
    if (progress->kind == PROGRESS_SET)
        result_add_set(&state->saved, live->sets[progress->number]);
    struct timed_set *sets = state->saved.sets;
    state->saved = *live;
    state->saved.sets = sets;
    shown.notify(shown.context, progress);
    results_unlock();
}

/* These need the other ranks. */
static void mark_unknown(struct result *result, struct rank_result *ranks, int rank_count)
{
    result->peak_bytes_per_rank = result->memory_fraction = result->data_fraction = NAN;
    result->allreduce_min_seconds = result->allreduce_mean_seconds = result->allreduce_max_seconds = NAN;
    for (int rank = 0; rank < rank_count; rank++)
        ranks[rank].compute_seconds = ranks[rank].wait_seconds = NAN;
}

static void write_saved(void *context, const struct message *why)
{
    struct cut_short *state = context;
    const struct run *live = &state->live->run;
    struct run run = {.record = {.provenance = live->record.provenance,
                                 .rank_count = live->record.rank_count,
                                 .ranks = live->record.ranks},
                      .plan = live->plan,
                      .result = &state->saved,
                      .ranks = state->ranks,
                      .cut_short = why->text};
    mark_unknown(&state->saved, state->ranks, run.record.rank_count);
    state->saved.shortfalls = SHORTFALL_COMPLETION;
    if (run.plan->backend->vendor == GPU_VENDOR_EMULATED)
        state->saved.shortfalls |= SHORTFALL_EMULATED;
    run_report_cut_short(state->live->report, &run);
}

struct observer cut_short_prepare(struct cut_short *state, const struct reported_run *live,
                                  struct rank_result *ranks)
{
    *state = (struct cut_short){.live = live, .ranks = ranks};
    results_lock();
    supervisor_set_save((struct save){write_saved, state, EXIT_CODE_FAULT});
    results_unlock();
    return (struct observer){save_progress, state};
}

void cut_short_free(struct cut_short *state)
{
    result_free(&state->saved);
    memory_free(state->ranks);
}
