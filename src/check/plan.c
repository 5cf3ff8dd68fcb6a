#include "check/check.h"

#include "base/setting.h"
#include "judge/peers.h"
#include "probes/links/forecast.h"

#include <glob.h>
#include <math.h>
#include <string.h>

/* A size well beyond the cache: the largest GPU caches hold 256 MB, and processors 12 MB for each core. */
#define GPU_PROBLEM_BYTES 4e9
#define THREAD_PROBLEM_BYTES 128e6
#define MOST_MEMORY_SHARE 0.25
#define LEAST_FREE_OVER_SIZE 1.6 /* for the default size, which is chosen to leave a sound node more */
#define MOST_UNTIMED_SHARE 0.5   /* of the check's time, by the forecast's model of a slow device */

/* Of the time, among the steps that apply. The rest is for starting and for writing the files. */
#define STEPS_SHARE 0.95

/* AMD's VGA class is left out: servers and desktops have such chips only to drive a screen. */
static bool is_gpu(const char *pci_folder)
{
    static const struct {
        const char *vendor, *class;
    } gpus[] = {{"0x10de", "0x0300"}, {"0x10de", "0x0302"}, {"0x1002", "0x0380"}, {"0x1002", "0x1200"}};
    char rest[16];
    for (size_t i = 0; i < sizeof gpus / sizeof *gpus; i++)
        if (system_file_text(pci_folder, "vendor", gpus[i].vendor, rest, sizeof rest) &&
            system_file_text(pci_folder, "class", gpus[i].class, rest, sizeof rest))
            return true;
    return false;
}

static int count_bus_gpus(void)
{
    glob_t folders = {0};
    int count = 0;
    glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++)
        count += is_gpu(folders.gl_pathv[i]);
    globfree(&folders);
    return count;
}

static bool baseline_had_gpus(const struct past *baseline)
{
    char host[HOST_NAME_BYTES];
    snprintf(host, sizeof host, "%s", comm_host_name());
    char(*hosts)[HOST_NAME_BYTES] = comm_gather_new(host, sizeof host);
    bool *had = memory_allocate(comm_size(), sizeof *had);
    for (int rank = 0; hosts && rank < comm_size(); rank++)
        had[rank] = past_gpus(baseline, hosts[rank]) > 0;
    comm_broadcast(had, comm_size() * sizeof *had);
    bool own = had[comm_rank()];
    memory_free(had);
    memory_free(hosts);
    return own;
}

/* Why this rank should have a GPU, whatever the others have; or NULL. Collective. */
static const char *gpu_expectation(const struct check_plan *plan)
{
    const struct device_request *device = &plan->request->device;
    bool had_gpus = plan->request->limits.baseline_path && baseline_had_gpus(plan->baseline);
    if (device->backend == BACKEND_GPU || device->gpu_list || plan->request->limits.gpus > 0)
        return gpu_backend() ? "the command line asks for one" : NULL;
    if (had_gpus)
        return "its baseline had one";
    return plan->gpus.on_bus > 0 ? "the PCI bus shows one" : NULL;
}

/* For memory_free: on rank 0, what each rank's peers usually have of a figure. Collective. */
static struct peer_reference *usual_among_peers(const struct check_plan *plan, double own)
{
    struct likeness *likenesses = memory_allocate(comm_size(), sizeof *likenesses);
    struct rank_info *ranks = comm_gather_new(&plan->run.resources.info, sizeof *ranks);
    double *figures = comm_gather_new(&own, sizeof own);
    struct peer_reference *usual = NULL;
    if (ranks) {
        for (int rank = 0; rank < comm_size(); rank++)
            likenesses[rank] = (struct likeness){ranks[rank].backend, .device = ranks[rank].device};
        struct peers peers = peers_of(likenesses, comm_size());
        usual = peers_references(&peers, &policies[POLICY_DEVICE_SPEED], figures);
        peers_free(&peers);
    }
    memory_free(figures);
    memory_free(ranks);
    memory_free(likenesses);
    return usual;
}

/* The least that any kind of device usually has, so that one node's trouble changes nothing for the others. A
   rank without its GPU has no say, unless none has one. Collective. */
static double usual_least(const struct check_plan *plan, const struct survey *survey, double own)
{
    if (plan->run.is_described)
        return own;
    struct peer_reference *usual = usual_among_peers(plan, survey->breakage ? NAN : own);
    double least = NAN;
    for (int rank = 0; usual && rank < comm_size(); rank++)
        least = fmin(least, usual[rank].reference.value);
    memory_free(usual);
    least = isnan(least) ? own : least;
    comm_broadcast(&least, sizeof least);
    return least;
}

