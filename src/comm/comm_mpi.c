/* The MPI library: starting and stopping it, the groups of ranks, and what it says that it can do. */
#include "comm/comm.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/random.h"
#include "base/setting.h"
#include "comm/activity.h"
#include "comm/mpi_group.h"
#include "machine/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* MPICH's launcher drops the lines that it has not read when the abort arrives. */
#define OUTPUT_SECONDS 0.2
#define IDLE_POLL_SECONDS 0.01
enum { ABORT_SECONDS = 5 };

struct place {
    MPI_Comm comm;
    int rank, size;
};

static struct place world = {.size = 1}, node = {.size = 1}, self;
static struct place launched_world, launched_node; /* of size 0 unless ranks are left out */
static bool sees_only_idle_ranks;
static const struct place *group = &world;
static char host_name[MPI_MAX_PROCESSOR_NAME] = "this host";
static atomic_bool is_running;
__thread bool comm_returns_errors;

/* MPI_THREAD_FUNNELED does not allow this call from another thread, but the main one may be stuck for good.
   So the call is tried, and not relied on. */
void comm_abort(int exit_code)
{
    abrupt_exit_after(ABORT_SECONDS, exit_code);
    clock_sleep(OUTPUT_SECONDS);
    abrupt_exit_remove_draft();
    if (is_running)
        MPI_Abort(MPI_COMM_WORLD, exit_code);
    abrupt_exit(exit_code);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void fault_on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    if (comm_returns_errors)
        return;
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

MPI_Comm comm_split_by_shared_memory(MPI_Comm comm)
{
    MPI_Comm part;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part);
    return part;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = random_mix(hash + (unsigned char)*text);
    return hash;
}

/* Containers on two machines may have the same host name, and two containers on one the same kernel. */
static uint64_t machine_hash(void)
{
    char boot_id[64] = "";
    system_file_text("/proc/sys/kernel/random", "boot_id", "", boot_id, sizeof boot_id);
    return mix_text(mix_text(0, boot_id), host_name);
}

/* Joins what MPI has parted: all of a machine's ranks share its GPUs, cores and memory. */
static MPI_Comm split_by_machine(MPI_Comm comm)
{
    MPI_Comm sharing_memory = comm_split_by_shared_memory(comm), alike, machine;
    uint64_t hash = machine_hash();
    MPI_Bcast(&hash, 1, MPI_UINT64_T, 0, sharing_memory);
    MPI_Comm_free(&sharing_memory);
    /* In one colour's 31 bits, two of 10,000 machines would be alike in one job of 40. */
    MPI_Comm_split(comm, (int)(hash & INT_MAX), 0, &alike);
    MPI_Comm_split(alike, (int)(hash >> 33), 0, &machine);
    MPI_Comm_free(&alike);
    return machine;
}

static int (**show_help_here)(const char *file, const char *topic, bool is_error, va_list arguments);

static int show_help(const char *file, const char *topic, int is_error, ...)
{
    va_list arguments;
    va_start(arguments, is_error);
    int status = (*show_help_here)(file, topic, is_error, arguments);
    va_end(arguments);
    return status;
}

/* Open MPI 4.1 reports a lost partner through its daemon, and waits for it. But once a rank has died, that
   daemon only sleeps until it kills the rest, so the sound rank would seem lost too. No setting changes this,
   short of one that hides all messages, so they are pointed back to the library's own local printer. The two
   pointers are internal, so only the series whose opal/util/show_help.h declares them thus is touched. */
static void print_library_messages_locally(void)
{
    if (!strstr(comm_library(), "Open MPI v4.1."))
        return;
    int (**shows)(const char *, const char *, int, ...) = dlsym(RTLD_DEFAULT, "opal_show_help");
    show_help_here = dlsym(RTLD_DEFAULT, "opal_show_vhelp");
    if (shows && show_help_here)
        *shows = show_help;
}

