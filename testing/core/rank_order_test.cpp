// Which rank gets which box, and which ranks get none.
#include "cluster/cluster.hpp"
#include "support/text.hpp"

#include <array>
#include <map>
#include <numeric>
#include <set>

extern "C" {
#include "problem/rank_order.h"
}

namespace
{

using Triple = std::array<int, 3>;

const std::string emulated = TEST_BIN "/rochpcg-emulated ";

// A job whose ranks lie on these hosts, in the order that it would choose.
struct Job {
    geometry shape{};
    layout hosts;
    double unordered_share;

    explicit Job(const std::vector<int> &host_of, Triple local = {16, 16, 16}, int pz = 0)
    {
        std::map<int, int> first_ranks;
        std::vector<int> leaders;
        leaders.reserve(host_of.size());
        for (int host : host_of)
            leaders.push_back(first_ranks.emplace(host, int(leaders.size())).first->second);
        hosts = layout_create(leaders.data(), int(leaders.size()));
        process_grid_default(hosts.ranks, shape.grid);
        std::copy(local.begin(), local.end(), shape.local);
        shape.pz = pz, shape.zl = shape.zu = local[2];
        unordered_share = share();
        rank_order_choose(&shape, &hosts);
    }

    ~Job()
    {
        rank_order_free(&shape);
        layout_destroy(&hosts);
    }

    double share() const
    {
        return halo_share_between_hosts(&shape, &hosts);
    }

    Triple position(int rank) const
    {
        Triple place;
        geometry_position(&shape, rank, place.data());
        return place;
    }

    // How many places each host's ranks span along each axis.
    std::set<Triple> extents() const
    {
        std::set<Triple> found;
        for (int host = 0; host < hosts.hosts; host++) {
            std::set<int> places[3];
            for (int i = hosts.starts[host]; i < hosts.starts[host + 1]; i++)
                for (int axis = 0; axis < 3; axis++)
                    places[axis].insert(position(hosts.members[i])[axis]);
            found.insert({int(places[0].size()), int(places[1].size()), int(places[2].size())});
        }
        return found;
    }
};

std::vector<int> by_slot(const std::vector<int> &sizes)
{
    std::vector<int> host_of;
    for (size_t host = 0; host < sizes.size(); host++)
        host_of.insert(host_of.end(), sizes[host], int(host));
    return host_of;
}

std::vector<int> round_robin(int hosts, int each)
{
    std::vector<int> host_of(size_t(hosts) * each);
    for (size_t rank = 0; rank < host_of.size(); rank++)
        host_of[rank] = int(rank % hosts);
    return host_of;
}

TEST(RankOrder, GivesEachNodeACubeHoweverTheRanksWereDealt)
{
    const std::set<Triple> cubes = {{2, 2, 2}};
    EXPECT_EQ(Job(by_slot(std::vector<int>(64, 8))).extents(), cubes);
    EXPECT_EQ(Job(round_robin(64, 8)).extents(), cubes);
    EXPECT_EQ(Job(round_robin(27, 64)).extents(), (std::set<Triple>{{4, 4, 4}}));
}

TEST(RankOrder, KeepsTheLargestFacesInsideANode)
{
    EXPECT_EQ(Job(by_slot({2, 2, 2, 2}), {64, 16, 64}).extents(), (std::set<Triple>{{1, 2, 1}}));
}

TEST(RankOrder, CountsTheHaloThatLeavesANode)
{
    // On 2 x 2 x 1 ranks, each has two faces and an edge. One face stays on its node.
    EXPECT_DOUBLE_EQ(Job(by_slot({2, 2})).share(), (256.0 + 16) / (512 + 16));
    EXPECT_EQ(Job(by_slot({4})).share(), 0);
    EXPECT_EQ(Job(by_slot({1, 1, 1, 1})).share(), 1);
}

TEST(RankOrder, KeepsUnequalNodesCompact)
{
    std::vector<int> sizes(65, 8);
    sizes[3] = 3, sizes[20] = 5;
    EXPECT_LT(Job(by_slot(sizes)).share(), 1.01 * Job(round_robin(64, 8)).share());
}

TEST(RankOrder, LeavesSlabsAndAnOrderThatIsAsGoodAlone)
{
    EXPECT_EQ(Job(round_robin(8, 8), {16, 16, 16}, 1).shape.order, nullptr);
    EXPECT_EQ(Job(by_slot({4, 4})).shape.order, nullptr);
}

TEST(RankOrder, FillsEveryPlaceOnceAndIsNeverWorse)
{
    for (int hosts = 2; hosts <= 24; hosts++)
        for (int each : {2, 3, 4, 6, 7, 8, 12}) {
            std::vector<int> sizes(hosts, each);
            sizes[hosts / 2] -= hosts % 2;
            for (const std::vector<int> &host_of : {by_slot(sizes), round_robin(hosts, each)}) {
                const Job job(host_of);
                SCOPED_TRACE(std::to_string(hosts) + " x " + std::to_string(each));
                for (int rank = 0; rank < job.hosts.ranks; rank++)
                    ASSERT_EQ(geometry_rank_at(&job.shape, job.position(rank).data()), rank);
                EXPECT_EQ(job.position(0), (Triple{0, 0, 0}));
                EXPECT_LE(job.share(), job.unordered_share);
            }
        }
}

TEST(RankOrder, IsToldInADryRun)
{
    const Outcome outcome = Folder().run(emulated + "16 --dry-run --ranks=512 --ranks-per-node=8");
    // Of 383,068 elements that pass each way, 3268 stay inside each of the 64 cubes.
    EXPECT_HOLDS(outcome.out, "45.4% of it leaves a node");
}

TEST(AllowIdle, UsesTheMostNodesThatHaveAGrid)
{
    const std::map<int, int> usable = {{240, 240}, {241, 240}, {244, 243},
                                       {249, 248}, {251, 250}, {254, 253}};
    for (const auto &[nodes, used] : usable) {
        const Folder folder;
        const std::string command = emulated + "16 --dry-run --json=plan.json --ranks-per-node=8 --ranks=" +
                                    std::to_string(8 * nodes);
        EXPECT_EQ(folder.run(command).err.find("or give --allow-idle") != std::string::npos, used < nodes);
        ASSERT_EQ(folder.run(command + " --allow-idle").exit_code, 0) << nodes;
        const std::vector<double> grid = Json::load(folder.only("plan.json"))["plan"]["grid"].numbers();
        EXPECT_EQ(grid[0] * grid[1] * grid[2], 8 * used);
    }
}

// Equal slabs give the same problem in rank order, in which the large faces cross between the hosts.
TEST_F(Cluster, SendsFewerBytesBetweenHostsAndConvergesAlike)
{
    const Folder folder;
    const Outcome outcome = on_cluster(
        folder, 2, "run() { launch 2 " ROCHPCG R"sh( 64 16 16 --npy=1 --backend=cpu --no-net "$@" >&2; }
        run --json=blocks.json && sent_bytes n1 && run --json=slabs.json --pz=1 --zl=16 --zu=16 && sent_bytes n1)sh",
        120);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const double block_bytes = std::stod(outcome.out);
    const double slab_bytes = std::stod(outcome.out.substr(outcome.out.find('\n'))) - block_bytes;
    EXPECT_LT(block_bytes, 0.5 * slab_bytes);

