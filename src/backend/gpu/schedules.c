/* Which sweep schedules are worth a trial on a level. Trials are charged to the rating, so they are few. */
#include "backend/gpu/matrix.h"

#include <stdio.h>

/* Beside the launch of so many rows, a graph saves nothing that could be measured. */
enum { LONG_LAUNCH_ROWS = 1 << 22 };

/* A graph of more stages would hold much memory that is not counted. */
enum { MAX_CAPTURED_STAGES = 4096 };

enum { SAMPLE_STAGES = 24 };

/* Flags pay where a stage comes near to filling the card. The plain form is timed anyway, and may win. */
static bool is_allowed(const struct matrix *a, enum ordering ordering)
{
    if (a->device->tuning.orderings != 0)
        return a->device->tuning.orderings & 1 << ordering;
    if (ordering == BY_FLAGS)
        return 2.0 * a->stages.most_rows > a->device->stage_rows;
    return ordering == BY_STAGES || a->stages.period > 0;
}

/* The natural order sets the tolerance and is not timed, so it gets plain launches only. */
void gpu_plan_schedules(struct matrix *a)
{
    a->swept_stages = a->stages.count;
    if (a->order == ROW_ORDER_TUNED && is_allowed(a, BY_FLAGS))
        gpu_plan_flags(a);
}

static bool has_general_sweep(const struct matrix *a)
{
    return a->rules == RULES_VENDOR && a->levels_below > 0;
}

/* U x apart can hide a halo exchange. Colour by colour it also reads less of x. */
static bool wants_its_upper(const struct matrix *a, struct sweep_schedule schedule)
{
    enum preference inside = a->device->tuning.upper_inside;
    if (!has_general_sweep(a))
        return !schedule.upper_inside;
    if (inside != PREFER_FASTEST)
        return schedule.upper_inside == (inside == PREFER_YES);
    if (schedule.ordering == BY_STAGES)
        return !schedule.upper_inside;
    return schedule.upper_inside || a->halo.packed;
}

static bool wants_its_graph(const struct matrix *a, struct sweep_schedule schedule)
{
    enum preference graphs = a->device->tuning.graphs;
    if (schedule.ordering != BY_FLAGS && a->stages.count > MAX_CAPTURED_STAGES)
        return !schedule.graph;
    if (graphs != PREFER_FASTEST)
        return schedule.graph == (graphs == PREFER_YES);
    if (schedule.ordering == BY_STAGES)
        return !schedule.graph || (a->stages.period == 0 && a->stages.most_rows < LONG_LAUNCH_ROWS);
    return schedule.graph == (schedule.ordering == BY_STREAMS);
}

static bool is_wanted(const struct matrix *a, struct sweep_schedule schedule)
{
    return a->order == ROW_ORDER_TUNED && is_allowed(a, schedule.ordering) &&
           (schedule.ordering != BY_FLAGS || a->flags.windows) && wants_its_upper(a, schedule) &&
           wants_its_graph(a, schedule);
}

enum { SCHEDULES = 4 * ORDERINGS };
_Static_assert((int)SCHEDULES <= (int)MAX_SCHEDULES, "the solver has room for all");

static struct sweep_schedule numbered(int index)
{
    return (struct sweep_schedule){index / 4, index & 2, index & 1};
}

static struct schedule_offer offer(const struct matrix *a, int index)
{
    const char *names[ORDERINGS] = {a->stages.period > 0 ? "stages" : "colours", "flags", "launches"};
    struct sweep_schedule schedule = numbered(index);
    struct message name;
    message_set(&name, "%s", names[schedule.ordering]);
    if (schedule.ordering == BY_STREAMS && a->stages.lanes > 1)
        message_append(&name, " on %d streams", a->stages.lanes);
    if (has_general_sweep(a))
        message_append(&name, schedule.upper_inside ? ", Ux inside" : ", Ux apart");
    struct schedule_offer offer = {.wanted = is_wanted(a, schedule)};
    snprintf(offer.name, sizeof offer.name, "%.64s%s", name.text, schedule.graph ? ", graph" : "");
    return offer;
}

static double use(struct matrix *a, int index, bool sample, const struct vector *r, struct vector *x)
{
    a->schedule = numbered(index);
    a->swept_stages = sample && a->stages.count > SAMPLE_STAGES ? SAMPLE_STAGES : a->stages.count;
    gpu_prepare_sweeps(a, r, x);
    return (double)stage_start(a, a->swept_stages) / a->stored.rows;
}

static void name_order(const struct matrix *a, char *name, size_t capacity)
{
    if (a->stages.period > 0)
        snprintf(name, capacity, "layers, period %d", a->stages.period);
    else
        snprintf(name, capacity, "%s", a->order == ROW_ORDER_TUNED ? "colours" : "natural");
}

const struct sweep_schedules GPU_SCHEDULES = {.count = SCHEDULES,
                                              .offer = offer,
                                              .use = use,
                                              .name_order = name_order,
                                              .fill_with_noise = gpu_fill_with_noise,
                                              .hash = gpu_hash};
