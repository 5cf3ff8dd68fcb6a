#include "job/planning.h"

#include "base/memory.h"
#include "probes/hpcg/result.h"
#include "problem/rank_order.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#ifdef HPCG_STRICT_BY_DEFAULT
static const enum rules default_rules = RULES_STRICT;
#else
static const enum rules default_rules = RULES_VENDOR;
#endif

struct layout plan_layout(struct job described)
{
    if (described.ranks == 0)
        return layout_find();
    int *leaders = memory_allocate(described.ranks, sizeof *leaders);
    for (int rank = 0; rank < described.ranks; rank++)
        leaders[rank] = rank - rank % described.ranks_per_node;
    struct layout layout = layout_create(leaders, described.ranks);
    memory_free(leaders);
    return layout;
}

bool plan_find_resources(const struct plan_options *options, const struct device_request *device,
                         struct resources *resources, struct warnings *warnings, struct message *why)
{
    if (options->described.ranks == 0)
        return resources_find(device, resources, warnings, why);
    return resources_describe(device, options->described.ranks_per_node, options->device_bytes, resources,
                              why);
}

/* A CPU run where a GPU run was meant would waste the allocation. */
static bool check_missing_gpu(bool dry_run, struct planned_run *planned, struct message *why)
{
    const struct backend_choice *choice = &planned->resources.choice;
    if (!choice->gpu_missing || planned->plan.runtime_seconds < OFFICIAL_SECONDS)
        return true;
    message_set(dry_run ? warning(&planned->warnings) : why,
                "this build is for GPUs, but would run for %.10g s on the CPU of %s (%s). %s",
                planned->plan.runtime_seconds, comm_host_name(), choice->reason.text,
                dry_run ? "A real run here needs --backend=cpu. To plan for GPUs, give --device-memory"
                        : "If that is meant, give --backend=cpu");
    return dry_run;
}

/* The rule set decides which messages are sent, so all ranks need the same, even with different builds. */
static void choose_rules(const struct plan_options *options, struct planned_run *planned)
{
    struct plan *plan = &planned->plan;
    if (comm_min(plan->backend->shortcuts != NULL) == 0) {
        plan->rules = RULES_STRICT;
        planned->rules_reason = planned->resources.backends_differ ? "one back end has no shortcuts"
                                                                   : "the back end has no shortcuts";
    } else if (options->has_rules) {
        plan->rules = options->rules;
        planned->rules_reason = "command line";
    } else {
        plan->rules = comm_max(default_rules == RULES_STRICT) > 0 ? RULES_STRICT : RULES_VENDOR;
        planned->rules_reason =
            plan->rules == default_rules ? "this build's default" : "the default of another rank's build";
    }
}

static void choose_method(const struct plan_options *options, struct planned_run *planned)
{
    struct plan *plan = &planned->plan;
    const struct resources *resources = &planned->resources;
    plan->backend = resources->choice.backend;
    plan->has_tolerance = options->has_tolerance;
    plan->tolerance = options->tolerance;
    plan->verify_on_host = options->verify_on_host;
    plan->prints_report = options->prints_report;
    plan->backends_differ = resources->backends_differ;
    plan->threads = resources->options.threads;
    plan->memory_bytes = resources->memory.total_bytes;
    memcpy(plan->pci_address, resources->info.pci_address, sizeof plan->pci_address);
    choose_rules(options, planned);
}

static bool check_fit(const struct planned_run *planned, const struct backend *backend,
                      const char *memory_name, double available_bytes, struct message *why)
{
    struct geometry geometry = planned->plan.geometry;
    struct room room = {comm_rank(), memory_name, available_bytes, comm_min(available_bytes)};
    if (planned->is_described)
        room.rank = geometry.rank = sizing_peak_range(backend, &geometry).fullest_rank;
    return comm_agree(sizing_check(backend, &geometry, room, why), why);
}

static double predict_data_fraction(const struct planned_run *planned, const struct plan *plan)
{
    double bytes = planned->is_described ? sizing_mean_data_bytes(plan) : sizing_data_bytes(plan);
    return comm_sum(bytes) / comm_sum(plan->memory_bytes) / (1 + planned->memory_doubt);
}

