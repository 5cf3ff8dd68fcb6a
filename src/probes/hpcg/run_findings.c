/* The findings about an HPCG run as a whole. */
#include "base/figures.h"
#include "judge/devices.h"
#include "judge/judge.h"
#include "probes/hpcg/diagnosis.h"
#include "results/placement_text.h"

#include <math.h>
#include <string.h>

#define NOTABLE_SETUP_SHARE 0.02

static void add_stray_sets(struct findings *findings, const struct result *result)
{
    struct stray_sets strays = stray_sets_of(result->sets, result->set_count);
    if (strays.count == 0)
        return;
    struct message text;
    message_set(
        &text,
        "The residual differs in %d of %d sets: set %d ends at %.17g in place of %.17g. The kernels "
        "repeat bit for bit, so either a device or link corrupts data, or MPI sums in a changing order. "
        "--solo tests each device alone.",
        strays.count, result->set_count, strays.first, result->sets[strays.first].scaled_residual,
        strays.usual_residual);
    findings_add(findings, "residuals_differ", NULL, 0, &text);
}

static void add_dropped_schedules(struct findings *findings, const struct result *result)
{
    struct message text = {""};
    for (int depth = 0; depth < LEVELS; depth++) {
        const struct schedule_choice *choice = &result->levels[depth].schedule;
        for (int index = 0; index < choice->count; index++)
            if (choice->trials[index].dropped)
                message_append(&text, "%s\"%s\" on level %d",
                               *text.text ? "; "
                                          : "These sweep schedules gave other bits than plain launches: ",
                               choice->trials[index].offer.name, depth);
    }
    if (!*text.text)
        return;
    message_append(&text, ". The GPU's runtime or the card is at fault. --solo tests each device alone.");
    findings_add(findings, "schedule_dropped", NULL, 0, &text);
}

/* A rank that slows down but still waits for others costs nothing. */
static void add_slow_ranks(struct findings *findings, const struct run *run)
{
    const struct result *result = run->result;
    struct judgement slowing = judge(
        &policies[POLICY_SLOWING], 100 * (1 + set_slowing(result->sets, result->set_count, SET_WHOLE_TIME)),
        (struct reference){100,
                           .scatter = set_slowing_error(result->sets, result->set_count, SET_WHOLE_TIME)});
    bool is_unexplained = slowing.outcome == JUDGED_WORSE;
    struct findings cases =
        devices_judge(&(struct table){&rank_time_schema, run->record.rank_count, run->ranks}, is_unexplained);
    for (int i = 0; i < cases.count; i++)
        is_unexplained = is_unexplained && strcmp(cases.items[i].kind, "throttling") != 0;
    findings_add_device_cases(findings, &cases);
    if (!is_unexplained)
        return;
    struct message text;
    message_set(&text,
                "The last sets take %.0f%% longer than the first, though no rank is clearly at fault. Look "
                "for other load on the network or the nodes.",
                slowing.value - 100);
    struct finding *finding = findings_add(findings, "throttling", NULL, 0, &text);
    finding->judgement = slowing;
    finding->severity = SEVERITY_DOUBT;
}

static void describe_slabs(struct message *text, const struct slabs *slabs, const struct geometry *now,
                           const struct mix *mix)
{
    const struct geometry *best = &slabs->geometry;
    bool lower_is_fast = slabs->speed_ratio >= 1,
         same_grid = memcmp(best->grid, now->grid, sizeof now->grid) == 0;
    const char *fast = mix->parts[!lower_is_fast].name, *slow = mix->parts[lower_is_fast].name;
    message_set(text,
                "A %s rank computes %s times as fast as a %s rank. The depths that best balance them are ",
                fast, figure_fixed(fmax(slabs->speed_ratio, 1 / slabs->speed_ratio), 3).text, slow);
    if (!same_grid)
        message_append(text, "--npx=%d --npy=%d --npz=%d ", best->grid[0], best->grid[1], best->grid[2]);
    message_append(text, "--pz=%d --zl=%d --zu=%d", best->pz, best->zl, best->zu);
    if (same_grid && best->pz == now->pz && best->zl == now->zl && best->zu == now->zu)
        message_append(text, ", as in this run.");
    else
        message_append(text, ". At the same speeds, they would compute %.0f%% more in the same time.",
                       fmax(0, 100 * slabs->gain));
    if (slabs->faster_is_best_alone)
        message_append(text, " Even so, the %s ranks would do better alone.", fast);
}

