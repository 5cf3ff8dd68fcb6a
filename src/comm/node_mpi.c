/* Which ranks share a machine, and so its GPUs, cores and memory. */
#include "base/random.h"
#include "comm/comm.h"
#include "comm/mpi_group.h"

#include <limits.h>
#include <stdio.h>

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
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "r");
    if (file) {
        if (!fgets(boot_id, sizeof boot_id, file))
            boot_id[0] = '\0';
        fclose(file);
    }
    return mix_text(mix_text(0, boot_id), comm_host_name());
}

MPI_Comm comm_split_by_machine(MPI_Comm comm)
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