/* --mem is a share of the peak, but whoever asks for a quarter or more means HPCG's quarter too. */
static void raise_to_official_size(struct planned_run *planned, double available_bytes)
{
    struct plan raised = planned->plan;
    bool has_grown = false;
    for (; predict_data_fraction(planned, &raised) < OFFICIAL_MEMORY_FRACTION; has_grown = true) {
        sizing_grow(&raised.geometry);
        if (sizing_peak_range(raised.backend, &raised.geometry).most_bytes > available_bytes) {
            message_set(warning(&planned->warnings),
                        "no size that fits every rank has data that fill a quarter of the job's memory, so "
                        "this run cannot be official");
            return;
        }
    }
    planned->is_size_raised = has_grown;
    planned->plan.geometry = raised.geometry;
}

/* The smallest device decides. */
static bool choose_size(double fraction, struct planned_run *planned, struct message *why)
{
    const struct capacity *own = &planned->resources.memory;
    struct capacity least = {comm_min(own->total_bytes), comm_min(own->available_bytes)};
    planned->least_memory_bytes = least.total_bytes;
    if (fraction == 0)
        return true;
    if (planned->resources.backends_differ)
        return refuse(why, "--mem cannot size ranks with different back ends. Give %s",
                      planned->plan.solo ? "nx ny nz"
                                         : "--nx and --ny, and each kind its depth with --pz, --zl and --zu");
    if (!sizing_fill(planned->plan.backend, fraction, least, &planned->plan.geometry, why))
        return false;
    if (fraction >= OFFICIAL_MEMORY_FRACTION && !planned->plan.solo)
        raise_to_official_size(planned, least.available_bytes);
    if (!planned->plan.solo)
        sizing_lengthen_period(&planned->plan, comm_min(planned->resources.info.promised_gbs),
                               least.available_bytes);
    return true;
}

/* A solo size that fits half of the ranks is no bad input. The others have lost a card or their memory, and
   fail alone: they are planned for as if they had enough. */
static void excuse_ranks_short_of_memory(double fraction, struct planned_run *planned)
{
    struct resources *resources = &planned->resources;
    struct capacity *own = &resources->memory;
    double least_bytes = comm_min(own->total_bytes);
    double needed_bytes = fraction > 0
                              ? fraction * least_bytes
                              : sizing_peak_range(planned->plan.backend, &planned->plan.geometry).most_bytes;
    bool is_short = needed_bytes > own->available_bytes;
    struct capacity greatest = {comm_max(own->total_bytes), comm_max(own->available_bytes)};
    if (2 * comm_sum(is_short) > comm_size() || !is_short)
        return;
    message_set(&resources->shortage,
                "it needs %.3f GB of memory and has %.3f GB, though other ranks have enough",
                1e-9 * needed_bytes, 1e-9 * own->available_bytes);
    *own = greatest;
}

/* The ranks of a mixed job keep their order, by which the user deals out the slabs. */
static void order_ranks(struct planned_run *planned)
{
    struct plan *plan = &planned->plan;
    if (plan->solo) {
        planned->nodes = (planned->job.ranks + planned->job.ranks_per_node - 1) / planned->job.ranks_per_node;
        return;
    }
    struct layout layout = plan_layout(planned->is_described ? planned->job : (struct job){0});
    planned->nodes = layout.hosts;
    planned->unordered_halo_share = halo_share_between_hosts(&plan->geometry, &layout);
    if (!plan->backends_differ)
        rank_order_choose(&plan->geometry, &layout);
    plan->halo_share = halo_share_between_hosts(&plan->geometry, &layout);
    layout_destroy(&layout);
}

static bool check_fits(const struct planned_run *planned, struct message *why)
{
    const struct plan *plan = &planned->plan;
    const struct resources *resources = &planned->resources;
    if (!check_fit(planned, plan->backend, plan->backend->list_devices ? "GPU memory" : "memory",
                   resources->memory.available_bytes, why))
        return false;
    /* The GPU keeps its arena while the host holds the reference's problem. */
    double taken_bytes =
        resources->shares_host_memory ? plan->backend->predict_peak_bytes(&plan->geometry) : 0;
    return !plan->verify_on_host ||
           check_fit(planned, reference_backend(), "host memory for --verify=host",
                     fmax(0, resources->host_memory.available_bytes - taken_bytes), why);
}

