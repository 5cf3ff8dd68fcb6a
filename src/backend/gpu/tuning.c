#include "backend/gpu/tuning.h"

#include "backend/gpu/kernels/launch.h"

#include <stdlib.h>
#include <string.h>

static const char *setting(const char *name, const char *usual)
{
    const char *text = getenv(name);
    return text && *text ? text : usual;
}

static bool read_switch(const char *name, bool *on, struct message *why)
{
    const char *text = setting(name, "1");
    *on = strcmp(text, "1") == 0;
    return *on || strcmp(text, "0") == 0 || refuse(why, "%s must be 0 or 1, not \"%s\"", name, text);
}

static bool read_block_threads(const char *name, int *threads, struct message *why)
{
    const char *text = setting(name, "256");
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < SLICE_ROWS || number > MAX_ROW_BLOCK_THREADS || number % SLICE_ROWS != 0)
        return refuse(why, "%s must be a multiple of %d up to %d, not \"%s\"", name, SLICE_ROWS,
                      MAX_ROW_BLOCK_THREADS, text);
    *threads = (int)number;
    return true;
}

bool gpu_read_tuning(struct tuning *tuning, struct message *why)
{
    return read_block_threads("ROCHPCG_GPU_BLOCK", &tuning->block_threads, why) &&
           read_switch("ROCHPCG_GPU_GRAPHS", &tuning->graphs, why) &&
           read_switch("ROCHPCG_GPU_INTERLEAVE", &tuning->interleave, why);
}
