// The test cluster itself, on which other tests rely.
#include "cluster/cluster.hpp"
#include "support/text.hpp"

namespace
{

TEST_F(Cluster, PlacesRanksOnHostsThatSeeOnlyTheirOwnProcesses)
{
    const Outcome outcome = on_cluster(Folder(), 2, R"sh(
        on n0 sleep 4321 &
        until grep -qs 4321 <(on n0 sh -c 'cat /proc/*/cmdline'); do sleep 0.05; done
        launch 2 sh -c 'echo $OMPI_COMM_WORLD_RANK $(hostname) $(cat /proc/*/comm 2>&- | grep -cx sleep)' | sort)sh");
    EXPECT_EQ(outcome.out, "0 n0 2\n1 n0 2\n2 n1 1\n3 n1 1\n")
        << outcome.err; // a host's first process sleeps
}

TEST_F(Cluster, CutsOnlyTheLinksNamed)
{
    // Nothing listens, so a host that is reached refuses.
    const Outcome outcome = on_cluster(Folder(), 4, R"sh(
        try() { on $1 timeout 1 bash -c ": </dev/tcp/$2/9" 2>&1 | grep -q refused && echo $1-$2; }
        cut_off n3; cut_link n0 n1
        (for pair in 'n0 n1' 'n1 n0' 'n0 n2' 'n1 n2' 'n2 n3' 'n3 n0' 'n3 login'; do try $pair & done) | sort)sh");
    EXPECT_EQ(outcome.out, "n0-n2\nn1-n2\nn3-login\n") << outcome.err;
}

TEST_F(Cluster, CarriesMpiOverItsSwitchAtTheRateAllowed)
{
    const Folder folder;
    const Outcome outcome = on_cluster(folder, 2,
                                       "throttle n1 80mbit; launch 1 " ROCHPCG
                                       " net p2p --backend=cpu --bytes=1M --net-time=1 >&2 && sent_bytes n1");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_GT(std::stod(outcome.out), 1 << 20);
    const std::vector<Json> links = folder.result()["p2p"].items();
    ASSERT_FALSE(links.empty());
    for (const Json &link : links)
        EXPECT_LT(link["rate_GBps"]["mean"].number(), 0.02);
}

TEST_F(Cluster, LeavesNoProcessWhenItIsKilled)
{
    const Folder folder;
    EXPECT_EQ(on_cluster(folder, 1, "on n0 flock held sleep 1000", 3).exit_code, 137);
    EXPECT_EQ(folder.run("test -f held && flock --wait 20 held true").exit_code, 0);
}

} // namespace
