/* Linked into the program (--wrap), so that a mishap comes at a known point.
   TEST_MISHAP="POINT RANK SIGNAL": there that rank, or with -1 every rank, sends itself the signal, if it is
   not 0, and never goes on. With SIGCONT it is suspended for a while instead, and -1 is a fault.
   TEST_DRIFT=FACTOR: each set counts as a second, and the second set ends at that many times the tolerance.
   TEST_FULL_DISK: no file reaches the disk. TEST_OWN_NODES: the ranks share no status.
   TEST_STUCK_ABORT: MPI_Abort never returns. TEST_SLOW_START=SECONDS: MPI_Init takes that much longer.
   TEST_NO_REPORTS: no host tells the caller of a roll whom it hears.
   TEST_UNREACHABLE=RANK: MPI reports an error for each call of the roll to that rank. */
#include "base/fault.h"
#include "comm/exchange.h"
#include "probes/hpcg/phase.h"
#include "probes/network/probes.h"
#include "results/files.h"
#include "supervisor/internal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

enum { SUSPENDED_SECONDS = 3 };

static int sets_ended;
static bool has_happened;

static void suspend(void)
{
    pid_t suspended = getpid();
    if (fork() == 0) {
        sleep(SUSPENDED_SECONDS);
        _exit(kill(suspended, SIGCONT));
    }
    raise(SIGSTOP);
}

static void reach(const char *point)
{
    const char *mishap = getenv("TEST_MISHAP");
    if (has_happened || !mishap || strncmp(mishap, point, strlen(point)) != 0)
        return;
    char *rest;
    int rank = (int)strtol(mishap + strlen(point), &rest, 10), number = (int)strtol(rest, NULL, 10);
    if (rank >= 0 && rank != comm_rank())
        return;
    has_happened = true;
    if (number < 0)
        fault("a planted fault");
    if (number == SIGCONT) {
        suspend();
        return;
    }
    /* Some other thread must take it. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    kill(getpid(), number);
    for (;;)
        pause();
}

__typeof__(phase_begin) __real_phase_begin, __wrap_phase_begin;
void __wrap_phase_begin(struct benchmark *benchmark, enum phase phase)
{
    __real_phase_begin(benchmark, phase);
    if (phase == PHASE_SETUP)
        reach("setup");
}

__typeof__(phase_notify) __real_phase_notify, __wrap_phase_notify;
void __wrap_phase_notify(const struct benchmark *benchmark, struct progress progress)
{
    const char *drift = getenv("TEST_DRIFT");
    if (drift && progress.kind == PROGRESS_SET && progress.number == 1)
        benchmark->result->sets[1].scaled_residual = strtod(drift, NULL) * benchmark->result->tolerance;
    if (drift && progress.kind == PROGRESS_SET)
        benchmark->result->total.seconds = progress.number + 1;
    __real_phase_notify(benchmark, progress);
    sets_ended += progress.kind == PROGRESS_SET;
    if (sets_ended == 2)
        reach("between");
}

__typeof__(comm_sum) __real_comm_sum, __wrap_comm_sum;
double __wrap_comm_sum(double value)
{
    if (sets_ended == 2)
        reach("allreduce");
    return __real_comm_sum(value);
}

__typeof__(exchange_start) __real_exchange_start, __wrap_exchange_start;
void __wrap_exchange_start(struct exchange *exchange, const double *send, double *receive)
{
    if (sets_ended == 2)
        reach("halo");
    __real_exchange_start(exchange, send, receive);
}

__typeof__(network_measure) __real_network_measure, __wrap_network_measure;
void __wrap_network_measure(struct network *network, enum probe_name part, double seconds)
{
    if (part == PROBE_SIZES) {
        comm_barrier(); /* rank 0 has recorded the part before */
        reach("sizes");
    }
    __real_network_measure(network, part, seconds);
}

__typeof__(output_file_finish) __real_output_file_finish, __wrap_output_file_finish;
bool __wrap_output_file_finish(struct output_file *file, struct message *why)
{
    reach(strstr(file->path, "profile") ? "profile" : "report");
    return __real_output_file_finish(file, why);
}

__typeof__(fsync) __real_fsync, __wrap_fsync;
int __wrap_fsync(int file)
{
    if (!getenv("TEST_FULL_DISK"))
        return __real_fsync(file);
    errno = ENOSPC;
    return -1;
}

int __real_posix_fallocate(int file, off_t offset, off_t bytes);
int __wrap_posix_fallocate(int file, off_t offset, off_t bytes);
int __wrap_posix_fallocate(int file, off_t offset, off_t bytes)
{
    return getenv("TEST_OWN_NODES") ? ENOSPC : __real_posix_fallocate(file, offset, bytes);
}

#ifdef HAVE_MPI
#include "comm/mpi_group.h"

__typeof__(MPI_Init_thread) __real_MPI_Init_thread, __wrap_MPI_Init_thread;
int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const char *seconds = getenv("TEST_SLOW_START");
    sleep(seconds ? (unsigned)strtol(seconds, NULL, 10) : 0);
    return __real_MPI_Init_thread(argc, argv, required, provided);
}

/* Through the profiling interface, since the emulator has the wrapper. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    const char *unreachable = getenv("TEST_UNREACHABLE");
    if (tag == TAG_POST && unreachable && rank == strtol(unreachable, NULL, 10)) {
        MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
        return MPI_ERR_OTHER;
    }
    bool is_dropped =
        tag == TAG_POST && getenv("TEST_NO_REPORTS") && ((const char *)data)[count - 1] == LETTER_UNHEARD;
    return PMPI_Isend(data, count, type, is_dropped ? MPI_PROC_NULL : rank, tag, comm, request);
}

__typeof__(MPI_Abort) __real_MPI_Abort, __wrap_MPI_Abort;
int __wrap_MPI_Abort(MPI_Comm comm, int exit_code)
{
    while (getenv("TEST_STUCK_ABORT"))
        pause();
    return __real_MPI_Abort(comm, exit_code);
}
#endif
