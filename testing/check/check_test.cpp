// The health check: verdicts on made-up machines, and runs on mock nodes with planted ailments.
#include "report/holds.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <random>

extern "C" {
#include "check/check.h"
}

namespace
{

// Each host that did not pass, with the kinds of its causes.
using Causes = std::map<std::string, std::string>;

// Sound nodes, with a GPU for each rank.
struct Machine {
    Machine(int hosts, int ranks_per_host)
        : alone(static_cast<size_t>(hosts) * ranks_per_host), links(hosts), host_of_rank(alone.size()),
          bus_gpus(alone.size(), ranks_per_host)
    {
        for (size_t rank = 0; rank < alone.size(); rank++) {
            solo_device &device = alone[rank];
            rank_info &info = device.rank.info;
            int place = static_cast<int>(rank) % ranks_per_host;
            info.rank = static_cast<int>(rank);
            host_of_rank[rank] = info.rank / ranks_per_host;
            (void)snprintf(info.host, sizeof info.host, "n%d", host_of_rank[rank]);
            (void)snprintf(info.pci_address, sizeof info.pci_address, "0000:%02x:00.0", place);
            info.device_index = place;
            info.node_gpus = ranks_per_host;
            info.cores = info.threads = 1;
            info.promised_gbs = 3000;
            device.rank.rows = 1 << 24;
            device.rank.compute_seconds = 40;
            device.rating_gflops = 500;
            device.bandwidth_gbs = 2600;
            device.iterations = device.sets = 50;
        }
        together = alone;
        for (int host = 0; host < hosts; host++) {
            links[host].host = alone[host * alone.size() / hosts].rank.info.host;
            links[host].sent = {0.5, 2, 24};
            links[host].text = "Its links";
        }
    }

    template <class Use>
    void judge(Use use)
    {
        known.rank_count = static_cast<int>(alone.size());
        known.alone = alone.data();
        known.together = together.data();
        known.bus_gpus = bus_gpus.data();
        noise_row level{};
        table parts[] = {{&host_links_schema, static_cast<int>(links.size()), links.data()},
                         {&noise_ranks_schema, static_cast<int>(noisy.size()), noisy.data()},
                         {&noise_schema, has_noise, &level}};
        table *items[] = {parts, parts + 1, parts + 2};
        const tables network = {3, items, 0, nullptr};
        known.tables = &network;
        known.network_findings = &network_findings;
        nodes judged = nodes_of(&known);
        nodes_judge(&judged, &known);
        use(judged);
        nodes_free(&judged);
    }

    Causes causes()
    {
        Causes found;
        judge([&](const nodes &judged) {
            for (const node *one = judged.items; one < judged.items + judged.count; one++) {
                EXPECT_EQ(one->verdict == VERDICT_PASSED, one->cause_count == 0);
                for (int i = 0; i < one->cause_count; i++)
                    found[one->host] += (i > 0 ? " " : "") + std::string(one->causes[i].kind);
            }
        });
        return found;
    }

