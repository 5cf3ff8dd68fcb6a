/* comm.h's collective functions over MPI. */
#include "comm/comm.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/memory.h"
#include "comm/activity.h"
#include "comm/mpi_group.h"
#include "trace/trace.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { ROUND_TRIPS = 10 }; /* to compare two clocks */

/* A trace knows only the whole job's communicator. Among other ranks a collective is just a region. */
static void begin_collective(enum region region, size_t sent_bytes)
{
    activity_begin_wait(region == REGION_MPI_ALLREDUCE ? AWAITED_ALLREDUCE : AWAITED_COLLECTIVE);
    if (!trace_is_on())
        return;
    record_enter(region);
    if (comm_group() == MPI_COMM_WORLD)
        record_mpi(EVENT_COLLECTIVE_BEGIN, (struct traced_message){.bytes = sent_bytes});
}

static void end_collective(int root, size_t received_bytes)
{
    activity_end_wait();
    if (!trace_is_on())
        return;
    if (comm_group() == MPI_COMM_WORLD)
        record_mpi(EVENT_COLLECTIVE_END, (struct traced_message){.peer = root, .bytes = received_bytes});
    record_leave();
}

void comm_wait_all(int count, MPI_Request *requests)
{
    int complete = 0;
    if (!node_activity.while_waiting)
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    else
        while (MPI_Testall(count, requests, &complete, MPI_STATUSES_IGNORE) == MPI_SUCCESS && !complete)
            node_activity.while_waiting();
}

/* MPI may still write into the buffer of a collective that was left, so that is a copy on the heap. */
static void await_copy(MPI_Request *request, void *copy, void *results, size_t bytes)
{
    comm_wait_all(1, request);
    memcpy(results, copy, bytes);
    memory_free(copy);
}

void comm_barrier(void)
{
    begin_collective(REGION_MPI_BARRIER, 0);
    if (node_activity.while_waiting) {
        MPI_Request request;
        MPI_Ibarrier(comm_group(), &request);
        comm_wait_all(1, &request);
    } else {
        MPI_Barrier(comm_group());
    }
    end_collective(NO_ROOT, 0);
}

/* Of values that have 8 bytes each. */
static void allreduce(const void *values, void *results, int count, MPI_Datatype type, MPI_Op operation)
{
    begin_collective(REGION_MPI_ALLREDUCE, count * sizeof(double));
    if (node_activity.while_waiting) {
        MPI_Request request;
        void *copy = memory_duplicate(values, count, sizeof(double));
        MPI_Iallreduce(MPI_IN_PLACE, copy, count, type, operation, comm_group(), &request);
        await_copy(&request, copy, results, count * sizeof(double));
    } else {
        MPI_Allreduce(values, results, count, type, operation, comm_group());
    }
    end_collective(NO_ROOT, count * sizeof(double));
}

void comm_job_barrier(void)
{
    activity_begin_wait(AWAITED_COLLECTIVE);
    MPI_Barrier(comm_job_group());
    activity_end_wait();
}

static double reduce(double value, MPI_Op operation)
{
    double result = value;
    if (comm_size() > 1)
        allreduce(&value, &result, 1, MPI_DOUBLE, operation);
    return result;
}

double comm_sum(double value)
{
    return reduce(value, MPI_SUM);
}

double comm_min(double value)
{
    return reduce(value, MPI_MIN);
}

double comm_max(double value)
{
    if (comm_size() == 1)
        return value;
    /* MPI_MAX may drop a NaN. */
    double mine[2] = {value, isnan(value) ? 1 : 0}, all[2];
    allreduce(mine, all, 2, MPI_DOUBLE, MPI_MAX);
    return all[1] > 0 ? NAN : all[0];
}

int64_t comm_sum_count(int64_t count)
{
    int64_t sum;
    allreduce(&count, &sum, 1, MPI_INT64_T, MPI_SUM);
    return sum;
}

static int byte_count(size_t bytes)
{
    if (bytes > INT_MAX)
        fault("a message of %zu bytes is too long for MPI", bytes);
    return (int)bytes;
}

