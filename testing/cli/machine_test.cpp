// Placement and memory limits, on described nodes and with listed GPUs.
#include "support/program.hpp"
#include "support/text.hpp"

#include <cmath>
#include <filesystem>

extern "C" {
#include "machine/placement.h"
#include "machine/system.h"
#include "render/placement.h"
}

namespace
{

using Numbers = std::vector<int>;

// 64 cores in 4 NUMA domains; processor c + 64 is the second thread of core c. As on an MI250X node, the 8
// GPUs are not numbered in the order of their domains.
class Node : public testing::Test
{
protected:
    Node()
    {
        for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
            cpus.core_of_cpu[cpu] = cpu % 64;
            cpus.numa_of_cpu[cpu] = cpu % 64 / 16;
        }
        cpus.quota_cpus = INFINITY;
    }

    void add_ranks(int count, const Numbers &gpus, int first_cpu = 0, int last_cpu = 127)
    {
        rank_view view = {};
        view.requested_gpu = view.claimed_gpu = -1;
        for (int cpu = first_cpu; cpu <= last_cpu; cpu++)
            cpu_list_add(&view.cpus, cpu);
        for (int gpu : gpus) {
            visible_gpu &seen = view.gpus[view.gpu_count++];
            snprintf(seen.pci_address, sizeof seen.pci_address, "0000:c%d:00.0", gpu);
            seen.numa_node = Numbers{3, 3, 1, 1, 0, 0, 2, 2}[gpu];
        }
        views.insert(views.end(), count, view);
    }

    template <typename T>
    Numbers placed(T place::*field)
    {
        places.resize(views.size());
        distinct_gpus = place_ranks(&cpus, views.data(), int(views.size()), places.data());
        Numbers values;
        values.reserve(places.size());
        for (const place &one : places)
            values.push_back(one.*field);
        return values;
    }

    // As each rank would before MPI starts.
    Numbers claimed()
    {
        Numbers gpus(views.size());
        for (size_t rank = 0; rank < views.size(); rank++)
            gpus[rank] = views[rank].claimed_gpu = guess_gpu(&cpus, &views[rank], int(rank));
        return gpus;
    }

    // Every rank keeps a GPU of its own, near it.
    void expect_claims_to_hold()
    {
        Numbers claims = claimed();
        EXPECT_EQ(placed(&place::gpu), claims);
        EXPECT_EQ(placed(&place::gpu_ranks), Numbers(views.size(), 1));
        for (size_t rank = 0; rank < views.size(); rank++)
            EXPECT_TRUE(cpu_list_has(&views[rank].cpus, 16 * views[rank].gpus[claims[rank]].numa_node + 8) ||
                        places[rank].numa_node == views[rank].gpus[claims[rank]].numa_node)
                << rank;
        views.clear();
    }

    bool hidden()
    {
        placed(&place::gpu);
        return gpus_are_hidden(views.data(), places.data(), int(views.size()));
    }

    const Numbers all_gpus = {0, 1, 2, 3, 4, 5, 6, 7};
    topology cpus = {};
    std::vector<rank_view> views;
    std::vector<place> places;
    int distinct_gpus = 0;
};

std::string formatted(const cpu_list &list, size_t capacity = 96)
{
    std::vector<char> text(capacity);
    cpu_list_format(&list, text.data(), capacity);
    return text.data();
}

TEST_F(Node, UnboundRanksSpreadOverTheGpusAndMoveNearThem)
{
    add_ranks(8, all_gpus);
    EXPECT_EQ(placed(&place::gpu), all_gpus);
    EXPECT_EQ(placed(&place::numa_node), (Numbers{3, 3, 1, 1, 0, 0, 2, 2}));
    EXPECT_EQ(placed(&place::bind), Numbers(8, 1));
    EXPECT_EQ(formatted(places[0].cpus), "48-63,112-127");
    EXPECT_EQ(distinct_gpus, 8);
}

TEST_F(Node, BoundRanksStayAndTakeTheNearGpus)
{
    for (int rank = 0; rank < 8; rank++)
        add_ranks(1, all_gpus, 8 * rank, 8 * rank + 7);
    EXPECT_EQ(placed(&place::gpu), (Numbers{4, 5, 2, 3, 6, 7, 0, 1}));
    EXPECT_EQ(placed(&place::bind), Numbers(8, 0));
}

