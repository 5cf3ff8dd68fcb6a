/* Plans a half sweep as one launch, whose blocks wait for each other. See struct flags. */
#include "backend/gpu/matrix.h"

/* A block waits for whole groups, so a group is a small part of a stage. One thread polls each group of the
   longest window, and any block has that many. */
enum { MAX_GROUP_TICKETS = 16, LEAST_STAGE_GROUPS = 8, MAX_WINDOW = SLICE_ROWS };

static void limit(int32_t *window, int32_t most)
{
    *window = most < *window ? most : *window;
}

/* Returns whether the groups differ. */
static bool keep_apart(struct windows *windows, int32_t earlier, int32_t later)
{
    limit(&windows[later].forward, later - earlier);
    limit(&windows[earlier].backward, later - earlier);
    return earlier < later;
}

/* NULL if two rows of one group share a nonzero. */
static struct windows *find_windows(const struct matrix *a, int32_t group_rows, int32_t groups,
                                    int32_t longest)
{
    struct device *device = a->device;
    int32_t *found = gpu_allocate_no_indices(device, 2 * (size_t)groups);
    launch_find_nearest(device->queue, &a->stored, group_rows, found);
    int32_t(*nearest)[2] = gpu_download(device, found, groups, sizeof *nearest);
    gpu_release(device, found);

    struct windows *windows = memory_allocate(groups, sizeof *windows);
    for (int32_t group = 0; group < groups; group++)
        windows[group] = (struct windows){longest, longest};
    bool apart = true;
    for (int32_t group = 0; group < groups; group++) {
        if (nearest[group][0] != NO_INDEX)
            apart &= keep_apart(windows, nearest[group][0] / group_rows, group);
        if (nearest[group][1] != NO_INDEX)
            apart &= keep_apart(windows, group, (a->stored.rows - nearest[group][1]) / group_rows);
    }
    /* Each group waits for all that the one before it waits for, which covers the farther nonzeros. */
    for (int32_t group = 1; group < groups; group++) {
        limit(&windows[group].forward, windows[group - 1].forward + 1);
        limit(&windows[groups - 1 - group].backward, windows[groups - group].backward + 1);
    }
    struct windows *uploaded = apart ? gpu_upload(device, windows, groups, sizeof *windows) : NULL;
    memory_free(windows);
    memory_free(nearest);
    return uploaded;
}

static void plan_groups(struct matrix *a, int32_t group_rows, int32_t ticket_rows)
{
    int32_t groups = (a->stored.rows - 1) / group_rows + 1, longest = MAX_WINDOW;
    limit(&longest, (a->stages.most_rows - 1) / group_rows + 1);
    a->flags = a->device->flags;
    a->flags.ticket_rows = ticket_rows;
    a->flags.group_bits = __builtin_ctz(group_rows / ticket_rows);
    a->flags.longest_window = longest;
    a->flags.windows = find_windows(a, group_rows, groups, longest);
    if (a->flags.windows)
        a->flags.counters = gpu_allocate_zeros(a->device, DRAWN_WORDS + groups, sizeof(uint32_t));
}

void gpu_plan_flags(struct matrix *a)
{
    int32_t block_rows = a->device->tuning.flag_block_threads, rows = block_rows * MAX_GROUP_TICKETS;
    while (rows > block_rows && rows * LEAST_STAGE_GROUPS > a->stages.most_rows)
        rows /= 2;
    /* Where dependent rows lie close together, a group takes fewer, as long as the blocks fit a launch. */
    for (; !a->flags.windows && (int64_t)rows * (INT32_MAX / SLICE_ROWS) > a->stored.rows; rows /= 2)
        plan_groups(a, rows, rows < block_rows ? rows : block_rows);
}
