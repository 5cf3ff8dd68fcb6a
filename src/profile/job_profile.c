/* Merges the ranks' profiles, and prints profile.csv and profile.txt. */
#include "profile/profile.h"

#include "base/memory.h"
#include "comm/comm.h"

const struct metric_format METRIC_FORMATS[METRIC_COUNT] = {
    [METRIC_VISITS] = {"visits", 1},
    [METRIC_MPI_RECORDS] = {"mpi_records", 1},
    [METRIC_INCLUSIVE_NANOSECONDS] = {"inclusive_seconds", 1e-9},
    [METRIC_EXCLUSIVE_NANOSECONDS] = {"exclusive_seconds", 1e-9},
    [METRIC_SENT_BYTES] = {"sent_bytes", 1},
    [METRIC_RECEIVED_BYTES] = {"received_bytes", 1},
};

/* Returns the path's depth, and fills in the regions from the root down to it. */
static int regions_on_path(const struct call_tree *tree, int path, enum region *regions)
{
    int depth = 0;
    for (int above = path; above > 0; above = tree->paths[above].parent)
        depth++;
    for (int i = depth; i >= 0; i--, path = tree->paths[path].parent)
        regions[i] = tree->paths[path].region;
    return depth;
}

static void print_csv_header(FILE *csv)
{
    fputs("rank,path", csv);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        fprintf(csv, ",%s", METRIC_FORMATS[metric].name);
    fputc('\n', csv);
}

static void print_csv_rows(const struct call_tree *tree, int rank, FILE *csv)
{
    int path = 0;
    do {
        enum region regions[MAX_REGION_DEPTH + 1];
        int depth = regions_on_path(tree, path, regions);
        fprintf(csv, "%d", rank);
        for (int i = 0; i <= depth; i++)
            fprintf(csv, "%c%s", i ? '/' : ',', REGIONS[regions[i]].name);
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            fprintf(csv, ",%.15g", METRIC_FORMATS[metric].scale * (double)tree->paths[path].metrics[metric]);
        fputc('\n', csv);
    } while ((path = call_tree_next(tree, path)));
}

static void add_to_spreads(struct path_spreads *spreads, const int64_t *metrics, int rank, int ranks)
{
    spreads->ranks++;
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        struct spread *spread = &spreads->of[metric];
        int64_t value = metrics[metric];
        if (spreads->ranks == 1 || value < spread->min)
            spread->min = value;
        if (spreads->ranks == 1 || value > spread->max) {
            spread->max = value;
            spread->max_rank = rank;
        }
        spread->mean += (double)value / ranks;
    }
}

static void merge(struct job_profile *profile, const struct call_tree *tree, int rank)
{
    int *merged = memory_allocate(tree->count, sizeof *merged), known_paths = profile->tree.count;
    for (int path = 1; path < tree->count; path++)
        merged[path] =
            call_tree_child(&profile->tree, merged[tree->paths[path].parent], tree->paths[path].region);
    if (profile->tree.count > known_paths)
        profile->spreads = memory_resize(profile->spreads, profile->tree.count, sizeof *profile->spreads);
    for (int path = 0; path < tree->count; path++)
        add_to_spreads(&profile->spreads[merged[path]], tree->paths[path].metrics, rank, profile->ranks);
    memory_free(merged);
}

static void send_tree(struct call_tree tree)
{
    comm_hand_to_first(comm_rank(), &tree.count, sizeof tree.count);
    comm_hand_to_first(comm_rank(), tree.paths, tree.count * sizeof *tree.paths);
}

static struct call_tree receive_tree(int sender)
{
    int count;
    comm_hand_to_first(sender, &count, sizeof count);
    struct call_tree tree = {count, count, memory_allocate(count, sizeof *tree.paths)};
    comm_hand_to_first(sender, tree.paths, count * sizeof *tree.paths);
    return tree;
}

struct job_profile job_profile_gather(const struct recording *recording, const struct rank_set *listed,
                                      FILE *csv)
{
    struct job_profile profile = {comm_size(), comm_max(recording->event_seconds), call_tree_create(),
                                  memory_allocate(1, sizeof(struct path_spreads))};
    if (comm_rank() > 0) {
        send_tree(recording->profile);
        return profile;
    }
    print_csv_header(csv);
    for (int rank = 0; rank < profile.ranks; rank++) {
        struct call_tree tree = rank == 0 ? recording->profile : receive_tree(rank);
        merge(&profile, &tree, rank);
        if (rank_set_has(listed, rank))
            print_csv_rows(&tree, rank, csv);
        if (rank > 0)
            call_tree_free(&tree);
    }
    /* A rank that never took a path counts as 0. */
    for (int path = 0; path < profile.tree.count; path++)
        for (int metric = 0; metric < METRIC_COUNT && profile.spreads[path].ranks < profile.ranks; metric++)
            profile.spreads[path].of[metric].min = 0;
    return profile;
}

void job_profile_free(struct job_profile *profile)
{
    call_tree_free(&profile->tree);
    memory_free(profile->spreads);
}

/* The path, and all below it, with the timed sets first. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_REGION_DEPTH. */
static void print_subtree(const struct job_profile *profile, int path, int depth, FILE *out)
{
    const struct call_path *paths = profile->tree.paths;
    const struct spread *of = profile->spreads[path].of, *time = &of[METRIC_INCLUSIVE_NANOSECONDS];
    fprintf(out, "%12.1f %11.6f %11.6f %11.6f %6d %12.6f %13.0f %13.0f  %*s%s\n", of[METRIC_VISITS].mean,
            1e-9 * (double)time->min, 1e-9 * time->mean, 1e-9 * (double)time->max, time->max_rank,
            1e-9 * of[METRIC_EXCLUSIVE_NANOSECONDS].mean, of[METRIC_SENT_BYTES].mean,
            of[METRIC_RECEIVED_BYTES].mean, 2 * depth, "", REGIONS[paths[path].region].name);
    for (int child = paths[path].first_child; child; child = paths[child].next_sibling)
        if (paths[child].region == REGION_TIMED_SETS)
            print_subtree(profile, child, depth + 1, out);
    for (int child = paths[path].first_child; child; child = paths[child].next_sibling)
        if (paths[child].region != REGION_TIMED_SETS)
            print_subtree(profile, child, depth + 1, out);
}

void job_profile_print(const struct job_profile *profile, FILE *out)
{
    fprintf(out,
            "Call-path profile of %d rank%s. min, mean and max are inclusive times over the ranks, "
            "and max is on\n`rank`. The other columns are means. "
            "omp_ rows are summed over threads; gpu_ rows are device times.\n\n",
            profile->ranks, plural(profile->ranks));
    fprintf(out, "%12s %11s %11s %11s %6s %12s %13s %13s  region\n", "visits", "min[s]", "mean[s]", "max[s]",
            "rank", "exclusive[s]", "sent[B]", "received[B]");
    print_subtree(profile, 0, 0, out);
}