/* The smallest near-cubic size beyond the cache, or the largest that the memory and the time allow. */
static void choose_size(struct check_plan *plan, const struct survey *survey)
{
    struct plan *run = &plan->run.plan, trial = *run;
    double wanted_bytes =
        run->backend->list_devices ? GPU_PROBLEM_BYTES : THREAD_PROBLEM_BYTES * run->threads;
    enum { BY_CACHE, BY_MEMORY, BY_TIME } limit = BY_CACHE;
    int step = 0;
    while (limit == BY_CACHE && run->backend->predict_peak_bytes(&trial.geometry) < wanted_bytes) {
        trial.geometry = sizing_near_cube(run->geometry, step + 1);
        if (run->backend->predict_peak_bytes(&trial.geometry) > MOST_MEMORY_SHARE * run->memory_bytes)
            limit = BY_MEMORY;
        else if (forecast_untimed_seconds(&trial, run->threads) > MOST_UNTIMED_SHARE * plan->request->seconds)
            limit = BY_TIME;
        else
            step++;
    }
    static const char *const sources[] = {[BY_CACHE] = "chosen to lie well beyond the cache",
                                          [BY_MEMORY] = "the largest that a quarter of the memory holds",
                                          [BY_TIME] = "the largest that --time allows"};
    int usual_step = (int)usual_least(plan, survey, step + 1) - 1;
    plan->size_source = sources[(int)comm_max(step == usual_step ? limit : BY_CACHE)];
    run->geometry = sizing_near_cube(run->geometry, usual_step);
}

static bool has_size(const struct check_request *request)
{
    const struct problem_options *problem = &request->plan.problem;
    return problem->size[0].given || problem->size[1].given || problem->size[2].given ||
           problem->memory_fraction > 0;
}

static bool plan_devices(struct check_plan *plan, const struct survey *survey,
                         const struct device_request *device, struct message *why)
{
    struct plan_options options = plan->request->plan;
    struct problem_options *problem = &options.problem;
    bool is_sized = has_size(plan->request);
    double fraction = problem->memory_fraction;
    if (!comm_agree(comm_max(is_sized) == is_sized || refuse(why, "only some ranks were given a size"),
                    why) ||
        !comm_agree(comm_max(fraction) == fraction || refuse(why, "the ranks were given different --mem"),
                    why))
        return false;
    if (!is_sized || fraction > 0)
        problem->size[0] = (struct optional_int){true, LEAST_SIDE};
    problem->memory_fraction = 0;
    problem->solo = problem->has_runtime = options.leaves_fit_to_caller = true;
    if (!plan_run(&options, device, &plan->request->warnings, &plan->run, why))
        return false;
    struct plan *run = &plan->run.plan;
    double bytes = plan->run.least_memory_bytes = usual_least(plan, survey, run->memory_bytes);
    plan->size_source = fraction > 0 ? "chosen for --mem" : "command line";
    if (!is_sized)
        choose_size(plan, survey);
    else if (fraction > 0 && plan->run.resources.backends_differ)
        return refuse(why, "--mem cannot size ranks with different back ends. Give --nx");
    else if (fraction > 0 &&
             !sizing_fill(run->backend, fraction,
                          (struct capacity){
                              bytes, usual_least(plan, survey, plan->run.resources.memory.available_bytes)},
                          &run->geometry, why))
        return false;
    run->bytes_per_rank = comm_max(run->backend->predict_peak_bytes(&run->geometry));
    return true;
}

/* Returns the most ranks that a host has, and counts the hosts. */
static int lay_out_node_jobs(struct check_plan *plan)
{
    struct geometry *geometry = &plan->job_geometry;
    *geometry = plan->run.plan.geometry;
    if (plan->run.is_described) {
        plan->hosts = plan->run.nodes;
        process_grid_default(plan->run.job.ranks_per_node, geometry->grid);
        geometry->rank = sizing_peak_range(plan->run.plan.backend, geometry).fullest_rank;
        return plan->run.job.ranks_per_node;
    }
    comm_set_by_host(true);
    int ranks = comm_size();
    geometry->rank = comm_rank();
    comm_set_by_host(false);
    process_grid_default(ranks, geometry->grid);
    plan->hosts = (int)comm_sum(geometry->rank == 0);
    return (int)comm_max(ranks);
}

/* A node that lacks the memory fails alone. The size is bad input only in a dry run, or if most of several
   nodes could not hold it even if they were empty. Halos take memory that a device by itself does without. */
static bool find_shortage(struct check_plan *plan, struct message *why)
{
    struct resources *resources = &plan->run.resources;
    const struct backend *backend = plan->run.plan.backend;
    const struct capacity *own = &resources->memory;
    double needed_bytes = backend->predict_peak_bytes(&plan->job_geometry);
    bool is_bad_size = plan->request->plan.dry_run ||
                       isinf(comm_max(sizing_peak_range(backend, &plan->job_geometry).most_bytes)) ||
                       (plan->hosts > 1 && 2 * comm_sum(needed_bytes > own->total_bytes) > comm_size());
    struct room room = {comm_rank(), backend->list_devices ? "GPU memory" : "memory", own->available_bytes,
                        comm_min(own->available_bytes)};
    if (is_bad_size)
        return comm_agree(sizing_check(backend, &plan->job_geometry, room, why), why);
    needed_bytes *= has_size(plan->request) ? 1 : LEAST_FREE_OVER_SIZE;
    if (needed_bytes > own->available_bytes)
        message_set(
            &resources->shortage, "the check needs %.3f GB of free %s, and it has %.3f GB of its %.3f GB",
            1e-9 * needed_bytes, room.memory_name, 1e-9 * own->available_bytes, 1e-9 * own->total_bytes);
    return true;
}

