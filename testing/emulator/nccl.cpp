// NCCL over MPI. A call, or a group of calls, is one step of its stream, which runs as late as possible and
// holds the stream until the peers have done their part. It calls PMPI, so that tools see no MPI traffic.
#include "device.hpp"
#include "memory.hpp"
#include "streams.hpp"

#include <mpi.h>
#include <nccl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

using namespace emulator;

// The real library finds its peers by their common id. Here the program says which ranks are not idle.
extern "C" __attribute__((weak)) MPI_Comm comm_job_group();

namespace
{

enum class Kind : int64_t { send, receive, allreduce, allgather, broadcast };

struct Call {
    Kind kind;
    const char *send;
    char *receive;
    size_t bytes;
    ncclDataType_t type;
    int peer; // or the root
};

// Queued steps keep it alive after an abort.
struct Clique {
    MPI_Comm mpi = MPI_COMM_NULL;
    int rank = 0, size = 0, device = 0;
    bool blocking = true;
    bool is_in_call = false; // nonblocking, until ncclCommGetAsyncError has told of the call's end
    uint64_t queued_steps = 0, run_steps = 0;
    uint64_t first_bad_step = UINT64_MAX; // on any rank
    std::atomic<ncclResult_t> error{ncclSuccess};
    std::atomic<bool> aborted{false};
};

struct Group {
    int depth = 0;
    ncclResult_t error = ncclSuccess;
    std::shared_ptr<Clique> clique;
    hipStream_t stream = nullptr;
    std::vector<Call> calls;
} group;

std::atomic<const char *> last_error{""};

// The real library takes hundreds of megabytes.
constexpr size_t buffer_bytes = 8 << 20;

ncclResult_t refuse(ncclResult_t error, const char *cause)
{
    last_error = cause;
    return error;
}

// False if the communicator was aborted meanwhile.
bool await(const Clique &clique, std::vector<MPI_Request> &requests, MPI_Status *statuses)
{
    for (int done = 0; !clique.aborted; std::this_thread::yield()) {
        PMPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, statuses);
        if (done != 0)
            return true;
    }
    return false;
}

// Every rank's bytes, in rank order. Empty after an abort.
std::vector<char> gather(const Clique &clique, const void *own, size_t bytes)
{
    std::vector<char> all(bytes * clique.size);
    std::vector<MPI_Request> request(1);
    MPI_Status status;
    PMPI_Iallgather(own, static_cast<int>(bytes), MPI_CHAR, all.data(), static_cast<int>(bytes), MPI_CHAR,
                    clique.mpi, request.data());
    return await(clique, request, &status) ? all : std::vector<char>();
}

// A synchronous send, since NCCL promises no buffering. Two ranks that both send first, ungrouped, hang.
void run_messages(const Clique &clique, const std::vector<Call> &calls)
{
    std::vector<MPI_Request> requests(calls.size());
    std::vector<MPI_Status> statuses(calls.size());
    for (size_t i = 0; i < calls.size(); i++) {
        const Call &call = calls[i];
        const int bytes = static_cast<int>(call.bytes);
        if (call.kind == Kind::send)
            PMPI_Issend(call.send, bytes, MPI_CHAR, call.peer, call.type, clique.mpi, &requests[i]);
        else
            PMPI_Irecv(call.receive, bytes, MPI_CHAR, call.peer, MPI_ANY_TAG, clique.mpi, &requests[i]);
    }
    if (!await(clique, requests, statuses.data()))
        return;
    for (size_t i = 0; i < calls.size(); i++) {
        if (calls[i].kind == Kind::send)
            continue;
        int bytes = 0;
        PMPI_Get_count(&statuses[i], MPI_CHAR, &bytes);
        if (statuses[i].MPI_ERROR == MPI_ERR_TRUNCATE || static_cast<size_t>(bytes) != calls[i].bytes ||
            statuses[i].MPI_TAG != calls[i].type)
            die("an ncclSend and its ncclRecv differ in size or type, which hangs or corrupts");
    }
}

void run_collective(const Clique &clique, const Call &call)
{
    const std::array<int64_t, 4> own = {static_cast<int64_t>(call.kind), static_cast<int64_t>(call.bytes),
                                        call.type, call.peer};
    const std::vector<char> calls = gather(clique, own.data(), sizeof own);
    for (size_t at = 0; at < calls.size(); at += sizeof own)
        if (std::memcmp(&calls[at], own.data(), sizeof own) != 0)
            die("the ranks made different NCCL collective calls, which hangs or corrupts");

    const bool sends = call.kind != Kind::broadcast || call.peer == clique.rank;
    const std::vector<char> all = gather(clique, sends ? call.send : call.receive, call.bytes);
    if (all.empty())
        return;
    if (call.kind == Kind::allgather) {
        std::memcpy(call.receive, all.data(), all.size());
    } else if (call.kind == Kind::broadcast) {
        std::memcpy(call.receive, &all[call.peer * call.bytes], call.bytes);
    } else {
        const size_t count = call.bytes / sizeof(double);
        const auto *values = reinterpret_cast<const double *>(all.data());
        auto *sums = reinterpret_cast<double *>(call.receive);
        std::fill_n(sums, count, 0.0);
        for (size_t i = 0; i < count * clique.size; i++)
            sums[i % count] += values[i];
    }
}

