#include "job/transport_setup.h"

#include "backend/nccl.h"
#include "base/memory.h"
#include "base/setting.h"
#include "supervisor/supervisor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_START_SECONDS 120.0

/* For graphs, kernels that load late and a GPU-aware MPI's buffers. */
#define MOST_SPARE_BYTES 200e6
#define SPARE_FRACTION 0.01

static const struct option_spec START_LIMIT = {"ROCHPCG_GPU_NCCL_START_LIMIT", OPTION_REAL, .min = 0.1,
                                               .max = 86400};

enum { MAX_NEIGHBOURS = 26 };

static bool has_library(const struct backend *backend, struct message *why)
{
    if (!backend->list_devices)
        return refuse(why, "rank %d is on the %s back end, not on a GPU", comm_rank(), backend->name);
    return backend->nccl || refuse(why, "this build has neither NCCL nor RCCL; see HPCG_NCCL");
}

/* The library refuses such ranks, and leaves the others waiting. It takes ranks whose NCCL_HOSTID differs for
   being on different nodes. */
static bool has_gpu_of_its_own(const struct rank_info *info, struct message *why)
{
    struct identity {
        int rank;
        char gpu[256];
    } own = {info->rank, ""}, *all = memory_allocate(comm_node_size(), sizeof own);
    const char *host_id = variable_text("NCCL_HOSTID");
    snprintf(own.gpu, sizeof own.gpu, "%s %s", info->pci_address, host_id ? host_id : "");
    comm_node_allgather(&own, sizeof own, all);
    bool ok = true;
    for (int i = 0; i < comm_node_size() && ok; i++)
        ok = i == comm_node_rank() || strcmp(all[i].gpu, own.gpu) != 0 ||
             refuse(why, "ranks %d and %d share a GPU on %s, and the library needs one for each", own.rank,
                    all[i].rank, info->host);
    memory_free(all);
    return ok;
}

/* Some versions of the library crash there, so only a user who asks for it gets it. */
static bool sees_its_peers(const struct resources *resources, struct message *why)
{
    return !resources->gpus_are_hidden ||
           refuse(why, "the ranks on %s cannot see each other's GPUs", resources->info.host);
}

static bool do_without(struct transport_setup *setup, const struct message *cause, struct message *why)
{
    if (setup->kind == TRANSPORT_NCCL)
        return refuse(why, "--transport=nccl cannot work: %s", cause->text);
    setup->kind = TRANSPORT_MPI;
    message_set(&setup->note, "mpi (%s)", cause->text);
    return true;
}

bool transport_plan(enum transport_request request, const struct resources *resources, bool has_peers,
                    struct transport_setup *setup, struct message *why)
{
    const struct backend *backend = resources->choice.backend;
    *setup = (struct transport_setup){TRANSPORT_MPI, {"mpi (command line)"}, DEFAULT_START_SECONDS};
    if (request == TRANSPORT_REQUEST_MPI)
        return true;
    if (!comm_agree(variable_read(&START_LIMIT, &setup->start_seconds, why), why))
        return false;
    bool is_asked_for = request != TRANSPORT_REQUEST_AUTO;
    setup->kind = is_asked_for ? TRANSPORT_NCCL : TRANSPORT_FASTEST;
    struct message cause;
    if (!comm_agree(has_library(backend, &cause), &cause) ||
        (has_peers && comm_size() > 1 && !comm_agree(has_gpu_of_its_own(&resources->info, &cause), &cause)) ||
        (!is_asked_for && !comm_agree(sees_its_peers(resources, &cause), &cause)))
        return do_without(setup, &cause, why);
    message_set(&setup->note,
                is_asked_for ? "nccl (command line; %s)" : "mpi or nccl, whichever is faster (%s)",
                backend->nccl->library().text);
    if (!has_peers) {
        setup->kind = TRANSPORT_MPI;
        message_set(&setup->note, "none (each rank is by itself)");
    }
    return true;
}

static int list_neighbours(const struct geometry *geometry, int ranks[MAX_NEIGHBOURS])
{
    int count = 0, own[3];
    geometry_position(geometry, geometry->rank, own);
    for (int i = 0; i < 27; i++) {
        int rank = geometry_rank_at(geometry,
                                    (int[]){own[0] + i % 3 - 1, own[1] + i / 3 % 3 - 1, own[2] + i / 9 - 1});
        if (rank >= 0 && rank != geometry->rank)
            ranks[count++] = rank;
    }
    return count;
}

static bool has_room(const struct backend *backend, struct device *device, double bytes, struct message *why)
{
    double spare = fmin(MOST_SPARE_BYTES, SPARE_FRACTION * bytes);
    void *block = bytes > 0 ? backend->memory->allocate(device, (size_t)(bytes + spare)) : NULL;
    backend->memory->release(device, block);
    return block || bytes == 0 ||
           refuse(why, "beside the library's buffers, the GPU has no room for the problem's %.3f GB",
                  1e-9 * bytes);
}

static bool ranks_agree(bool ok, struct message *cause)
{
    if (!ok) {
        struct message own = *cause;
        message_set(cause, "rank %d on %s: %s", comm_rank(), comm_host_name(), own.text);
    }
    return comm_agree(ok, cause);
}

static bool share_id(const struct nccl *nccl, struct nccl_id *id, struct message *cause)
{
    if (!ranks_agree(comm_rank() > 0 || nccl->create_id(id, cause), cause))
        return false;
    comm_broadcast(id, sizeof *id);
    return true;
}

/* A rank that failed is named before those that waited for it. None leaves while others may still need it. */
static bool rehearse(const struct backend *backend, struct device *device, const struct nccl_start *start,
                     double seconds, struct message *cause)
{
    enum nccl_rehearsal outcome = backend->nccl->rehearse(device, start, seconds, cause);
    bool ok = ranks_agree(outcome != NCCL_FAILED, cause) && ranks_agree(outcome == NCCL_STARTED, cause);
    backend->nccl->leave();
    backend->wait(device);
    return ok;
}

bool transport_start(struct transport_setup *setup, const struct backend *backend, struct device *device,
                     const struct geometry *geometry, double needed_bytes, struct message *why)
{
    if (setup->kind == TRANSPORT_MPI)
        return true;
    const struct nccl *nccl = backend->nccl;
    int neighbours[MAX_NEIGHBOURS];
    struct nccl_start start = {.rank = comm_rank(),
                               .ranks = comm_size(),
                               .neighbours = neighbours,
                               .neighbour_count = geometry ? list_neighbours(geometry, neighbours) : 0};
    struct message cause;
    if (!share_id(nccl, &start.id, &cause) ||
        !rehearse(backend, device, &start, setup->start_seconds, &cause) ||
        !share_id(nccl, &start.id, &cause))
        return do_without(setup, &cause, why);
    supervisor_poll(nccl->is_sound);
    nccl->start(device, &start);
    if (ranks_agree(has_room(backend, device, needed_bytes, &cause), &cause))
        return true;
    nccl->leave();
    return do_without(setup, &cause, why);
}
