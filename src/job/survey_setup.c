#include "job/survey_setup.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/setting.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define NAP_SECONDS 1e-3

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
        survey_attempt(survey, search_for_gpus, &search);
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

void survey_take_resources(struct survey *survey, const struct resources *resources)
{
    survey->info = &resources->info;
    survey->options = &resources->options;
    survey->shortage = resources->shortage.text;
    message_set(&survey->kernels, "none");
}
