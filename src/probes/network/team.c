/* How the ranks of a team agree, and how the others wait. */
#include "probes/network/sampling.h"

#include "base/clock.h"
#include "comm/mpi_group.h"
#include "probes/network/progress.h"

struct team team_of_pair(const struct network_settings *settings, int leader, int follower)
{
    bool leads = comm_rank() == leader;
    return (struct team){settings, leads ? follower : leader, leads};
}

struct team team_of_all(const struct network_settings *settings)
{
    return (struct team){settings, EVERYONE, comm_rank() == 0};
}

static void tell(int rank, const double *values, int count)
{
    MPI_Send(values, count, MPI_DOUBLE, rank, TAG_CONTROL, comm_group());
}

static void hear(int rank, double *values, int count)
{
    MPI_Recv(values, count, MPI_DOUBLE, rank, TAG_CONTROL, comm_group(), MPI_STATUS_IGNORE);
}

void team_share(const struct team *team, double *values, int count)
{
    if (team->partner == EVERYONE)
        comm_broadcast(values, count * sizeof *values);
    else if (team->leads)
        tell(team->partner, values, count);
    else
        hear(team->partner, values, count);
}

void team_swap(const struct team *team, const double *own, double *partners, int count)
{
    MPI_Sendrecv(own, count, MPI_DOUBLE, team->partner, TAG_CONTROL, partners, count, MPI_DOUBLE,
                 team->partner, TAG_CONTROL, comm_group(), MPI_STATUS_IGNORE);
}

void signal_rank(int rank)
{
    tell(rank, NULL, 0);
}

void await_rank(int rank)
{
    hear(rank, NULL, 0);
}

/* The ranks that know the time double in each round. That is less exact than comm_clock_offset_nanoseconds,
   but quick enough to repeat for every series of samples, as drifting clocks need. */
double clock_offset_seconds(void)
{
    int64_t offset = 0;
    for (int knowing = 1, rank = comm_rank(); knowing < comm_size(); knowing *= 2) {
        if (rank >= knowing && rank < 2 * knowing)
            offset = comm_ask_time(comm_group(), rank - knowing);
        if (rank < knowing && rank + knowing < comm_size())
            comm_tell_time(comm_group(), rank + knowing, offset);
    }
    return 1e-9 * (double)offset;
}

int node_leader(void)
{
    /* Not by machine: what MPI takes for two nodes, it connects through the network. */
    MPI_Comm node = comm_split_by_shared_memory(comm_group());
    int leader = comm_rank();
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    return leader;
}

int nearest_rank(bool same_node)
{
    bool fits = (node_leader() == 0) == same_node && comm_rank() > 0;
    return (int)comm_min(fits ? comm_rank() : comm_size()) % comm_size();
}

struct greatest sleep_until_all(double value)
{
    struct greatest greatest = {value, comm_rank()};
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &greatest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, comm_group(), &request);
    for (int64_t begun = clock_nanoseconds();;) {
        int done;
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (done)
            return greatest;
        progress_tick();
        /* Naps grow with the wait, so they are few and add little to it. */
        int64_t nap = (clock_nanoseconds() - begun) / 16;
        if (nap > 1000)
            nanosleep(&(struct timespec){.tv_nsec = nap < 4000000 ? nap : 4000000}, NULL);
    }
}
