#include "comm/activity.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/comm.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct activity private_slot;
struct node_activity node_activity = {.slots = &private_slot, .own = &private_slot, .count = 1};

/* Not an MPI window, which a cluster's choice of one-sided component can rule out. */
static struct activity *map_slots(const char *path, bool creates)
{
    size_t bytes = comm_node_size() * sizeof(struct activity);
    int file = open(path, O_RDWR | O_NOFOLLOW | (creates ? O_CREAT | O_EXCL : 0), 0600);
    if (file < 0)
        return NULL;
    void *slots = posix_fallocate(file, 0, (off_t)bytes) == 0
                      ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    return slots == MAP_FAILED ? NULL : slots;
}

void node_activity_share(void)
{
    if (comm_node_size() == 1)
        return;
    char path[64], *paths = memory_allocate(comm_node_size(), sizeof path);
    snprintf(path, sizeof path, "/dev/shm/rochpcg-%d-%" PRId64, (int)getpid(), clock_nanoseconds());
    bool is_first = comm_node_rank() == 0;
    struct activity *slots = is_first ? map_slots(path, true) : NULL;
    comm_node_allgather(path, sizeof path, paths);
    if (!is_first)
        slots = map_slots(paths, false);
    comm_node_allgather(path, sizeof path, paths); /* as a barrier */
    if (is_first)
        unlink(path);
    memory_free(paths);
    if (!slots)
        return;
    /* In this order, since the supervisor is reading them. */
    node_activity.slots = slots;
    node_activity.count = comm_node_size();
    node_activity.own = slots + comm_node_rank();
}
