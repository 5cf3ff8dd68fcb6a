/* Devices that were each rated by themselves: their rows, their order and their findings. */
#include "judge/devices.h"
#include "base/memory.h"
#include "probes/solo/survey.h"
#include "results/placement_text.h"

#include <math.h>
#include <stdlib.h>

struct solo_device solo_device_of(const struct rank_result *rank, const struct result *result)
{
    struct solo_device device = {.rank = *rank,
                                 .rating_gflops = result->set_count > 0 ? result->rating_gflops : NAN,
                                 .bandwidth_gbs = result->set_count > 0 ? result->bandwidth_gbs : NAN,
                                 .iterations = result->iterations,
                                 .sets = result->set_count,
                                 .stray_sets = stray_sets_of(result->sets, result->set_count).count};
    for (int check = 0; check < CHECK_COUNT && !*device.failed_check; check++)
        if (result->validation.outcomes[check] == OUTCOME_FAILED)
            snprintf(device.failed_check, sizeof device.failed_check, "%s", check_name(check));
    return device;
}

static int worst_first(const void *left, const void *right)
{
    const struct solo_device *a = left, *b = right;
    int order = solo_is_broken(b) - solo_is_broken(a);
    order = order ? order : solo_has_failed(b) - solo_has_failed(a);
    order = order ? order : !!isnan(a->rating_gflops) - !!isnan(b->rating_gflops);
    order = order ? order : (a->rating_gflops > b->rating_gflops) - (a->rating_gflops < b->rating_gflops);
    return order ? order : a->rank.info.rank - b->rank.info.rank;
}

void solo_sort_worst_first(struct solo_device *devices, int count)
{
    qsort(devices, count, sizeof *devices, worst_first);
}

static struct solo_summary solo_summary_of(const struct solo_device *devices, int count)
{
    double *ratings = memory_allocate(count, sizeof *ratings),
           *errors = memory_allocate(count, sizeof *errors);
    int rated = 0, failed = 0;
    for (const struct solo_device *device = devices; device < devices + count; device++) {
        ratings[rated] = device->rating_gflops;
        errors[rated] = device->rank.relative_error;
        rated += device->sets > 0;
        failed += solo_has_failed(device);
    }
    struct statistics gflops = statistics_of(ratings, rated);
    struct solo_summary summary = {.least_gflops = gflops.min,
                                   .median_gflops = gflops.median,
                                   .greatest_gflops = gflops.max,
                                   .relative_error = statistics_of(errors, rated).median,
                                   .failed = failed};
    memory_free(errors);
    memory_free(ratings);
    return summary;
}

/* None unless every device has finished. */
static struct energy solo_energy(const struct run *run, const struct solo_device *devices)
{
    int count = run->record.rank_count;
    double seconds = 0, gflops = 0;
    for (const struct solo_device *device = devices; device < devices + count; device++) {
        if (device->end != SOLO_FINISHED)
            return (struct energy){0};
        seconds += (device->rank.compute_seconds + device->rank.wait_seconds) / count;
        gflops += device->rating_gflops;
    }
    return energy_of(run->ranks, count, seconds, gflops);
}

void solo_diagnose(struct run *run, struct solo_device *devices)
{
    int count = run->record.rank_count;
    run->record.is_diagnosed = true;
    run->energy = solo_energy(run, devices);
    struct findings cases = devices_judge(&(struct table){&solo_device_schema, count, devices}, true);
    struct message failure, text;
    for (const struct solo_device *device = devices; device < devices + count; device++) {
        if (!device_describe_failure(device, "", &failure))
            continue;
        message_set(&text, "Rank %s %s.", rank_name(&device->rank.info).text, failure.text);
        findings_add(&cases, solo_has_failed(device) ? "failed_device" : "residuals_differ",
                     &device->rank.info.rank, 1, &text);
    }
    findings_add_device_cases(&run->record.findings, &cases);
    findings_add_placement(&run->record.findings, run->record.ranks, count);
}

struct solo_run solo_run_of(const struct record *record, const struct plan *plan,
                            const struct solo_device *records, const char *cut_short)
{
    int count = record->rank_count;
    struct solo_run solo = {.ranks = memory_allocate(count, sizeof *solo.ranks),
                            .devices = memory_duplicate(records, count, sizeof *records)};
    for (int rank = 0; rank < count; rank++)
        solo.ranks[rank] = records[rank].rank;
    solo_sort_worst_first(solo.devices, count);
    solo.run = (struct run){.record = *record,
                            .plan = plan,
                            .ranks = solo.ranks,
                            .solo = solo_summary_of(records, count),
                            .cut_short = cut_short};
    solo.run.solo.is_emulated = plan->backend->vendor == GPU_VENDOR_EMULATED;
    solo.run.solo.cut_short = cut_short;
    return solo;
}

void solo_run_free(struct solo_run *solo)
{
    memory_free(solo->ranks);
    memory_free(solo->devices);
}