// As on a real card, the step never ends by itself.
void hang(const Clique &clique)
{
    while (!clique.aborted)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void run_step(Clique &clique, uint64_t number, const std::vector<Call> &calls)
{
    if (clique.aborted)
        return;
    if (number != ++clique.run_steps)
        die("two NCCL calls on different streams are not ordered, which may hang");
    if (number == machine().failing_nccl_step)
        clique.error = refuse(ncclRemoteError, "The emulated link is down.");
    if (!clique.blocking && number >= clique.first_bad_step) {
        machine().nccl_is_stuck = true;
        return;
    }
    if (number == machine().failing_nccl_step || number == machine().hanging_nccl_step)
        return hang(clique);
    std::this_thread::sleep_for(std::chrono::microseconds(machine().nccl_delay_usec));
    if (calls.front().kind <= Kind::receive)
        run_messages(clique, calls);
    else
        run_collective(clique, calls.front());
}

bool is_on_device(const void *buffer, size_t bytes)
{
    const Space space = space_of(buffer, bytes);
    return bytes == 0 || space == Space::device || space == Space::pinned;
}

ncclResult_t check(const Call &call, const Clique &clique, hipStream_t stream)
{
    const bool sends =
        call.kind != Kind::receive && (call.kind != Kind::broadcast || call.peer == clique.rank);
    const size_t received_bytes = call.kind == Kind::allgather ? call.bytes * clique.size : call.bytes;
    if (clique.is_in_call || clique.error != ncclSuccess)
        return refuse(ncclInvalidArgument, "The communicator is not ready.");
    if (received_bytes > INT32_MAX)
        die("NCCL is emulated only for calls of under 2 GiB");
    if (call.peer < 0 || call.peer >= clique.size)
        return refuse(ncclInvalidArgument, "There is no such rank.");
    if ((sends && !is_on_device(call.send, call.bytes)) ||
        (call.kind != Kind::send && !is_on_device(call.receive, received_bytes)))
        return refuse(ncclInvalidArgument, "A buffer is not within a block of device memory.");
    if (stream != nullptr && stream->device != clique.device)
        return refuse(ncclInvalidUsage, "The stream belongs to another GPU than the communicator.");
    if (!group.calls.empty() &&
        (stream != group.stream || std::max(call.kind, group.calls.front().kind) > Kind::receive))
        die("a group of NCCL calls is emulated only for sends and receives on one stream");
    return ncclSuccess;
}

size_t bytes_of(size_t count, ncclDataType_t type)
{
    return type == ncclDouble ? count * sizeof(double) : count;
}

} // namespace

struct ncclComm {
    std::shared_ptr<Clique> clique;
    void *buffers;
};

namespace
{

ncclResult_t enqueue(const Call &call, ncclComm_t comm, hipStream_t stream)
{
    ncclGroupStart();
    const ncclResult_t error = comm != nullptr ? check(call, *comm->clique, stream)
                                               : refuse(ncclInvalidArgument, "There is no communicator.");
    if (error != ncclSuccess) {
        group.error = error;
    } else {
        group.clique = comm->clique;
        group.stream = stream;
        group.calls.push_back(call);
    }
    const ncclResult_t group_error = ncclGroupEnd();
    return error != ncclSuccess ? error : group_error;
}

struct Member {
    ncclUniqueId id;
    int device;
    bool has_network;
    uint64_t first_bad_step;
    char host[MPI_MAX_PROCESSOR_NAME];
};

// Only the ranks at fault fail. The others wait for them, which is ncclInProgress.
ncclResult_t meet(Clique &clique, const ncclUniqueId &id)
{
    Member own = {id, clique.device, machine().defect != Defect::no_nccl_network, UINT64_MAX, ""};
    for (const uint64_t step : {machine().failing_nccl_step, machine().hanging_nccl_step})
        if (step > 0)
            own.first_bad_step = std::min(own.first_bad_step, step);
    int length = 0;
    MPI_Get_processor_name(own.host, &length);
    if (const char *host_id = std::getenv("NCCL_HOSTID"))
        std::strncpy(own.host, host_id, sizeof own.host - 1);
    const std::vector<char> bytes = gather(clique, &own, sizeof own);
    const auto *members = reinterpret_cast<const Member *>(bytes.data());
    const auto has_double = [&](const Member &member) {
        return std::count_if(members, members + clique.size, [&](const Member &other) {
                   return other.device == member.device && std::strcmp(other.host, member.host) == 0;
               }) > 1;
    };
    if (std::memcmp(&members[0].id, &id, sizeof id) != 0)
        die("the ranks gave ncclCommInitRankConfig different ids, which hangs");
    if (!own.has_network)
        return refuse(ncclSystemError, "No usable network interface.");
    if (has_double(own))
        return refuse(ncclInvalidUsage, "Duplicate GPU detected.");
    for (int rank = 0; rank < clique.size; rank++) {
        if (!members[rank].has_network || has_double(members[rank]))
            return ncclInProgress;
        clique.first_bad_step = std::min(clique.first_bad_step, members[rank].first_bad_step);
    }
    return ncclSuccess;
}

} // namespace

