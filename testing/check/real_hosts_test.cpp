// The health check on hosts with real network stacks. No rating or time is planted, so the verdicts need
// two processors that nothing else uses.
#include "check/causes.hpp"
#include "cluster/cluster.hpp"
#include "report/holds.hpp"
#include "support/text.hpp"

namespace
{

class RealHosts : public Cluster, public testing::WithParamInterface<std::string>
{
protected:
    // On two hosts with a processor each. `on_faulty` runs on the parameter's host
    // only, in the shell that starts its rank.
    Outcome check(const std::string &before, const std::string &on_faulty, const std::string &options) const
    {
        folder.write("rank", "[ $(hostname) != " + GetParam() + " ] || { :; " + on_faulty +
                                 "\n}\n"
                                 "exec taskset -c $(printenv CPU_$(hostname)) " TEST_BIN
                                 "/rochpcg-emulated check --json=result.json --bad-hosts=bad " +
                                 options);
        return on_cluster(folder, 2,
                          "export CPU_n0=$(processor_of n0) CPU_n1=$(processor_of n1)\n" + before +
                              "\nlaunch 1 bash rank");
    }

    Json result() const
    {
        return Json::load(folder.path + "/result.json");
    }

    void expect_only_failure(const Outcome &outcome, const std::string &kind) const
    {
        EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
        EXPECT_EQ(causes_in(result(), "failed"), (Causes{{GetParam(), kind}})) << outcome.out;
        EXPECT_EQ(read_file(folder.path + "/bad"), GetParam() + "\n");
    }

    Folder folder;
};

INSTANTIATE_TEST_SUITE_P(With, RealHosts, testing::Values("n0", "n1"),
                         [](const auto &host) { return host.param; });

TEST_P(RealHosts, OtherWorkOnEveryCoreFailsItsNodeByName)
{
    const std::string host = GetParam();
    Outcome outcome = check("cp $(which yes) leftover; on " + host + " taskset -c $CPU_" + host +
                                " ./leftover >/dev/null &",
                            "", "--backend=cpu --time=3 --nx=16");
    expect_only_failure(outcome, "noisy_rank");
    EXPECT_HOLDS(outcome.out, "'leftover'");
}

TEST_P(RealHosts, ANodeShortOfMemoryFailsAloneAndShrinksNoSize)
{
    const std::string options = "--backend=gpu --time=2 --mem=0.03%";
    Outcome outcome = check("export ROCHPCG_EMULATOR_MEMORY=12000000000",
                            "export ROCHPCG_EMULATOR_MEMORY=2500000", options);
    expect_only_failure(outcome, "failed_device");
    EXPECT_EQ(result()["plan"]["local"].numbers(), (std::vector<double>{16, 16, 24}));
}

TEST_P(RealHosts, TheDefaultSizeIsThatOfTheSoundNodes)
{
    const std::string options = "--backend=gpu --dry-run";
    check("", "", options);
    const std::vector<double> usual = result()["plan"]["local"].numbers();
    Outcome outcome = check(
        "",
        "export ROCHPCG_EMULATOR_MEMORY=$((" +
            std::to_string(static_cast<long>(result()["plan"]["bytes_per_rank"].number())) + " * 3 / 2))",
        options);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(result()["plan"]["local"].numbers(), usual);
}

TEST_P(RealHosts, ANodeThatHasLostAGpuFailsAlone)
{
    Outcome outcome = check("export ROCHPCG_EMULATOR_DEVICES=2", "export ROCHPCG_EMULATOR_DEVICES=1",
                            "--backend=gpu --time=2 --nx=16");
    expect_only_failure(outcome, "missing_device");
}

TEST_P(RealHosts, ASickGpuFailsItsNodeAlone)
{
    if (access(TEST_BIN "/stand-ins/nvml/libnvidia-ml.so.1", R_OK) != 0)
        GTEST_SKIP() << "needs NVML's header";
    Outcome outcome = check("export LD_LIBRARY_PATH=" TEST_BIN "/stand-ins/nvml",
                            "export STAND_IN=repair=failed", "--backend=gpu --time=2 --nx=16");
    expect_only_failure(outcome, "ecc_errors");
}

// The work runs outside the host, as in another container.
TEST_F(Cluster, WithOtherWorkThatItCannotSeeIsUntested)
{
    Folder folder;
    Outcome outcome = on_cluster(folder, 1,
                                 "cpu=$(processor_of n0); taskset -c $cpu yes >/dev/null &\n"
                                 "launch 1 taskset -c $cpu " ROCHPCG " check --backend=cpu --time=3 --nx=16");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(causes_in(folder.result(), "untested"), (Causes{{"n0", "noise"}})) << outcome.out;
    EXPECT_HOLDS(outcome.out, "work that /proc does not show");
}

// benchmarks/healthy-checks.sh counts this over many runs.
TEST_F(Cluster, OfTwoHealthyHostsPasses)
{
    Outcome outcome = Folder().run("MPIEXEC='" CLUSTER_MPIEXEC "' " HEALTHY_CHECKS " " ROCHPCG " 1 5");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_HOLDS(outcome.out, "1 of 1 checks passed");
}

} // namespace
