#include "cli/guard/cut_short.h"

#include "benchmark/result.h"
#include "cli/guard/rescue.h"

#include <math.h>

/* Never called inside a timed set. */
static void save_progress(void *context, const struct progress *progress)
{
    struct cut_short *state = context;
    const struct result *live = state->live->run.result;
    struct observer shown = run_report_observer(state->live->report);
    rescue_hold();
    if (progress->kind == PROGRESS_SET)
        result_add_set(&state->saved, live->sets[progress->number]);
    struct timed_set *sets = state->saved.sets;
    state->saved = *live;
    state->saved.sets = sets;
    shown.notify(shown.context, progress);
    rescue_release();
}

/* These need the other ranks. */
static void mark_unknown(struct result *result, struct rank_result *ranks, int rank_count)
{
    result->peak_bytes_per_rank = result->memory_fraction = NAN;
    result->allreduce_min_seconds = result->allreduce_mean_seconds = result->allreduce_max_seconds = NAN;
    for (int rank = 0; rank < rank_count; rank++)
        ranks[rank].compute_seconds = ranks[rank].wait_seconds = NAN;
}

static void write_saved(void *context, const struct message *why)
{
    struct cut_short *state = context;
    const struct run *live = &state->live->run;
    struct run run = {.plan = live->plan,
                      .provenance = live->provenance,
                      .result = &state->saved,
                      .rank_count = live->rank_count,
                      .ranks = state->ranks,
                      .cut_short = why->text};
    mark_unknown(&state->saved, state->ranks, run.rank_count);
    state->saved.shortfalls = SHORTFALL_COMPLETION;
    if (run.plan->backend->vendor == GPU_VENDOR_EMULATED)
        state->saved.shortfalls |= SHORTFALL_EMULATED;
    run_report_cut_short(state->live->report, &run);
}

struct observer cut_short_prepare(struct cut_short *state, const struct reported_run *live,
                                  struct rank_result *ranks)
{
    *state = (struct cut_short){.live = live, .ranks = ranks};
    rescue_hold();
    rescue_set(write_saved, state);
    rescue_release();
    return (struct observer){save_progress, state};
}

void cut_short_free(struct cut_short *state)
{
    result_free(&state->saved);
    memory_free(state->ranks);
}
