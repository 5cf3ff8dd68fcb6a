#include "judge/comparison.h"

#include "base/statistics.h"
#include "judge/faults.h"
#include "results/findings.h"
#include "results/reader.h"

#include <math.h>
#include <string.h>

enum { SHOWN_KERNELS = 4 };

struct compared *comparison_add(struct comparison *comparison, const char *name, double base,
                                double new_value)
{
    if (comparison->count == MAX_COMPARED) {
        /* The last place is used again, and a regression in it moves up. */
        if (comparison->figures[--comparison->count].judgement == JUDGED_WORSE)
            comparison->figures[MAX_COMPARED - 2] = comparison->figures[MAX_COMPARED - 1];
    }
    struct compared *figure = &comparison->figures[comparison->count++];
    *figure = (struct compared){.base = base,
                                .new_value = new_value,
                                .change = new_value == base ? 0 : new_value / base - 1,
                                .spread = NAN};
    snprintf(figure->name, sizeof figure->name, "%.*s", (int)sizeof figure->name - 1, name);
    return figure;
}

void comparison_judge(const struct comparison *comparison, struct compared *figure,
                      const struct measure *measure, double loss, double chance)
{
    figure->higher_is_better = measure->higher_is_better;
    figure->spread = measure->higher_is_better ? -expm1(-chance) : expm1(chance);
    if (fabs(loss) <= allowed_loss(measure, comparison->thresholds))
        figure->judgement = JUDGED_SAME;
    else if (fabs(loss) <= chance)
        figure->judgement = JUDGED_WITHIN_SCATTER;
    else
        figure->judgement = loss < 0 ? JUDGED_BETTER : JUDGED_WORSE;
}

const char *host_of_new_seat(const struct run_pair *runs, int seat)
{
    const json_t *ranks = result_at(runs->newer.result, "ranks");
    return result_text(json_array_get(ranks, runs->newer.digest.seats.items[seat].row), "host");
}

/* A smaller message takes no longer, so the rate falls at most as the size does. */
double loss_by_message_size(const struct run_pair *runs, const struct comparison *comparison)
{
    double loss = fabs(log(runs->base.digest.link_bytes / runs->newer.digest.link_bytes));
    return loss > 0 ? loss + log1p(comparison->thresholds.network) : NAN;
}

static void add_shown(struct comparison *comparison, const char *name, const json_t *base,
                      const json_t *new_result, const char *path)
{
    if (result_at(base, path) && result_at(new_result, path))
        comparison_add(comparison, name, result_number(base, path), result_number(new_result, path));
}

static double error_of_sets(const json_t *result)
{
    const json_t *list = result_at(result, "hpcg.set_seconds");
    size_t count = json_array_size(list);
    double *seconds = memory_allocate(count, sizeof *seconds);
    for (size_t set = 0; set < count; set++)
        seconds[set] = json_number_value(json_array_get(list, set));
    double error = relative_error_of_series(seconds, count);
    memory_free(seconds);
    return error;
}

/* Two standard errors of the change, but never half of the rating. */
static void add_rating(struct comparison *comparison, const char *name, const struct run_pair *runs,
                       const char *path, double scale, double base_error, double new_error)
{
    if (!result_at(runs->base.result, path) || !result_at(runs->newer.result, path))
        return;
    struct compared *figure = comparison_add(comparison, name, scale * result_number(runs->base.result, path),
                                             result_number(runs->newer.result, path));
    if (!(figure->base > 0))
        message_set(remark(&comparison->obstacles), "the base has no figure for %s", path);
    double spread = fmin(2 * hypot(fmax(base_error, 0), fmax(new_error, 0)), 0.5);
    comparison_judge(comparison, figure, &(struct measure){.higher_is_better = true}, -log1p(figure->change),
                     isnan(base_error) && isnan(new_error) ? NAN : -log1p(-spread));
}

/* Each rank has the same work, so the rating of a job with a drained node is judged per rank. */
static void add_job_rating(const struct run_pair *runs, struct comparison *comparison)
{
    int base_ranks = runs->base.digest.seats.count, new_ranks = runs->newer.digest.seats.count;
    bool is_scaled = base_ranks != new_ranks && comparison->obstacles.count == 0;
    struct message name = {"Rating (GFLOP/s)"};
    if (is_scaled)
        message_append(&name, ", the base scaled to %d rank%s", new_ranks, plural(new_ranks));
    add_rating(comparison, name.text, runs, "hpcg.rating_gflops",
               is_scaled ? (double)new_ranks / base_ranks : 1, error_of_sets(runs->base.result),
               error_of_sets(runs->newer.result));
}

/* They stand for the devices where all are of another model. */
static void add_survey_summary(const struct run_pair *runs, struct comparison *comparison)
{
    double base_error = result_number(runs->base.result, "solo.relative_error");
    double new_error = result_number(runs->newer.result, "solo.relative_error");
    add_rating(comparison, "Median device (GFLOP/s)", runs, "solo.median_gflops", 1, base_error, new_error);
    add_rating(comparison, "Slowest device (GFLOP/s)", runs, "solo.least_gflops", 1, base_error, new_error);
}

