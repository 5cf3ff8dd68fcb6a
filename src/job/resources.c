#include "job/resources.h"

#include "base/setting.h"
#include "machine/placement.h"
#include "machine/telemetry.h"
#include "render/placement.h"

#include <math.h>
#include <string.h>

#ifdef GPU_AWARE_MPI
static const bool built_gpu_aware = true;
#else
static const bool built_gpu_aware = false;
#endif

static int claimed_gpu = -1;

const struct backend *requested_backend(const struct device_request *request)
{
    struct backend_choice choice;
    struct message unused;
    bool found = request->backend != BACKEND_AUTO &&
                 backend_choose(gpu_backend(), request->backend, true, &choice, &unused);
    return found ? choice.backend : NULL;
}

static bool choose_backend(const struct device_request *request, bool gpu_described,
                           struct resources *resources, struct message *why)
{
    if (request->lacks_gpu) {
        resources->choice.backend = gpu_backend() ? gpu_backend() : cpu_backend();
        message_set(&resources->choice.reason, "no usable GPU");
        return true;
    }
    const char *gpus = request->gpu_list;
    const struct backend *named = requested_backend(request);
    if (gpus && named && !named->list_devices)
        return refuse(why, "--dev=%.80s names a GPU, but --backend=%s uses none", gpus,
                      request->backend_text);

    struct message cause;
    if (backend_choose(gpu_backend(), gpus ? BACKEND_GPU : request->backend, gpu_described,
                       &resources->choice, &cause))
        return true;
    if (gpus)
        return refuse(why, "--dev=%.80s: no such GPU on %s: %s", gpus, comm_host_name(), cause.text);
    return refuse(why, "--backend=gpu: no usable GPU on %s: %s", comm_host_name(), cause.text);
}

/* The ranks may be told to differ, but one that merely found no GPU is a fault of its node. */
static bool backends_agree(const struct device_request *request, struct resources *resources,
                           struct message *why)
{
    const struct backend *backend = resources->choice.backend;
    enum backend_request kind = backend->list_devices   ? BACKEND_GPU
                                : backend->is_reference ? BACKEND_REFERENCE
                                                        : BACKEND_CPU;
    resources->backends_differ = comm_min(kind) < comm_max(kind);
    bool any_on_gpu = comm_max(kind == BACKEND_GPU) > 0;
    return comm_agree(kind == BACKEND_GPU || !any_on_gpu || request->backend != BACKEND_AUTO ||
                          request->lacks_gpu ||
                          refuse(why,
                                 "the ranks would use different back ends: others have a GPU, but rank %d on "
                                 "%s takes the CPU (%s). Mend that node, or give --backend=cpu",
                                 comm_rank(), comm_host_name(), resources->choice.reason.text),
                      why);
}

static bool choose_halo_path(const struct device_request *request, struct resources *resources,
                             struct message *why)
{
    if (resources->choice.gpu_count == 0)
        return true;
    enum support support = comm_device_buffer_support(resources->choice.backend->vendor);
    bool *direct = &resources->options.device_buffers;
    if (request->gpu_aware != GPU_AWARE_AUTO) {
        *direct = request->gpu_aware == GPU_AWARE_ON;
        resources->halo_path =
            *direct ? "GPU memory goes to MPI (command line)" : "staged on the host (command line)";
    } else if (support != SUPPORT_UNKNOWN) {
        *direct = support == SUPPORT_YES;
        resources->halo_path = *direct ? "GPU memory goes to MPI (the library says that it can)"
                                       : "staged on the host (the MPI library takes no GPU memory)";
    } else {
        *direct = built_gpu_aware;
        resources->halo_path = *direct
                                   ? "GPU memory goes to MPI (built with GPU_AWARE_MPI)"
                                   : "staged on the host (the MPI library does not say; see --gpu-aware-mpi)";
    }
    return !*direct || support != SUPPORT_NO ||
           refuse(why,
                  "--gpu-aware-mpi=on, but the MPI library (%s) says that it cannot take this GPU's memory",
                  comm_library());
}

