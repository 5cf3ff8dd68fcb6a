// The health check, on mock nodes with planted ailments.
#include "check/causes.hpp"
#include "report/holds.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

#include <filesystem>

extern "C" {
#include "comm/comm.h"
}

namespace
{

struct Rank {
    std::string host, variables;
};

class Check : public testing::Test
{
protected:
    // Needs a shell's quotes round the hosts and the variables' values.
    Outcome run(const std::vector<Rank> &ranks, const std::string &arguments) const
    {
        std::string line = launcher_variables + "OMP_NUM_THREADS=1 timeout -k 5 " + time_limit + " ";
        for (const Rank &rank : ranks) {
            if (ranks.size() > 1)
                line +=
                    &rank == ranks.data() ? launcher(2).replace(launcher(2).size() - 2, 1, "1") : " : -n 1 ";
            line += "env " + preload + " MOCK_HOST=" + rank.host + " " + rank.variables +
                    " " TEST_BIN "/rochpcg-ailing " + arguments;
        }
        return folder.run(line);
    }

    Outcome check(const std::vector<Rank> &ranks, const std::string &options) const
    {
        std::string time = ranks.size() > 1 ? "--time=1" : "--time=0.1";
        return run(ranks, "check " + time +
                              " --nx=16 --json=result.json --bad-hosts=bad --prometheus=gauges " + options);
    }

    Json result() const
    {
        return Json::load(folder.path + "/result.json");
    }
    std::string file(const std::string &name) const
    {
        return read_file(folder.path + "/" + name);
    }

    Causes failures() const
    {
        return causes_in(result(), "failed");
    }
    Causes untested() const
    {
        return causes_in(result(), "untested");
    }