/* One --dev for all of a node's ranks spreads them over its GPUs, and so does not ask them to share. */
static bool may_share_gpus(const struct device_request *device)
{
    int named = device->listed_gpus == 1 ? option_list_item(device->gpu_list, 0) : -1;
    comm_set_by_host(true);
    bool names_differ = comm_min(named) < comm_max(named);
    comm_set_by_host(false);
    return device->listed_gpus > 1 || names_differ;
}

/* Collective. */
static void list_tests(struct check_plan *plan)
{
    const struct check_limits *limits = &plan->request->limits;
    const struct rank_info *own = &plan->run.resources.info;
    bool is_described = plan->run.is_described, on_gpus = plan->run.plan.backend->list_devices != NULL,
         has_links = plan->hosts > 1;
    struct peer_reference *peers = is_described ? NULL : usual_among_peers(plan, 1);
    int with_peers = is_described && plan->run.job.ranks > 1 ? plan->run.job.ranks : 0;
    for (int rank = 0; peers && rank < comm_size(); rank++)
        with_peers += peers[rank].count > 1;
    memory_free(peers);
    plan->some_lack_peers = with_peers < plan->run.job.ranks;
    bool has_promise = comm_max(own->promised_gbs) > 0,
         has_telemetry = comm_max(on_gpus && telemetry_is_open()) > 0;
    plan->tests = (with_peers > 0) * TEST_PEERS | (is_described ? on_gpus : has_promise) * TEST_PROMISE |
                  (is_described ? on_gpus : has_telemetry) * TEST_GPU_STATE | (limits->gpus > 0) * TEST_GPUS |
                  (limits->least_gflops > 0) * TEST_LEAST_RATING |
                  (limits->least_node_gflops > 0) * TEST_LEAST_NODE_RATING |
                  (limits->least_memory_gbs > 0) * TEST_LEAST_BANDWIDTH |
                  (has_links && limits->least_link_gbs > 0) * TEST_LEAST_LINK_RATE |
                  (has_links && limits->most_latency_usec > 0) * TEST_MOST_LATENCY |
                  (limits->baseline_path != NULL) * TEST_PAST;
    if (!has_links && (limits->least_link_gbs > 0 || limits->most_latency_usec > 0))
        message_set(warning(&plan->run.warnings),
                    "the limits for links are not tested: the job has one node");
}

static void share_time(struct check_plan *plan, int most_host_ranks)
{
    const bool applies[STEP_COUNT] = {[STEP_DEVICES] = true,
                                      [STEP_NODE_JOBS] = most_host_ranks > 1,
                                      [STEP_LINKS] = plan->hosts > 1,
                                      [STEP_NOISE] = true};
    double weight = 0;
    for (int step = 0; step < STEP_COUNT; step++)
        weight += applies[step] * check_probes[step].weight;
    for (int step = 0; step < STEP_COUNT; step++)
        plan->step_seconds[step] =
            applies[step] * check_probes[step].weight / weight * STEPS_SHARE * plan->request->seconds;
    plan->run.plan.runtime_seconds = plan->step_seconds[STEP_DEVICES];
    if (!applies[STEP_LINKS])
        return;
    int grid[3];
    process_grid_default(plan->run.job.ranks, grid);
    plan->links =
        link_forecast_of(grid, plan->hosts, PAIRING_ALL, plan->run.plan.backend->list_devices ? 2 : 1,
                         plan->step_seconds[STEP_LINKS]);
}

bool check_plan_make(const struct check_request *request, struct survey *survey, struct check_plan *plan,
                     struct message *why)
{
    *plan = (struct check_plan){.request = request, .gpus.on_bus = count_bus_gpus()};
    bool reads_baseline = request->limits.baseline_path && comm_rank() == 0;
    if (reads_baseline)
        plan->baseline = past_read(&request->limits.baseline_path, 1, why);
    if (!comm_agree(!reads_baseline || plan->baseline, why))
        return false;

    struct device_request device = request->device;
    if (request->plan.described.ranks == 0)
        survey_look_for_gpu(survey, &device, gpu_expectation(plan));
    if (!plan_devices(plan, survey, &device, why))
        return false;
    share_time(plan, lay_out_node_jobs(plan));
    plan->gpus.may_share = plan->run.is_described || may_share_gpus(&device);
    list_tests(plan);
    return find_shortage(plan, why);
}