static struct rank_view view_from_here(const struct backend_choice *choice)
{
    struct rank_view view = {.cpus = topology_allowed_cpus(),
                             .threads_pinned = topology_threads_are_pinned(),
                             .requested_threads =
                                 choice->backend->uses_host_threads ? topology_requested_threads() : 1,
                             .requested_gpu = -1,
                             .claimed_gpu = claimed_gpu,
                             .gpu_count = choice->gpu_count};
    for (int i = 0; i < view.gpu_count; i++) {
        memcpy(view.gpus[i].pci_address, choice->gpus[i].pci_address, sizeof view.gpus[i].pci_address);
        view.gpus[i].numa_node = numa_node_of_pci("", choice->gpus[i].pci_address);
    }
    return view;
}

static int gpu_to_claim(const struct device_request *request, const struct backend_choice *choice,
                        int node_rank)
{
    struct rank_view view = view_from_here(choice);
    struct topology topology;
    topology_read(&topology);
    int guess = guess_gpu(&topology, &view, node_rank);
    if (!request->gpu_list)
        return guess;
    int listed = option_list_item(request->gpu_list, node_rank % request->listed_gpus);
    bool may_be_spread = request->listed_gpus == 1 && listed == 0 && guess != 0;
    return may_be_spread || listed >= view.gpu_count ? -1 : listed;
}

void resources_claim_gpu(const struct device_request *request, int node_rank)
{
    struct resources resources = {0};
    struct message unused;
    if (request->gpu_aware == GPU_AWARE_OFF || !choose_backend(request, false, &resources, &unused) ||
        resources.choice.gpu_count == 0)
        return;
    int gpu = gpu_to_claim(request, &resources.choice, node_rank);
    if (gpu >= 0 && resources.choice.backend->claim(gpu))
        claimed_gpu = gpu;
}

/* How many of the node's ranks have some property, and how many of those come before this one. */
struct tally {
    int count, earlier;
};

static struct tally tally_on_node(bool property)
{
    bool *all = memory_allocate(comm_node_size(), sizeof *all);
    comm_node_allgather(&property, sizeof property, all);
    struct tally tally = {0, 0};
    for (int rank = 0; rank < comm_node_size(); rank++) {
        tally.count += all[rank];
        tally.earlier += all[rank] && rank < comm_node_rank();
    }
    memory_free(all);
    return tally;
}

/* Collective. */
static bool request_gpu(const struct device_request *request, struct rank_view *view, struct message *why)
{
    struct tally on_gpus = tally_on_node(view->gpu_count > 0 || request->lacks_gpu);
    if (!request->gpu_list || request->lacks_gpu)
        return true;
    int listed = request->listed_gpus;
    if (listed > 1 && listed < on_gpus.count)
        return refuse(why, "--dev=%.80s lists %d GPUs, but %s has %d ranks. List one for each",
                      request->gpu_list, listed, comm_host_name(), on_gpus.count);
    view->requested_gpu = option_list_item(request->gpu_list, listed > 1 ? on_gpus.earlier : 0);
    return view->requested_gpu < view->gpu_count ||
           refuse(why, "--dev=%.80s: no such GPU. Rank %d on %s sees %d, numbered from 0", request->gpu_list,
                  comm_rank(), comm_host_name(), view->gpu_count);
}