TEST_F(Node, RanksBoundToOneDomainStillGetAGpuEach)
{
    for (int rank = 0; rank < 8; rank++)
        add_ranks(1, all_gpus, rank, rank);
    EXPECT_EQ(placed(&place::gpu), (Numbers{4, 5, 0, 1, 2, 3, 6, 7}));
}

TEST_F(Node, GpusThatAreAllNumberZeroAreToldApart)
{
    for (int gpu : {0, 2, 4, 4})
        add_ranks(1, {gpu});
    EXPECT_EQ(placed(&place::gpu), Numbers(4, 0));
    EXPECT_EQ(placed(&place::gpu_ranks), (Numbers{1, 1, 2, 2}));
    EXPECT_EQ(placed(&place::numa_node), (Numbers{3, 1, 0, 0}));
    EXPECT_EQ(distinct_gpus, 3);
}

TEST_F(Node, ARankWithNoChoiceIsServedFirst)
{
    add_ranks(1, {0, 1});
    add_ranks(1, {0});
    EXPECT_EQ(placed(&place::gpu), (Numbers{1, 0}));
}

TEST_F(Node, MoreRanksThanGpusShareEvenlyAndRequestsAreKept)
{
    add_ranks(6, {0, 1, 2});
    EXPECT_EQ(placed(&place::gpu_ranks), Numbers(6, 2));
    views[0].requested_gpu = views[1].requested_gpu = 2;
    EXPECT_EQ(placed(&place::gpu), (Numbers{2, 2, 0, 1, 0, 1}));
}

TEST_F(Node, NoBindingTakesARanksOnlyCore)
{
    add_ranks(2, {2, 3}, 13, 16); // only processor 16 is near those GPUs
    EXPECT_EQ(placed(&place::bind), Numbers(2, 0));
}

TEST_F(Node, NothingIsBoundWithoutNumaInformationOrAgainstOpenMp)
{
    add_ranks(2, all_gpus);
    views[1].threads_pinned = true;
    EXPECT_EQ(placed(&place::bind), Numbers(2, 0));
    views[1].threads_pinned = false;
    std::fill(std::begin(cpus.numa_of_cpu), std::end(cpus.numa_of_cpu), -1);
    EXPECT_EQ(placed(&place::bind), Numbers(2, 0));
    EXPECT_EQ(placed(&place::numa_node), Numbers(2, -1));
}

TEST_F(Node, HostRanksDivideTheDomainsIfThatComesOutEven)
{
    add_ranks(1, {});
    EXPECT_EQ(placed(&place::threads), Numbers{64});
    add_ranks(5, {});
    EXPECT_EQ(placed(&place::threads), Numbers(6, 10));
    EXPECT_EQ(placed(&place::bind), Numbers(6, 0));
    add_ranks(2, {});
    EXPECT_EQ(placed(&place::threads), Numbers(8, 8));
    EXPECT_EQ(placed(&place::numa_node), (Numbers{0, 0, 1, 1, 2, 2, 3, 3}));
    views.clear();
    add_ranks(2, {}, 0, 19); // 16 cores in one domain and 4 in the next
    EXPECT_EQ(placed(&place::threads), Numbers(2, 10));
}

TEST_F(Node, ThreadsFollowMasksQuotaAndRequest)
{
    add_ranks(6, {}, 0, 11);
    add_ranks(1, {}, 16, 23);
    EXPECT_EQ(placed(&place::threads), (Numbers{2, 2, 2, 2, 2, 2, 8}));
    cpus.quota_cpus = 21.5;
    EXPECT_EQ(placed(&place::threads), (Numbers{2, 2, 2, 2, 2, 2, 3}));
    cpus.quota_cpus = 0.5;
    views[0].requested_threads = 5;
    EXPECT_EQ(placed(&place::threads), (Numbers{5, 1, 1, 1, 1, 1, 1}));
}

TEST_F(Node, TwoThreadsOfOneCoreAreOneCore)
{
    add_ranks(1, {}, 3, 3);
    add_ranks(1, {}, 67, 67);
    EXPECT_EQ(placed(&place::threads), Numbers(2, 1));
    EXPECT_EQ(places[0].cores, 0.5);
}

