/* Each collective through MPI and through NCCL, what it sends, and the check of what arrives. */
#include "probes/collectives/collectives.h"

#include "backend/nccl.h"
#include "probes/network/sampling.h"
#include "probes/network/span.h"

#include <string.h>

enum { ROOT = 0, TERM_PERIOD = 251 };

static const struct nccl *nccl_of(const struct collective_call *call)
{
    return call->settings->nccl_backend->nccl;
}

static void mpi_barrier(const struct collective_call *call)
{
    (void)call;
    MPI_Barrier(comm_group());
}

/* NCCL has none, so programs sum one number. */
static void nccl_barrier(const struct collective_call *call)
{
    nccl_of(call)->allreduce(call->settings->device, call->outgoing.data, call->incoming.data, 1);
}

/* MPI sums only its own types, so more doubles than an int counts take several calls. */
static void mpi_allreduce(const struct collective_call *call)
{
    const double *terms = call->outgoing.data;
    double *sums = call->incoming.data;
    size_t count = call->bytes / sizeof *sums, done = 0;
    do {
        int part = (int)fmin((double)(count - done), INT_MAX);
        MPI_Allreduce(terms + done, sums + done, part, MPI_DOUBLE, MPI_SUM, comm_group());
        done += part;
    } while (done < count);
}

static void nccl_allreduce(const struct collective_call *call)
{
    nccl_of(call)->allreduce(call->settings->device, call->outgoing.data, call->incoming.data,
                             call->bytes / sizeof(double));
}

static void mpi_broadcast(const struct collective_call *call)
{
    struct span span = span_of(call->bytes);
    MPI_Bcast(comm_rank() == ROOT ? call->outgoing.data : call->incoming.data, span.count, span.type, ROOT,
              comm_group());
}

static void nccl_broadcast(const struct collective_call *call)
{
    nccl_of(call)->broadcast(call->settings->device, call->outgoing.data, call->incoming.data, call->bytes,
                             ROOT);
}