/* Scripts pass one --dev=0 to all ranks without meaning that they should crowd onto one GPU. Collective. */
static void spread_if_crowded(const struct device_request *request, struct rank_view *views,
                              struct warnings *warnings)
{
    int singles = tally_on_node(request->listed_gpus == 1 && !request->lacks_gpu).count, gpu_ranks = 0;
    const struct rank_view *first = NULL;
    bool one_number = true, crowded = false;
    for (const struct rank_view *view = views; view < views + comm_node_size(); view++) {
        int gpu = view->requested_gpu;
        gpu_ranks += view->gpu_count > 0;
        if (gpu >= 0 && first) {
            one_number = one_number && gpu == first->requested_gpu;
            crowded = crowded || strcmp(view->gpus[gpu].pci_address, first->gpus[gpu].pci_address) == 0;
        } else if (gpu >= 0) {
            first = view;
        }
    }
    if (singles < gpu_ranks || !one_number || !crowded)
        return;
    int number = first->requested_gpu;
    for (int rank = 0; rank < comm_node_size(); rank++)
        views[rank].requested_gpu = -1;
    message_set(
        warning(warnings),
        "--dev=%d names one GPU for the %d ranks of a node, so they spread over its GPUs. To share one, "
        "list it for each rank, as in --dev=0,0",
        number, gpu_ranks);
}

static void describe_rank(const struct backend_choice *choice, const struct place *place,
                          struct rank_info *info)
{
    *info = (struct rank_info){.rank = comm_rank(),
                               .device_index = place->gpu,
                               .numa_node = place->numa_node,
                               .threads = place->threads,
                               .cores = place->cores};
    snprintf(info->host, sizeof info->host, "%s", comm_host_name());
    snprintf(info->backend, sizeof info->backend, "%s", choice->backend->name);
    cpu_list_format(&place->cpus, info->cpus, sizeof info->cpus);
    if (place->gpu < 0) {
        processor_name("", info->device, sizeof info->device);
        return;
    }
    snprintf(info->device, sizeof info->device, "%s", choice->gpus[place->gpu].name);
    snprintf(info->pci_address, sizeof info->pci_address, "%s", choice->gpus[place->gpu].pci_address);
    info->promised_gbs = choice->gpus[place->gpu].promised_gbs;
}

/* What the node's other ranks mean for this one. */
struct neighbours {
    int on_same_gpu, on_same_numa_node; /* by their GPUs, and with this one */
    bool gpus_are_hidden;
};

static struct neighbours neighbours_among(const struct rank_view *views, const struct place *places)
{
    int own = comm_node_rank(), ranks = comm_node_size();
    struct neighbours neighbours = {places[own].gpu_ranks, 0, gpus_are_hidden(views, places, ranks)};
    for (int rank = 0; rank < ranks && places[own].gpu >= 0; rank++)
        neighbours.on_same_numa_node +=
            places[rank].gpu >= 0 &&
            views[rank].gpus[places[rank].gpu].numa_node == views[own].gpus[places[own].gpu].numa_node;
    return neighbours;
}

/* Binds the rank, and describes it in `info`. Collective. */
static bool place_rank(const struct device_request *request, const struct backend_choice *choice,
                       struct rank_info *info, struct neighbours *neighbours, struct warnings *warnings,
                       struct message *why)
{
    struct rank_view view = view_from_here(choice);
    if (!comm_agree(request_gpu(request, &view, why), why))
        return false;

    int ranks = comm_node_size();
    struct rank_view *views = memory_allocate(ranks, sizeof *views);
    struct place *places = memory_allocate(ranks, sizeof *places);
    struct topology topology;
    topology_read(&topology);
    comm_node_allgather(&view, sizeof view, views);
    spread_if_crowded(request, views, warnings);
    int node_gpus = place_ranks(&topology, views, ranks, places);

    struct place *place = &places[comm_node_rank()];
    if (place->bind && !topology_bind(&place->cpus, place->numa_node)) {
        place->cpus = view.cpus;
        place->numa_node = -1;
    }
    describe_rank(choice, place, info);
    info->node_gpus = node_gpus;
    if (request->lacks_gpu)
        snprintf(info->device, sizeof info->device, "no GPU");
    *neighbours = neighbours_among(views, places);
    memory_free(places);
    memory_free(views);
    return true;
}