    Folder folder;
    std::string time_limit = "300", launcher_variables, preload;
};

TEST_F(Check, PassesASoundNodeAndHoldsItToLimitsAndItsPast)
{
    Outcome outcome = check({{}}, "--backend=cpu --out=past");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_TRUE(holds(outcome.out, "Check: 0 failed, 0 untested and 1 passed"));
    EXPECT_EQ(result()["nodes"].items().at(0)["rating_gflops"].number(), 100);
    EXPECT_EQ(file("bad"), "");
    EXPECT_TRUE(holds(file("gauges"), "rochpcg_check_nodes{verdict=\"passed\"} 1\n"));
    EXPECT_EQ(folder.matches("past/*.html").size(), 1U);

    folder.write("past/first.json", file("result.json"));
    outcome = check({{"", "AILMENT=slow"}}, "--backend=cpu --baseline=past");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_TRUE(holds(outcome.out, "regression (60 GFLOP/s, limit "));
    outcome = check({{}}, "--backend=cpu --baseline=past --min-gflops=101");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_TRUE(holds(outcome.out, "slow_rank (100 GFLOP/s, limit 101)"));
}

TEST_F(Check, ClearsADeviceThatWasSlowOnlyOnce)
{
    Outcome outcome = check({{"", "AILMENT=slow_once"}}, "--backend=cpu --min-gflops=99");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_EQ(result()["check"]["steps"].items().at(0)["retests"].number(), 1);
    outcome = check({{"", "AILMENT=slow"}}, "--backend=cpu --min-gflops=99");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(result()["check"]["steps"].items().at(0)["retests"].number(), 2);
}

TEST_F(Check, SaysWhyABaselineCannotServe)
{
    auto expect_untested = [&](const std::string &options, const char *reason) {
        Outcome outcome = check({{}}, "--backend=cpu " + options);
        EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
        EXPECT_EQ(untested().begin()->second, "past");
        EXPECT_TRUE(holds(outcome.out, reason));
        EXPECT_EQ(file("bad"), "");
    };
    check({{}}, "--backend=cpu --nz=24 --json=larger.json");
    expect_untested("--baseline=larger.json", "only under other conditions");
    check({{"", "AILMENT=wrong"}}, "--backend=cpu --json=failed.json");
    expect_untested("--baseline=failed.json", "only from results in which it failed");
}

TEST_F(Check, ListsOnlyTheTestsThatItMakes)
{
    Outcome outcome = check(
        {{}},
        "--backend=cpu --min-link-gbs=20 --max-latency-usec=3 --min-memory-gbs=0.001 --min-node-gflops=100");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_TRUE(
        holds(outcome.out, "Held against  HPCG's checks; 100 GFLOP/s for a node; 0.001 GB/s from memory\n"));
    EXPECT_TRUE(holds(outcome.err, "the limits for links are not tested"));
    EXPECT_EQ(result()["check"]["held_against"].items().size(), 2U);
}

TEST_F(Check, FailsALoneNodeThatLacksTheMemory)
{
    Outcome outcome = check({{"", "ROCHPCG_EMULATOR_MEMORY=1000000"}}, "--backend=gpu");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_TRUE(holds(outcome.out, "GB of free GPU memory"));
    EXPECT_NE(file("bad"), "");
    EXPECT_EQ(check({{"", "ROCHPCG_EMULATOR_MEMORY=1000000"}}, "--backend=gpu --dry-run").exit_code, 2);
}

TEST_F(Check, SparesTheBaselineAndTheModeOfTheGauges)
{
    folder.run("mkdir past; touch gauges; chmod 640 gauges");
    ASSERT_EQ(check({{}}, "--backend=cpu --json=past/first.json").exit_code, 0);
    EXPECT_EQ(folder.run("stat -c %a gauges").out, "640\n");
    const std::string baseline = file("past/first.json");
    for (const char *options : {"--baseline=past/first.json --bad-hosts=./past/first.json",
                                "--baseline=past --prometheus=past/first.json"})
        EXPECT_EQ(check({{}}, std::string("--backend=cpu ") + options).exit_code, 2) << options;
    EXPECT_EQ(file("past/first.json"), baseline);
}

TEST_F(Check, NeverFallsBackToTheCpuOnANodeThatShouldHaveGpus)
{
    auto expect_missing = [&](const std::string &variables, const std::string &options, const char *reason) {
        Outcome outcome = check({{"", variables}}, options);
        EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
        EXPECT_TRUE(holds(outcome.out, "missing_device: "));
        EXPECT_TRUE(holds(outcome.out, reason));
        EXPECT_EQ(result()["solo"]["devices"].items().at(0)["sets"].number(), 0);
    };
    std::filesystem::create_directories(folder.path + "/bus/card");
    folder.write("bus/card/vendor", "0x10de\n");
    folder.write("bus/card/class", "0x030200\n");
    expect_missing("PCI_DEVICES='bus/*'", "", "the PCI bus shows one");
    expect_missing("ROCHPCG_EMULATOR_DEFECT=no-driver", "--backend=gpu", "there is no GPU driver");

    Outcome outcome = check({{"", "ROCHPCG_EMULATOR_DEFECT=no-code"}}, "--backend=gpu");
    EXPECT_TRUE(holds(outcome.out, "the device will not open"));
    folder.write("past.json", file("result.json"));
    expect_missing("", "--baseline=past.json", "its baseline had one");
}

TEST_F(Check, FailsALoneGpuThatIsFarFromItsPromise)
{
    Outcome outcome = check({{"", "ROCHPCG_EMULATOR_MEMORY_KHZ=2000000"}}, "--backend=gpu");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_TRUE(holds(outcome.out, "of the 2048 GB/s that the GPU's clock and bus width promise"));
}

TEST_F(Check, PlansAJobThatIsOnlyDescribed)
{
    Outcome outcome =
        run({{}}, "check --dry-run --ranks=2048 --ranks-per-node=8 --device-memory=64G --backend=gpu "
                  "--time=1000000 --json=result.json");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_TRUE(holds(outcome.out, "2048 ranks on 256 nodes"));
    EXPECT_TRUE(result().has("link_forecast"));
    EXPECT_NEAR(result()["plan"]["bytes_per_rank"].number(), 4.3e9, 0.3e9);
    double seconds = 0;
    for (const Json &step : result()["check"]["steps"].items())
        seconds += step["planned_seconds"].number();
    EXPECT_NEAR(seconds, 950000, 1);
    EXPECT_EQ(folder.matches("*").size(), 1U);
}

TEST_F(Check, RefusesBadInputBeforeAnyWork)
{
    for (const char *options :
         {"--prometheus=absent/gauges", "--bad-hosts=./gauges", "--dry-run --ranks=1 --baseline=absent",
          "--dry-run --ranks=1 64", "--gpus=1"}) {
        Outcome outcome = check({{}}, std::string("--backend=cpu ") + options);
        EXPECT_EQ(outcome.exit_code, 2) << options;
        EXPECT_EQ(outcome.out, "") << options;
    }
}

#ifdef MOCK_NODE
class MockNodes : public Check
{
protected:
    MockNodes()
    {
        preload = "LD_PRELOAD=\"" MOCK_NODE " $LD_PRELOAD\"";
    }
};

TEST_F(MockNodes, AllPassIfSound)
{
    Outcome outcome = check({{"a", ""}, {"b", ""}, {"a", ""}, {"b", ""}},
                            "--backend=cpu --min-link-gbs=9.9 --max-latency-usec=2.1");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_EQ(result()["check"]["passed"].number(), 2);
    EXPECT_EQ(occurrences(file("result.json"), "\"outcome\": \"done\""), 4);
    EXPECT_TRUE(holds(file("gauges"), "rochpcg_node_link_bytes_per_second{host=\"b\"} 1e+10\n"));
    EXPECT_TRUE(holds(file("gauges"), "rochpcg_node_link_latency_seconds{host=\"b\"} 2e-06\n"));
}

TEST_F(MockNodes, EachFailForTheirOwnDevice)
{
    Outcome outcome = check({{"crashed", "AILMENT=crashes"},
                             {"sound", ""},
                             {"slow", "AILMENT=slow"},
                             {"wrong", "AILMENT=wrong"},
                             {"'<b>,\"\\\n'", "AILMENT=fails"},
                             {"aborted", "AILMENT=aborts_elsewhere"}},
                            "--backend=cpu");
    ASSERT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(failures(), (Causes{{"crashed", "failed_device"},
                                  {"slow", "slow_rank"},
                                  {"wrong", "wrong_result"},
                                  {"<b>,\"\\\n", "failed_device"},
                                  {"aborted", "failed_device"}}))
        << outcome.out;
    EXPECT_TRUE(holds(outcome.out, "crashed (Segmentation fault), in phase timed_sets"));
    Causes findings;
    for (const Json &finding : result()["findings"].items())
        if (finding["hosts"].items().size() == 1)
            findings[finding["hosts"].items()[0].text()] += finding["kind"].text();
    EXPECT_TRUE(holds(findings["slow"], "slow_rank"));
    EXPECT_TRUE(holds(findings["wrong"], "wrong_result"));
    EXPECT_EQ(file("bad"), "crashed,slow,wrong,aborted\n");
    EXPECT_TRUE(holds(file("gauges"), "rochpcg_node_failed{host=\"<b>,\\\"\\\\\\n\"} 1\n"));
    EXPECT_TRUE(holds(file("gauges"), "rochpcg_node_passed{host=\"sound\"} 1\n"));
    EXPECT_EQ(occurrences(read_file(folder.only("*.html")), "<b>,"), 0);
}

TEST_F(MockNodes, OutliveADeviceThatHangsInItsNodesJob)
{
    Outcome outcome = check({{"a", ""}, {"a", "AILMENT=hangs_in_job"}, {"b", ""}, {"b", ""}},
                            "--backend=cpu --stall-limit=3");
    ASSERT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(failures(), (Causes{{"a", "failed_device"}})) << outcome.out;
    EXPECT_TRUE(holds(outcome.out, "fails in its node's job: the device hangs"));
    EXPECT_FALSE(result()["check"].has("cut_short"));
    EXPECT_EQ(result()["nodes"].items().at(1)["rating_gflops"].number(), 100);
}

TEST_F(MockNodes, NameARankThatNoLongerRuns)
{
    Outcome outcome = check({{"a", ""}, {"b", "AILMENT=stops"}}, "--backend=cpu --stall-limit=2");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(file("bad"), "b\n");
    EXPECT_EQ(result()["check"]["cut_short"].text(), "rank 1 on b does not answer");
    EXPECT_EQ(result()["nodes"].items().at(1)["verdict"].text(), "untested");
    EXPECT_EQ(result()["solo"]["devices"].items().at(1)["outcome"].text(), "passed");
}

TEST_F(MockNodes, NameAFirstRankThatIsStuckInItsDriver)
{
    Outcome outcome = check({{"a", "AILMENT=hangs_deaf"}}, "--backend=cpu --stall-limit=1");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(file("bad"), "a\n");
    EXPECT_TRUE(holds(outcome.out, "the device hangs"));
}

TEST_F(MockNodes, OutliveADriverThatIsStuckFromTheStart)
{
    Outcome outcome = check({{"a", "AILMENT=stuck_driver"}}, "--stall-limit=2");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(file("bad"), "a\n");
    EXPECT_TRUE(holds(outcome.out, "the device hangs"));
    EXPECT_FALSE(result()["check"].has("cut_short"));
}

TEST_F(MockNodes, NameARankThatWasKilled)
{
    if (!holds(comm_library(), "Open MPI"))
        GTEST_SKIP() << "this launcher may kill rank 0 without a warning";
    launcher_variables = "OMPI_MCA_odls_base_sigkill_timeout=1 "; // the default, which the tests shorten
    Outcome outcome = check({{"a", ""}, {"b", "AILMENT=is_killed"}}, "--backend=cpu");
    EXPECT_NE(outcome.exit_code, 0);
    EXPECT_EQ(file("bad"), "b\n") << outcome.out << outcome.err;
}

TEST_F(MockNodes, BlameASlowAdapterAndNotItsPartners)
{
    Outcome outcome = check({{"a", ""}, {"b", "SLOW_ADAPTER=1"}, {"c", ""}}, "--backend=cpu");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_EQ(failures(), (Causes{{"b", "slow_link"}})) << outcome.out;
    EXPECT_EQ(result()["check"]["passed"].number(), 2);
    EXPECT_EQ(occurrences(file("result.json"), "\"kind\": \"slow_link\""), 2); // a cause and a finding
}

TEST_F(MockNodes, FailForWhatTheirGpusReport)
{
    if (!std::filesystem::exists(TEST_BIN "/stand-ins/nvml/libnvidia-ml.so.1"))
        GTEST_SKIP() << "needs NVML's header";
    preload += " LD_LIBRARY_PATH=" TEST_BIN "/stand-ins/nvml";
    Outcome outcome = check({{"sound", ""},
                             {"hot", "STAND_IN='core_mhz=600 throttle=thermal'"},
                             {"flipping", "STAND_IN=ecc_uncorrected=2"},
                             {"closed", "ROCHPCG_EMULATOR_DEFECT=no-code"}},
                            "--backend=gpu");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_EQ(failures(),
              (Causes{{"hot", "throttling"}, {"flipping", "ecc_errors"}, {"closed", "failed_device"}}))
        << outcome.out;
}

TEST_F(MockNodes, FailForTheStateOfTheirGpus)
{
    if (!std::filesystem::exists(TEST_BIN "/stand-ins/nvml/libnvidia-ml.so.1"))
        GTEST_SKIP() << "needs NVML's header";
    preload += " LD_LIBRARY_PATH=" TEST_BIN "/stand-ins/nvml";
    Outcome outcome = check({{"h100", "LD_LIBRARY_PATH=" TEST_BIN "/stand-ins/h100"},
                             {"unmapped", "STAND_IN=repair=failed"},
                             {"pending", "STAND_IN=repair=pending"},
                             {"earlier", "STAND_IN=old_uncorrected=1"},
                             {"flooded", "STAND_IN=corrected_rate=17000"},
                             {"narrow", "STAND_IN=pcie_width=8"},
                             {"older", "STAND_IN=pcie_generation=3"},
                             {"mute", "STAND_IN=no_driver=1"},
                             {"lost", "STAND_IN=lost_after=1"}},
                            "--backend=gpu");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_EQ(failures(), (Causes{{"unmapped", "ecc_errors"},
                                  {"pending", "ecc_errors"},
                                  {"earlier", "ecc_errors"},
                                  {"flooded", "ecc_errors"},
                                  {"narrow", "degraded_link"},
                                  {"older", "degraded_link"}}))
        << outcome.out;
    EXPECT_EQ(untested(), (Causes{{"mute", "gpu_state"}, {"lost", "gpu_state"}})) << outcome.out;
    EXPECT_EQ(file("bad"), "unmapped,pending,earlier,flooded,narrow,older\n");
    EXPECT_TRUE(holds(outcome.out, "what a GPU reports of its state"));
}

TEST_F(MockNodes, FailForFewerGpuLinksThanTheirPeersOrTheirPast)
{
    if (!std::filesystem::exists(TEST_BIN "/stand-ins/nvml/libnvidia-ml.so.1"))
        GTEST_SKIP() << "needs NVML's header";
    preload += " LD_LIBRARY_PATH=" TEST_BIN "/stand-ins/nvml";
    check({{"a", "STAND_IN=links=18"}, {"b", "STAND_IN=links=17"}}, "--backend=gpu");
    EXPECT_EQ(failures(), (Causes{{"b", "degraded_link"}}));
    folder.write("past.json", file("result.json"));
    check({{"a", "STAND_IN=links=17"}}, "--backend=gpu --baseline=past.json");
    EXPECT_EQ(failures(), (Causes{{"a", "degraded_link"}}));
}

TEST_F(MockNodes, FailAloneIfTheyHaveLostAGpu)
{
    auto causes_of = [&](int gpus, int ranks, const std::string &options) {
        check(std::vector<Rank>(ranks, {"a", "ROCHPCG_EMULATOR_DEVICES=" + std::to_string(gpus)}),
              "--backend=gpu " + options);
        return failures()["a"];
    };
    EXPECT_EQ(causes_of(1, 2, ""), "missing_device");
    EXPECT_EQ(causes_of(1, 2, "--dev=0,0"), "");
    EXPECT_EQ(causes_of(1, 1, "--gpus=2"), "missing_device");
    EXPECT_EQ(causes_of(2, 2, "--gpus=2"), "");
    folder.write("past.json", file("result.json"));
    EXPECT_EQ(causes_of(1, 1, "--baseline=past.json"), "missing_device");
}

TEST_F(MockNodes, ThatAreSoundHaveTheirGpuLinksMeasured)
{
    Outcome outcome = check({{"a", "AILMENT=fails"}, {"b", ""}, {"c", ""}}, "--backend=gpu");
    EXPECT_EQ(failures(), (Causes{{"a", "failed_device"}})) << outcome.out << outcome.err;
    EXPECT_EQ(result()["check"]["passed"].number(), 2);
    std::map<std::string, int> links;
    for (const Json &link : result()["p2p"].items())
        links[link["buffers"].text() == "host" ? "host" : link["from_host"].text()]++;
    EXPECT_EQ(links, (std::map<std::string, int>{{"host", 6}, {"b", 1}, {"c", 1}}));
}

TEST_F(MockNodes, AreToldApartByTheWholeOfTheirNames)
{
    const std::string stem = "n." + std::string(60, 'a') + "." + std::string(60, 'b') + ".";
    check({{stem + "one", ""}, {stem + "two", "AILMENT=wrong"}}, "--backend=cpu");
    EXPECT_EQ(file("bad"), stem + "two\n");
    EXPECT_EQ(result()["check"]["passed"].number(), 1);
}

TEST_F(MockNodes, OfASoloRunFailAlone)
{
    Outcome outcome = run({{"a", "ROCHPCG_EMULATOR_DEVICES=0"},
                           {"b", "AILMENT=fails"},
                           {"c", "ROCHPCG_EMULATOR_DEFECT=no-code"},
                           {"d", "ROCHPCG_EMULATOR_MEMORY=1000000"}},
                          "16 16 16 --solo --tol=1 --backend=gpu --json=result.json");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    std::map<double, std::string> failures;
    for (const Json &device : result()["solo"]["devices"].items())
        failures[device["rank"].number()] = device["failure"].text();
    EXPECT_EQ(failures, (std::map<double, std::string>{
                            {0, "missing"}, {1, "fault"}, {2, "unopened"}, {3, "unopened"}}));
    EXPECT_TRUE(holds(outcome.out, "though other ranks have enough"));
}

TEST_F(MockNodes, OfAStoppedSoloRunKeepTheirRatings)
{
    Outcome outcome =
        run({{"a", "AILMENT=terminates"}, {"b", ""}}, "16 16 16 --solo --backend=cpu --json=result.json");
    EXPECT_EQ(outcome.exit_code, 128 + 15) << outcome.out << outcome.err;
    EXPECT_EQ(result()["solo"]["cut_short"].text(), "stopped by signal 15");
    for (const Json &device : result()["solo"]["devices"].items())
        EXPECT_EQ(device["rating_gflops"].number(), 100);
    EXPECT_EQ(occurrences(file("result.json"), "\"outcome\": \"unfinished\""), 2);
}
#endif

} // namespace