    std::vector<solo_device> alone, together;
    std::vector<host_links_row> links;
    std::vector<int> host_of_rank, bus_gpus;
    std::vector<interruptions> noisy;
    bool has_noise = true;
    findings network_findings{};
    evidence known = [] {
        evidence fresh{};
        fresh.bandwidth_bytes = 2e9;
        return fresh;
    }();
};

// Devices that differ by 2%, each with 20 sets that differ by 2% again. So do the nodes' jobs.
void scatter_by_two_percent(Machine &machine, std::mt19937_64 &random)
{
    std::normal_distribution<double> scatter(1, 0.02);
    std::array<timed_set, 20> sets{};
    const int count = static_cast<int>(sets.size());
    for (size_t rank = 0; rank < machine.alone.size(); rank++) {
        solo_device &device = machine.alone[rank];
        double speed = scatter(random), seconds = 0;
        for (timed_set &set : sets)
            seconds += set.seconds = 2 / (speed * scatter(random));
        device.rank.compute_seconds = seconds;
        device.rank.compute_slowing = set_slowing(sets.data(), count, SET_COMPUTE_TIME);
        device.rank.slowing_error = set_slowing_error(sets.data(), count, SET_COMPUTE_TIME);
        device.rating_gflops = 500 * 40 / seconds;
        device.rank.relative_error = 0.02 / std::sqrt(count);
        device.bandwidth_gbs = 2600 * speed;
        machine.together[rank].rank.compute_seconds = 40 / scatter(random);
    }
}

// One machine shows that the limits lie where they should. TEST_MACHINES=1000 also counts the false alarms.
TEST(Verdicts, HoldAtScale)
{
    const char *wanted = std::getenv("TEST_MACHINES");
    const int machines = wanted ? std::stoi(wanted) : 1;
    Machine machine(25000, 4);
    std::mt19937_64 random(15);
    int false_alarms = 0;
    for (int trial = 0; trial < machines; trial++) {
        scatter_by_two_percent(machine, random);
        machine.alone[77777].rating_gflops = 0.85 * 500;
        machine.together[400].rank.compute_seconds = 40 / 0.8;
        machine.judge([&](const nodes &judged) {
            std::map<std::string, cause> causes;
            for (const node *one = judged.items; one < judged.items + judged.tally[VERDICT_FAILED]; one++)
                causes[one->host] = one->causes[0];
            ASSERT_STREQ(causes["n100"].kind, "slow_node");
            ASSERT_STREQ(causes["n19444"].kind, "slow_rank");
            false_alarms += judged.tally[VERDICT_PASSED] < 25000 - 2;
            auto chance_below = [](double share, double deviation) {
                return std::erfc((1 - share) / deviation / std::sqrt(2)) / 2;
            };
            double accusations = 25000 * chance_below(causes["n100"].limit / (50 * 50 / 40.0), 0.02) +
                                 100000 * chance_below(causes["n19444"].limit / 500, 0.02 * std::sqrt(1.05));
            EXPECT_LT(accusations, 0.03); // the rest of one in twenty is for throttling, links and noise
        });
    }
    std::printf("A sound node was accused on %d of %d machines.\n", false_alarms, machines);
    EXPECT_LT(false_alarms, machines / 20.0);
}

TEST(Verdicts, FailAMachineThatIsSlowEverywhere)
{
    Machine machine(2, 2);
    EXPECT_EQ(machine.causes(), Causes{});
    for (solo_device &device : machine.alone)
        device.bandwidth_gbs = 1650; // 55% of the promise
    EXPECT_EQ(machine.causes(), Causes{});
    for (solo_device &device : machine.alone)
        device.bandwidth_gbs = 1425; // 95% of half
    EXPECT_EQ(machine.causes(),
              (Causes{{"n0", "slow_memory slow_memory"}, {"n1", "slow_memory slow_memory"}}));
    machine.known.bandwidth_bytes = 1e6; // a sound GPU may well need 10 usec for that, but not 100
    machine.alone[0].bandwidth_gbs = machine.alone[1].bandwidth_gbs = machine.alone[2].bandwidth_gbs = 100;
    machine.alone[3].bandwidth_gbs = 10;
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "slow_memory"}}));
}

TEST(Verdicts, AddUpTheBandwidthOfRanksThatShareAGpu)
{
    Machine machine(1, 2);
    machine.alone[1].rank.info = machine.alone[0].rank.info;
    machine.alone[1].rank.info.rank = 1;
    machine.alone[0].bandwidth_gbs = machine.alone[1].bandwidth_gbs = 1300;
    EXPECT_EQ(machine.causes(), Causes{});
    machine.alone[0].bandwidth_gbs = machine.alone[1].bandwidth_gbs = 700;
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "slow_memory"}}));
}

TEST(Verdicts, KeepToTheGivenLimits)
{
    Machine machine(4, 2);
    machine.alone[1].rating_gflops = 495;
    EXPECT_EQ(machine.causes(), Causes{});
    machine.links[1].verdict = machine.links[2].verdict = LINKS_SLOW; // as the survey judges by the limits
    machine.known.limits = {496, 20, 3, nullptr};
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "slow_rank"}, {"n1", "slow_link"}, {"n2", "slow_link"}}));
}

TEST(Verdicts, GiveOneCauseForOneFault)
{
    Machine machine(4, 2);
    machine.known.limits.least_gflops = 400;
    machine.alone[2].rating_gflops = 250;
    machine.alone[2].bandwidth_gbs = 1300;
    machine.together[2].rank.compute_seconds = 80;
    strcpy(machine.alone[5].failed_check, "matrix");
    strcpy(machine.together[4].failed_check, "matrix");
    metric rating = {};
    rating.name = rating.unit = "";
    std::vector<held_figure> held;
    for (auto [host, rank] : {std::pair{"n1", -1}, {"n1", 2}, {"n3", -1}, {"n3", 7}}) {
        held_figure &figure = held.emplace_back();
        figure.metric = &rating;
        figure.host = figure.device = host;
        figure.rank = rank;
        figure.judgement = judge_limit(&policies[POLICY_PAST_RATING], 250, 500);
    }
    machine.known.held = {static_cast<int>(held.size()), held.data()};
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "slow_rank"}, {"n2", "wrong_result"}, {"n3", "regression"}}));
}

TEST(Verdicts, FailOnlyASlowingThatIsLargeAndLasts)
{
    Machine machine(3, 1);
    machine.alone[0].rank.compute_slowing = 0.14;
    machine.alone[1].rank.compute_slowing = 0.16;
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "throttling"}}));
    machine.known.limits.least_gflops = 501;
    machine.judge([](const nodes &judged) {
        for (int i = 0; i < 3; i++)
            EXPECT_HOLDS(judged.items[i].causes[0].text.text, "rates 500.0 GFLOP/s, under --min-gflops=501.");
    });
    machine.known.limits.least_gflops = 0;
    for (solo_device &device : machine.alone)
        device.rank.compute_seconds = 4;
    EXPECT_EQ(machine.causes(), Causes{});
}

