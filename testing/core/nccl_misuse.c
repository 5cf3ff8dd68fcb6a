/* Uses the emulated NCCL on two ranks, with the mistake that the argument names, or with `none`. */
#include <mpi.h>
#include <nccl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void report_hang(int signal)
{
    static const char text[] = "both ranks hang\n";
    _exit(write(STDERR_FILENO, text, sizeof text - 1) > 0 ? signal : 1);
}

int main(int argc, char **argv)
{
    const char *mistake = argv[argc - 1];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ncclUniqueId id;
    ncclComm_t communicator;
    ncclConfig_t configuration = NCCL_CONFIG_INITIALIZER;
    hipStream_t first, second;
    double *values, own[2] = {rank + 1, 0};
    ncclGetUniqueId(&id);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (hipSetDevice(rank) || ncclCommInitRankConfig(&communicator, 2, id, rank, &configuration) ||
        hipStreamCreate(&first) || hipStreamCreate(&second) ||
        hipMalloc((void **)&values, 4 * sizeof *values) ||
        hipMemcpy(values, own, sizeof own, hipMemcpyHostToDevice))
        return 1;

    if (strcmp(mistake, "ungrouped") == 0) {
        signal(SIGALRM, report_hang);
        alarm(1);
    } else {
        ncclGroupStart();
    }
    ncclSend(values, 1, ncclDouble, 1 - rank, communicator, first);
    ncclRecv(values + 1, 1 + (strcmp(mistake, "sizes") == 0), ncclDouble, 1 - rank, communicator, first);
    ncclGroupEnd();
    hipStream_t last = strcmp(mistake, "streams") == 0 ? second : first;
    ncclAllReduce(values, values, strcmp(mistake, "counts") == 0 ? 1 + rank : 1, ncclDouble, ncclSum,
                  communicator, last);
    if (hipStreamSynchronize(last) || hipMemcpy(own, values, sizeof own, hipMemcpyDeviceToHost))
        return 1;
    ncclCommAbort(communicator);
    MPI_Finalize();
    return own[0] == 3 && own[1] == 2 - rank ? 0 : 1;
}
