/* What is built on comm.h, and so is the same with and without MPI. */
#include "comm/comm.h"

#include "base/memory.h"

void comm_start(void)
{
    comm_start_library(false);
    comm_find_nodes();
}

bool comm_agree(bool ok, struct message *why)
{
    int first_failing = (int)comm_min(ok ? comm_size() : comm_rank());
    if (first_failing == comm_size())
        return true;
    comm_broadcast_from(first_failing, why, sizeof *why);
    return false;
}

void comm_broadcast(void *data, size_t bytes)
{
    comm_broadcast_from(0, data, bytes);
}

void *comm_gather_new(const void *record, size_t bytes)
{
    void *all = comm_rank() == 0 ? memory_allocate(comm_size(), bytes) : NULL;
    comm_gather(record, bytes, all);
    return all;
}

int comm_fail(int exit_code, const struct message *why)
{
    if (comm_rank() == 0)
        message_print(why);
    return exit_code;
}