TEST(Verdicts, ExcuseOnlyALagWithinTheUsualDevicesWander)
{
    Machine machine(5, 1);
    machine.alone[0].rating_gflops = 400;
    machine.alone[1].rating_gflops = 250;
    machine.alone[0].rank.relative_error = 0.05;
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "slow_rank"}, {"n1", "slow_rank"}}));
    for (solo_device &device : machine.alone)
        device.rank.relative_error = 0.05;
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "slow_rank"}}));
}

TEST(Verdicts, FindWhatOnlyANodesJobShows)
{
    Machine machine(5, 2);
    machine.together[0].rank.compute_seconds = 80;
    machine.together[2].stray_sets = 1;
    machine.together[4].end = machine.together[5].end = SOLO_CUT_SHORT;
    machine.together[5].trouble[0] = '?';
    machine.together[7].rank.telemetry.ecc_uncorrected = 1;
    EXPECT_EQ(
        machine.causes(),
        (Causes{{"n0", "slow_node"}, {"n1", "wrong_result"}, {"n2", "failed_job"}, {"n3", "ecc_errors"}}));
}

TEST(Verdicts, FailANodeThatHasLostACard)
{
    Machine machine(2, 2);
    machine.alone[2].rank.info.node_gpus = machine.alone[3].rank.info.node_gpus = 1;
    machine.bus_gpus.assign(4, 0);
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "missing_device"}}));

    Machine lone(1, 4);
    for (solo_device &device : lone.alone)
        device.rank.info.node_gpus = 3;
    EXPECT_EQ(lone.causes(), (Causes{{"n0", "missing_device"}}));
    for (int on_bus : {3, 8}) { // all that it has, and a job on a part of the node
        lone.bus_gpus.assign(4, on_bus);
        EXPECT_EQ(lone.causes(), Causes{});
    }
}

TEST(Verdicts, FailOnlyNoiseThatMatters)
{
    Machine machine(3, 1);
    for (const auto &[rank, loss] : {std::pair{0, 0.03}, {2, 0.08}})
        machine.noisy.push_back({rank, "", 1, loss, 1, loss, true, {}, "It is noisy", {}});
    EXPECT_EQ(machine.causes(), (Causes{{"n2", "noisy_rank"}}));
}

TEST(Verdicts, NeverPassANodeThatWasNotJudged)
{
    Machine machine(4, 2);
    machine.alone[1].end = machine.together[3].end = SOLO_CUT_SHORT;
    machine.links[2].verdict = LINKS_UNJUDGED;
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "untested"}, {"n1", "untested"}, {"n2", "untested"}}));
    machine.has_noise = false;
    machine.judge([](const nodes &judged) { EXPECT_EQ(judged.tally[VERDICT_UNTESTED], 4); });

    Machine lone(1, 1); // has neither a job of its own nor links
    lone.together[0].end = SOLO_CUT_SHORT;
    lone.links.clear();
    EXPECT_EQ(lone.causes(), Causes{});
}

TEST(BadHosts, HoldsOnlyFailedHostsWhoseNamesCannotMeanOthers)
{
    const std::vector<std::string> names = {
        "a-1.site", "a,n9",     "b\nn9", "n[1-9]", "c d",
        "ALL",      "-x",       "",      "$(x)",   std::string(HOST_NAME_BYTES - 1, 'n'),
        "z_2",      "untested", "sound"};
    Machine machine(static_cast<int>(names.size()), 1);
    for (size_t i = 0; i < names.size(); i++) {
        (void)snprintf(machine.alone[i].rank.info.host, HOST_NAME_BYTES, "%s", names[i].c_str());
        machine.alone[i].end = names[i] == "sound"      ? SOLO_FINISHED
                               : names[i] == "untested" ? SOLO_CUT_SHORT
                                                        : SOLO_HUNG;
    }
    Folder folder;
    testing::internal::CaptureStderr();
    machine.judge([&](const nodes &judged) {
        message why;
        EXPECT_TRUE(bad_hosts_write(&judged, (folder.path + "/bad").c_str(), &why));
    });
    std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_EQ(read_file(folder.path + "/bad"), "a-1.site,z_2\n");
    EXPECT_EQ(occurrences(warnings, "is left out of --bad-hosts"), 9);
    EXPECT_EQ(occurrences(warnings, "\n"), 9);
}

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
        Causes found;
        for (const Json &node : result()["nodes"].items())
            for (const Json &cause : node["causes"].items())
                if (node["verdict"].text() == "failed")
                    found[node["host"].text()] += cause["kind"].text();
        return found;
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
    for (const char *options : {"--prometheus=absent/gauges", "--bad-hosts=./gauges",
                                "--dry-run --ranks=1 --baseline=absent", "--dry-run --ranks=1 64"}) {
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
