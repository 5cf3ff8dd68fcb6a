#include "check/survey.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/setting.h"
#include "comm/activity.h"
#include "supervisor/supervisor.h"
#include "trace/trace.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#define NEWS_SECONDS 10.0 /* between records; and one goes out whenever the count of sets has doubled */
#define NAP_SECONDS 1e-3
#define LEAST_TIMED_SHARE 0.25 /* of a step's time, however long the other phases took */

struct survey survey_begin(double stall_limit_seconds)
{
    return (struct survey){.stall_limit_seconds = stall_limit_seconds, .kernels = {"none"}};
}

static enum solo_end breakage_after(enum breakdown breakdown)
{
    static const enum solo_end ends[] = {[BREAKDOWN_NONE] = SOLO_FINISHED,
                                         [BREAKDOWN_FAULT] = SOLO_FAULT,
                                         [BREAKDOWN_HUNG] = SOLO_HUNG,
                                         [BREAKDOWN_DESERTED] = SOLO_FINISHED,
                                         [BREAKDOWN_LOST] = SOLO_SILENT};
    return ends[breakdown];
}

struct gpu_search {
    enum backend_request request;
    struct backend_choice choice;
    struct message why_none;
    atomic_bool has_ended;
};

static void *ask_driver(void *context)
{
    struct gpu_search *search = context;
    if (backend_choose(gpu_backend(), search->request, false, &search->choice, &search->why_none))
        search->why_none = search->choice.reason;
    search->has_ended = true;
    return NULL;
}

/* A driver that has lost a card may hold its first caller beyond any signal. So that caller is a thread that
   the rank can leave behind. */
static void search_for_gpus(void *context)
{
    struct gpu_search *search = context;
    pthread_t thread;
    int error = pthread_create(&thread, NULL, ask_driver, search);
    if (error)
        fault("cannot start a thread: %s", strerror(error));
    while (!search->has_ended)
        clock_sleep(NAP_SECONDS);
    pthread_join(thread, NULL);
}

/* Whether the rank sees the GPU that --dev names for it. */
static bool sees_listed_gpu(const struct device_request *request, struct gpu_search *search)
{
    int place = request->listed_gpus > 1 ? comm_node_rank() : 0;
    if (!request->gpu_list || place >= request->listed_gpus)
        return true;
    int index = option_list_item(request->gpu_list, place);
    return index < search->choice.gpu_count ||
           refuse(&search->why_none, "--dev names GPU %d, and it sees %d", index, search->choice.gpu_count);
}

void survey_look_for_gpu(struct survey *survey, struct device_request *request, const char *expectation)
{
    bool wants_gpu = request->backend == BACKEND_AUTO || request->backend == BACKEND_GPU;
    static struct gpu_search search; /* which a thread that was left behind may yet write */
    search = (struct gpu_search){.request = request->gpu_list ? BACKEND_GPU : request->backend};
    if (wants_gpu)
        survey->breakage = breakage_after(supervisor_attempt(search_for_gpus, &search, &survey->trouble));
    bool sees_gpus = !survey->breakage && search.choice.gpu_count > 0;
    bool has_gpu = sees_gpus && sees_listed_gpu(request, &search);

    /* A number in --dev that no rank sees is bad input, which the planning refuses. */
    const char *reason = comm_max(has_gpu) > 0 ? "other ranks have theirs" : sees_gpus ? NULL : expectation;
    if (wants_gpu && !has_gpu && !survey->breakage && reason) {
        survey->breakage = SOLO_MISSING;
        message_set(&survey->trouble, "it has no usable GPU, though %s (%s)", reason, search.why_none.text);
    }
    request->lacks_gpu = survey->breakage != SOLO_FINISHED;
}