/* The threads of one rank, if that many shared this process's cores. */
static int threads_if_shared(const struct backend_choice *choice, int ranks)
{
    struct rank_view view = view_from_here(choice);
    struct topology topology;
    struct place place;
    topology_read(&topology);
    place_ranks(&topology, &view, 1, &place);
    if (view.requested_threads > 0)
        return view.requested_threads;
    return place.threads > ranks ? place.threads / ranks : 1;
}

/* A little is left for page tables and for MPI. */
static struct capacity share_of_host(struct capacity node, int ranks)
{
    return (struct capacity){node.total_bytes / ranks, 0.98 * node.available_bytes / ranks};
}

/* Each process's GPU runtime takes some memory for itself. */
static struct capacity share_of_gpu(double gpu_bytes, int ranks)
{
    double bytes = gpu_bytes / ranks;
    return (struct capacity){bytes, bytes - fmin(0.6e9, 0.1 * bytes)};
}

/* For a GPU that works in the host's memory. An MI300A's runtime tells of only the part that it may take, and
   knows nothing of what the host uses. The pool is the GPU's NUMA node. */
static struct capacity share_of_one_pool(const struct device_info *gpu, struct neighbours neighbours,
                                         struct capacity host_share, int node_ranks)
{
    double pool_bytes = numa_memory_bytes("", numa_node_of_pci("", gpu->pci_address));
    return (struct capacity){
        fmin(pool_bytes / neighbours.on_same_numa_node, numa_memory_bytes("", -1) / node_ranks),
        fmin(share_of_gpu((double)gpu->memory_bytes, neighbours.on_same_gpu).available_bytes,
             share_of_gpu(host_share.available_bytes, 1).available_bytes)};
}

static struct capacity within_address_space(struct capacity share)
{
    return (struct capacity){share.total_bytes, fmin(share.available_bytes, host_address_space_bytes())};
}

/* Ranks whose problem is in a GPU's own memory leave the host's to the others. Collective. */
static void share_memory(const struct device_request *request, struct neighbours neighbours,
                         struct resources *resources)
{
    int index = resources->info.device_index;
    const struct device_info *gpu = index >= 0 ? &resources->choice.gpus[index] : NULL;
    resources->shares_host_memory = gpu && gpu->shares_host_memory;
    int in_host_memory = tally_on_node(!gpu || gpu->shares_host_memory).count;
    struct capacity node = host_memory("");
    resources->host_memory = within_address_space(share_of_host(node, comm_node_size()));
    if (!gpu)
        resources->memory = within_address_space(share_of_host(node, in_host_memory));
    else if (gpu->shares_host_memory)
        resources->memory = share_of_one_pool(gpu, neighbours, resources->host_memory, in_host_memory);
    else
        resources->memory = share_of_gpu((double)gpu->memory_bytes, neighbours.on_same_gpu);

    struct capacity greatest = {comm_max(gpu ? resources->memory.total_bytes : 0),
                                comm_max(gpu ? resources->memory.available_bytes : 0)};
    if (request->lacks_gpu && greatest.total_bytes > 0)
        resources->memory = greatest;
}

/* If some rank has the obstacle, all that left the choice to `auto` stage their halos. Collective. */
static void stage_if_any(bool obstacle, const char *path, const char *remedy,
                         const struct device_request *request, struct resources *resources,
                         struct warnings *warnings)
{
    bool anywhere = comm_max(obstacle) > 0;
    bool stages = anywhere && request->gpu_aware == GPU_AWARE_AUTO && resources->options.device_buffers;
    if (stages) {
        resources->options.device_buffers = false;
        resources->halo_path = path;
    }
    if (comm_max(stages) > 0)
        message_set(warning(warnings), "MPI's messages are %s. %s", path, remedy);
}

bool resources_find(const struct device_request *request, struct resources *resources,
                    struct warnings *warnings, struct message *why)
{
    *resources = (struct resources){.driver = "none"};
    struct neighbours neighbours;
    if (!comm_agree(choose_backend(request, false, resources, why), why) ||
        !backends_agree(request, resources, why) ||
        !comm_agree(choose_halo_path(request, resources, why), why) ||
        !place_rank(request, &resources->choice, &resources->info, &neighbours, warnings, why))
        return false;

