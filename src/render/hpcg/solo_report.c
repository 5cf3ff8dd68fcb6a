#include "render/hpcg/report.h"

#include "base/figures.h"
#include "base/message.h"
#include "render/hpcg/writers.h"
#include "results/placement_text.h"

enum { PRINTED_DEVICES = 32 };

static const char *outcome_of(const struct run *run, const struct solo_device *device)
{
    if (solo_is_broken(device) || device->failed_check != CHECK_COUNT)
        return outcome_name(OUTCOME_FAILED);
    if (device->end == SOLO_CUT_SHORT)
        return "unfinished";
    return outcome_name(run->plan->has_tolerance ? OUTCOME_SKIPPED : OUTCOME_PASSED);
}

static void fill_device(json_t *entry, const struct run *run, const struct solo_device *device)
{
    static const char *const failures[] = {[SOLO_MISSING] = "missing",
                                           [SOLO_UNOPENED] = "unopened",
                                           [SOLO_FAULT] = "fault",
                                           [SOLO_HUNG] = "hung",
                                           [SOLO_SILENT] = "silent"};
    tree_put_integer(entry, "rank", device->rank.info.rank);
    tree_put_text(entry, "outcome", outcome_of(run, device));
    if (device->failed_check != CHECK_COUNT)
        tree_put_text(entry, "failed_check", check_name(device->failed_check));
    if (solo_is_broken(device)) {
        tree_put_text(entry, "failure", failures[device->end]);
        tree_put_text(entry, "failure_text", device->trouble);
    }
    tree_put_real(entry, "rating_gflops", device->rating_gflops);
    tree_put_real(entry, "bandwidth_gbs", device->bandwidth_gbs);
    tree_put_integer(entry, "iterations", device->iterations);
    tree_put_integer(entry, "sets", device->sets);
    tree_put_integer(entry, "stray_sets", device->stray_sets);
}

json_t *solo_json(const struct run *run, const struct solo_device *devices)
{
    json_t *root = run_json(run), *solo = tree_put_object(root, "solo");
    tree_put_boolean(solo, "emulated", run->plan->backend->vendor == GPU_VENDOR_EMULATED);
    if (run->cut_short)
        tree_put_text(solo, "cut_short", run->cut_short);
    tree_put_real(solo, "least_gflops", run->solo.gflops.min);
    tree_put_real(solo, "median_gflops", run->solo.gflops.median);
    tree_put_real(solo, "greatest_gflops", run->solo.gflops.max);
    tree_put_real(solo, "relative_error", run->solo.relative_error);
    energy_put_json(solo, run);
    json_t *list = tree_put_array(solo, "devices");
    for (int i = 0; i < run->record.rank_count; i++)
        fill_device(tree_append_object(list), run, &devices[i]);
    return root;
}

static void print_device(FILE *out, const struct run *run, const struct solo_device *device,
                         double median_gflops)
{
    if (device->sets > 0)
        fprintf(out, "  %10s %9.1f%% %10s", figure_fixed(device->rating_gflops, 4).text,
                100 * device->rating_gflops / median_gflops, figure_fixed(device->bandwidth_gbs, 4).text);
    else
        fprintf(out, "  %10s %10s %10s", "-", "-", "-");
    fprintf(out, "  %-8s %s\n", outcome_of(run, device), printable(rank_name(&device->rank.info).text).text);
}

void solo_print(FILE *out, const struct run *run, const struct solo_device *devices)
{
    int count = run->record.rank_count;
    fprintf(out, "\nEach device by itself, worst first\n  %10s %10s %10s  %-8s %s\n", "GFLOP/s", "of median",
            "read GB/s", "checks", "rank");
    for (int i = 0; i < count && i < PRINTED_DEVICES; i++)
        print_device(out, run, &devices[i], solo_gflops(devices, count, devices[i].rank.info.backend).median);
    if (count > PRINTED_DEVICES)
        fprintf(out, "  ... and %d more, which the JSON lists\n", count - PRINTED_DEVICES);
    fputc('\n', out);
    findings_print(out, &run->record.findings);
    energy_print(out, run);
    if (run->cut_short)
        fprintf(out, "The survey was cut short: %s.\n", printable(run->cut_short).text);
    fprintf(out, "Solo: %d of %d %sdevice%s failed a check%s.", run->solo.failed, count,
            run->plan->backend->vendor == GPU_VENDOR_EMULATED ? "emulated " : "", plural(count),
            run->plan->has_tolerance ? ", of the few that --tol leaves" : "");
    if (run->solo.gflops.count > 0)
        fprintf(out, " They rate from %s to %s GFLOP/s, with a median of %s.",
                figure_fixed(run->solo.gflops.min, 4).text, figure_fixed(run->solo.gflops.max, 4).text,
                figure_fixed(run->solo.gflops.median, 4).text);
    fputc('\n', out);
    fputs("This is not an HPCG rating of the machine.\n", out);
    fflush(out);
}