static struct solo_device unrated(const struct rank_info *rank)
{
    struct solo_device record = solo_device_of(&(struct rank_result){.info = *rank}, &(struct result){0});
    record.end = SOLO_CUT_SHORT;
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
    const struct resources *resources;
    const struct survey_step *step;
    struct plan plan;
    struct result result;
    double end_seconds, told_seconds, solve_seconds;
};

static void set_end(struct solo_device *record, enum solo_end end, const char *trouble)
{
    record->end = end;
    snprintf(record->trouble, sizeof record->trouble, "%.255s", trouble);
}

static struct solo_device record_of(const struct rating *rating, enum solo_end end, const char *trouble)
{
    struct rank_result rank =
        rank_result_of(&rating->resources->info, &rating->plan.geometry, &rating->result);
    struct solo_device record = solo_device_of(&rank, &rating->result);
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
    struct message why = rating->resources->shortage;
    struct device *device = *why.text ? NULL : backend->open(&rating->resources->options, &why);
    if (!device) {
        survey->breakage = SOLO_UNOPENED;
        message_set(&survey->trouble, "the device will not open: %s", why.text);
        return;
    }
    message_set(&survey->kernels, "%s", backend->describe(device));
    benchmark_run(&rating->plan, device, &(struct observer){follow_progress, rating}, &rating->result);
    backend->close(device);
}

static enum breakdown run_as_host(struct rating *rating, struct message *why)
{
    /* A trace would take the host's rank numbers for the job's. */
    bool was_recording = recorder_is_on;
    recorder_is_on = false;
    comm_set_by_host(true);
    enum breakdown end = supervisor_attempt(open_and_run, rating, why);
    comm_set_by_host(false);
    recorder_is_on = was_recording;
    return end;
}

static enum breakdown run_alone(struct rating *rating, struct message *why)
{
    comm_set_solo(true);
    enum breakdown end = supervisor_attempt(open_and_run, rating, why);
    comm_set_solo(false);
    return end;
}

static struct solo_device take_part(struct rating *rating)
{
    struct survey *survey = rating->survey;
    struct message why = {""};
    enum breakdown end = BREAKDOWN_NONE;
    if (!survey->breakage)
        end = (rating->step->by_host ? run_as_host : run_alone)(rating, &why);
    if (breakage_after(end)) {
        survey->breakage = breakage_after(end);
        survey->trouble = why;
    }
    if (survey->breakage || end == BREAKDOWN_DESERTED)
        rating->result.telemetry = telemetry_stop();
    if (survey->breakage)
        return record_of(rating, survey->breakage, survey->trouble.text);
    return record_of(rating, end == BREAKDOWN_DESERTED ? SOLO_CUT_SHORT : SOLO_FINISHED, why.text);
}

struct solo_device survey_rate(struct survey *survey, const struct resources *resources,
                               const struct survey_step *step, struct solo_device *records)
{
    struct rating rating = {.survey = survey,
                            .resources = resources,
                            .step = step,
                            .plan = step->plan,
                            .end_seconds = clock_seconds() + step->seconds};
    struct solo_device own = unrated(&resources->info);
    supervisor_begin_apart(records, sizeof own);
    if (!step->is_left_out)
        own = take_part(&rating);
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

struct solo_run solo_run_of(const struct record *record, const struct plan *plan,
                            const struct solo_device *records, const char *cut_short)
{
    int count = record->rank_count;
    struct solo_run solo = {.ranks = memory_allocate(count, sizeof *solo.ranks),
                            .devices = memory_duplicate(records, count, sizeof *records)};
    for (int rank = 0; rank < count; rank++) {
        solo.ranks[rank] = records[rank].rank;
        solo.devices[rank].outcome = solo_has_failed(&records[rank])       ? SOLO_CHECKS_FAILED
                                     : records[rank].end == SOLO_CUT_SHORT ? SOLO_CHECKS_UNFINISHED
                                     : plan->has_tolerance                 ? SOLO_CHECKS_SKIPPED
                                                                           : SOLO_CHECKS_PASSED;
    }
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