static void mpi_cross(const struct collective_call *call)
{
    struct span span = span_of(call->bytes);
    MPI_Request requests[2];
    MPI_Irecv(call->incoming.data, span.count, span.type, call->crossing.from, TAG_PAYLOAD, comm_group(),
              &requests[0]);
    MPI_Isend(call->outgoing.data, span.count, span.type, call->crossing.to, TAG_PAYLOAD, comm_group(),
              &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void nccl_cross(const struct collective_call *call)
{
    nccl_of(call)->send_and_receive(call->settings->device, call->outgoing.data, call->incoming.data,
                                    call->bytes, call->crossing.to, call->crossing.from);
}

static void mpi_allgather(const struct collective_call *call)
{
    struct span span = span_of(call->block_bytes);
    MPI_Allgather(call->outgoing.data, span.count, span.type, call->incoming.data, span.count, span.type,
                  comm_group());
}

static void nccl_allgather(const struct collective_call *call)
{
    nccl_of(call)->allgather(call->settings->device, call->outgoing.data, call->incoming.data,
                             call->block_bytes);
}

static void mpi_alltoall(const struct collective_call *call)
{
    struct span span = span_of(call->block_bytes);
    MPI_Alltoall(call->outgoing.data, span.count, span.type, call->incoming.data, span.count, span.type,
                 comm_group());
}

static void nccl_alltoall(const struct collective_call *call)
{
    nccl_of(call)->alltoall(call->settings->device, call->outgoing.data, call->incoming.data,
                            call->block_bytes);
}

static double whole_array(double ranks)
{
    (void)ranks;
    return 1;
}

static double others_blocks(double ranks)
{
    return (ranks - 1) / ranks;
}

static double others_blocks_twice(double ranks)
{
    return 2 * others_blocks(ranks);
}

/* alltoall is last, since a large job may take very long to connect every pair. */
const struct collective collectives[COLLECTIVE_COUNT] = {
    {"barrier", SHAPE_EMPTY, whole_array, mpi_barrier, nccl_barrier},
    {"allreduce", SHAPE_SUM, others_blocks_twice, mpi_allreduce, nccl_allreduce},
    {"broadcast", SHAPE_ROOTED, whole_array, mpi_broadcast, nccl_broadcast},
    {"allgather", SHAPE_GATHERED, others_blocks, mpi_allgather, nccl_allgather},
    {"bisection", SHAPE_CROSSING, whole_array, mpi_cross, nccl_cross},
    {"alltoall", SHAPE_PERSONAL, others_blocks, mpi_alltoall, nccl_alltoall},
};

struct crossing crossing_find(void)
{
    int ranks = comm_size(), node = node_leader(), place, their_node;
    MPI_Comm by_node;
    MPI_Comm_split(comm_group(), 0, node, &by_node);
    MPI_Comm_rank(by_node, &place);
    int ahead = (place + ranks / 2) % ranks, behind = (place + ranks - ranks / 2) % ranks;
    MPI_Sendrecv(&node, 1, MPI_INT, behind, TAG_CONTROL, &their_node, 1, MPI_INT, ahead, TAG_CONTROL, by_node,
                 MPI_STATUS_IGNORE);
    int peers[2];
    MPI_Group ordered, job;
    MPI_Comm_group(by_node, &ordered);
    MPI_Comm_group(comm_group(), &job);
    MPI_Group_translate_ranks(ordered, 2, (int[]){ahead, behind}, job, peers);
    MPI_Group_free(&job);
    MPI_Group_free(&ordered);
    MPI_Comm_free(&by_node);
    int leaving = (int)comm_sum_count(their_node != node);
    return (struct crossing){peers[0], peers[1], leaving > 0 ? leaving : ranks};
}

/* Times the rank's number from 1. Such whole numbers add up exactly in any order. */
static double term(size_t index)
{
    return (double)(index % TERM_PERIOD + 1);
}

void collective_prepare(struct collective_call *call, size_t bytes)
{
    enum collective_shape shape = call->collective->shape;
    bool is_root = comm_rank() == ROOT;
    call->bytes = bytes;
    call->block_bytes = collective_has_blocks(call->collective) ? bytes / comm_size() : bytes;
    call->sent_bytes = shape == SHAPE_GATHERED             ? call->block_bytes
                       : shape == SHAPE_ROOTED && !is_root ? 0
                                                           : bytes;
    call->received_bytes = shape == SHAPE_ROOTED && is_root ? 0 : bytes;
    buffer_reserve(&call->outgoing, bytes);
    buffer_reserve(&call->incoming, bytes);
    memset(call->incoming.host, 0, bytes);
    buffer_upload(&call->incoming, 0, bytes);
    if (shape != SHAPE_SUM) {
        buffer_fill(&call->outgoing, 0, bytes);
        return;
    }
    double *terms = call->outgoing.host, weight = comm_rank() + 1;
    for (size_t i = 0; i < bytes / sizeof *terms; i++)
        terms[i] = weight * term(i);
    buffer_upload(&call->outgoing, 0, bytes);
}

void collective_through_mpi(void *context)
{
    const struct collective_call *call = context;
    buffer_stage_out(&call->outgoing, call->sent_bytes);
    call->collective->by_mpi(call);
    buffer_stage_in(&call->incoming, call->received_bytes);
}

void collective_through_nccl(void *context)
{
    const struct collective_call *call = context;
    call->collective->by_nccl(call);
    call->settings->nccl_backend->wait(call->settings->device);
}

static void check_sums(double *sums, size_t bytes)
{
    double weights = comm_size() * (comm_size() + 1.0) / 2;
    bool right = true;
    for (size_t i = 0; i < bytes / sizeof *sums; i++)
        right &= sums[i] == weights * term(i);
    if (!right)
        payload_count_corrupted(comm_rank(), comm_rank(), bytes);
    memset(sums, 0, bytes);
}

void collective_check(void *context)
{
    const struct collective_call *call = context;
    enum collective_shape shape = call->collective->shape;
    char *arrived = call->incoming.host;
    size_t block = call->block_bytes, own_offset = shape == SHAPE_PERSONAL ? comm_rank() * block : 0;
    buffer_download(&call->incoming, 0, call->received_bytes);
    if (shape == SHAPE_SUM)
        check_sums(call->incoming.host, call->bytes);
    else if (collective_has_blocks(call->collective))
        for (int sender = 0; sender < comm_size(); sender++)
            payload_check_from(own_offset, arrived + sender * block, block, sender);
    else
        payload_check(arrived, call->received_bytes, shape == SHAPE_ROOTED ? ROOT : call->crossing.from);
    buffer_upload(&call->incoming, 0, call->received_bytes);
}
