#include "results/study.h"

#include "base/figures.h"
#include "results/hpcg.h"
#include "results/reader.h"
#include "results/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_NAMED_LOSS 0.01

static const char *const part_names[] = {"computing",  "imbalance", "communication",
                                         "iterations", "setup",     NULL};

#define POINT(member) COLUMN(struct study_point, member), #member
#define PART(part, name)                                                                                     \
    {COLUMN(struct study_point, time_shares[part]), "time_shares." name},                                    \
    {                                                                                                        \
        COLUMN(struct study_point, lost[part]), "efficiency_lost." name, .presence = PRESENT_IF_KNOWN        \
    }

static const struct column point_columns[] = {
    {POINT(local), "size", .is_condition = true},
    {POINT(ranks), "ranks", .is_condition = true},
    {POINT(nodes), "nodes"},
    {POINT(grid), "grid", .is_condition = true},
    {POINT(valid), "result"},
    {POINT(iterations), "iterations"},
    {POINT(rating_gflops), "rating", "GFLOP/s", MORE_IS_BETTER, .digits = 4},
    {POINT(gflops_per_rank), "per rank", .digits = 4},
    {POINT(fraction_of_limit), "of limit", "%", .is_share = true},
    {POINT(data_fraction), "memory", "%", .is_share = true},
    {POINT(efficiency), "efficiency", "%", .presence = PRESENT_IF_KNOWN, .is_share = true},
    {POINT(main_loss), "main loss", .presence = PRESENT_IF_KNOWN, .words = part_names},
    {POINT(relative_error)},
    {POINT(backend), .is_condition = true},
    {POINT(rules), .is_condition = true},
    {POINT(device), .is_condition = true},
    {POINT(emulated), "GPU", .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct study_point, has_slabs), "slabs", "depths", .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct study_point, kind), NULL, "on", .presence = PRESENT_IF_KNOWN},
    PART(TIME_COMPUTING, "computing"),
    PART(TIME_IMBALANCE, "imbalance"),
    PART(TIME_COMMUNICATION, "communication"),
    PART(TIME_ITERATIONS, "iterations"),
    PART(TIME_SETUP, "setup"),
};
const struct schema study_schema = {SCHEMA(struct study_point, point_columns), "study"};

static bool is_planned(const void *row)
{
    return ((const struct study_step *)row)->nodes > 0;
}

#define STEP(member) COLUMN(struct study_step, member)
static const struct column step_columns[] = {
    {STEP(local), "local", "size"},
    {STEP(ranks), "ranks", "ranks"},
    {STEP(nodes), "nodes", "nodes", .applies = is_planned},
    {STEP(grid), "grid", "grid", .applies = is_planned},
    {STEP(data_fraction), "data_fraction", "memory", "%", .applies = is_planned, .is_share = true},
    {STEP(halo_share), "halo_share_between_nodes", "halo between nodes", "%", .applies = is_planned,
     .is_share = true, .zero = "0"},
    {STEP(seconds), "seconds", "time", "s", .applies = is_planned, .digits = 2},
    {STEP(is_finished), "finished"},
    {STEP(left_out.text), "left_out", .presence = PRESENT_IF_KNOWN},
};
const struct schema study_step_schema = {SCHEMA(struct study_step, step_columns), "study_plan"};

static const struct column summary_columns[] = {
    {COLUMN(struct study_summary, runtime), "runtime", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct study_summary, cut_short), "cut_short", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct study_summary, best.text), "best", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct study_summary, best_command.text), "best_command", .presence = PRESENT_IF_KNOWN},
};
const struct schema study_summary_schema = {SCHEMA(struct study_summary, summary_columns), "study_summary",
                                            .is_single = true};

static int count_hosts(const json_t *ranks)
{
    json_t *hosts = json_object();
    for (size_t i = 0; i < json_array_size(ranks); i++)
        json_object_set_new_nocheck(hosts, result_text(json_array_get(ranks, i), "host"), json_true());
    int count = (int)json_object_size(hosts);
    json_decref(hosts);
    return count;
}

static struct study_point point_of(const struct plan_row *plan, const struct hpcg_row *run,
                                   const json_t *ranks)
{
    const struct result *result = &run->result;
    const double *losses = run->gap.shares;
    struct study_point point = {
        .ranks = (int)json_array_size(ranks),
        .nodes = count_hosts(ranks),
        .iterations = result->iterations,
        .valid = result->valid,
        .emulated = run->emulated,
        .has_slabs = plan->pz > 0,
        .rating_gflops = result->rating_gflops,
        .fraction_of_limit = result->fraction_of_limit,
        .data_fraction = result->data_fraction,
        .time_shares = {[TIME_COMPUTING] =
                            result->fraction_of_limit + losses[LOSS_TRAFFIC] + losses[LOSS_KERNELS],
                        [TIME_IMBALANCE] = losses[LOSS_IMBALANCE],
                        [TIME_COMMUNICATION] = losses[LOSS_COMMUNICATION],
                        [TIME_ITERATIONS] = losses[LOSS_ITERATIONS],
                        [TIME_SETUP] = losses[LOSS_SETUP]},
    };
    memcpy(point.local, plan->local, sizeof point.local);
    memcpy(point.grid, plan->grid, sizeof point.grid);
    snprintf(point.backend, sizeof point.backend, "%s", plan->backend);
    snprintf(point.rules, sizeof point.rules, "%s", plan->rules);
    snprintf(point.device, sizeof point.device, "%s", result_text(json_array_get(ranks, 0), "device"));
    return point;
}