    const Json blocks = Json::load(folder.only("blocks.json")), slabs = Json::load(folder.only("slabs.json"));
    EXPECT_EQ(blocks["ranks"].items()[1]["host"].text(), "n0");
    EXPECT_EQ(blocks["ranks"].items()[1]["position"].numbers(), (std::vector<double>{0, 0, 1}));
    EXPECT_EQ(slabs["ranks"].items()[1]["position"].numbers(), (std::vector<double>{1, 0, 0}));
    EXPECT_DOUBLE_EQ(blocks["plan"]["halo_share_between_nodes"].number(), (256.0 + 16) / (1024 + 256 + 16));

    EXPECT_TRUE(blocks["hpcg"]["valid"].boolean());
    EXPECT_EQ(blocks["hpcg"]["iterations"].number(), slabs["hpcg"]["iterations"].number());
    const std::vector<double> residuals = blocks["hpcg"]["reference_residuals"].numbers();
    const std::vector<double> expected = slabs["hpcg"]["reference_residuals"].numbers();
    for (size_t i = 0; i < 20; i++)
        EXPECT_NEAR(residuals.at(i) / expected.at(i), 1, 1e-9);
}

// The halo probe checks who sent each part, and the survey lists whom it measured. Of 2 x 3 x 1 ranks, only
// neighbours may meet.
TEST_F(Cluster, MeasuresTheNeighboursOfThatOrder)
{
    const Folder folder;
    const Outcome outcome =
        on_cluster(folder, 3,
                   "launch 2 --map-by node " ROCHPCG
                   " net halo p2p --pairs=neighbours --backend=cpu --net-time=2 --bytes=64K --nx=16",
                   120);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const Job job(round_robin(3, 2));
    ASSERT_NE(job.shape.order, nullptr);
    const std::vector<Json> links = folder.result()["p2p"].items();
    ASSERT_FALSE(links.empty());
    for (const Json &link : links)
        EXPECT_LE(
            std::abs(job.position(int(link["from"].number()))[1] - job.position(int(link["to"].number()))[1]),
            1);
}

// Three hosts of one rank, of which --npx=2 can use two. The third outlasts the stall limit.
TEST_F(Cluster, LetsAnIdleNodeSleep)
{
    const Folder folder;
    const Outcome outcome = on_cluster(
        folder, 3,
        R"sh(launch 1 bash -c 'TIMEFORMAT="%U %S"; { time "$@" 2>&3; } 3>&2 2>cpu-$HOSTNAME' - )sh" ROCHPCG
        " 16 16 16 5 --npx=2 --allow-idle --backend=cpu --stall-limit=4 --net-time=0.1 && awk '{ print "
        "\"cpu\", $1 + $2 }' cpu-n2",
        120);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_HOLDS(outcome.out, "Idle          1 of 3 ranks");
    EXPECT_LT(std::stod(outcome.out.substr(outcome.out.rfind("cpu") + 3)), 1);
    const Json result = folder.result();
    EXPECT_TRUE(result["hpcg"]["valid"].boolean());
    EXPECT_EQ(result["ranks"].items().size(), 2U);
    EXPECT_EQ(result["plan"]["idle_ranks"].number(), 1);
}

} // namespace
