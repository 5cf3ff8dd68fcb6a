// Links and noise on hosts with real network stacks, real throttling and real other work.
#include "cluster/cluster.hpp"
#include "support/text.hpp"

#include <set>

using namespace std::string_literals;

namespace
{

// Only ranks that never wait for a processor can prove a link slow, so these go first where they may.
const std::string undisturbed = "$(chrt -r 1 true 2>&- && echo chrt -r 1) ";

// A process named leftover on every core of the host. It outweighs work outside the cluster, which the host
// cannot see, whether the scheduler shares by process or by group.
std::string leftover_job(const std::string &host)
{
    return R"(cp $(command -v yes) leftover; for cpu in $(grep -oP '^cpu\K\d+' /proc/stat); do on )" + host +
           R"( taskset -c $cpu setsid sh -c 'echo -5 >/proc/self/autogroup
               exec nice -n -5 ./leftover' >/dev/null & done; )";
}

const std::string net = ROCHPCG " net --backend=cpu ";
const std::string check = ROCHPCG " check --backend=cpu --nx=16 --bad-hosts=bad ";

std::vector<Json> findings_of(const Json &result, const std::string &kind)
{
    std::vector<Json> findings;
    for (const Json &finding : result["findings"].items())
        if (finding["kind"].text() == kind)
            findings.push_back(finding);
    return findings;
}

// Such as "n0 n0 n2", with a name for each finding of the kind that has it.
std::string hosts_of(const Json &result, const std::string &kind)
{
    std::multiset<std::string> hosts;
    for (const Json &finding : findings_of(result, kind))
        for (const Json &host : finding["hosts"].items())
            hosts.insert(host.text());
    std::string names;
    for (const std::string &host : hosts)
        names += (names.empty() ? "" : " ") + host;
    return names;
}

TEST_F(Cluster, AThrottledHostAloneGetsAFindingAboutBandwidth)
{
    for (const auto &[host, command] :
         {std::pair{"n0", net + "p2p --net-time=2"}, {"n2", check + "--time=6"}}) {
        const Folder folder;
        const Outcome outcome =
            on_cluster(folder, 4, "throttle "s + host + " 400mbit; launch 1 " + undisturbed + command);
        const Json result = folder.result();
        ASSERT_EQ(hosts_of(result, "slow_link"), host) << outcome.out << outcome.err;
        const Json finding = findings_of(result, "slow_link")[0], link = finding["link"];
        EXPECT_EQ(link["cause"].text() + " " + link["figure"].text(), "host rate_GBps");
        EXPECT_NEAR(link["value"].number(), 50e6 / (1 << 30), 0.02);
        EXPECT_HOLDS(finding["text"].text(), "the bandwidth is");
        if (result.has("nodes")) {
            EXPECT_HOLDS(read_file(folder.path + "/bad"), host);
        }
    }
}

TEST_F(Cluster, FourHealthyHostsOnFewCoresHaveNoSlowLinkAndNoNoisyProcess)
{
    const Folder folder;
    const Outcome outcome = on_cluster(folder, 4, "launch 1 " + check + "--time=4");
    const Json result = folder.result();
    EXPECT_EQ(result["p2p"].items().size(), 12U);
    EXPECT_EQ(hosts_of(result, "slow_link"), "") << outcome.out;
    EXPECT_LACKS(outcome.out, "The busiest other process");
}

TEST_F(Cluster, HostsMissALimitOnlyIfOtherWorkDoesNotExplainIt)
{
    const std::string limited = net + "p2p --net-time=1 --min-link-gbs=0.2";
    const Folder quiet, busy;
    const Outcome outcome = on_cluster(quiet, 2, "throttle n1 400mbit; launch 1 " + undisturbed + limited);
    EXPECT_EQ(hosts_of(quiet.result(), "slow_link"), "n0 n1") << outcome.out << outcome.err;
    EXPECT_HOLDS(outcome.out, "under --min-link-gbs=0.2");

    const Outcome spoilt = on_cluster(busy, 2, leftover_job("n1") + "launch 1 " + limited + "e2");
    const Json result = busy.result();
    EXPECT_EQ(hosts_of(result, "slow_link"), "") << spoilt.out;
    EXPECT_EQ(hosts_of(result, "untested_links"), "n0 n1") << spoilt.out;
    for (const Json &host : result["host_links"].items())
        EXPECT_EQ(host["verdict"].text() + " " + host["reason"].text(), "unjudged other_work");
}

TEST_F(Cluster, AJobLeftOnEveryCoreIsNamedAndMakesNoLinkSlow)
{
    const std::tuple<int, const char *, const char *, const char *> cases[] = {
        {1, "n0", "launch 1 ", "n0"},
        {1, "n0", "OMP_NUM_THREADS=2 launch 1 ", "n0"},
        {1, "n0", "launch 3 ", "n0 n0 n0"},
        {3, "n1", "launch 1 ", "n1"}};
    for (const auto &[hosts, host, launch, named] : cases) {
        const Folder folder;
        const Outcome outcome =
            on_cluster(folder, hosts,
                       leftover_job(host) + launch + net + "p2p noise --net-time=" + (hosts > 1 ? "3" : "2"));
        const Json result = folder.result();
        std::string with_process;
        for (const Json &finding : findings_of(result, "noisy_rank"))
            if (occurrences(finding["text"].text(), "is 'leftover'") == 1)
                with_process += (with_process.empty() ? "" : " ") + finding["hosts"].items().at(0).text();
        EXPECT_EQ(with_process, named) << outcome.out << outcome.err;
        EXPECT_EQ(hosts_of(result, "slow_link"), "") << outcome.out;
    }
}

TEST_F(Cluster, ALoneNodeWithAJobLeftOnEveryCoreFailsItsCheck)
{
    const Folder folder;
    const Outcome outcome = on_cluster(folder, 1, leftover_job("n0") + "launch 2 " + check + "--time=3");
    const Json cause = folder.result()["nodes"].items().at(0)["causes"].items().at(0);
    EXPECT_EQ(cause["kind"].text(), "noisy_rank") << outcome.out;
    EXPECT_HOLDS(cause["text"].text(), "is 'leftover'");
    EXPECT_HOLDS(read_file(folder.path + "/bad"), "n0");
}

TEST_F(Cluster, AHostWithoutItsGpuStaysOutOfTheLinksBetweenGpus)
{
    const Folder folder;
    const Outcome outcome =
        on_cluster(folder, 3,
                   R"(launch 1 sh -c 'ROCHPCG_EMULATOR_DEVICES=$((OMPI_COMM_WORLD_RANK > 0)) exec )" TEST_BIN
                   "/rochpcg-emulated check --backend=gpu --nx=16 --time=2'");
    const Json result = folder.result();
    std::string pairs, reasons;
    for (const Json &link : result["p2p"].items())
        if (link["buffers"].text() != "host")
            pairs += link["from_host"].text() + link["to_host"].text() + " ";
    for (const Json &host : result["host_links"].items())
        if (host.has("reason") && host["reason"].text() == "no_device")
            reasons += host["host"].text();
    EXPECT_EQ(pairs + reasons, "n1n2 n2n1 n0") << outcome.out << outcome.err;
}

TEST_F(Cluster, RanksThatOnlyShareCoresAreNotNoisy)
{
    const Folder folder;
    const Outcome outcome =
        on_cluster(folder, 1, "launch 3 taskset -c 0 " + undisturbed + net + "noise --net-time=1");
    const Json result = folder.result();
    EXPECT_EQ(result["noise"]["ranks"].items().size(), 3U);
    EXPECT_TRUE(findings_of(result, "noisy_rank").empty() && findings_of(result, "noisy_machine").empty())
        << outcome.out;
}

} // namespace