static void add_slab_depths(struct findings *findings, const struct run *run)
{
    struct mix mix = mix_of(run->ranks, run->record.rank_count);
    if (mix.count < 2)
        return;
    struct slabs slabs = balanced_slabs(&run->plan->geometry, run->ranks, run->record.rank_count);
    struct message text;
    if (slabs.outcome == SLABS_FOUND)
        describe_slabs(&text, &slabs, &run->plan->geometry, &mix);
    else if (slabs.outcome == SLABS_INTERLEAVED)
        message_set(&text, "--pz, --zl and --zu can balance only two back ends, and only if all ranks of one "
                           "come before those of the other.");
    else
        message_set(
            &text,
            "--pz, --zl and --zu cannot balance %d %s ranks with %d %s ranks: in no legal process grid "
            "does each kind fill whole layers.",
            mix.parts[0].ranks, mix.parts[0].name, mix.parts[1].ranks, mix.parts[1].name);
    struct finding *finding = findings_add(findings, "slab_depths", NULL, 0, &text);
    const struct geometry *best = &slabs.geometry;
    if (slabs.outcome == SLABS_FOUND)
        finding->details = json_pack("{s[iii]sisisi}", "grid", best->grid[0], best->grid[1], best->grid[2],
                                     "pz", best->pz, "zl", best->zl, "zu", best->zu);
}

static void add_extra_iterations(struct findings *findings, const struct result *result)
{
    if (result->iterations <= REFERENCE_ITERATIONS)
        return;
    struct message text;
    if (result->validation.outcomes[CHECK_ITERATION_COUNT] == OUTCOME_FAILED)
        message_set(&text, "CG does not reach the tolerance in %d iterations", result->iterations);
    else if (result->reference_iterations == 0)
        message_set(&text, "CG needs %d iterations to reach --tol", result->iterations);
    else
        message_set(&text, "The reordered smoother needs %d iterations to match the reference's %d",
                    result->iterations, result->reference_iterations);
    message_append(&text, ", and only %d are credited. That costs %.1f%% of the rating.",
                   REFERENCE_ITERATIONS, 100 - 100.0 * REFERENCE_ITERATIONS / result->iterations);
    findings_add(findings, "extra_iterations", NULL, 0, &text);
}

static void add_setup_cost(struct findings *findings, const struct result *result, const struct gap *gap)
{
    if (!(gap->shares[LOSS_SETUP] >= NOTABLE_SETUP_SHARE))
        return;
    struct message text;
    message_set(&text,
                "Setup takes %s s and optimization %s s, and a tenth of both is charged to each set of %s s. "
                "That costs %.1f%% of the rating, however long the run.",
                figure_fixed(result->setup_seconds, 2).text, figure_fixed(result->optimize_seconds, 2).text,
                figure_fixed(result->total.seconds / result->set_count, 2).text,
                100 * gap->shares[LOSS_SETUP]);
    findings_add(findings, "setup_cost", NULL, 0, &text);
}

static void add_small_problem(struct findings *findings, const struct result *result, const struct gap *gap)
{
    if (!(gap->too_small > 0))
        return;
    struct judgement coarse = coarse_levels_judgement(result);
    struct message text;
    message_set(
        &text,
        "The problem is too small for the device: the coarse levels have too few rows to keep it busy, and "
        "move %s GB/s where the finest moves %s. Use a larger size, such as --mem=25%%.",
        figure_fixed(coarse.value, 3).text, figure_fixed(coarse.reference, 3).text);
    findings_add(findings, "small_problem", NULL, 0, &text)->judgement = coarse;
}

/* In words, a small problem is a cause of its own. */
enum { CAUSE_TOO_SMALL = LOSS_COUNT, CAUSE_COUNT };