TEST_F(Node, GpusClaimedAloneAreKeptUnderTheUsualBindings)
{
    add_ranks(8, all_gpus);
    expect_claims_to_hold();
    for (int rank = 0; rank < 8; rank++) // to 7 cores each, as on a Cray
        add_ranks(1, all_gpus, 8 * rank + 1, 8 * rank + 7);
    expect_claims_to_hold();
    for (int width : {16, 32})
        for (bool in_turn : {false, true}) { // to NUMA domains and to sockets
            for (int rank = 0; rank < 8; rank++) {
                int first = width * (in_turn ? rank % (64 / width) : rank * 8 / width);
                add_ranks(1, all_gpus, first, first + width - 1);
            }
            expect_claims_to_hold();
        }
    for (int rank = 0; rank < 8; rank++) // to single cores, dealt to the domains
        add_ranks(1, all_gpus, rank % 4 * 16 + rank / 4, rank % 4 * 16 + rank / 4);
    expect_claims_to_hold();
}

TEST_F(Node, RanksThatCannotAllBeNearClaimDifferentGpusOrNone)
{
    for (int rank = 0; rank < 8; rank++)
        add_ranks(1, all_gpus, rank, rank);
    EXPECT_EQ(claimed(), (Numbers{4, 5, 0, 1, 2, 3, 6, 7}));

    views.clear();
    for (int domain = 0; domain < 4; domain++)
        add_ranks(1, {0, 1, 2, 3}, 16 * domain, 16 * domain + 15);
    EXPECT_EQ(claimed(), (Numbers{-1, 3, -1, 0}));
    EXPECT_EQ(placed(&place::gpu), (Numbers{1, 3, 2, 0}));

    std::fill(std::begin(cpus.numa_of_cpu), std::end(cpus.numa_of_cpu), -1);
    EXPECT_EQ(claimed(), (Numbers{0, 1, 2, 3}));
}

TEST_F(Node, AClaimYieldsOnlyToAvoidSharing)
{
    add_ranks(3, {0, 1, 2});
    views[0].claimed_gpu = views[1].claimed_gpu = 2;
    EXPECT_EQ(placed(&place::gpu), (Numbers{2, 0, 1}));
}

TEST_F(Node, AGpuIsHiddenIfAnotherGpuRankCannotSeeIt)
{
    add_ranks(2, {0});
    add_ranks(1, {});
    EXPECT_FALSE(hidden());
    add_ranks(1, {0, 1});
    EXPECT_TRUE(hidden());
    views.clear();
    add_ranks(1, {0, 1, 2});
    add_ranks(1, {1, 0});
    EXPECT_FALSE(hidden());
}

TEST_F(Node, GpuRanksKeepTwoNearCoresAndLeaveTheRestToHostRanks)
{
    add_ranks(4, {});
    add_ranks(4, {0, 2, 4, 6});
    EXPECT_EQ(placed(&place::gpu), (Numbers{-1, -1, -1, -1, 0, 1, 2, 3}));
    EXPECT_EQ(placed(&place::numa_node), (Numbers{0, 1, 2, 3, 3, 1, 0, 2}));
    EXPECT_EQ(placed(&place::cores), (Numbers{14, 14, 14, 14, 2, 2, 2, 2}));
    EXPECT_EQ(placed(&place::bind), Numbers(8, 1));
    EXPECT_EQ(places[0].threads, 14);
    EXPECT_EQ(formatted(places[0].cpus), "0-13,64-77");
    EXPECT_EQ(formatted(places[6].cpus), "14-15,78-79");
    EXPECT_EQ(distinct_gpus, 4);
}

TEST_F(Node, BothKindsPartWithinTheLaunchersBindingIfThereAreCoresEnough)
{
    add_ranks(1, {4}, 0, 3);
    add_ranks(1, {}, 0, 3);
    add_ranks(1, {}, 4, 7);
    views[0].threads_pinned = views[1].threads_pinned = true;
    EXPECT_EQ(placed(&place::threads), (Numbers{1, 3, 4}));
    EXPECT_EQ(placed(&place::bind), (Numbers{1, 0, 0}));

    views.clear();
    add_ranks(2, {4, 5}, 0, 1);
    add_ranks(1, {}, 0, 1);
    EXPECT_EQ(placed(&place::bind), Numbers(3, 0));
    EXPECT_EQ(formatted(places[2].cpus), "0-1");
}

