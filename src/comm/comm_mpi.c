#include "comm/comm.h"

#include "base/exit_code.h"
#include "base/fault.h"
#include "comm/mpi_group.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct place {
    MPI_Comm comm;
    int rank, size;
};

static struct place world = {.size = 1}, node = {.size = 1}, self;
static const struct place *group = &world;
static char host_name[MPI_MAX_PROCESSOR_NAME] = "this host";

static void abort_job(const char *cause)
{
    fprintf(stderr, "rochpcg: rank %d on %s: %s\n", world.rank, host_name, cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_CODE_FAULT);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void fault_on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(*code, text, &length);
    fault("MPI failed: %s", text);
}

static struct place place_in(MPI_Comm comm)
{
    struct place place = {.comm = comm};
    MPI_Comm_rank(comm, &place.rank);
    MPI_Comm_size(comm, &place.size);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(fault_on_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    return place;
}

void comm_start(void)
{
    int provided, length;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Get_processor_name(host_name, &length);
    world = place_in(MPI_COMM_WORLD);
    self = place_in(MPI_COMM_SELF);
    fault_set_handler(abort_job);

    MPI_Comm sharing_memory;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &sharing_memory);
    node = place_in(sharing_memory);
}

void comm_stop(void)
{
    fault_set_handler(NULL);
    MPI_Comm_free(&node.comm);
    MPI_Finalize();
}

MPI_Comm comm_group(void)
{
    return group->comm;
}

int comm_rank(void)
{
    return group->rank;
}

int comm_size(void)
{
    return group->size;
}

int comm_node_rank(void)
{
    return node.rank;
}

int comm_node_size(void)
{
    return node.size;
}

const char *comm_host_name(void)
{
    return host_name;
}

void comm_set_solo(bool solo)
{
    group = solo ? &self : &world;
}

const char *comm_library(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return version;
}

void comm_barrier(void)
{
    MPI_Barrier(group->comm);
}

static double reduce(double value, MPI_Op operation)
{
    double result = value;
    if (group->size > 1)
        MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, operation, group->comm);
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
    if (group->size == 1)
        return value;
    /* MPI_MAX may drop a NaN. */
    double mine[2] = {value, isnan(value) ? 1 : 0}, all[2];
    MPI_Allreduce(mine, all, 2, MPI_DOUBLE, MPI_MAX, group->comm);
    return all[1] > 0 ? NAN : all[0];
}

int64_t comm_sum_count(int64_t count)
{
    int64_t sum;
    MPI_Allreduce(&count, &sum, 1, MPI_INT64_T, MPI_SUM, group->comm);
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
    if (group->size > 1)
        MPI_Bcast(data, byte_count(bytes), MPI_BYTE, root, group->comm);
}

void comm_gather(const void *record, size_t bytes, void *all)
{
    MPI_Gather(record, byte_count(bytes), MPI_BYTE, all, byte_count(bytes), MPI_BYTE, 0, group->comm);
}

void comm_node_allgather(const void *record, size_t bytes, void *all)
{
    MPI_Allgather(record, byte_count(bytes), MPI_BYTE, all, byte_count(bytes), MPI_BYTE, node.comm);
}