/* The largest of those that have this sign, or -1. */
static int largest_with_sign(const double *tenths, int sign)
{
    int largest = 0;
    for (int loss = 1; loss < CAUSE_COUNT; loss++)
        largest = sign * tenths[loss] > sign * tenths[largest] ? loss : largest;
    return sign * tenths[largest] > 0 ? largest : -1;
}

/* One sentence on the losses or on the gains, largest first. It clears what it has told. */
static void append_points(struct message *text, double *tenths, bool of_gains,
                          const struct rank_info *busiest)
{
    static const struct {
        const char *loss, *gain; /* only two causes can be a gain */
    } causes[CAUSE_COUNT] = {
        [LOSS_TRAFFIC] = {"more traffic than the limit assumes", "less traffic than the limit assumes"},
        [LOSS_KERNELS] = {"kernels below the measured bandwidth", "kernels above the measured bandwidth"},
        [LOSS_IMBALANCE] = {.loss = "waiting for the busiest rank, "},
        [LOSS_COMMUNICATION] = {.loss = "communication"},
        [LOSS_ITERATIONS] = {.loss = "extra iterations"},
        [LOSS_SETUP] = {.loss = "setup"},
        [CAUSE_TOO_SMALL] = {.loss = "a problem too small for the device"},
    };
    int sign = of_gains ? -1 : 1, told = 0;
    const char *opening = of_gains ? " Points gained: " : " Points lost: ";
    for (int loss = largest_with_sign(tenths, sign); loss >= 0; loss = largest_with_sign(tenths, sign)) {
        message_append(text, "%s%.1f %s %s%s", told++ ? "; " : opening, fabs(tenths[loss]) / 10,
                       of_gains ? "from" : "to",
                       of_gains && causes[loss].gain ? causes[loss].gain : causes[loss].loss,
                       loss == LOSS_IMBALANCE ? rank_name(busiest).text : "");
        tenths[loss] = 0;
    }
    if (told > 0)
        message_append(text, ".");
}

static void add_gap(struct findings *findings, const struct run *run, const struct gap *gap)
{
    const struct result *result = run->result;
    /* Rounding the running sum makes the printed shares add up too. */
    double tenths[CAUSE_COUNT], sum = result->fraction_of_limit;
    for (int loss = 0; loss < LOSS_COUNT; loss++) {
        tenths[loss] = round(1000 * (sum + gap->shares[loss])) - round(1000 * sum);
        sum += gap->shares[loss];
    }
    tenths[CAUSE_TOO_SMALL] = fmin(round(1000 * gap->too_small), fmax(tenths[LOSS_KERNELS], 0));
    tenths[LOSS_KERNELS] -= tenths[CAUSE_TOO_SMALL];
    if (!isfinite(sum))
        return;
    struct message text;
    message_set(&text, "The run reaches %.1f%% of the %s GFLOP/s that the memory bandwidth allows.",
                round(1000 * result->fraction_of_limit) / 10, figure_fixed(result->limit_gflops, 4).text);
    const struct rank_info *busiest = &run->ranks[gap->busiest_rank].info;
    append_points(&text, tenths, false, busiest);
    append_points(&text, tenths, true, busiest);
    findings_add(findings, FINDING_GAP_TO_LIMIT, NULL, 0, &text);
}

void run_diagnose(struct run *run)
{
    struct findings *findings = &run->record.findings;
    run->record.is_diagnosed = true;
    run->gap = gap_to_limit(run->result, run->ranks, run->record.rank_count);
    run->energy =
        energy_of(run->ranks, run->record.rank_count, run->result->total.seconds, run->result->rating_gflops);
    add_stray_sets(findings, run->result);
    add_dropped_schedules(findings, run->result);
    add_slow_ranks(findings, run);
    add_slab_depths(findings, run);
    findings_add_placement(findings, run->record.ranks, run->record.rank_count);
    add_small_problem(findings, run->result, &run->gap);
    add_extra_iterations(findings, run->result);
    add_setup_cost(findings, run->result, &run->gap);
    add_gap(findings, run, &run->gap);
}