bool study_add_result(struct table *points, const json_t *result, struct message *why)
{
    struct table stored = table_load(&study_schema, result);
    int count = stored.count;
    for (int i = 0; i < count; i++)
        table_add(points, table_row(&stored, i));
    table_free(&stored);
    struct plan_row plan = {0};
    struct hpcg_row run = {0};
    if (!plan_load(result, &plan) || !hpcg_load(result, &run))
        return count > 0 || refuse(why, "it holds no HPCG rating");
    if (*run.cut_short)
        return refuse(why, "its run was cut short");
    struct study_point point = point_of(&plan, &run, json_object_get(result, "ranks"));
    point.relative_error = stored_error_of_sets(result);
    table_add(points, &point);
    return true;
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_kinds(const struct study_point *a, const struct study_point *b)
{
    int order = strcmp(a->device, b->device);
    order = order ? order : strcmp(a->backend, b->backend);
    return order ? order : strcmp(a->rules, b->rules);
}

/* 0 for points whose efficiencies have the same reference. */
static int compare_series(const struct study_point *a, const struct study_point *b)
{
    int order = compare_kinds(a, b);
    order = order ? order
                  : compare_numbers((double)a->local[0] * a->local[1] * a->local[2],
                                    (double)b->local[0] * b->local[1] * b->local[2]);
    for (int axis = 0; axis < 3 && order == 0; axis++)
        order = compare_numbers(a->local[axis], b->local[axis]);
    return order;
}

/* Of repeated runs the best comes first, and so is the reference. */
static int compare_points(const void *left, const void *right)
{
    const struct study_point *a = left, *b = right;
    int order = compare_series(a, b);
    order = order ? order : compare_numbers(a->ranks, b->ranks);
    return order ? order : compare_numbers(fmax(b->rating_gflops, 0), fmax(a->rating_gflops, 0));
}

/* A rank needs 1 / efficiency times as long for a flop as in the reference, and each part's growth is a share
   of that time. */
static void set_efficiency(struct study_point *point, const struct study_point *reference)
{
    point->efficiency = reference ? point->gflops_per_rank / reference->gflops_per_rank : NAN;
    point->main_loss = -1;
    double greatest = 0;
    for (int part = 0; part < TIME_PARTS; part++) {
        point->lost[part] =
            reference ? point->time_shares[part] - point->efficiency * reference->time_shares[part] : NAN;
        if (point->lost[part] > greatest && 1 - point->efficiency >= LEAST_NAMED_LOSS) {
            greatest = point->lost[part];
            point->main_loss = part;
        }
    }
}

void study_rate(struct table *points)
{
    if (points->count == 0)
        return;
    qsort(points->rows, points->count, sizeof(struct study_point), compare_points);
    struct study_point *first = points->rows, *last = first + points->count - 1, *reference = NULL;
    for (struct study_point *point = first; point <= last; point++) {
        point->gflops_per_rank = point->rating_gflops / point->ranks;
        bool is_comparable = point->valid && !point->has_slabs && point->rating_gflops > 0;
        if (is_comparable && (!reference || compare_series(point, reference) != 0))
            reference = point;
        set_efficiency(point, is_comparable ? reference : NULL);
        if (compare_kinds(first, last) != 0)
            snprintf(point->kind, sizeof point->kind, "%s, %s, %s", point->device, point->backend,
                     point->rules);
    }
}

/* A stored result may hold any text, and the command is meant to be pasted into a shell. */
static bool has_known_method(const struct study_point *point)
{
    return (strcmp(point->backend, "gpu") == 0 || strcmp(point->backend, "cpu") == 0 ||
            strcmp(point->backend, "reference") == 0) &&
           (strcmp(point->rules, "vendor") == 0 || strcmp(point->rules, "strict") == 0);
}

static bool fills_quarter(const struct study_point *point)
{
    return point->data_fraction >= OFFICIAL_MEMORY_FRACTION;
}

/* Of those that fill a quarter, the one with the highest rating. Without any, the one with the most ranks. */
static const struct study_point *best_point(const struct table *points)
{
    const struct study_point *best = NULL;
    for (int i = 0; i < points->count; i++) {
        const struct study_point *point = table_row(points, i);
        if (!(point->efficiency > 0) || !has_known_method(point))
            continue;
        if (!best || fills_quarter(point) > fills_quarter(best) ||
            (fills_quarter(point) && point->rating_gflops > best->rating_gflops) ||
            (!fills_quarter(best) && point->ranks > best->ranks))
            best = point;
    }
    return best;
}

void study_recommend(const struct table *points, const char *options, struct study_summary *summary)
{
    const struct study_point *best = best_point(points);
    struct message *text = &summary->best, *command = &summary->best_command;
    *command = (struct message){""};
    if (!best) {
        message_set(text,
                    "No point gives a command for an official run, which takes a valid run without slabs");
        return;
    }
    message_set(text, "%s", best->emulated ? "An emulated GPU is never official. " : "");
    message_set(command, "mpirun -np %d rochpcg", best->ranks);
    if (fills_quarter(best)) {
        message_append(text,
                       "The best point that fills a quarter of the memory rated %s GFLOP/s on %d node%s. Its "
                       "official run is",
                       figure_fixed(best->rating_gflops, 4).text, best->nodes, plural(best->nodes));
        message_append(command, " --nx=%d --ny=%d --nz=%d", best->local[0], best->local[1], best->local[2]);
    } else {
        message_append(text, "No valid point fills a quarter of the memory. The least official run is");
        message_append(command, " --mem=25%%");
    }
    int grid[3];
    process_grid_default(best->ranks, grid);
    if (memcmp(grid, best->grid, sizeof grid) != 0)
        message_append(command, " --npx=%d --npy=%d --npz=%d", best->grid[0], best->grid[1], best->grid[2]);
    message_append(command, " --rt=1860 --backend=%s --%s%s", best->backend, best->rules, options);
}
