// Lets MPI's sends, receives and four collectives take device pointers, through a copy on the host. Like a
// real GPU-aware library it knows nothing of streams: a send reads its buffer at the call, and a receive
// writes on completion.
#include "device.hpp"
#include "memory.hpp"

#include <mpi.h>

#include <map>
#include <vector>

using namespace emulator;

namespace
{

// The host's stand-in for a buffer of a contiguous type. A host buffer stands for itself.
class Staging
{
public:
    Staging(const void *buffer, int count, MPI_Datatype type, bool receives)
        : buffer(const_cast<void *>(buffer)), receives(receives)
    {
        int item_bytes = 0;
        PMPI_Type_size(type, &item_bytes);
        const size_t bytes = static_cast<size_t>(count) * item_bytes;
        const Space space = space_of(buffer, bytes);
        if (space == Space::out_of_bounds)
            die("an MPI buffer passes the end of its block");
        if (space != Space::device || bytes == 0)
            return;
        if (!machine().gpu_aware_mpi)
            die("MPI was given device memory, and is not GPU-aware");
        const DeviceAccess access;
        copy.assign(static_cast<const char *>(buffer), static_cast<const char *>(buffer) + bytes);
    }

    [[nodiscard]] bool in_use() const
    {
        return !copy.empty();
    }

    void *data()
    {
        return in_use() ? copy.data() : buffer;
    }

    void complete() const
    {
        if (!receives || !in_use())
            return;
        const DeviceAccess access;
        memcpy(buffer, copy.data(), copy.size());
    }

private:
    void *buffer;
    bool receives;
    std::vector<char> copy;
};

// Requests that are complete from the start may share one handle. Each thread completes its own.
thread_local std::multimap<MPI_Request, Staging> pending;

int remember(int status, const MPI_Request *request, Staging staging)
{
    if (staging.in_use())
        pending.emplace(*request, std::move(staging));
    return status;
}

// Makes a call that may complete requests, and completes the stagings of those that it did.
template <typename Call>
int completing(int count, const MPI_Request *requests, const Call &call)
{
    if (pending.empty())
        return call();
    const std::vector<MPI_Request> before(requests, requests + count);
    const int status = call();
    for (int i = 0; i < count; i++) {
        const auto entry = pending.find(before[i]);
        if (requests[i] == MPI_REQUEST_NULL && entry != pending.end()) {
            entry->second.complete();
            pending.erase(entry);
        }
    }
    return status;
}

// Makes a collective call with the host's stand-ins for its two buffers.
template <typename Call>
int staged(Staging sent, Staging received, const Call &call)
{
    const int status = call(sent.data(), received.data());
    received.complete();
    return status;
}

int ranks_of(MPI_Comm comm)
{
    int ranks = 0;
    PMPI_Comm_size(comm, &ranks);
    return ranks;
}

} // namespace

extern "C" {

decltype(MPI_Isend) __real_MPI_Isend;
decltype(MPI_Irecv) __real_MPI_Irecv;
decltype(MPI_Send) __real_MPI_Send;
decltype(MPI_Recv) __real_MPI_Recv;
decltype(MPI_Wait) __real_MPI_Wait;
decltype(MPI_Waitall) __real_MPI_Waitall;
decltype(MPI_Test) __real_MPI_Test;
decltype(MPI_Testall) __real_MPI_Testall;
decltype(MPI_Allreduce) __real_MPI_Allreduce;
decltype(MPI_Allgather) __real_MPI_Allgather;
decltype(MPI_Alltoall) __real_MPI_Alltoall;
decltype(MPI_Bcast) __real_MPI_Bcast;

int __wrap_MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    Staging staging(buffer, count, type, false);
    const int status = __real_MPI_Isend(staging.data(), count, type, to, tag, comm, request);
    return remember(status, request, std::move(staging));
}

int __wrap_MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    Staging staging(buffer, count, type, true);
    const int status = __real_MPI_Irecv(staging.data(), count, type, from, tag, comm, request);
    return remember(status, request, std::move(staging));
}

int __wrap_MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    return __real_MPI_Send(Staging(buffer, count, type, false).data(), count, type, to, tag, comm);
}

int __wrap_MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                    MPI_Status *details)
{
    Staging staging(buffer, count, type, true);
    const int status = __real_MPI_Recv(staging.data(), count, type, from, tag, comm, details);
    staging.complete();
    return status;
}

int __wrap_MPI_Wait(MPI_Request *request, MPI_Status *details)
{
    return completing(1, request, [&] { return __real_MPI_Wait(request, details); });
}

int __wrap_MPI_Waitall(int count, MPI_Request *requests, MPI_Status *details)
{
    return completing(count, requests, [&] { return __real_MPI_Waitall(count, requests, details); });
}

int __wrap_MPI_Test(MPI_Request *request, int *done, MPI_Status *details)
{
    return completing(1, request, [&] { return __real_MPI_Test(request, done, details); });
}

int __wrap_MPI_Testall(int count, MPI_Request *requests, int *done, MPI_Status *details)
{
    return completing(count, requests, [&] { return __real_MPI_Testall(count, requests, done, details); });
}

int __wrap_MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op,
                         MPI_Comm comm)
{
    return staged({send, count, type, false}, {receive, count, type, true},
                  [&](void *in, void *out) { return __real_MPI_Allreduce(in, out, count, type, op, comm); });
}

int __wrap_MPI_Allgather(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
                         MPI_Datatype type, MPI_Comm comm)
{
    return staged({send, send_count, send_type, false}, {receive, count * ranks_of(comm), type, true},
                  [&](void *in, void *out) {
                      return __real_MPI_Allgather(in, send_count, send_type, out, count, type, comm);
                  });
}

int __wrap_MPI_Alltoall(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
                        MPI_Datatype type, MPI_Comm comm)
{
    const int ranks = ranks_of(comm);
    return staged({send, send_count * ranks, send_type, false}, {receive, count * ranks, type, true},
                  [&](void *in, void *out) {
                      return __real_MPI_Alltoall(in, send_count, send_type, out, count, type, comm);
                  });
}

int __wrap_MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    Staging staging(buffer, count, type, true);
    const int status = __real_MPI_Bcast(staging.data(), count, type, root, comm);
    staging.complete();
    return status;
}
}