    int index = resources->info.device_index;
    resources->gpus_are_hidden = neighbours.gpus_are_hidden;
    stage_if_any(resources->gpus_are_hidden,
                 "staged on the host (the ranks of a node cannot see each other's GPUs)",
                 "Show every rank all of its node's GPUs, as srun's --gpu-bind=none does, or give "
                 "--gpu-aware-mpi=on if this MPI does without",
                 request, resources, warnings);
    stage_if_any(claimed_gpu >= 0 && claimed_gpu != index,
                 "staged on the host (a rank had to change its GPU after MPI started)",
                 "List the GPUs of a node's ranks with --dev", request, resources, warnings);
    share_memory(request, neighbours, resources);
    resources->options.threads = resources->info.threads;
    if (index >= 0) {
        resources->options.index = index;
        resources->driver = resources->choice.gpus[index].driver;
    }
    if (!request->lacks_gpu)
        telemetry_open("", &resources->info);
    return true;
}

bool resources_describe(const struct device_request *request, int ranks_per_node, double device_bytes,
                        struct resources *resources, struct message *why)
{
    *resources = (struct resources){.driver = "none"};
    if (!choose_backend(request, device_bytes > 0, resources, why))
        return false;
    bool on_gpu = resources->choice.backend->list_devices != NULL;
    struct capacity node =
        !on_gpu && device_bytes > 0 ? (struct capacity){device_bytes, device_bytes} : host_memory("");
    resources->memory = resources->host_memory = share_of_host(node, ranks_per_node);
    const struct device_info *gpu = &resources->choice.gpus[0];
    resources->shares_host_memory = gpu->shares_host_memory;
    resources->info.promised_gbs = device_bytes > 0 ? 0 : gpu->promised_gbs;
    if (gpu->shares_host_memory)
        resources->memory =
            share_of_one_pool(gpu, (struct neighbours){1, 1, false}, resources->host_memory, ranks_per_node);
    else if (on_gpu)
        resources->memory = share_of_gpu(device_bytes > 0 ? device_bytes : (double)gpu->memory_bytes, 1);
    resources->options.threads = threads_if_shared(&resources->choice, ranks_per_node);
    return true;
}

void resources_print_placement(const struct resources *resources)
{
    struct rank_info *ranks = comm_gather_new(&resources->info, sizeof resources->info);
    if (ranks) {
        placement_print_map(stdout, ranks, comm_size());
        fflush(stdout);
        placement_print_warnings(stderr, ranks, comm_size());
    }
    memory_free(ranks);
}

struct device *resources_open(const struct resources *resources, struct message *why)
{
    const struct backend *backend = resources->choice.backend;
    struct message cause = {""};
    struct device *device = backend->open(&resources->options, &cause);
    if (!device)
        message_set(why, "rank %d on %s cannot use its device, %s: %s", comm_rank(), resources->info.host,
                    resources->info.device, cause.text);
    if (comm_agree(device != NULL, why))
        return device;
    if (device)
        backend->close(device);
    return NULL;
}

struct provenance resources_provenance(const struct resources *resources, int argc, char *const *argv)
{
    struct provenance provenance = provenance_of_build();
    provenance.mpi_library = comm_library();
    provenance.driver = resources->driver;
    provenance.kernels = "none";
    provenance.argc = argc;
    provenance.argv = argv;
    return provenance;
}

struct net_endpoint resources_endpoint(const struct resources *resources, struct device *device)
{
    /* A buffer may have a copy on the host. */
    double host_bytes = resources->host_memory.available_bytes / (resources->shares_host_memory ? 2 : 1);
    return (struct net_endpoint){resources->choice.backend->memory,
                                 device,
                                 resources->options.device_buffers,
                                 fmin(resources->memory.available_bytes, host_bytes),
                                 resources->info.cores,
                                 .threads = resources->info.threads};
}
