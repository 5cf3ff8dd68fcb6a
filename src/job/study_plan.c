#include "job/study_plan.h"

#include <stdlib.h>
#include <string.h>

/* As for --mem. The first gives the least official size. */
static const double default_memory_fractions[] = {OFFICIAL_MEMORY_FRACTION, 0.5, 0.65, 0.8};

bool study_plan_step(const struct study_plan *study, const struct study_step *step,
                     struct planned_run *planned, struct message *why)
{
    struct plan_options options = study->request.plan;
    if (step->local[0] == 0)
        options.problem.memory_fraction = step->data_fraction;
    for (int axis = 0; axis < 3; axis++)
        options.problem.size[axis] = (struct optional_int){step->local[axis] > 0, step->local[axis]};
    return plan_part(&options, &study->request.device, &study->resources, &study->layout, step->ranks,
                     planned, why);
}

/* Completes a step that has its ranks, and its size or else the share of memory to fill. Rank 0 takes part in
   every point, and tells the idle ranks. */
static void predict_step(struct study_plan *study, struct study_step *step)
{
    if (step->ranks > study->layout.ranks) {
        message_set(&step->left_out, "the job has only %d", study->layout.ranks);
        return;
    }
    struct planned_run planned;
    struct message why;
    if (study_plan_step(study, step, &planned, &why)) {
        memcpy(step->local, planned.plan.geometry.local, sizeof step->local);
        memcpy(step->grid, planned.plan.geometry.grid, sizeof step->grid);
        step->nodes = planned.nodes;
        step->data_fraction = planned.forecast.data_fraction;
        step->halo_share = planned.plan.halo_share;
        step->seconds = planned.forecast.seconds;
        study->rules = planned.plan.rules;
    } else {
        step->left_out = why;
    }
    plan_end(&planned);
    comm_broadcast(step, sizeof *step);
}

static bool check_problem(const int size[3], struct job job, struct message *why)
{
    struct request request = {.geometry.local = {size[0], size[1], size[2]}};
    return request_lay_out(&request, job, 0, why);
}

static const int least_size[3] = {LEAST_SIDE, LEAST_SIDE, LEAST_SIDE};

/* Within the first node the ranks double, and from there on the nodes. */
static bool choose_counts(struct study_request *request, const struct layout *layout, struct message *why)
{
    int most = request->plan.problem.allows_idle ? request_usable_ranks(&(struct request){0}, layout)
                                                 : layout->ranks;
    for (int ranks = 1; ranks < layout->starts[1] && ranks < most; ranks *= 2)
        request->rank_counts[request->count_count++] = ranks;
    for (int hosts = 1; hosts < layout->hosts && layout->starts[hosts] < most; hosts *= 2)
        request->rank_counts[request->count_count++] = layout->starts[hosts];
    request->rank_counts[request->count_count++] = most;
    return check_problem(least_size, (struct job){most, layout->lanes}, why);
}

static bool has_size(const struct study_request *request, int count, const int size[3])
{
    for (int i = 0; i < count; i++)
        if (memcmp(request->sizes[i], size, sizeof request->sizes[i]) == 0)
            return true;
    return false;
}

static bool choose_sizes(struct study_plan *study, int ranks, struct message *why)
{
    struct study_request *request = &study->request;
    for (size_t i = 0; i < sizeof default_memory_fractions / sizeof *default_memory_fractions; i++) {
        struct study_step step = {.ranks = ranks, .data_fraction = default_memory_fractions[i]};
        predict_step(study, &step);
        if (step.left_out.text[0] && i == 0)
            return refuse(why, "no size is official, so give --sizes: %s", step.left_out.text);
        if (step.left_out.text[0])
            message_set(warning(&study->warnings), "a size is left out: %s", step.left_out.text);
        else if (!has_size(request, request->size_count, step.local))
            memcpy(request->sizes[request->size_count++], step.local, sizeof step.local);
    }
    return true;
}

/* The fewest and the most ranks that can run. False if none can. */
static bool find_count_range(const struct study_plan *study, int range[2], struct message *why)
{
    range[0] = range[1] = 0;
    for (int i = 0; i < study->request.count_count; i++) {
        int ranks = study->request.rank_counts[i];
        if (ranks > study->layout.ranks) {
            message_set(why, "--rank-counts asks for %d ranks, but the job has only %d", ranks,
                        study->layout.ranks);
        } else if (check_problem(least_size, (struct job){ranks, study->layout.lanes}, why)) {
            range[0] = range[0] ? range[0] : ranks;
            range[1] = ranks;
        }
    }
    return range[0] > 0;
}

/* Unless the user gave both lists, only the first size runs on every count. The others need the most ranks
   for their rating, and the fewest for their efficiency. */
static bool list_steps(struct study_plan *study, bool takes_every_pair, const int range[2],
                       struct message *why)
{
    const struct study_request *request = &study->request;
    bool any_runs = false;
    for (int size = 0; size < request->size_count; size++)
        for (int i = 0; i < request->count_count && !has_size(request, size, request->sizes[size]); i++) {
            struct study_step step = {.ranks = request->rank_counts[i]};
            bool is_wanted =
                takes_every_pair || size == 0 || step.ranks == range[0] || step.ranks == range[1];
            if (!is_wanted || (i > 0 && step.ranks == request->rank_counts[i - 1]))
                continue;
            memcpy(step.local, request->sizes[size], sizeof step.local);
            predict_step(study, &step);
            table_add(&study->steps, &step);
            any_runs = any_runs || !step.left_out.text[0];
        }
    return any_runs ||
           refuse(why, "no point can run: %s", ((struct study_step *)study->steps.rows)->left_out.text);
}

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

bool study_plan(const struct study_request *given, const struct warnings *warnings, struct study_plan *study,
                struct message *why)
{
    *study = (struct study_plan){.request = *given,
                                 .layout = plan_layout(given->plan.described),
                                 .warnings = *warnings,
                                 .steps.schema = &study_step_schema};
    struct study_request *request = &study->request;
    for (int i = 0; i < request->size_count; i++)
        if (!check_problem(request->sizes[i], (struct job){1, 1}, why))
            return false;
    qsort(request->rank_counts, request->count_count, sizeof(int), ascending);
    int range[2];
    if ((given->count_count == 0 && !choose_counts(request, &study->layout, why)) ||
        !find_count_range(study, range, why) ||
        !plan_find_resources(&request->plan, &request->device, &study->resources, &study->warnings, why))
        return false;
    if (study->resources.backends_differ)
        return refuse(why, "a study needs the same back end on all ranks");
    return (given->size_count > 0 || choose_sizes(study, range[1], why)) &&
           list_steps(study, given->size_count > 0 && given->count_count > 0, range, why);
}

void study_plan_free(struct study_plan *study)
{
    layout_destroy(&study->layout);
    table_free(&study->steps);
}
