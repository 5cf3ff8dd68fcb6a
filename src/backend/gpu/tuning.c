/* Reads the ROCHPCG_GPU_ variables. */
#include "backend/gpu/device.h"

#include "base/setting.h"

enum { BLOCK, PERIOD, INTERLEAVE, GRAPHS, UPPER, SCHEDULE, VARIABLE_COUNT };

static const struct option_spec VARIABLES[VARIABLE_COUNT] = {
    [BLOCK] = {"ROCHPCG_GPU_BLOCK", OPTION_INTEGER, .min = SLICE_ROWS, .max = MAX_ROW_BLOCK_THREADS},
    [PERIOD] = {"ROCHPCG_GPU_PERIOD", OPTION_INTEGER, .min = 0, .max = 65536},
    [INTERLEAVE] = {"ROCHPCG_GPU_INTERLEAVE", .kind = OPTION_BOOLEAN},
    [GRAPHS] = {"ROCHPCG_GPU_GRAPHS", .kind = OPTION_BOOLEAN},
    [UPPER] = {"ROCHPCG_GPU_UPPER", OPTION_CHOICE,
               .value_name = "auto|apart|inside"}, /* as enum preference */
    [SCHEDULE] = {"ROCHPCG_GPU_SCHEDULE", OPTION_CHOICE,
                  .value_name = "auto|colours|colors|pipeline|flags|launches"},
};

bool gpu_read_tuning(struct tuning *tuning, struct message *why)
{
    static const unsigned orderings[] = {
        0, 1 << BY_STAGES, 1 << BY_STAGES, 1 << BY_FLAGS | 1 << BY_STREAMS, 1 << BY_FLAGS, 1 << BY_STREAMS};
    double values[VARIABLE_COUNT] = {[PERIOD] = -1, [INTERLEAVE] = 1, [GRAPHS] = -1};
    bool is_block =
        variable_read(&VARIABLES[BLOCK], &values[BLOCK], why) && (int)values[BLOCK] % SLICE_ROWS == 0;
    if (!is_block)
        return refuse(why, "ROCHPCG_GPU_BLOCK must be a multiple of %d up to %d, not \"%.80s\"", SLICE_ROWS,
                      MAX_ROW_BLOCK_THREADS, variable_text(VARIABLES[BLOCK].name));
    for (int variable = PERIOD; variable < VARIABLE_COUNT; variable++)
        if (!variable_read(&VARIABLES[variable], &values[variable], why))
            return false;
    int block = (int)values[BLOCK], period = (int)values[PERIOD];
    if (period > 0 && period % 2 != 0)
        return refuse(why, "ROCHPCG_GPU_PERIOD must be even, not %d", period);
    *tuning = (struct tuning){.block_threads = block > 0 ? block : 256,
                              .flag_block_threads = block > 0 ? block : MAX_ROW_BLOCK_THREADS,
                              .interleave = values[INTERLEAVE] > 0,
                              .orderings = orderings[(int)values[SCHEDULE]],
                              .period = period,
                              .graphs = PREFER_NO + (int)values[GRAPHS],
                              .upper_inside = (int)values[UPPER]};
    return true;
}
