#include "check/check.h"

#include "probes/hpcg/benchmark.h"

#include <glob.h>
#include <math.h>
#include <string.h>

/* A size well beyond the cache: the largest GPU caches hold 256 MB, and processors 12 MB for each core. */
#define GPU_PROBLEM_BYTES 4e9
#define THREAD_PROBLEM_BYTES 128e6
#define MOST_MEMORY_SHARE 0.25
#define MOST_UNTIMED_SHARE 0.5 /* of the check's time, by the forecast's model of a slow device */

/* Of the time, among the steps that apply. The rest is for starting and for writing the files. */
#define STEPS_SHARE 0.95
static const double step_weights[STEP_COUNT] = {
    [STEP_DEVICES] = 0.42, [STEP_NODE_JOBS] = 0.26, [STEP_LINKS] = 0.26, [STEP_NOISE] = 0.06};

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
    bool had_gpus = plan->request->baseline_path && baseline_had_gpus(plan->baseline);
    if (device->backend == BACKEND_GPU || device->gpu_list)
        return gpu_backend() ? "the command line asks for one" : NULL;
    if (had_gpus)
        return "its baseline had one";
    return plan->bus_gpus > 0 ? "the PCI bus shows one" : NULL;
}

/* The smallest near-cubic size beyond the cache, or the largest that the memory and the time allow. */
static void choose_size(struct check_plan *plan)
{
    struct plan *run = &plan->run.plan, trial = *run;
    double wanted_bytes =
        run->backend->list_devices ? GPU_PROBLEM_BYTES : THREAD_PROBLEM_BYTES * run->threads;
    double most_bytes =
        fmin(MOST_MEMORY_SHARE * run->memory_bytes, plan->run.resources.memory.available_bytes / 2);
    enum { BY_CACHE, BY_MEMORY, BY_TIME } limit = BY_CACHE;
    int step = 0;
    while (limit == BY_CACHE && run->backend->predict_peak_bytes(&trial.geometry) < wanted_bytes) {
        trial.geometry = sizing_near_cube(run->geometry, step + 1);
        if (run->backend->predict_peak_bytes(&trial.geometry) > most_bytes)
            limit = BY_MEMORY;
        else if (forecast_untimed_seconds(&trial, run->threads) > MOST_UNTIMED_SHARE * plan->request->seconds)
            limit = BY_TIME;
        else
            step++;
    }
    static const char *const sources[] = {[BY_CACHE] = "chosen to lie well beyond the cache",
                                          [BY_MEMORY] = "the largest that a quarter of the memory holds",
                                          [BY_TIME] = "the largest that --time allows"};
    int least_step = (int)comm_min(step);
    plan->size_source = sources[(int)comm_max(step == least_step ? limit : BY_CACHE)];
    run->geometry = sizing_near_cube(run->geometry, least_step);
    run->bytes_per_rank = comm_max(run->backend->predict_peak_bytes(&run->geometry));
}

static bool plan_devices(struct check_plan *plan, const struct device_request *device, struct message *why)
{
    struct plan_options options = plan->request->plan;
    struct problem_options *problem = &options.problem;
    bool has_size = problem->size[0].given || problem->size[1].given || problem->size[2].given ||
                    problem->memory_fraction > 0;
    if (!comm_agree(comm_max(has_size) == has_size || refuse(why, "only some ranks were given a size"), why))
        return false;
    if (!has_size)
        problem->size[0] = (struct optional_int){true, LEAST_SIDE};
    problem->solo = problem->has_runtime = true;
    if (!plan_run(&options, device, &plan->request->warnings, &plan->run, why))
        return false;
    plan->size_source = problem->memory_fraction > 0 ? "chosen for --mem" : "command line";
    if (!has_size)
        choose_size(plan);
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

/* Halos take memory that a device by itself does without. */
static bool node_job_fits(const struct check_plan *plan, struct message *why)
{
    double bytes = plan->run.resources.memory.available_bytes;
    struct room room = {comm_rank(), "memory in its node's job", bytes, comm_min(bytes)};
    return comm_agree(sizing_check(plan->run.plan.backend, &plan->job_geometry, room, why), why);
}

static void share_time(struct check_plan *plan, int most_host_ranks)
{
    const bool applies[STEP_COUNT] = {[STEP_DEVICES] = true,
                                      [STEP_NODE_JOBS] = most_host_ranks > 1,
                                      [STEP_LINKS] = plan->hosts > 1,
                                      [STEP_NOISE] = true};
    double weight = 0;
    for (int step = 0; step < STEP_COUNT; step++)
        weight += applies[step] * step_weights[step];
    for (int step = 0; step < STEP_COUNT; step++)
        plan->step_seconds[step] =
            applies[step] * step_weights[step] / weight * STEPS_SHARE * plan->request->seconds;
    plan->run.plan.runtime_seconds = plan->step_seconds[STEP_DEVICES];
    if (!applies[STEP_LINKS])
        return;
    int grid[3];
    process_grid_default(plan->run.job.ranks, grid);
    plan->links = link_forecast_of(grid, plan->hosts, PAIRING_ALL, 1, plan->step_seconds[STEP_LINKS]);
}

bool check_plan_make(const struct check_request *request, struct survey *survey, struct check_plan *plan,
                     struct message *why)
{
    *plan = (struct check_plan){.request = request, .bus_gpus = count_bus_gpus()};
    bool reads_baseline = request->baseline_path && comm_rank() == 0;
    if (reads_baseline)
        plan->baseline = past_read(&request->baseline_path, 1, why);
    if (!comm_agree(!reads_baseline || plan->baseline, why))
        return false;

    struct device_request device = request->device;
    if (request->plan.described.ranks == 0)
        survey_look_for_gpu(survey, &device, gpu_expectation(plan));
    if (!plan_devices(plan, &device, why))
        return false;
    share_time(plan, lay_out_node_jobs(plan));
    return node_job_fits(plan, why);
}
