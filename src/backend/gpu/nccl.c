/* backend/nccl.h over NCCL, RCCL or the emulator's stand-in, which share one interface. */
#include "backend/nccl.h"

#include "backend/gpu/matrix.h"
#include "base/clock.h"
#include "base/fault.h"
#include "comm/activity.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#if defined(GPU_CUDA) || defined(HIP_EMULATED)
#include <nccl.h>
#else
#include <rccl/rccl.h>
#endif

_Static_assert(sizeof(struct nccl_id) == sizeof(ncclUniqueId), "the id is passed on as bytes");

static ncclComm_t communicator;
static int rank_count;
static pthread_mutex_t communicator_lock = PTHREAD_MUTEX_INITIALIZER; /* for is_sound's thread */

static bool succeeded(ncclResult_t status, const char *action, struct message *why)
{
    return status == ncclSuccess || refuse(why, GPU_NCCL_NAME " reported \"%s\" in %s. %.400s",
                                           ncclGetErrorString(status), action, ncclGetLastError(NULL));
}

static void check(ncclResult_t status, const char *action)
{
    struct message why;
    if (!succeeded(status, action, &why))
        fault("%s", why.text);
    activity_set_transfers_queued(true);
}

static struct message library(void)
{
    int code = 0;
    (void)ncclGetVersion(&code);
    struct message text;
    message_set(&text, GPU_NCCL_NAME " %d.%d.%d", code / 10000, code / 100 % 100, code % 100);
    return text;
}

static bool create_id(struct nccl_id *id, struct message *why)
{
    ncclUniqueId unique = {0};
    bool created = succeeded(ncclGetUniqueId(&unique), "ncclGetUniqueId", why);
    memcpy(id, &unique, sizeof unique);
    return created;
}

static ncclComm_t replace_communicator(ncclComm_t next)
{
    pthread_mutex_lock(&communicator_lock);
    ncclComm_t former = communicator;
    communicator = next;
    pthread_mutex_unlock(&communicator_lock);
    return former;
}

static ncclResult_t join(const struct nccl_start *start, bool blocking)
{
    unsetenv("NCCL_COMM_BLOCKING"); /* which would override the configuration */
    ncclConfig_t configuration = NCCL_CONFIG_INITIALIZER;
    configuration.blocking = blocking;
    ncclUniqueId id;
    memcpy(&id, &start->id, sizeof id);
    ncclComm_t joined = NULL;
    ncclResult_t status = ncclCommInitRankConfig(&joined, start->ranks, id, start->rank, &configuration);
    rank_count = start->ranks;
    replace_communicator(joined);
    return status;
}

/* The device is idle by now, or its transfers have failed. ncclCommDestroy would wait for those. */
void gpu_leave_nccl(void)
{
    ncclComm_t former = replace_communicator(NULL);
    if (former)
        (void)ncclCommAbort(former);
    (void)hipGetLastError(); /* a failure may leave one, which the next launch would take for its own */
}

static bool is_sound(struct message *why)
{
    ncclResult_t status = ncclSuccess;
    pthread_mutex_lock(&communicator_lock);
    if (communicator)
        (void)ncclCommGetAsyncError(communicator, &status);
    pthread_mutex_unlock(&communicator_lock);
    return status == ncclInProgress || succeeded(status, "a queued transfer", why);
}

/* Within a group, a call that fails makes ncclGroupEnd fail too. */
static void add_swap(const void *send, void *receive, size_t bytes, int to, int from, hipStream_t stream)
{
    (void)ncclSend(send, bytes, ncclChar, to, communicator, stream);
    (void)ncclRecv(receive, bytes, ncclChar, from, communicator, stream);
}

/* The values play no part. */
static ncclResult_t queue_first_exchange(struct device *device, const struct nccl_start *start)
{
    double *values = device->partial_sums;
    (void)ncclGroupStart();
    for (int i = 0; i < start->neighbour_count; i++)
        add_swap(values, values + 1 + i, sizeof *values, start->neighbours[i], start->neighbours[i],
                 device->queue.stream);
    return ncclGroupEnd();
}

static ncclResult_t queue_first_sum(struct device *device)
{
    return ncclAllReduce(device->partial_sums, device->partial_sums, 1, ncclDouble, ncclSum, communicator,
                         device->queue.stream);
}

#define POLL_SECONDS 1e-3

