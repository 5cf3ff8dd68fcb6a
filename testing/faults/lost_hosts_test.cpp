// Dead links and lost ranks on the test cluster. benchmarks/lost-hosts.sh tries every fault in every step.
#include "cluster/cluster.hpp"
#include "support/text.hpp"

#include <csignal>
#include <future>
#include <set>
#include <sstream>

namespace
{

using Hosts = std::set<std::string>;
using LostHosts = Cluster;

const std::string program = " " ROCHPCG " ", limits = " --backend=cpu --stall-limit=4 ";
const std::string check_options = "check --nx=16 --time=4 --bad-hosts=bad --prometheus=gauges" + limits;

// The jobs mostly wait, so they all run at once. One that outlasts the cluster's limit has no exit code of 1
// or 3.
struct Job {
    Job(int hosts, const std::string &commands)
        : ending(std::async(std::launch::async, [=] { return on_cluster(folder, hosts, commands, 90); }))
    {
    }

    const Outcome &outcome() const
    {
        return ending.get();
    }

    const Folder folder;
    const std::shared_future<Outcome> ending;
};

std::string check(int ranks_per_host)
{
    return "launch " + std::to_string(ranks_per_host) + program + check_options + " >out";
}

// See mishaps.c.
std::string unlucky_check(const std::string &setting)
{
    return setting + " launch 1 " TEST_BIN "/rochpcg-unlucky " + check_options + " >out";
}

std::string in_step(const std::string &title, const std::string &strike)
{
    return "(await_text out ' s  " + title + "'; " + strike + ") & ";
}

const std::string devices = "Every device", jobs = "Every node", links = "Links";

Hosts bad_hosts(const Folder &folder)
{
    std::istringstream line(read_file(folder.path + "/bad"));
    Hosts hosts;
    for (std::string host; std::getline(line, host, ',');)
        hosts.insert(host.substr(0, host.find('\n')));
    return hosts;
}

void expect_lost(const Job &job, int exit_code, const Hosts &expected, const std::string &cause)
{
    const Outcome &outcome = job.outcome();
    SCOPED_TRACE(cause + "\n" + read_file(job.folder.path + "/out") + outcome.err);
    EXPECT_EQ(outcome.exit_code, exit_code);
    const Json result = job.folder.result();
    EXPECT_HOLDS(result["check"]["cut_short"].text(), cause);
    Hosts failed;
    for (const Json &node : result["nodes"].items()) {
        EXPECT_NE(node["verdict"].text(), "passed");
        if (node["verdict"].text() == "failed")
            failed.insert(node["host"].text());
    }
    EXPECT_EQ(failed, expected);
    EXPECT_EQ(bad_hosts(job.folder), expected);
    for (const std::string &host : expected)
        EXPECT_HOLDS(read_file(job.folder.path + "/gauges"), "rochpcg_node_failed{host=\"" + host + "\"} 1");
    EXPECT_EQ(job.folder.matches("*.html").size(), 1U);
}

void expect_unfinished(const Job &job, const Hosts &expected, const std::string &cause)
{
    const Outcome &outcome = job.outcome();
    SCOPED_TRACE(outcome.out + outcome.err);
    EXPECT_EQ(outcome.exit_code, 3);
    EXPECT_HOLDS(outcome.err, cause);
    const Json finding = job.folder.result()["findings"].items().at(0);
    EXPECT_EQ(finding["kind"].text(), "job_unfinished");
    Hosts hosts;
    for (const Json &host : finding["hosts"].items())
        hosts.insert(host.text());
    EXPECT_EQ(hosts, expected);
    EXPECT_TRUE(job.folder.matches("HPCG*").empty());
    EXPECT_EQ(job.folder.run(program + "history .").exit_code, 1);
}

// That rank never calls MPI_Init.
std::string launch_without(const std::string &rank)
{
    return "launch 1 sh -c '[ $OMPI_COMM_WORLD_RANK = " + rank + " ] && exec sleep 1000; exec \"$@\"' -" +
           program;
}

TEST_F(LostHosts, AreNamedAtTheLaunchOnceMpiHasStarted)
{
    const Job early_run(2, launch_without("1") + "16" + limits);
    const Job early_check(2, "echo old >bad; " + launch_without("0") + check_options + " >out");
    const Job run(3, "cut_off n1; launch 1" + program + "16" + limits);
    const Job net(3, "cut_off n0; launch 1" + program + "net" + limits);
    const Job other(3, "cut_off n2; " + check(2)), first(3, "cut_off n0; " + check(1));
    const Job pair(2, "cut_off n1; " + check(1));
    const Job unreported(3, "cut_off n1; " + unlucky_check("TEST_NO_REPORTS=1"));
    const Job with_errors(3, "cut_off n1; " + unlucky_check("TEST_UNREACHABLE=1"));
    expect_unfinished(
        run, {"n1"}, "at the launch; rank 0 on n0 waits for the job's first messages; rank 1 on n1 does not");
    EXPECT_HOLDS(run.outcome().err, "rank 1 on n1 hears nothing from rank 0");
    expect_unfinished(net, {"n0"}, "rank 0 on n0 hears from no other host");
    expect_lost(other, 1, {"n2"}, "rank 4 on n2 does not answer");
    expect_lost(first, 1, {"n0"}, "rank 0 on n0 hears from no other host");
    expect_lost(pair, 1, {"n0", "n1"}, "rank 1 on n1 does not answer");
    expect_lost(unreported, 1, {"n1"}, "rank 1 on n1 does not answer");
    expect_lost(with_errors, 1, {"n1"}, "rank 1 on n1 does not answer");
    expect_unfinished(early_run, {}, "rank 0 on n0 waits in MPI_Init");
    expect_lost(early_check, 3, {}, "rank 1 on n1 waits in MPI_Init");
}

TEST_F(LostHosts, AreNamedWhenALinkDiesInACheck)
{
    const Job first(4, in_step(devices, "cut_off n0") + check(1));
    const Job other(3, in_step(links, "cut_off n1") + check(1));
    const Job between(3, in_step(devices, "cut_link n1 n2") + check(1));
    const Job halves(4, in_step(devices, "cut_link n0 n2 n3; cut_link n1 n2 n3") + check(1));
    expect_lost(first, 1, {"n0"}, "rank 0 on n0 hears from no other host");
    expect_lost(other, 1, {"n1"}, "rank 1 on n1 does not answer");
    expect_lost(between, 1, {"n1", "n2"}, "rank 1 on n1 has a dead link to another host");
    expect_lost(halves, 1, {}, "no progress");
}

TEST_F(LostHosts, AreNamedWhenARankStops)
{
    const Job first(3, in_step(links, "signal_rank STOP 0") + check(1));
    const Job other(2, in_step(jobs, "signal_rank STOP 3") + check(2));
    const Job threadless(3, in_step(devices, "signal_rank STOP 1") + "ROCHPCG_MPI_THREADS=0 " + check(1));
    // As the launcher does when the last rank aborts, but while that one is sure to be still there.
    const std::string wake = "await_text out Page:; signal_rank CONT 0; signal_rank TERM 0";
    const Job woken(3, in_step(links, "signal_rank STOP 0; " + wake) + unlucky_check("TEST_STUCK_ABORT=1"));
    expect_lost(first, 1, {"n0"}, "rank 0 on n0 does not answer");
    expect_lost(woken, 1, {"n0"}, "rank 0 on n0 does not answer");
    expect_lost(other, 1, {"n1"}, "rank 3 on n1 does not answer");
    expect_lost(threadless, 1, {"n1"}, "rank 1 on n1 does not answer");
}

// One at a time, since the launcher leaves the other ranks only a second.
TEST_F(LostHosts, AreNamedWhenARankIsKilledButNotWhenTheJobIsCancelled)
{
    expect_lost(Job(2, in_step(links, "signal_rank KILL 1") + check(1)), 128 + SIGKILL, {"n1"},
                "rank 1 on n1 does not answer");
    expect_lost(Job(3, in_step(devices, "signal_rank KILL 0") + check(1)), 128 + SIGKILL, {"n0"},
                "rank 0 on n0 does not answer");
    expect_lost(Job(3, in_step(devices, "signal_rank TERM '[0-2]'") + check(1)), 128 + SIGTERM, {},
                "stopped by signal 15");
}

} // namespace