void comm_broadcast_from(int root, void *data, size_t bytes)
{
    if (comm_size() == 1)
        return;
    begin_collective(REGION_MPI_BCAST, comm_rank() == root ? bytes : 0);
    if (node_activity.while_waiting) {
        MPI_Request request;
        void *copy = memory_duplicate(data, bytes, 1);
        MPI_Ibcast(copy, byte_count(bytes), MPI_BYTE, root, comm_group(), &request);
        await_copy(&request, copy, data, bytes);
    } else {
        MPI_Bcast(data, byte_count(bytes), MPI_BYTE, root, comm_group());
    }
    end_collective(root, comm_rank() == root ? 0 : bytes);
}

void comm_gather(const void *record, size_t bytes, void *all)
{
    begin_collective(REGION_MPI_GATHER, bytes);
    MPI_Gather(record, byte_count(bytes), MPI_BYTE, all, byte_count(bytes), MPI_BYTE, 0, comm_group());
    end_collective(0, comm_rank() == 0 ? comm_size() * bytes : 0);
}

void comm_node_allgather(const void *record, size_t bytes, void *all)
{
    trace_enter(REGION_MPI_ALLGATHER);
    activity_begin_wait(AWAITED_COLLECTIVE);
    MPI_Allgather(record, byte_count(bytes), MPI_BYTE, all, byte_count(bytes), MPI_BYTE, comm_node_group());
    activity_end_wait();
    trace_leave();
}

void comm_hand_to_first(int sender, void *data, size_t bytes)
{
    activity_begin_wait(AWAITED_COLLECTIVE);
    /* The sender waits to be asked, so that messages do not pile up on rank 0. */
    if (sender > 0 && comm_rank() == 0)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, sender, TAG_HANDOVER, data, byte_count(bytes), MPI_BYTE, sender,
                     TAG_HANDOVER, comm_group(), MPI_STATUS_IGNORE);
    if (sender > 0 && comm_rank() == sender) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, TAG_HANDOVER, comm_group(), MPI_STATUS_IGNORE);
        MPI_Send(data, byte_count(bytes), MPI_BYTE, 0, TAG_HANDOVER, comm_group());
    }
    activity_end_wait();
}

void comm_tell_time(MPI_Comm comm, int client, int64_t offset_nanoseconds)
{
    MPI_Send(NULL, 0, MPI_BYTE, client, TAG_CLOCK, comm);
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        MPI_Recv(NULL, 0, MPI_BYTE, client, TAG_CLOCK, comm, MPI_STATUS_IGNORE);
        int64_t now = clock_nanoseconds() + offset_nanoseconds;
        MPI_Send(&now, 1, MPI_INT64_T, client, TAG_CLOCK, comm);
    }
}

/* The other clock was read between the question and the answer, which bounds the offset on both sides. */
int64_t comm_ask_time(MPI_Comm comm, int server)
{
    int64_t least = INT64_MIN, most = INT64_MAX;
    MPI_Recv(NULL, 0, MPI_BYTE, server, TAG_CLOCK, comm, MPI_STATUS_IGNORE);
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        int64_t asked = clock_nanoseconds(), told;
        MPI_Sendrecv(NULL, 0, MPI_BYTE, server, TAG_CLOCK, &told, 1, MPI_INT64_T, server, TAG_CLOCK, comm,
                     MPI_STATUS_IGNORE);
        int64_t answered = clock_nanoseconds();
        least = told - answered > least ? told - answered : least;
        most = told - asked < most ? told - asked : most;
    }
    return least <= 0 && most >= 0 ? 0 : least + (most - least) / 2;
}

static int64_t offset_to_first(MPI_Comm comm)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (rank > 0)
        return comm_ask_time(comm, 0);
    for (int other = 1; other < size; other++)
        comm_tell_time(comm, other, 0);
    return 0;
}

/* Node by node with rank 0's, and then within each node, so that ranks which share a clock get one offset. */
int64_t comm_clock_offset_nanoseconds(void)
{
    MPI_Comm node = comm_split_by_shared_memory(comm_group()), firsts;
    int node_rank;
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_split(comm_group(), node_rank > 0, comm_rank(), &firsts);

    int64_t offset = node_rank == 0 ? offset_to_first(firsts) : 0;
    MPI_Bcast(&offset, 1, MPI_INT64_T, 0, node);
    offset += offset_to_first(node);
    MPI_Comm_free(&firsts);
    MPI_Comm_free(&node);
    return offset;
}