static void add_explanations(const json_t *base, const json_t *new_result, struct comparison *comparison)
{
    for (size_t i = 0; i < SHOWN_KERNELS; i++) {
        const json_t *kernel = json_array_get(result_at(base, "hpcg.kernels"), i);
        struct message name;
        message_set(&name, "  %.20s (GFLOP/s)", result_text(kernel, "name"));
        add_shown(comparison, name.text, kernel, json_array_get(result_at(new_result, "hpcg.kernels"), i),
                  "gflops");
    }
    static const char *const shown[][2] = {
        {"  Iterations per set", "hpcg.iterations"},     {"  Setup (s)", "hpcg.setup_seconds"},
        {"  Optimization (s)", "hpcg.optimize_seconds"}, {"  Read bandwidth (GB/s)", "hpcg.bandwidth_gbs"},
        {"  Mean power (W)", "hpcg.mean_watts"},
    };
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++)
        add_shown(comparison, shown[i][0], base, new_result, shown[i][1]);
}

static void add_new_findings(const struct run_pair *runs, struct comparison *comparison)
{
    const struct digest *digest = &runs->newer.digest;
    json_t *accused = digest_accused(&runs->base.digest);
    for (size_t i = 0; i < json_array_size(digest->findings); i++) {
        const json_t *finding = json_array_get(digest->findings, i);
        if (strcmp(result_text(finding, "kind"), FINDING_GAP_TO_LIMIT) == 0 ||
            !finding_is_new(finding, digest, accused))
            continue;
        if (comparison->new_finding_count < MAX_NEW_FINDINGS)
            comparison->new_findings[comparison->new_finding_count++] = finding;
        if (!comparison->first_new_fault && finding_is_fault(finding))
            comparison->first_new_fault = finding;
    }
    json_decref(accused);
}

static void pair_up(struct run_pair *runs)
{
    struct inventory *inventory = &runs->catalog.inventory;
    struct seats *base = &runs->base.digest.seats, *newer = &runs->newer.digest.seats;
    digest_of(&runs->catalog, runs->base.result, &runs->base.digest);
    digest_of(&runs->catalog, runs->newer.result, &runs->newer.digest);
    inventory_enter(inventory, base);
    inventory_enter(inventory, newer);
    runs->lines = inventory_lines(inventory);
    int *seat_of_line = memory_allocate(inventory->device_count, sizeof *seat_of_line);
    for (int seat = 0; seat < base->count; seat++)
        seat_of_line[runs->lines[base->items[seat].device]] = seat + 1;
    runs->partners = memory_allocate(newer->count, sizeof *runs->partners);
    for (int seat = 0; seat < newer->count; seat++) {
        runs->partners[seat] = seat_of_line[runs->lines[newer->items[seat].device]] - 1;
        runs->partner_count += runs->partners[seat] != NONE;
    }
    memory_free(seat_of_line);
}

static bool has_judgement(const struct comparison *comparison, enum judged least)
{
    for (int i = 0; i < comparison->count; i++)
        if (comparison->figures[i].judgement >= least)
            return true;
    return false;
}

/* A nightly check must not pass on runs that it could not judge. */
static void conclude(struct comparison *comparison)
{
    if (comparison->obstacles.count == 0 && !comparison->first_new_fault &&
        !has_judgement(comparison, JUDGED_SAME))
        message_set(remark(&comparison->obstacles), "they have no measurement in common");
    if (comparison->obstacles.count > 0) {
        comparison->verdict = COMPARISON_NOT_COMPARABLE;
        comparison->fallen_count = 0;
        for (int i = 0; i < comparison->count; i++)
            comparison->figures[i].judgement = NOT_JUDGED;
    } else if (comparison->first_new_fault || has_judgement(comparison, JUDGED_WORSE)) {
        comparison->verdict = COMPARISON_REGRESSION;
    }
    if (memchr(comparison->failures, true, sizeof comparison->failures))
        comparison->verdict = COMPARISON_REGRESSION;
}

void compare_results(const json_t *base, const json_t *new_result, struct thresholds thresholds,
                     struct comparison *comparison)
{
    memset(comparison, 0, sizeof *comparison);
    comparison->thresholds = thresholds;
    struct run_pair runs = {.base.result = base, .newer.result = new_result};
    pair_up(&runs);
    memcpy(comparison->failures, runs.newer.digest.failures, sizeof comparison->failures);
    compare_conditions(&runs, comparison);
    add_job_rating(&runs, comparison);
    add_explanations(base, new_result, comparison);
    if (!compare_members(&runs, comparison))
        add_survey_summary(&runs, comparison);
    compare_network(&runs, comparison);
    add_new_findings(&runs, comparison);
    conclude(comparison);
    memory_free(runs.partners);
    memory_free(runs.lines);
    digest_free(&runs.base.digest);
    digest_free(&runs.newer.digest);
    catalog_free(&runs.catalog);
}
