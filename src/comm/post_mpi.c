#include "comm/post.h"

#include "base/memory.h"
#include "base/setting.h"
#include "comm/mpi_group.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): no request is waited for where it is made. */

static struct pending {
    MPI_Request request;
    bool has_failed;
} watched = {.request = MPI_REQUEST_NULL}, meeting = {.request = MPI_REQUEST_NULL};

static MPI_Comm meetings = MPI_COMM_WORLD;
static int votes;

static bool is_complete(struct pending *pending)
{
    int complete = false;
    if (!pending->has_failed)
        pending->has_failed = MPI_Test(&pending->request, &complete, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    return complete && !pending->has_failed;
}

/* The kind is the last byte. */
static char *seal(int kind, const void *content, size_t bytes)
{
    char *sealed = memory_allocate(bytes + 1, 1);
    if (bytes > 0)
        memcpy(sealed, content, bytes);
    sealed[bytes] = (char)kind;
    return sealed;
}

void post_send(int rank, int kind, const void *content, size_t bytes)
{
    MPI_Request request;
    char *sealed = seal(kind, content, bytes);
    comm_returns_errors = true;
    if (MPI_Isend(sealed, (int)bytes + 1, MPI_BYTE, rank, TAG_POST, MPI_COMM_WORLD, &request) == MPI_SUCCESS)
        MPI_Request_free(&request);
    comm_returns_errors = false;
}

void post_send_watched(int kind, const void *content, size_t bytes)
{
    static char *sealed;
    memory_free(sealed);
    sealed = seal(kind, content, bytes);
    comm_returns_errors = true;
    watched.has_failed = MPI_Issend(sealed, (int)bytes + 1, MPI_BYTE, 0, TAG_POST, MPI_COMM_WORLD,
                                    &watched.request) != MPI_SUCCESS;
    comm_returns_errors = false;
}

bool post_is_taken(void)
{
    comm_returns_errors = true;
    bool is_taken = is_complete(&watched);
    comm_returns_errors = false;
    return is_taken;
}

/* Only one thread serves the post. MPI_Mrecv would crash MPICH 4.0 in a job of one rank. */
static bool receive(struct letter *letter)
{
    int arrived = false, bytes;
    MPI_Status status;
    /* A probe that finds nothing may be the call that fetches the message. */
    for (int probe = 0; probe < 2 && !arrived; probe++)
        if (MPI_Iprobe(MPI_ANY_SOURCE, TAG_POST, MPI_COMM_WORLD, &arrived, &status) != MPI_SUCCESS)
            return false;
    if (!arrived)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    char *sealed = memory_allocate(bytes, 1);
    if (MPI_Recv(sealed, bytes, MPI_BYTE, status.MPI_SOURCE, TAG_POST, MPI_COMM_WORLD, MPI_STATUS_IGNORE) !=
        MPI_SUCCESS) {
        memory_free(sealed);
        return false;
    }
    *letter = (struct letter){status.MPI_SOURCE, sealed[bytes - 1], sealed, bytes - 1};
    return true;
}

bool post_receive(struct letter *letter)
{
    comm_returns_errors = true;
    bool has_arrived = receive(letter);
    comm_returns_errors = false;
    return has_arrived;
}

void post_begin_meeting(bool vote)
{
    votes = vote;
    meeting.has_failed =
        MPI_Iallreduce(MPI_IN_PLACE, &votes, 1, MPI_INT, MPI_MIN, meetings, &meeting.request) != MPI_SUCCESS;
}

bool post_meeting_is_over(bool *is_unanimous)
{
    if (!is_complete(&meeting))
        return false;
    if (is_unanimous)
        *is_unanimous = votes;
    votes = 0;
    return true;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

void post_set_meetings_apart(void)
{
    MPI_Comm_dup(MPI_COMM_WORLD, &meetings);
    MPI_Comm_set_errhandler(meetings, MPI_ERRORS_RETURN);
}

void *post_gather_at_ends(const void *record, size_t bytes)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    void *all = rank == 0 || rank == size - 1 ? memory_allocate(size, bytes) : NULL;
    MPI_Gather(record, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Gather(record, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, size - 1, MPI_COMM_WORLD);
    return all;
}

/* Only the copy of PMIx that MPI has loaded is connected to the launcher. The types are the PMIx standard's.
 */
const char *post_host_by_launcher(int rank)
{
    struct process {
        char job[256];
        uint32_t rank;
    } process = {.rank = rank};
    struct value {
        uint16_t type;
        const char *text;
    } *value = NULL;
    void *library = dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD);
    const char *job = variable_text("PMIX_NAMESPACE");
    int (*get)(const struct process *, const char *key, const void *options, size_t count, struct value **);
    *(void **)&get = library && job ? dlsym(library, "PMIx_Get") : NULL;
    if (!get)
        return "";
    snprintf(process.job, sizeof process.job, "%s", job);
    return get(&process, "pmix.hname", NULL, 0, &value) == 0 ? value->text : "";
}