static void predict(struct planned_run *planned)
{
    struct plan *plan = &planned->plan, slowest = *plan;
    double bytes = plan->backend->predict_peak_bytes(&plan->geometry);
    plan->bytes_per_rank = comm_max(bytes);
    if (planned->is_described) {
        struct peak_range peaks = sizing_peak_range(plan->backend, &plan->geometry);
        bytes = peaks.least_bytes;
        plan->bytes_per_rank = peaks.most_bytes;
        slowest.geometry.rank = peaks.fullest_rank;
    }
    planned->peak_fraction = comm_sum(bytes) / comm_sum(plan->memory_bytes);

    struct forecast *forecast = &planned->forecast;
    *forecast = forecast_of(&slowest, predict_data_fraction(planned, plan), plan->threads);
    forecast->seconds = comm_max(forecast->seconds);
    forecast->request_minutes = forecast_request_minutes(forecast->seconds);
    if (comm_max(forecast->shortfalls & SHORTFALL_EMULATED) > 0)
        forecast->shortfalls |= SHORTFALL_EMULATED;
}

static void list_backends(struct planned_run *planned)
{
    const struct plan *plan = &planned->plan;
    const char *halo_path = planned->resources.halo_path;
    bool is_listed = false;
    for (int first = 0; first < INT_MAX; first = (int)comm_min(is_listed ? INT_MAX : comm_rank())) {
        struct planned_backend *kind = &planned->backends[planned->backend_count++];
        snprintf(kind->name, sizeof kind->name, "%s", plan->backend->name);
        if (halo_path && planned->job.ranks > 1 && !plan->solo)
            snprintf(kind->halo_path, sizeof kind->halo_path, "%s", halo_path);
        comm_broadcast_from(first, kind, sizeof *kind);

        bool is_own = strcmp(kind->name, plan->backend->name) == 0;
        kind->ranks = (int)comm_sum(is_own);
        kind->least_depth = (int)comm_min(is_own ? planned->box.nz : INT_MAX);
        kind->most_depth = (int)comm_max(is_own ? planned->box.nz : 0);
        kind->bytes_per_rank = comm_max(is_own ? plan->backend->predict_peak_bytes(&plan->geometry) : 0);
        kind->least_memory_bytes = comm_min(is_own ? plan->memory_bytes : INFINITY);
        is_listed = is_listed || is_own;
    }
}

/* Such a job is valid, but its faster ranks wait for the slower ones. */
static void warn_of_shared_depths(struct planned_run *planned)
{
    const struct geometry *geometry = &planned->plan.geometry;
    if (planned->backend_count != 2 || planned->plan.solo)
        return;
    const struct planned_backend *kinds = planned->backends;
    if (geometry->pz == 0)
        message_set(warning(&planned->warnings),
                    "the %s and %s ranks have the same size, so the slower kind sets the pace. Give each its "
                    "depth with --pz, --zl and --zu",
                    kinds[0].name, kinds[1].name);
    else if (kinds[0].least_depth < kinds[0].most_depth || kinds[1].least_depth < kinds[1].most_depth)
        message_set(
            warning(&planned->warnings),
            "the slabs do not follow the back ends: --zl goes to the first %d ranks (pz x npx x npy), "
            "which are not the %d on %s",
            geometry->pz * geometry->grid[0] * geometry->grid[1], kinds[0].ranks, kinds[0].name);
}

static void begin_plan(const struct plan_options *options, struct planned_run *planned)
{
    *planned = (struct planned_run){.job = options->described,
                                    .is_described = options->described.ranks > 0,
                                    .memory_doubt = options->memory_doubt};
    if (!planned->is_described)
        planned->job = (struct job){comm_size(), (int)comm_max(comm_node_size())};
}

/* All but the first `ranks`, taken node by node. */
static void leave_out_ranks(const struct layout *layout, int ranks, struct planned_run *planned)
{
    planned->plan.idle_ranks = layout->ranks - ranks;
    planned->job = (struct job){ranks, ranks < layout->lanes ? ranks : layout->lanes};
    if (planned->is_described)
        return;
    planned->is_idle = !layout_is_among_first(layout, comm_rank(), ranks);
    comm_leave_out(planned->is_idle);
}

