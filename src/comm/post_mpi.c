#include "comm/post.h"

#include "base/memory.h"
#include "base/setting.h"
#include "comm/mpi_group.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): no request is waited for where it is made. */

static MPI_Request watched = MPI_REQUEST_NULL, meeting = MPI_REQUEST_NULL;
static MPI_Comm meetings = MPI_COMM_WORLD;
static int votes;

static bool is_complete(MPI_Request *request)
{
    int complete;
    MPI_Test(request, &complete, MPI_STATUS_IGNORE);
    return complete;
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
    MPI_Isend(seal(kind, content, bytes), (int)bytes + 1, MPI_BYTE, rank, TAG_POST, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
}

void post_send_watched(int kind, const void *content, size_t bytes)
{
    static char *sealed;
    memory_free(sealed);
    sealed = seal(kind, content, bytes);
    MPI_Issend(sealed, (int)bytes + 1, MPI_BYTE, 0, TAG_POST, MPI_COMM_WORLD, &watched);
}

bool post_is_taken(void)
{
    return is_complete(&watched);
}

bool post_receive(struct letter *letter)
{
    int arrived, bytes;
    MPI_Message message;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, TAG_POST, MPI_COMM_WORLD, &arrived, &message, &status);
    if (!arrived) /* A probe that fails may be the call that fetches the message. */
        MPI_Improbe(MPI_ANY_SOURCE, TAG_POST, MPI_COMM_WORLD, &arrived, &message, &status);
    if (!arrived)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    char *sealed = memory_allocate(bytes, 1);
    MPI_Mrecv(sealed, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    *letter = (struct letter){status.MPI_SOURCE, sealed[bytes - 1], sealed, bytes - 1};
    return true;
}

void post_begin_meeting(bool vote)
{
    votes = vote;
    MPI_Iallreduce(MPI_IN_PLACE, &votes, 1, MPI_INT, MPI_MIN, meetings, &meeting);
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
