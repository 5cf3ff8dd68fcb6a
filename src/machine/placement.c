#include "machine/placement.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

struct node {
    const struct topology *topology;
    const struct rank_view *views;
    struct place *places;
    int ranks;
};

static struct cpu_list cpus_on_numa_node(const struct node *node, int rank, int numa_node)
{
    struct cpu_list near = {{0}};
    for (int cpu = 0; cpu < MAX_CPUS && numa_node >= 0; cpu++)
        if (cpu_list_has(&node->views[rank].cpus, cpu) && node->topology->numa_of_cpu[cpu] == numa_node)
            cpu_list_add(&near, cpu);
    return near;
}

/* `numa_nodes` has room for MAX_CPUS. Returns how many are distinct, where unknown (-1) counts as one. */
static int list_numa_nodes(const struct topology *topology, const struct cpu_list *cpus, int *numa_nodes)
{
    int count = 0;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        bool is_new = cpu_list_has(cpus, cpu);
        for (int i = 0; i < count && is_new; i++)
            is_new = numa_nodes[i] != topology->numa_of_cpu[cpu];
        if (is_new)
            numa_nodes[count++] = topology->numa_of_cpu[cpu];
    }
    return count;
}

/* By PCI address, since under Slurm every rank may see its own GPU as number 0. */
static int ranks_on_gpu(const struct node *node, const struct visible_gpu *gpu)
{
    int count = 0;
    for (int rank = 0; rank < node->ranks; rank++) {
        int taken = node->places[rank].gpu;
        count += taken >= 0 && strcmp(node->views[rank].gpus[taken].pci_address, gpu->pci_address) == 0;
    }
    return count;
}

static void take_free_gpu(const struct node *node, int rank, int most_other_ranks, bool near_only)
{
    const struct rank_view *view = &node->views[rank];
    for (int gpu = 0; gpu < view->gpu_count && node->places[rank].gpu < 0; gpu++) {
        if (ranks_on_gpu(node, &view->gpus[gpu]) > most_other_ranks)
            continue;
        struct cpu_list near = cpus_on_numa_node(node, rank, view->gpus[gpu].numa_node);
        if (!near_only || cpu_list_count(&near) > 0)
            node->places[rank].gpu = gpu;
    }
}

/* Every GPU gets its first rank before any gets a second. Ranks that see fewer GPUs choose first. */
static void assign_gpus(const struct node *node)
{
    for (int rank = 0; rank < node->ranks; rank++)
        node->places[rank] = (struct place){.gpu = node->views[rank].requested_gpu};
    for (int load = 0; load < node->ranks; load++)
        for (int visible = 1; visible <= MAX_GPUS; visible++)
            for (int near_only = 1; near_only >= 0; near_only--)
                for (int rank = 0; rank < node->ranks; rank++)
                    if (node->views[rank].gpu_count == visible)
                        take_free_gpu(node, rank, load, near_only);
    for (int rank = 0; rank < node->ranks; rank++)
        if (node->places[rank].gpu >= 0)
            node->places[rank].gpu_ranks =
                ranks_on_gpu(node, &node->views[rank].gpus[node->places[rank].gpu]);
}

static int count_distinct_gpus(const struct node *node)
{
    const char **seen = (const char **)memory_allocate((size_t)node->ranks * MAX_GPUS, sizeof *seen);
    int count = 0;
    for (const struct rank_view *view = node->views; view < node->views + node->ranks; view++)
        for (int gpu = 0; gpu < view->gpu_count; gpu++) {
            bool is_new = true;
            for (int i = 0; i < count && is_new; i++)
                is_new = strcmp(seen[i], view->gpus[gpu].pci_address) != 0;
            if (is_new)
                seen[count++] = view->gpus[gpu].pci_address;
        }
    memory_free((void *)seen);
    return count;
}

/* Equal masks are the job's allocation. Different ones are the launcher's binding. */
static bool already_bound(const struct node *node)
{
    for (int rank = 0; rank < node->ranks; rank++)
        if (node->views[rank].threads_pinned ||
            memcmp(&node->views[rank].cpus, &node->views[0].cpus, sizeof(struct cpu_list)) != 0)
            return true;
    return false;
}

static int home_numa_node(const struct node *node, int rank)
{
    if (node->places[rank].gpu >= 0)
        return node->views[rank].gpus[node->places[rank].gpu].numa_node;
    int numa_nodes[MAX_CPUS];
    int count = list_numa_nodes(node->topology, &node->views[rank].cpus, numa_nodes);
    return count > 0 && node->ranks % count == 0 ? numa_nodes[rank / (node->ranks / count)] : -1;
}

static void confine_to_numa_nodes(const struct node *node, bool confine)
{
    for (int rank = 0; rank < node->ranks; rank++) {
        struct place *place = &node->places[rank];
        struct cpu_list near = cpus_on_numa_node(node, rank, confine ? home_numa_node(node, rank) : -1);
        int count = cpu_list_count(&near), numa_nodes[MAX_CPUS];
        place->bind = count > 0 && count < cpu_list_count(&node->views[rank].cpus);
        place->cpus = place->bind ? near : node->views[rank].cpus;
        place->numa_node =
            list_numa_nodes(node->topology, &place->cpus, numa_nodes) == 1 ? numa_nodes[0] : -1;
    }
}

static struct cpu_list cores_of(const struct node *node, int rank)
{
    struct cpu_list cores = {{0}};
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (cpu_list_has(&node->places[rank].cpus, cpu))
            cpu_list_add(&cores, node->topology->core_of_cpu[cpu]);
    return cores;
}

/* Returns the smallest share. */
static double divide_cores(const struct node *node)
{
    int ranks_on_core[MAX_CPUS] = {0};
    for (int rank = 0; rank < node->ranks; rank++) {
        struct cpu_list cores = cores_of(node, rank);
        for (int core = 0; core < MAX_CPUS; core++)
            ranks_on_core[core] += cpu_list_has(&cores, core);
    }
    double least = INFINITY;
    for (int rank = 0; rank < node->ranks; rank++) {
        struct cpu_list cores = cores_of(node, rank);
        double share = 0;
        for (int core = 0; core < MAX_CPUS; core++)
            share += cpu_list_has(&cores, core) ? 1.0 / ranks_on_core[core] : 0;
        node->places[rank].cores = round(share * 1e6) / 1e6; /* six sixths are one core, not 0.999... */
        least = fmin(least, node->places[rank].cores);
    }
    return least;
}

int place_ranks(const struct topology *topology, const struct rank_view *views, int ranks,
                struct place *places)
{
    struct node node = {topology, views, places, ranks};
    assign_gpus(&node);

    /* The slowest rank sets the pace. So no binding may leave a rank without a core, nor cost a run on the
       host any threads, as an allocation that is uneven over the NUMA nodes would. */
    confine_to_numa_nodes(&node, false);
    double unconfined_cores = divide_cores(&node);
    double needed_cores = views[0].gpu_count > 0 ? fmin(1, unconfined_cores) : floor(unconfined_cores);
    confine_to_numa_nodes(&node, !already_bound(&node));
    if (divide_cores(&node) < needed_cores) {
        confine_to_numa_nodes(&node, false);
        divide_cores(&node);
    }

    for (int rank = 0; rank < ranks; rank++) {
        int fitting = (int)fmax(1, fmin(places[rank].cores, topology->quota_cpus / ranks));
        places[rank].threads = views[rank].requested_threads > 0 ? views[rank].requested_threads : fitting;
    }
    return count_distinct_gpus(&node);
}