/* Waits for a nonblocking call, and then for what it has queued. ncclInProgress once the time is up. */
static ncclResult_t await_call(struct device *device, ncclResult_t status, double end)
{
    while (status == ncclSuccess || status == ncclInProgress) {
        (void)ncclCommGetAsyncError(communicator, &status);
        hipError_t queued = status == ncclSuccess ? hipStreamQuery(device->queue.stream) : hipErrorNotReady;
        if (queued != hipErrorNotReady)
            return queued == hipSuccess ? ncclSuccess : ncclUnhandledCudaError;
        if (clock_seconds() > end && (status == ncclSuccess || status == ncclInProgress))
            return ncclInProgress;
        clock_sleep(POLL_SECONDS);
    }
    return status;
}

static enum nccl_rehearsal rehearse(struct device *device, const struct nccl_start *start, double seconds,
                                    struct message *why)
{
    double end = clock_seconds() + seconds;
    const char *action = "its start";
    ncclResult_t status = await_call(device, join(start, false), end);
    if (status == ncclSuccess) {
        action = "a first exchange";
        status = await_call(device, queue_first_exchange(device, start), end);
    }
    if (status == ncclSuccess) {
        action = "a first sum";
        status = await_call(device, queue_first_sum(device), end);
    }
    if (status != ncclInProgress)
        return succeeded(status, action, why) ? NCCL_STARTED : NCCL_FAILED;
    message_set(why, GPU_NCCL_NAME " was still in %s after %g s", action, seconds);
    return NCCL_TIMED_OUT;
}

static void start_for_good(struct device *device, const struct nccl_start *start)
{
    check(join(start, true), "its start");
    check(queue_first_exchange(device, start), "a first exchange");
    check(queue_first_sum(device), "a first sum");
    gpu_wait(device);
}

/* A send holds its stream until the peer receives, so all of an exchange must be one group. */
static void start_halo(struct matrix *a, const struct vector *x, const struct peers *sends,
                       const struct peers *receives)
{
    hipStream_t transfer = a->device->transfer;
    gpu_gather_halo(a, x);
    GPU_CHECK(hipStreamWaitEvent(transfer, a->halo.packed, 0));
    (void)ncclGroupStart();
    for (int i = 0; i < receives->count; i++)
        (void)ncclRecv(a->stored.boundary.ghosts + receives->offsets[i], peers_share(receives, i), ncclDouble,
                       receives->ranks[i], communicator, transfer);
    for (int i = 0; i < sends->count; i++)
        (void)ncclSend(a->halo.send + sends->offsets[i], peers_share(sends, i), ncclDouble, sends->ranks[i],
                       communicator, transfer);
    check(ncclGroupEnd(), "a halo exchange");
    GPU_CHECK(hipEventRecord(a->halo.arrived, transfer));
}

static void finish_halo(struct matrix *a)
{
    GPU_CHECK(hipStreamWaitEvent(a->device->queue.stream, a->halo.arrived, 0));
}

static void allreduce(struct device *device, const double *send, double *receive, size_t count)
{
    check(ncclAllReduce(send, receive, count, ncclDouble, ncclSum, communicator, device->queue.stream),
          "ncclAllReduce");
}

static void sum_scalar(struct device *device, enum scalar scalar)
{
    allreduce(device, device->scalars + scalar, device->scalars + scalar, 1);
}

/* NCCL has a call of its own for this only since 2.28. */
static void alltoall(struct device *device, const void *send, void *receive, size_t bytes)
{
    (void)ncclGroupStart();
    for (int peer = 0; peer < rank_count; peer++)
        add_swap((const char *)send + peer * bytes, (char *)receive + peer * bytes, bytes, peer, peer,
                 device->queue.stream);
    check(ncclGroupEnd(), "an all-to-all");
}

static void allgather(struct device *device, const void *send, void *receive, size_t bytes)
{
    check(ncclAllGather(send, receive, bytes, ncclChar, communicator, device->queue.stream), "ncclAllGather");
}

static void broadcast(struct device *device, const void *send, void *receive, size_t bytes, int root)
{
    check(ncclBroadcast(send, receive, bytes, ncclChar, root, communicator, device->queue.stream),
          "ncclBroadcast");
}

static void send_and_receive(struct device *device, const void *send, void *receive, size_t bytes, int to,
                             int from)
{
    (void)ncclGroupStart();
    add_swap(send, receive, bytes, to, from, device->queue.stream);
    check(ncclGroupEnd(), "an exchange");
}

const struct nccl GPU_NCCL = {
    .library = library,
    .create_id = create_id,
    .rehearse = rehearse,
    .start = start_for_good,
    .leave = gpu_leave_nccl,
    .is_sound = is_sound,
    .start_halo = start_halo,
    .finish_halo = finish_halo,
    .sum_scalar = sum_scalar,
    .allreduce = allreduce,
    .alltoall = alltoall,
    .allgather = allgather,
    .broadcast = broadcast,
    .send_and_receive = send_and_receive,
};