static void leave_out_unusable_ranks(const struct plan_options *options, struct planned_run *planned)
{
    struct layout layout = plan_layout(options->described);
    int ranks = request_usable_ranks(&planned->request, &layout);
    leave_out_ranks(&layout, ranks, planned);
    if (ranks < layout.ranks && layout.members[ranks] < ranks)
        message_set(warning(&planned->warnings),
                    "the idle ranks lie between the others, which are numbered here without gaps");
    layout_destroy(&layout);
}

static bool plan_on_resources(const struct plan_options *options, const struct device_request *device,
                              struct planned_run *planned, struct message *why)
{
    const struct request *request = &planned->request;
    planned->plan = (struct plan){.geometry = request->geometry,
                                  .idle_ranks = planned->plan.idle_ranks,
                                  .runtime_seconds = request->runtime_seconds,
                                  .solo = options->problem.solo};
    choose_method(options, planned);
    if (planned->plan.solo && !options->dry_run && !options->leaves_fit_to_caller)
        excuse_ranks_short_of_memory(request->memory_fraction, planned);
    if (!comm_agree(check_missing_gpu(options->dry_run, planned, why), why) ||
        !choose_size(request->memory_fraction, planned, why))
        return false;
    order_ranks(planned);
    if (!(options->leaves_fit_to_caller || check_fits(planned, why)) ||
        !transport_plan(device->transport, &planned->resources, planned->job.ranks > 1 && !planned->plan.solo,
                        &planned->transport, why))
        return false;
    planned->box = geometry_box(&planned->plan.geometry);
    predict(planned);
    list_backends(planned);
    warn_of_shared_depths(planned);
    return true;
}

bool plan_run(const struct plan_options *options, const struct device_request *device,
              const struct warnings *warnings, struct planned_run *planned, struct message *why)
{
    begin_plan(options, planned);
    planned->warnings = *warnings;
    if (!request_read(&options->problem, &planned->request, &planned->warnings, why))
        return false;
    if (options->problem.allows_idle)
        leave_out_unusable_ranks(options, planned);
    return planned->is_idle ||
           (request_complete(&options->problem, planned->job, &planned->request, &planned->warnings, why) &&
            plan_find_resources(options, device, &planned->resources, &planned->warnings, why) &&
            plan_on_resources(options, device, planned, why));
}

bool plan_part(const struct plan_options *options, const struct device_request *device,
               const struct resources *resources, const struct layout *layout, int ranks,
               struct planned_run *planned, struct message *why)
{
    begin_plan(options, planned);
    double node_ranks = planned->is_described ? layout->lanes : comm_node_size();
    leave_out_ranks(layout, ranks, planned);
    if (planned->is_idle)
        return true;
    planned->resources = *resources;
    planned->resources.info.rank = comm_rank();
    /* As in a launch of their own, fewer ranks share the whole of the host's memory. */
    double growth = node_ranks / (planned->is_described ? planned->job.ranks_per_node : comm_node_size());
    if (!resources->choice.backend->list_devices)
        planned->resources.memory.total_bytes *= growth;
    return request_read(&options->problem, &planned->request, &planned->warnings, why) &&
           request_complete(&options->problem, planned->job, &planned->request, &planned->warnings, why) &&
           plan_on_resources(options, device, planned, why);
}

struct rank_result *plan_gather_ranks(const struct planned_run *planned, const struct result *result)
{
    struct rank_result own = rank_result_of(&planned->resources.info, &planned->plan.geometry, result);
    return comm_gather_new(&own, sizeof own);
}

struct device *plan_open_device(struct planned_run *planned, struct message *why)
{
    struct plan *plan = &planned->plan;
    struct device *device = resources_open(&planned->resources, why);
    if (device && !transport_start(&planned->transport, plan->backend, device, &plan->geometry,
                                   plan->backend->predict_peak_bytes(&plan->geometry), why)) {
        plan->backend->close(device);
        return NULL;
    }
    plan->transport = planned->transport.kind;
    plan->transport_note = planned->transport.note.text;
    return device;
}

void plan_end(struct planned_run *planned)
{
    comm_rejoin();
    rank_order_free(&planned->plan.geometry);
}