TEST(CpuList, ALongListIsCutBetweenItems)
{
    cpu_list even = {};
    for (int cpu = 0; cpu < MAX_CPUS; cpu += 2)
        cpu_list_add(&even, cpu);
    EXPECT_EQ(formatted(even, 24), "0,2,4,6,8,10,...");
}

// Ranks are dealt to the nodes in turn, and each has a GPU and 8 cores of its own.
std::vector<rank_info> healthy_job(int nodes, int ranks_per_node)
{
    std::vector<rank_info> ranks(size_t(nodes) * ranks_per_node);
    for (int rank = 0; rank < int(ranks.size()); rank++) {
        rank_info &info = ranks[rank];
        info.rank = rank;
        info.device_index = rank / nodes;
        info.numa_node = -1;
        info.threads = 1;
        info.cores = 8;
        info.node_gpus = ranks_per_node;
        strcpy(info.device, "MI250X");
        strcpy(info.cpus, "0-63");
        strcpy(info.backend, "gpu");
        snprintf(info.host, sizeof info.host, "n%04d", rank % nodes);
        snprintf(info.pci_address, sizeof info.pci_address, "0000:c%d:00.0", info.device_index);
    }
    return ranks;
}

std::string printed(void (*print)(FILE *, const rank_info *, int), const std::vector<rank_info> &ranks)
{
    std::vector<char> text(1 << 16);
    FILE *out = fmemopen(text.data(), text.size() - 1, "w");
    print(out, ranks.data(), int(ranks.size()));
    fclose(out);
    return text.data();
}

TEST(PlacementFacts, NameSharedGpusSharedCoresAndIdleGpus)
{
    std::vector<rank_info> ranks = healthy_job(3, 4);
    EXPECT_EQ(printed(placement_print_warnings, ranks), "");
    strcpy(ranks[7].pci_address, "0000:c0:00.0");
    ranks[2].cores = ranks[5].cores = 0.5;
    EXPECT_EQ(printed(placement_print_warnings, ranks),
              "rochpcg: warning: ranks 1,7 on n0001 share one GPU, the MI250X at 0000:c0:00.0\n"
              "rochpcg: warning: ranks 2,5 on n0002 share cores: 2 threads on 1 physical core\n"
              "rochpcg: warning: 1 of the 4 GPUs on n0001 is idle: start one rank per GPU\n");
}

TEST(PlacementText, ALongMapIsFoldedAndShowsTheOddNode)
{
    std::vector<rank_info> ranks = healthy_job(2048, 8);
    strcpy(ranks[77].cpus, "5");
    for (rank_info &rank : ranks)
        rank.node_gpus = 9;
    std::string map = printed(placement_print_map, ranks);
    EXPECT_HOLDS(map, "2046 more nodes laid out like n0000");
    EXPECT_HOLDS(map, "n0077  GPU 0 at 0000:c0:00.0  MI250X  CPUs 5 ");
    EXPECT_EQ(occurrences(map, "\n"), 18);
    EXPECT_HOLDS(printed(placement_print_warnings, ranks), "and 2045 more of that kind");
}

void write_tree(const Folder &root, const std::vector<std::pair<std::string, std::string>> &files)
{
    for (const auto &[name, content] : files) {
        std::filesystem::create_directories(std::filesystem::path(root.path + "/" + name).parent_path());
        root.write(name, content);
    }
}

TEST(HostMemory, WithoutLimitsIsTheKernels)
{
    Folder root;
    write_tree(root, {{"proc/meminfo", "MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable:   600 kB\n"},
                      {"proc/self/cgroup", "0::/\n"},
                      {"sys/fs/cgroup/memory.max", "max\n"},
                      {"sys/fs/cgroup/cpu.max", "max 100000\n"}});
    EXPECT_EQ(host_memory(root.path.c_str()).total_bytes, 1024000);
    EXPECT_EQ(host_memory(root.path.c_str()).available_bytes, 614400);
    EXPECT_TRUE(std::isinf(cgroup_limits(root.path.c_str()).cpus));
}

