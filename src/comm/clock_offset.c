/* Compares the ranks' clocks: node by node with rank 0's, and then within each node, so that ranks which
   share a clock get the same offset. */
#include "comm/comm.h"

#include "base/clock.h"
#include "comm/mpi_group.h"

enum { ROUND_TRIPS = 10 };

void comm_tell_time(MPI_Comm comm, int asker, int64_t offset_nanoseconds)
{
    MPI_Send(NULL, 0, MPI_BYTE, asker, TAG_CLOCK, comm);
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        MPI_Recv(NULL, 0, MPI_BYTE, asker, TAG_CLOCK, comm, MPI_STATUS_IGNORE);
        int64_t now = clock_nanoseconds() + offset_nanoseconds;
        MPI_Send(&now, 1, MPI_INT64_T, asker, TAG_CLOCK, comm);
    }
}

/* The other clock was read between the question and the answer, which bounds the offset on both sides. */
int64_t comm_ask_time(MPI_Comm comm, int teller)
{
    int64_t least = INT64_MIN, most = INT64_MAX;
    MPI_Recv(NULL, 0, MPI_BYTE, teller, TAG_CLOCK, comm, MPI_STATUS_IGNORE);
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        int64_t asked = clock_nanoseconds(), told;
        MPI_Sendrecv(NULL, 0, MPI_BYTE, teller, TAG_CLOCK, &told, 1, MPI_INT64_T, teller, TAG_CLOCK, comm,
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
