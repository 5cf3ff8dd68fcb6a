#include "probes/solo/survey.h"

#include "base/clock.h"
#include "comm/activity.h"
#include "supervisor/supervisor.h"
#include "trace/trace.h"

#include <math.h>

#define NEWS_SECONDS 10.0      /* between records; and one goes out whenever the count of sets has doubled */
#define LEAST_TIMED_SHARE 0.25 /* of a step's time, however long the other phases took */

static enum solo_end breakage_after(enum breakdown breakdown)
{
    static const enum solo_end ends[] = {[BREAKDOWN_NONE] = SOLO_FINISHED,
                                         [BREAKDOWN_FAULT] = SOLO_FAULT,
                                         [BREAKDOWN_HUNG] = SOLO_HUNG,
                                         [BREAKDOWN_DESERTED] = SOLO_FINISHED,
                                         [BREAKDOWN_LOST] = SOLO_SILENT};
    return ends[breakdown];
}

const char *survey_attempt(struct survey *survey, void (*work)(void *context), void *context)
{
    struct message why = {""};
    enum breakdown breakdown = supervisor_attempt(work, context, &why);
    if (breakage_after(breakdown))
        survey->breakage = breakage_after(breakdown);
    if (breakdown)
        survey->trouble = why;
    return breakdown == BREAKDOWN_DESERTED ? survey->trouble.text : NULL;
}

static void set_end(struct solo_device *record, enum solo_end end, const char *trouble)
{
    record->end = end;
    snprintf(record->trouble, sizeof record->trouble, "%.255s", trouble);
    if (solo_has_failed(record) || end == SOLO_CUT_SHORT)
        record->outcome = solo_has_failed(record) ? SOLO_CHECKS_FAILED : SOLO_CHECKS_UNFINISHED;
}

static struct solo_device unrated(const struct rank_info *rank)
{
    struct solo_device record = solo_device_of(&(struct rank_result){.info = *rank}, &(struct result){0});
    set_end(&record, SOLO_CUT_SHORT, "");
    return record;
}

struct solo_device *survey_records_new(const struct rank_info *ranks)
{
    struct solo_device *records = ranks ? memory_allocate(comm_size(), sizeof *records) : NULL;
    for (int rank = 0; records && rank < comm_size(); rank++)
        records[rank] = unrated(&ranks[rank]);
    return records;
}

/* One rank's run, which outlives a jump out of it. */
struct rating {
    struct survey *survey;
    const struct survey_step *step;
    struct plan plan;
    struct result result;
    double end_seconds, told_seconds, solve_seconds;
};

static struct solo_device record_of(const struct rating *rating, enum solo_end end, const char *trouble)
{
    struct rank_result rank = rank_result_of(rating->survey->info, &rating->plan.geometry, &rating->result);
    struct solo_device record = solo_device_of(&rank, &rating->result);
    record.outcome = rating->plan.has_tolerance ? SOLO_CHECKS_SKIPPED : SOLO_CHECKS_PASSED;
    set_end(&record, end, trouble);
    return record;
}

/* The sets get what is left of the step's time, less the last one's overrun. */
static void fit_runtime(struct rating *rating)
{
    double left_seconds = rating->end_seconds - clock_seconds() - rating->solve_seconds / 2;
    rating->plan.runtime_seconds = fmax(comm_min(left_seconds), LEAST_TIMED_SHARE * rating->step->seconds);
}

static void follow_progress(void *context, const struct progress *progress)
{
    struct rating *rating = context;
    const struct survey_step *step = rating->step;
    activity_step();
    if (step->shown.notify)
        step->shown.notify(step->shown.context, progress);
    if (progress->kind == PROGRESS_PHASE_ENDED && progress->phase == PHASE_COUNT_ITERATIONS)
        rating->solve_seconds = progress->seconds;
    if (progress->kind == PROGRESS_PHASE_BEGUN && progress->phase == PHASE_TIMED_SETS && step->seconds > 0)
        fit_runtime(rating);

    int sets = rating->result.set_count;
    bool has_news = progress->kind == PROGRESS_SET &&
                    ((sets & (sets - 1)) == 0 || clock_seconds() > rating->told_seconds + NEWS_SECONDS);
    if (has_news) {
        struct solo_device record = record_of(rating, SOLO_CUT_SHORT, "");
        supervisor_tell(&record);
        rating->told_seconds = clock_seconds();
    }
}

static void open_and_run(void *context)
{
    struct rating *rating = context;
    struct survey *survey = rating->survey;
    const struct backend *backend = rating->plan.backend;
    struct message why;
    message_set(&why, "%s", survey->shortage);
    struct device *device = *why.text ? NULL : backend->open(survey->options, &why);
    if (!device) {
        survey->breakage = SOLO_UNOPENED;
        message_set(&survey->trouble, "the device will not open: %s", why.text);
        return;
    }
    message_set(&survey->kernels, "%s", backend->describe(device));
    benchmark_run(&rating->plan, device, &(struct observer){follow_progress, rating}, &rating->result);
    backend->close(device);
}

/* A trace would take a host's rank numbers for the job's. */
static const char *run_apart(struct rating *rating)
{
    bool by_host = rating->step->by_host, was_recording = recorder_is_on;
    void (*set_apart)(bool is_apart) = by_host ? comm_set_by_host : comm_set_solo;
    recorder_is_on = was_recording && !by_host;
    set_apart(true);
    const char *desertion = survey_attempt(rating->survey, open_and_run, rating);
    set_apart(false);
    if (by_host)
        recorder_is_on = was_recording;
    return desertion;
}

static struct solo_device take_part(struct rating *rating)
{
    struct survey *survey = rating->survey;
    const char *desertion = survey->breakage ? NULL : run_apart(rating);
    if (!survey->breakage && !desertion)
        return record_of(rating, SOLO_FINISHED, "");
    rating->result.telemetry = telemetry_stop();
    return record_of(rating, desertion ? SOLO_CUT_SHORT : survey->breakage, survey->trouble.text);
}

struct solo_device survey_rate(struct survey *survey, const struct survey_step *step,
                               struct solo_device *records)
{
    struct rating rating = {survey, step, step->plan, .end_seconds = clock_seconds() + step->seconds};
    supervisor_begin_apart(records, sizeof *records);
    struct solo_device own = step->is_left_out ? unrated(survey->info) : take_part(&rating);
    result_free(&rating.result);
    supervisor_end_apart(&own);
    return own;
}

void survey_note_lost_ranks(struct solo_device *records)
{
    int count;
    const struct roll_entry *roll = supervisor_roll(&count);
    for (int rank = 0; rank < count; rank++)
        if (roll[rank].breakdown && !solo_is_broken(&records[rank]))
            set_end(&records[rank], breakage_after(roll[rank].breakdown), roll[rank].trouble);
}