bool comm_start_library(bool wants_threads)
{
    int provided, length;
    MPI_Init_thread(NULL, NULL, wants_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Get_processor_name(host_name, &length);
    world = place_in(MPI_COMM_WORLD);
    self = place_in(MPI_COMM_SELF);
    is_running = true;
    if (wants_threads)
        print_library_messages_locally();
    return wants_threads && provided == MPI_THREAD_MULTIPLE;
}

void comm_find_nodes(void)
{
    node = place_in(split_by_machine(MPI_COMM_WORLD));
}

void comm_stop(void)
{
    is_running = false;
    MPI_Comm_free(&node.comm);
    MPI_Finalize();
}

MPI_Comm comm_group(void)
{
    return group->comm;
}

MPI_Comm comm_job_group(void)
{
    return world.comm;
}

MPI_Comm comm_node_group(void)
{
    return node.comm;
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

/* Its communicator is never freed, since requests may have been abandoned on it. */
void comm_set_by_host(bool by_host)
{
    static struct place host;
    if (host.size == 0) {
        MPI_Comm same_name;
        MPI_Comm_split(node.comm, (int)(mix_text(0, host_name) & INT_MAX), 0, &same_name);
        host = place_in(same_name);
    }
    group = by_host ? &host : &world;
}

static struct place part_of(struct place whole, bool is_idle)
{
    MPI_Comm part;
    MPI_Comm_split(whole.comm, is_idle, 0, &part);
    return place_in(part);
}

void comm_leave_out(bool is_idle)
{
    if (comm_max(is_idle) == 0)
        return;
    launched_world = world;
    launched_node = node;
    world = part_of(launched_world, is_idle);
    node = part_of(launched_node, is_idle);
    sees_only_idle_ranks = is_idle && (node.size == launched_node.size || node_activity.count == 1);
}

/* MPI's own waits spin. An idle rank is judged by the working ranks of its node, if it can see any. */
void comm_rejoin(void)
{
    if (launched_world.size == 0)
        return;
    MPI_Request request;
    MPI_Ibarrier(launched_world.comm, &request);
    activity_begin_wait(AWAITED_COLLECTIVE);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
        clock_sleep(IDLE_POLL_SECONDS);
        node_activity.own->steps += sees_only_idle_ranks;
    }
    activity_end_wait();
    MPI_Comm_free(&world.comm);
    MPI_Comm_free(&node.comm);
    world = launched_world;
    node = launched_node;
    launched_world.size = 0;
}

int comm_launched_rank(int rank)
{
    if (launched_world.size == 0)
        return rank;
    MPI_Group part, whole;
    MPI_Comm_group(world.comm, &part);
    MPI_Comm_group(launched_world.comm, &whole);
    int launched_rank;
    MPI_Group_translate_ranks(part, 1, &rank, whole, &launched_rank);
    MPI_Group_free(&part);
    MPI_Group_free(&whole);
    return launched_rank;
}

/* MPI connects what it takes for two nodes through the network, whatever their names. */
void comm_list_host_leaders(int *leaders)
{
    MPI_Comm sharing_memory = comm_split_by_shared_memory(group->comm), host;
    MPI_Comm_split(sharing_memory, (int)(mix_text(0, host_name) >> 33), 0, &host);
    int leader = group->rank;
    MPI_Bcast(&leader, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);
    MPI_Comm_free(&sharing_memory);
    MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, group->comm);
}

const char *comm_library(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return version;
}

static enum support answer(bool yes)
{
    return yes ? SUPPORT_YES : SUPPORT_NO;
}

/* These variables belong to Cray's MPICH and to the emulator, which take 1 and no word for it. */
static bool variable_is_one(const char *name)
{
    const char *value = variable_text(name);
    return value && strcmp(value, "1") == 0;
}

/* The standard has no call for this, so each library has its own. */
static enum support library_support(enum gpu_vendor vendor)
{
#if defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_HAVE_MPI_EXT_CUDA
    /* Before version 5, the answer tells how Open MPI was built, but not UCX, which moves the data. The
       library that is loaded counts, since a program built with one version runs with the other. */
    const char *version = strstr(comm_library(), " v");
    if (vendor == GPU_VENDOR_NVIDIA && version && strtol(version + 2, NULL, 10) >= 5)
        return answer(MPIX_Query_cuda_support());
#endif
#if defined(OMPI_HAVE_MPI_EXT_ROCM) && OMPI_HAVE_MPI_EXT_ROCM
    if (vendor == GPU_VENDOR_AMD)
        return answer(MPIX_Query_rocm_support());
#endif
    (void)vendor;
#if defined(CRAY_MPICH_VERSION)
    return answer(variable_is_one("MPICH_GPU_SUPPORT_ENABLED"));
#elif defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    int supported = 0;
    MPIX_GPU_query_support(vendor == GPU_VENDOR_AMD ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA,
                           &supported);
    return answer(supported);
#else
    return SUPPORT_UNKNOWN;
#endif
}

enum support comm_device_buffer_support(enum gpu_vendor vendor)
{
    if (vendor == GPU_VENDOR_NONE)
        return SUPPORT_NO;
    if (vendor == GPU_VENDOR_EMULATED)
        return answer(variable_is_one("ROCHPCG_EMULATOR_GPU_AWARE_MPI"));
    return library_support(vendor);
}
