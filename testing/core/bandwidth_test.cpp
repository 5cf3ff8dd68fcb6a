// The read bandwidth of ranks that share a memory.
#include "support/program.hpp"

#include <cstring>
#include <gtest/gtest.h>

extern "C" {
#include "machine/bandwidth.h"
}

namespace
{

memory_reads reads(const char *pci_address, const std::vector<read_pass> &passes)
{
    memory_reads made = {};
    std::strncpy(made.pci_address, pci_address, sizeof made.pci_address - 1);
    std::copy(passes.begin(), passes.end(), made.passes);
    return made;
}

std::vector<double> shares(const std::vector<memory_reads> &node)
{
    std::vector<double> found;
    for (const memory_reads &own : node) {
        memory_reads joint = own;
        for (const memory_reads &other : node)
            if (&other != &own)
                memory_reads_join(&joint, &own, &other);
        found.push_back(memory_reads_share(&joint, &own));
    }
    return found;
}

using Shares = std::vector<double>;

TEST(Bandwidth, OfALoneRankIsItsBestPassWithoutTheOverhead)
{
    EXPECT_EQ(shares({reads("a", {{120, 1, 5, 1}, {120, 6, 9, 1}, {120, 10, 16, 0}})}), Shares{60});
}

TEST(Bandwidth, OfRanksThatTakeTurnsAddsUpToTheDevices)
{
    // The device reads 60 bytes a second. The second rank's overhead holds its wait for the first.
    EXPECT_EQ(shares({reads("a", {{180, 1, 5, 1}}), reads("a", {{60, 1, 6, 4}})}), (Shares{45, 15}));
}

TEST(Bandwidth, ComesFromOnePassForAllWhoShare)
{
    EXPECT_EQ(
        shares({reads("", {{60, 1, 2, 0}, {60, 10, 13, 0}}), reads("", {{60, 1, 7, 0}, {60, 11, 12, 0}})}),
        (Shares{20, 20}));
}

TEST(Bandwidth, KeepsGpusApartFromEachOtherAndFromTheNodesMemory)
{
    EXPECT_EQ(shares({reads("a", {{60, 1, 2, 0}}), reads("b", {{60, 1, 3, 0}}), reads("", {{60, 1, 4, 0}}),
                      reads("", {{60, 1, 7, 0}})}),
              (Shares{60, 30, 10, 10}));
}

TEST(Bandwidth, LeavesOutARankThatTookNoPart)
{
    EXPECT_EQ(shares({reads("", {{60, 100, 101, 0}}), reads("", {{60, 1, 3, 0}}), reads("", {})}),
              (Shares{60, 30, 0}));
}

// That memory serves one rank at a time, at 1 GB/s at most. Load can only lower the figure.
TEST(Bandwidth, OfAJobIsNoMoreThanItsMemoryGives)
{
    if (!can_launch(3))
        GTEST_SKIP() << "needs MPI";
    const std::string run = "OMP_NUM_THREADS=1 TEST_FAULT=reads_in_turns " + launcher(3) +
                            TEST_BIN "/rochpcg-faulty 16 16 16 0 --backend=cpu --tol=0.1";
    Folder job, solo;
    job.run(run);
    solo.run(run.substr(0, run.find("--tol")) + "--solo");
    double solo_gbs = 0;
    for (const Json &device : solo.result()["solo"]["devices"].items())
        solo_gbs += device["bandwidth_gbs"].number();
    for (double gbs : {job.result()["hpcg"]["bandwidth_gbs"].number(), solo_gbs}) {
        EXPECT_GT(gbs, 0);
        EXPECT_LE(gbs, 1);
    }
}

} // namespace
