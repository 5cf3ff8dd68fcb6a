/* Prints the processor time in which a check judges a healthy machine of RANKS ranks, four to a node, in each
   of its passes. check-speed.sh builds it against this tree, and against release 1.0.0, which judges once. */
#if __has_include("judge/nodes.h")
#include "judge/nodes.h"
#define IS_RELEASE_1 0
#else
#include "health/check/verdicts.h"
#define IS_RELEASE_1 1
#endif

#include "base/memory.h"

#include <stdlib.h>
#include <time.h>

enum { NODE_RANKS = 4 };

static double scatter(void)
{
    return 1 + 0.04 * (drand48() - 0.5);
}

static struct solo_device *healthy_devices(int count)
{
    struct solo_device *devices = memory_allocate(count, sizeof *devices);
    for (int rank = 0; rank < count; rank++) {
        struct solo_device *device = &devices[rank];
        *device = (struct solo_device){.rank = {.compute_seconds = 40 * scatter(), .rows = 1 << 24},
                                       .rating_gflops = 500 * scatter(),
                                       .bandwidth_gbs = 2600,
                                       .iterations = 50,
                                       .sets = 50};
        device->rank.telemetry.core_mhz = 1980 * scatter();
        struct rank_info *info = &device->rank.info;
        *info = (struct rank_info){.rank = rank,
                                   .device = "NVIDIA H100 80GB HBM3",
                                   .device_index = rank % NODE_RANKS,
                                   .threads = 1,
                                   .cores = 1,
                                   .node_gpus = NODE_RANKS,
                                   .backend = "gpu",
                                   .promised_gbs = 3000};
        snprintf(info->host, sizeof info->host, "node%d", rank / NODE_RANKS);
        snprintf(info->pci_address, sizeof info->pci_address, "0000:%02x:00.0", info->device_index);
#if IS_RELEASE_1
        device->failed_check = CHECK_COUNT;
#else
        device->rank.relative_error = device->rank.slowing_error = 0.004 * scatter();
#endif
    }
    return devices;
}

int main(int argc, char **argv)
{
    int ranks = argc > 1 ? (int)strtol(argv[1], NULL, 10) : NODE_RANKS, hosts = ranks / NODE_RANKS,
        repeats = 1 + 200000 / ranks;
    struct findings findings = {0};
    struct evidence evidence = {ranks, healthy_devices(ranks), healthy_devices(ranks), 2e9,
                                .network_findings = &findings};
#if IS_RELEASE_1
    int *host_of_rank = memory_allocate(ranks, sizeof(int));
    for (int rank = 0; rank < ranks; rank++)
        host_of_rank[rank] = rank / NODE_RANKS;
    evidence.bus_gpus = memory_allocate(ranks, sizeof(int));
    evidence.network = &(struct net_verdicts){
        {{hosts, memory_allocate(hosts, sizeof(struct host_links)), host_of_rank}}, .has_noise = true};
#else
    struct tables tables = {0};
    for (int host = 0; host < hosts; host++)
        table_add(tables_get(&tables, &host_links_schema),
                  &(struct host_links_row){.host = evidence.alone[(size_t)host * NODE_RANKS].rank.info.host});
    table_add(tables_get(&tables, &noise_schema), &(struct noise_row){0});
    evidence.gpus = memory_allocate(ranks, sizeof *evidence.gpus);
    evidence.tables = &tables;
#endif
    clock_t start = clock();
    for (int i = 0; i < repeats; i++) {
        struct nodes nodes = nodes_of(&evidence);
        nodes_judge(&nodes, &evidence);
        if (nodes.tally[VERDICT_PASSED] != hosts)
            return EXIT_FAILURE;
        nodes_free(&nodes);
    }
    printf("%.4g ms\n", 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / repeats);
}
