#include "target.h"

#include <sys/mman.h>
#include <unistd.h>

long accepted_inputs;

const char *file_holding(const void *data, size_t size)
{
    static char path[32];
    static int file;
    if (!path[0]) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size, "the input is stored");
    return path;
}