ncclResult_t ncclGetVersion(int *version)
{
    *version = 21400; // the oldest that the build accepts
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    static const std::array<const char *, 8> texts = {"no error",
                                                      "unhandled cuda error",
                                                      "unhandled system error",
                                                      "internal error",
                                                      "invalid argument",
                                                      "invalid usage",
                                                      "remote process exited or there was a network error",
                                                      "operation in progress"};
    return texts.at(result);
}

const char *ncclGetLastError(ncclComm_t /*comm*/)
{
    return last_error;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    *id = {};
    std::to_string(std::chrono::steady_clock::now().time_since_epoch().count())
        .copy(id->internal, sizeof id->internal);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config)
{
    *comm = nullptr;
    auto clique = std::make_shared<Clique>();
    const char *forced = std::getenv("NCCL_COMM_BLOCKING");
    clique->blocking = forced != nullptr ? *forced == '1' : config->blocking != 0;
    PMPI_Comm_dup(comm_job_group != nullptr ? comm_job_group() : MPI_COMM_WORLD, &clique->mpi);
    PMPI_Comm_set_errhandler(clique->mpi, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(clique->mpi, &clique->rank);
    PMPI_Comm_size(clique->mpi, &clique->size);
    clique->device = machine().current_device;
    if (rank != clique->rank || ranks != clique->size)
        die("NCCL is emulated only for all working ranks, in their order");
    ncclResult_t error = meet(*clique, id);
    void *buffers = nullptr;
    if (error == ncclSuccess && hipMalloc(&buffers, buffer_bytes) != hipSuccess)
        error = refuse(ncclUnhandledCudaError, "Out of memory.");
    if (clique->blocking && error == ncclInProgress)
        die("other ranks failed in ncclCommInitRankConfig, which hangs this one");
    if (clique->blocking && error != ncclSuccess)
        return error;
    clique->error = error;
    clique->is_in_call = !clique->blocking;
    *comm = new ncclComm{clique, buffers};
    return clique->blocking ? ncclSuccess : ncclInProgress;
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    comm->clique->aborted = true;
    machine().nccl_is_stuck = false;
    const hipError_t error = hipFree(comm->buffers);
    delete comm;
    return error == hipSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error)
{
    Clique &clique = *comm->clique;
    *error =
        !clique.blocking && std::exchange(clique.is_in_call, false) ? ncclInProgress : clique.error.load();
    return ncclSuccess;
}

ncclResult_t ncclGroupStart()
{
    group.depth++;
    return ncclSuccess;
}

// Nothing of a group is on its stream before this.
ncclResult_t ncclGroupEnd()
{
    if (group.depth == 0)
        return refuse(ncclInvalidUsage, "No group was started.");
    if (--group.depth > 0)
        return ncclSuccess;
    const Group ended = std::exchange(group, {});
    if (ended.error != ncclSuccess || ended.calls.empty())
        return ended.error;
    const uint64_t number = ++ended.clique->queued_steps;
    if (submit(ended.stream, [ended, number] { run_step(*ended.clique, number, ended.calls); }) != hipSuccess)
        return ncclUnhandledCudaError;
    ended.clique->is_in_call = !ended.clique->blocking;
    return ended.clique->blocking ? ncclSuccess : ncclInProgress;
}

ncclResult_t ncclSend(const void *buffer, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      hipStream_t stream)
{
    return enqueue(
        {Kind::send, static_cast<const char *>(buffer), nullptr, bytes_of(count, type), type, peer}, comm,
        stream);
}

ncclResult_t ncclRecv(void *buffer, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      hipStream_t stream)
{
    return enqueue({Kind::receive, nullptr, static_cast<char *>(buffer), bytes_of(count, type), type, peer},
                   comm, stream);
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclRedOp_t /*operation*/, ncclComm_t comm, hipStream_t stream)
{
    if (type != ncclDouble)
        die("ncclAllReduce is emulated only for doubles");
    return enqueue({Kind::allreduce, static_cast<const char *>(send), static_cast<char *>(receive),
                    bytes_of(count, type), type, 0},
                   comm, stream);
}

ncclResult_t ncclAllGather(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclComm_t comm, hipStream_t stream)
{
    return enqueue({Kind::allgather, static_cast<const char *>(send), static_cast<char *>(receive),
                    bytes_of(count, type), type, 0},
                   comm, stream);
}

ncclResult_t ncclBroadcast(const void *send, void *receive, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, hipStream_t stream)
{
    return enqueue({Kind::broadcast, static_cast<const char *>(send), static_cast<char *>(receive),
                    bytes_of(count, type), type, root},
                   comm, stream);
}