TEST(HostMemory, ObeysAnAncestorInCgroupV2AndCountsCacheAsFree)
{
    Folder root;
    write_tree(root, {{"proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 600 kB\n"},
                      {"proc/self/cgroup", "0::/job/step\n"},
                      {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                      {"sys/fs/cgroup/job/memory.max", "5000\n"},
                      {"sys/fs/cgroup/job/memory.current", "3000\n"},
                      {"sys/fs/cgroup/job/memory.stat", "anon 1000\ninactive_file 1500\nactive_file 500\n"},
                      {"sys/fs/cgroup/job/cpu.max", "250000 100000\n"}});
    EXPECT_EQ(host_memory(root.path.c_str()).total_bytes, 5000);
    EXPECT_EQ(host_memory(root.path.c_str()).available_bytes, 4000);
    EXPECT_EQ(cgroup_limits(root.path.c_str()).cpus, 2.5);
}

TEST(HostMemory, ObeysCgroupV1InAContainer)
{
    Folder root;
    write_tree(root, {{"proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 600 kB\n"},
                      {"proc/self/cgroup", "5:memory:/docker/ab\n3:cpu,cpuacct:/docker/ab\n0::/\n"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n"},
                      {"sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n"},
                      {"sys/fs/cgroup/memory/memory.stat", "inactive_file 9\ntotal_inactive_file 1000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
    EXPECT_EQ(host_memory(root.path.c_str()).total_bytes, 8000);
    EXPECT_EQ(host_memory(root.path.c_str()).available_bytes, 6000);
    EXPECT_EQ(cgroup_limits(root.path.c_str()).cpus, 3);
}

TEST(Sysfs, GivesAPartitionItsCardsNumaNodeAndThatNodesMemory)
{
    Folder folder;
    write_tree(folder, {{"sys/bus/pci/devices/0001:02:00.0/numa_node", "1\n"},
                        {"sys/bus/pci/devices/0001:02:00.4/numa_node", "3\n"},
                        {"sys/devices/system/node/node1/meminfo", "\nNode 1 MemTotal:   250 kB\n"},
                        {"proc/meminfo", "MemTotal: 1000 kB\n"}});
    const char *root = folder.path.c_str();
    EXPECT_EQ(numa_node_of_pci(root, "0001:02:00.2"), 1);
    EXPECT_EQ(numa_node_of_pci(root, "0001:02:00.4"), 3);
    EXPECT_EQ(numa_node_of_pci(root, "0002:02:00.0"), -1);
    EXPECT_EQ(numa_memory_bytes(root, 1), 256000);
    EXPECT_EQ(numa_memory_bytes(root, -1), 1024000);
}

TEST(Sysfs, TellsArmProcessorsApartThoughTheyHaveNoName)
{
    Folder root;
    write_tree(root, {{"proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n"}});
    char name[128];
    processor_name(root.path.c_str(), name, sizeof name);
    EXPECT_STREQ(name, "Arm CPU, implementer 0x41, part 0xd4f");
}

const std::string listed = TEST_BIN "/rochpcg-listed-gpus --dry-run ";

TEST(OnePool, IsTheMeasureOfTheQuarterAndLimitsWhatFits)
{
    Folder folder;
    const double installed = numa_memory_bytes("", -1);
    const auto apu = [](double bytes) {
        return "TEST_GPU_KIND=apu TEST_GPUS=1:" + std::to_string(std::lround(bytes / (1 << 20))) + " " +
               listed;
    };
    ASSERT_EQ(folder.run(apu(0.75 * installed) + "16 --json=plan.json").exit_code, 0);
    EXPECT_EQ(Json::load(folder.only("plan.json"))["plan"]["memory_bytes"].number(), installed);
    EXPECT_HOLDS(folder.run(apu(0.01 * installed) + "--mem=2%").err, "too large");
    EXPECT_HOLDS(folder.run(apu(4 * installed) + "--mem=99%").err, "too large");
}

TEST(Claim, FollowsAnyLaunchersLocalRankAndTheList)
{
    Folder folder;
    const std::string command = " TEST_GPUS=1:64,2:64,3:64 " + listed + "16 ";
    Outcome kept = folder.run("SLURM_LOCALID=1 PALS_LOCAL_RANKID=2" + command);
    EXPECT_HOLDS(kept.out, "claimed 2 ");
    EXPECT_HOLDS(kept.out, "GPU 2 at ffff:03:00.0");
    EXPECT_HOLDS(folder.run("SLURM_LOCALID=0" + command + "--dev=2,1").out, "claimed 2 ");
    for (const std::string &line :
         {"env -u SLURM_LOCALID" + command, "SLURM_LOCALID=x" + command,
          "SLURM_LOCALID=1" + command + "--dev=0", "SLURM_LOCALID=0" + command + "--backend=cpu",
          "SLURM_LOCALID=0" + command + "--gpu-aware-mpi=off"}) {
        Outcome outcome = folder.run(line);
        EXPECT_EQ(outcome.exit_code, 0) << line << outcome.err;
        EXPECT_LACKS(outcome.out, "claimed");
    }
}

TEST(Claim, OfAGpuThatFailsOrHangsEndsTheRankAndNamesTheHost)
{
    for (const auto &[kind, cause] : {std::pair{"broken", "GPU 0 is broken"}, {"hung", "the GPU has not"}}) {
        Outcome outcome = Folder().run(std::string("SLURM_LOCALID=0 TEST_GPUS=1:64 TEST_GPU_KIND=") + kind +
                                       " " + listed + "16 --stall-limit=1");
        EXPECT_EQ(outcome.exit_code, 3);
        EXPECT_HOLDS(outcome.err, std::string(", before MPI started: ") + cause);
    }
}

// With an MPI that takes GPU memory.
class AwareRanks : public testing::Test
{
protected:
    void SetUp() override
    {
        if (!can_launch(2))
            GTEST_SKIP() << "built without MPI";
    }

    static Outcome run(const std::string &first, const std::string &second, const std::string &options = "")
    {
        const std::string command = " " + listed + "16 --backend=gpu " + options;
        Outcome outcome = Folder().run("TEST_GPU_KIND=emulated ROCHPCG_EMULATOR_GPU_AWARE_MPI=1 " +
                                       launch_pair("env " + first + command, "env " + second + command));
        EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
        return outcome;
    }
};

TEST_F(AwareRanks, ClaimTheirGpusBeforeMpiStartsAndStageIfOneMustChange)
{
    const std::string both = "TEST_GPUS=1:64,2:64";
    Outcome kept = run(both, both), changed = run(both, both + " OMPI_COMM_WORLD_LOCAL_RANK=0");
    EXPECT_HOLDS(kept.out, "claimed 1 as a job of 1");
    EXPECT_HOLDS(kept.out, "GPU memory goes to MPI");
    EXPECT_HOLDS(changed.out, "staged on the host (a rank had to change its GPU");
    EXPECT_HOLDS(changed.err, "with --dev");
}

TEST_F(AwareRanks, StageIfTheyCannotSeeEachOthersGpusUnlessToldNotTo)
{
    Outcome staged = run("TEST_GPUS=1:64", "TEST_GPUS=2:64");
    EXPECT_HOLDS(staged.out, "staged on the host (the ranks of a node cannot see each other's GPUs)");
    EXPECT_EQ(occurrences(staged.err, "--gpu-bind=none"), 1);
    EXPECT_HOLDS(run("TEST_GPUS=1:64", "TEST_GPUS=2:64", "--gpu-aware-mpi=on").out, "GPU memory goes to MPI");
}

TEST(MixedRanks, CountOnlyGpuRanksInAListAndLeaveTheHostsMemoryToTheOthers)
{
    if (!can_launch(2))
        GTEST_SKIP() << "built without MPI";
    Folder folder;
    const std::string command = listed + "16 --json=plan.json ";
    Outcome outcome =
        folder.run("TEST_GPUS=1:64,2:64 " + launch_pair(command + "--backend=cpu", command + "--dev=1,0"));
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_HOLDS(outcome.out, "GPU 1 at ffff:02:00.0");
    EXPECT_EQ(Json::load(folder.only("plan.json"))["plan"]["memory_bytes"].number(),
              host_memory("").total_bytes);
}

TEST(OpenMpi4, IsNotTrustedAboutCuda)
{
    Folder folder;
    if (occurrences(folder.run(listed + "--version").out, "Open MPI v4") == 0)
        GTEST_SKIP() << "built with another MPI";
    Outcome outcome = folder.run("TEST_GPU_KIND=nvidia TEST_GPUS=1:64 " + listed + "16 --gpu-aware-mpi=on");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

} // namespace
