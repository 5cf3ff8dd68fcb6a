// Comparing two results.
#include "diagnosis/made_up_machine.hpp"
#include "diagnosis/stored_result.hpp"

#include <set>

namespace
{

class Compare : public StoredResult
{
protected:
    // The base rates 100 in steady sets.
    Outcome against(const std::string &changes, const std::string &options = "",
                    const std::string &more = "{}")
    {
        auto merging = [](const std::string &text) {
            return [text](json_t *root) {
                json_t *changed = json_loads(text.c_str(), 0, nullptr);
                EXPECT_EQ(json_object_update_recursive(root, changed), 0) << text;
                json_decref(changed);
            };
        };
        const char *steady = R"({"hpcg": {"rating_gflops": 100, "set_seconds": [1, 1, 1, 1]}})";
        make("base.json", steady, merging(more));
        make("new.json", steady, merging(changes));
        return rochpcg("compare base.json new.json " + options);
    }

    static std::string rated(const std::string &gflops)
    {
        return R"({"hpcg": {"rating_gflops": )" + gflops + "}}";
    }
};

TEST_F(Compare, FailsOnlyOnAFallPastTheThreshold)
{
    EXPECT_EQ(against("{}", "--threshold=0").exit_code, 0);
    EXPECT_EQ(against(rated("95")).exit_code, 0);
    EXPECT_EQ(against(rated("200")).exit_code, 0);
    EXPECT_EQ(against(rated("97"), "--threshold=2").exit_code, 1);
    EXPECT_EQ(against(rated("91"), "--threshold 10%").exit_code, 0);
    EXPECT_EQ(against(rated("null")).exit_code, 1);
    EXPECT_EQ(against("{}", "--threshold=-1").exit_code, 2);
    Outcome slower = against(rated("94"));
    EXPECT_EQ(slower.exit_code, 1);
    EXPECT_TRUE(holds(slower.out, "100.0       94.00    -6.0%     0.0%  REGRESSION"));
}

TEST_F(Compare, AllowsForTheSpreadOfTheSets)
{
    // Two standard errors are 11.5%.
    const std::string scattered = R"({"hpcg": {"set_seconds": [0.9, 1.1, 0.9, 1.1]}})";
    Outcome within = against(rated("90"), "", scattered);
    EXPECT_EQ(within.exit_code, 0);
    EXPECT_TRUE(holds(within.out, "11.5%  within the spread"));
    EXPECT_EQ(against(rated("88"), "", scattered).exit_code, 1);
    EXPECT_EQ(against(R"({"hpcg": {"rating_gflops": 50, "set_seconds": [1, 1, 5, 1]}})").exit_code, 1);
}

TEST_F(Compare, FailsOnANewInvalidResultHoweverFast)
{
    Outcome invalid = against(R"({"hpcg": {"rating_gflops": 200, "valid": false}})");
    EXPECT_EQ(invalid.exit_code, 1);
    EXPECT_TRUE(holds(invalid.out, "the new result is INVALID"));
    EXPECT_EQ(against(R"({"findings": [{"kind": "corrupted_payload"}]})").exit_code, 1);
    const std::string unvalidated = R"({"plan": {"tolerance": 0.1}, "hpcg": {"valid": false}})";
    EXPECT_EQ(against(unvalidated, "", unvalidated).exit_code, 0);
}

TEST_F(Compare, SaysWhyRunsAreNotComparable)
{
    const std::pair<const char *, const char *> cases[] = {
        {R"({"plan": {"rules": "strict"}})", R"(rule set: "strict" against "vendor")"},
        {R"({"plan": {"local": [8, 8, 8]}})", "local size: [8, 8, 8] against"},
        {R"({"plan": {"pz": 1}})", "--pz: 1 against none"},
        {R"({"ranks": []})", "ranks: 0 against"},
        {R"({"hpcg": {"valid": false}})", "the base result is INVALID"},
    };
    for (const auto &[base, reason] : cases) {
        Outcome outcome = against(rated("50"), "", base);
        EXPECT_EQ(outcome.exit_code, 2) << base;
        EXPECT_TRUE(holds(outcome.out, reason));
        EXPECT_TRUE(holds(outcome.out, "Verdict: not comparable"));
        EXPECT_FALSE(holds(outcome.out, "REGRESSION"));
    }
}

TEST_F(Compare, TakesANumberForItsValueHoweverItIsSpelled)
{
    Outcome outcome = against(R"({"plan": {"local": [8.0, 8.0, 8.0], "runtime": 60},
                                  "findings": [{"kind": "slow_rank", "ranks": [1.0]}]})",
                              "",
                              R"({"plan": {"local": [8, 8, 8], "runtime": 60.0},
                                  "findings": [{"kind": "slow_rank", "ranks": [1]}]})");
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_FALSE(holds(outcome.out, "Differences"));
    EXPECT_FALSE(holds(outcome.out, "Findings"));
}

TEST_F(Compare, ShowsANewFindingAfterManyOldOnes)
{
    std::string old = R"({"findings": [)";
    for (int i = 0; i < 60; i++)
        old += R"({"kind": "slow_link", "ranks": [0, 1], "text": "Old."},)";
    Outcome outcome = against(old + R"({"kind": "noisy_rank", "ranks": [2], "text": "New."}]})", "",
                              old + R"({"kind": "noisy_rank", "ranks": [3], "text": "Gone."}]})");
    EXPECT_TRUE(holds(outcome.out, "only the new run has\n  - New.\n\nVerdict"));
}

TEST_F(Compare, ListsWhatMayExplainAChangeAsPlainText)
{
    Outcome outcome = against(R"({"provenance": {"driver": "7.1"},
                                  "findings": [{"kind": "slow_rank", "ranks": [1], "text": "Slow\u001b[2J\n\u009b\u00b5."}]})");
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(holds(outcome.out, R"(GPU driver: "none" against "7.1")"));
    EXPECT_TRUE(holds(outcome.out, "only the new run has\n  - Slow?[2J??\u00b5.\n"));
}

// The stored sample is from a version that had only MPI.
TEST_F(Compare, NamesAnotherTransportAndStillJudges)
{
    Outcome outcome = against(R"({"hpcg": {"rating_gflops": 80, "transport": "nccl"}})");
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(holds(outcome.out, R"(transport: "mpi" against "nccl")"));
    EXPECT_FALSE(holds(against(R"({"hpcg": {"transport": "mpi"}})").out, "transport"));
}

TEST_F(Compare, JudgesTheNetworkWhereBothMeasuredTheSame)
{
    auto link = [](const std::string &usec, const std::string &rate, const std::string &bytes) {
        return R"({"latency": [{"from": 0, "to": 1, "one_way_usec": )" + usec +
               R"(}], "p2p": [{"from": 0, "to": 1, "bytes": )" + bytes + R"(, "rate_GBps": {"mean": )" +
               rate + "}}]}";
    };
    std::string base = link("1", "10", "64");
    EXPECT_EQ(against(link("1.2", "9", "64"), "", base).exit_code, 0);
    EXPECT_EQ(against(link("1.2", "10", "64"), "--net-threshold=10", base).exit_code, 1);
    EXPECT_EQ(against(link("2", "10", "64"), "", base).exit_code, 1);
    EXPECT_EQ(against(link("1", "5", "64"), "", base).exit_code, 1);
    EXPECT_EQ(against(link("0.5", "20", "64"), "", base).exit_code, 0);
    Outcome other_size = against(link("1", "5", "32"), "", base);
    EXPECT_EQ(other_size.exit_code, 0);
    EXPECT_TRUE(holds(other_size.out, "Link rate, host: not compared"));
    EXPECT_EQ(against(link("1", "1", R"(16, "planned_bytes": 64)"), "", base).exit_code, 1)
        << "a slow link shrinks its message";
    EXPECT_EQ(against(link("1", "1", "4194304, \"planned_bytes\": 4194304"), "",
                      link("1", "10", "8388608, \"planned_bytes\": 8388608"))
                  .exit_code,
              1)
        << "half the message does not explain a tenth of the rate";
    EXPECT_TRUE(holds(against("{}", "", base).out, "only one run has it"));
}

TEST_F(Compare, FailsOnEveryNewFindingOfAFault)
{
    auto finding = [](const std::string &kind) {
        return R"({"findings": [{"kind": ")" + kind + R"(", "ranks": [], "text": "Seen."}]})";
    };
    for (const char *kind :
         {"slow_link", "network_unfinished", "slow_rank", "throttling", "noisy_rank", "noisy_machine",
          "ecc_errors", "residuals_differ", "schedule_dropped", "of_a_later_version"}) {
        Outcome outcome = against(finding(kind));
        EXPECT_EQ(outcome.exit_code, 1) << kind;
        EXPECT_TRUE(
            holds(outcome.out, std::string("REGRESSION: the new run has a new finding of the kind ") + kind));
    }
    EXPECT_EQ(against(finding("slow_link"), "", finding("slow_link")).exit_code, 0);
    EXPECT_EQ(against("{}", "", finding("slow_link")).exit_code, 0);
    for (const char *kind : {"setup_cost", "shared_cores", "shared_device"})
        EXPECT_EQ(against(finding(kind)).exit_code, 0) << kind;
    EXPECT_EQ(against(R"({"findings": [{"kind": "slow_rank", "severity": "doubt"}]})").exit_code, 0);
    EXPECT_EQ(against(R"({"findings": [{"kind": "setup_cost", "severity": "fault"}]})").exit_code, 1);
    EXPECT_EQ(against(finding("untested_links")).exit_code, 0) << "a large job never covers all pairs";
    EXPECT_EQ(against(R"({"findings": [{"kind": "untested_links", "hosts": ["vm"]}]})").exit_code, 1);
}

TEST_F(Compare, HelpHasItsOwnExitCodes)
{
    std::string help = rochpcg("compare --help").out;
    EXPECT_TRUE(
        holds(help, "0 no regression, 1 a regression, a new fault or a failed run, 2 not comparable"));
    EXPECT_TRUE(holds(help, "--json"));
    EXPECT_FALSE(holds(help, "128"));
}

TEST_F(Compare, WritesItsJsonButNeverOverAResult)
{
    EXPECT_EQ(against(rated("80"), "--json=c.json").exit_code, 1);
    Json comparison = Json::load(folder.only("c.json"))["comparison"];
    EXPECT_EQ(comparison["verdict"].text(), "regression");
    EXPECT_NEAR(comparison["figures"].items().at(0)["change"].number(), -0.2, 1e-12);
    EXPECT_TRUE(
        holds(rochpcg("compare base.json c.json").err, "is not a result, but what rochpcg compare wrote"));

    EXPECT_EQ(rochpcg("compare base.json new.json --json=/dev/stdout >piped.json").exit_code, 1);
    EXPECT_EQ(Json::load(folder.only("piped.json"))["findings"].items().size(), 1U);
    EXPECT_EQ(rochpcg("compare base.json new.json --json=base.json").exit_code, 2);
    EXPECT_TRUE(Json::load(folder.only("base.json")).has("hpcg"));
    EXPECT_EQ(rochpcg("compare base.json new.json --json=absent/c.json").exit_code, 2);
}

class CompareMachines : public StoredResult
{
protected:
    using Hosts = std::set<std::string>;

    int compare(const Tree &base, const Tree &newer)
    {
        store("base.json", base.get());
        store("new.json", newer.get());
        Outcome outcome = rochpcg("compare base.json new.json --json=c.json");
        out = outcome.out + outcome.err;
        return outcome.exit_code;
    }

    Hosts accused() const
    {
        Hosts hosts;
        for (const Json &finding : Json::load(folder.only("c.json"))["findings"].items())
            for (const Json &host : finding["hosts"].items())
                hosts.insert(host.text());
        return hosts;
    }

    static Tree net(const MadeUpMachine &machine, const std::string &sections)
    {
        return with(machine.begin(0), sections);
    }

    static Tree rated(MadeUpMachine machine, const std::vector<double> &gflops)
    {
        for (size_t rank = 0; rank < gflops.size(); rank++)
            machine.devices[rank].gflops = gflops[rank];
        return machine.solo(0);
    }

    std::string out;
};

TEST_F(CompareMachines, JudgesEachDeviceAndNotTheMedianOrMinimum)
{
    const std::vector<double> base = {400, 500, 500, 500, 500, 500, 500, 500},
                              slower = {500, 500, 500, 500, 500, 405, 405, 405};
    MadeUpMachine machine(8, 1), elsewhere(8, 1, "m");
    EXPECT_EQ(compare(rated(machine, base), rated(machine, slower)), 1) << out;
    EXPECT_EQ(accused(), Hosts({"n5", "n6", "n7"}));
    EXPECT_EQ(compare(rated(machine, base), rated(machine, {500, 400})), 1)
        << "the same ratings, but of other devices";
    EXPECT_EQ(accused(), Hosts({"n1"}));
    EXPECT_EQ(compare(rated(machine, base), rated(machine, {400, 500, 0})), 1) << out;
    EXPECT_EQ(accused(), Hosts({"n2"}));

    EXPECT_EQ(compare(rated(machine, base), rated(elsewhere, slower)), 1) << out;
    EXPECT_EQ(accused(), Hosts({"m6", "m7"}));
    EXPECT_EQ(compare(rated(machine, base), rated(elsewhere, {500, 400})), 0) << out;
    EXPECT_TRUE(holds(out, R"(host, first at rank 0: "n0" against "m0")"));

    MadeUpMachine processors(1, 8);
    for (MadeUpMachine::Device &device : processors.devices)
        device.address = device.uuid = "";
    EXPECT_EQ(compare(rated(processors, base), rated(processors, slower)), 1) << out;
}

TEST_F(CompareMachines, KnowsADeviceByItsUuidOrElseItsPlace)
{
    MadeUpMachine base(2, 2);
    base.devices[0].gflops = 300;
    MadeUpMachine moved = base;
    std::swap(moved.devices[0].host, moved.devices[3].host);
    std::swap(moved.devices[0].address, moved.devices[3].address);
    EXPECT_EQ(compare(base.solo(0), moved.solo(1)), 0) << out;

    MadeUpMachine renumbered = base;
    std::reverse(renumbered.devices.begin(), renumbered.devices.end());
    for (MadeUpMachine::Device &device : base.devices)
        device.uuid = "";
    EXPECT_EQ(compare(base.solo(0), renumbered.solo(1)), 0) << out;

    MadeUpMachine repaired = renumbered;
    repaired.devices[0].uuid = "GPU-spare";
    repaired.devices[0].gflops = 440;
    EXPECT_EQ(compare(renumbered.solo(0), repaired.solo(1)), 1) << out;
    EXPECT_TRUE(holds(out, "1 card replaced, first on n1"));
}

TEST_F(CompareMachines, ComparesEveryKindWithADrainedNode)
{
    for (auto kind : {&MadeUpMachine::solo, &MadeUpMachine::check, &MadeUpMachine::run}) {
        MadeUpMachine whole(3, 4), drained = whole;
        drained.drain("n0");
        EXPECT_EQ(compare((whole.*kind)(0), (drained.*kind)(1)), 0) << out;
        EXPECT_TRUE(holds(out, "1 host only in the base, first n0"));
        EXPECT_EQ(compare((drained.*kind)(0), (whole.*kind)(1)), 0) << out;
        drained.devices[5].gflops = 420;
        EXPECT_EQ(compare((whole.*kind)(0), (drained.*kind)(1)), 1) << out;
    }
    EXPECT_EQ(compare(MadeUpMachine(16, 4).run(0), MadeUpMachine(2, 4).run(1)), 2) << out;
    EXPECT_EQ(compare(MadeUpMachine(4, 4).run(0), MadeUpMachine(4, 3).run(1)), 2) << out;
}

TEST_F(CompareMachines, DoesNotTakeALostGpuForADrainedNode)
{
    auto showing = [](int ranks, int gpus) {
        Tree result = MadeUpMachine(1, ranks).solo(0);
        for (int rank = 0; rank < ranks; rank++)
            json_object_set_new(json_array_get(json_object_get(result.get(), "ranks"), rank), "node_gpus",
                                json_integer(gpus));
        return result;
    };
    EXPECT_EQ(compare(showing(8, 8), showing(7, 8)), 0) << out;
    EXPECT_EQ(compare(showing(8, 8), showing(7, 7)), 2) << out;
    EXPECT_TRUE(holds(out, "GPUs on n0: 8 against 7"));
}

TEST_F(CompareMachines, KnowsAFindingAgainByItsDevice)
{
    MadeUpMachine base(4, 2), drained = base;
    drained.drain("n0");
    base.findings = R"([{"kind": "slow_link", "ranks": [2, 4], "factor": 4}])";
    drained.findings = R"([{"kind": "slow_link", "ranks": [0, 2], "factor": 5}])";
    EXPECT_EQ(compare(base.solo(0), drained.solo(1)), 0) << out;
    drained.findings = base.findings;
    EXPECT_EQ(compare(base.solo(0), drained.solo(1)), 1) << out;
    EXPECT_EQ(accused(), Hosts({"n2", "n3"}));
    drained.findings = R"([{"kind": "slow_link", "ranks": [0, 2], "factor": 100}])";
    EXPECT_EQ(compare(base.solo(0), drained.solo(1)), 1) << "the same link, but far worse";
}

TEST_F(CompareMachines, FindsOneSlowDeviceAmongManyThatScatter)
{
    MadeUpMachine machine(128, 8);
    machine.scatter = 0.02;
    Tree base = machine.solo(0);
    EXPECT_EQ(compare(base, machine.solo(1)), 0) << out;
    machine.devices[700].gflops *= 0.8;
    EXPECT_EQ(compare(base, machine.solo(2)), 1) << out;
    EXPECT_EQ(accused(), Hosts({"n87"}));
}

TEST_F(CompareMachines, NamesTheNodeOfEachLossInACheck)
{
    const MadeUpMachine::Node losses[] = {{10, 2},
                                          {20, 4},
                                          {20, 2, 0.1},
                                          {20, 2, 0.001, 0.7},
                                          {20, 2, 0.001, 0.9, "failed"},
                                          {20, 2, 0.001, 0.9, "untested"}};
    MadeUpMachine sound(4, 2);
    for (const MadeUpMachine::Node &loss : losses) {
        MadeUpMachine worse = sound;
        worse.nodes["n2"] = loss;
        EXPECT_EQ(compare(sound.check(0), worse.check(1)), 1) << out;
        EXPECT_EQ(accused(), Hosts({"n2"})) << out;
        EXPECT_EQ(compare(worse.check(0), sound.check(1)), 0) << out;
    }
    EXPECT_EQ(compare(sound.check(0), sound.solo(1)), 2);
    EXPECT_TRUE(holds(out, "a check against a --solo run"));
}

// As a job of more than 256 ranks stores its links.
std::string classes(double usec_between, double gibs_between, int bytes = 1 << 20)
{
    return R"({"p2p": [{"planned_bytes": )" + std::to_string(bytes) + R"(}], "link_classes": [
        {"class": "within a node", "typical": {"one_way_usec": 0.5, "rate_GBps": 100}},
        {"class": "between nodes", "typical": {"one_way_usec": )" +
           std::to_string(usec_between) + R"(, "rate_GBps": )" + std::to_string(gibs_between) + "}}]}";
}

TEST_F(CompareMachines, JudgesEachClassOfLinksByItself)
{
    MadeUpMachine large(64, 8), drained = large;
    drained.drain("n7");
    Tree base = net(large, classes(2, 20));
    EXPECT_EQ(compare(base, net(drained, classes(2.2, 18))), 0) << out;
    for (const std::string &worse : {classes(2000, 20), classes(2, 0.02), classes(3, 20), classes(2, 12)})
        EXPECT_EQ(compare(base, net(drained, worse)), 1) << out;
    EXPECT_EQ(compare(base, net(large, classes(2, 12, 1 << 19))), 0)
        << "half the message explains half the rate";
    EXPECT_EQ(compare(base, net(large, classes(2, 2, 1 << 19))), 1) << out;
}

// Every ordered pair of ranks.
std::string links(int ranks, const std::function<double(int, int)> &usec)
{
    std::string rows;
    for (int from = 0; from < ranks; from++)
        for (int to = 0; to < ranks; to++)
            if (from != to)
                rows += std::string(rows.empty() ? "" : ",") + R"({"from": )" + std::to_string(from) +
                        R"(, "to": )" + std::to_string(to) + R"(, "one_way_usec": )" +
                        std::to_string(usec(from, to)) + "}";
    return R"({"latency": [)" + rows + "]}";
}

TEST_F(CompareMachines, LetsNoSpreadHideAFewLinks)
{
    MadeUpMachine two(2, 1), eight(2, 4);
    auto sound = [](int, int) { return 1; };
    EXPECT_EQ(
        compare(net(two, links(2, sound)), net(two, links(2, [](int from, int) { return from ? 1000 : 1; }))),
        1)
        << out;
    EXPECT_EQ(compare(net(two, links(2, sound)),
                      net(two, links(2, [](int from, int) { return from ? 1000 : 500; }))),
              1)
        << out;
    Tree base = net(eight, links(8, sound));
    EXPECT_EQ(
        compare(base, net(eight, links(8, [](int from, int to) { return from / 4 == to / 4 ? 2 : 1; }))), 1)
        << out;
    EXPECT_EQ(
        compare(base, net(eight, links(8, [](int from, int to) { return from == 6 && to == 1 ? 20 : 1; }))),
        1)
        << out;
    EXPECT_TRUE(holds(out, "between nodes, worst row: rank 6 to 1"));
    size_t line = out.find("\n  Link latency, host, 56 rows (usec) ");
    ASSERT_NE(line, std::string::npos) << "the line of release 1.0.0\n" << out;
    EXPECT_TRUE(holds(out.substr(line, out.find('\n', line + 1) - line), "REGRESSION"));
    EXPECT_EQ(
        compare(base, net(eight, links(8, [](int from, int to) { return 0.9 + 0.03 * ((from + to) % 8); }))),
        0)
        << out;
}

TEST_F(CompareMachines, TakesOneSlowSizeForAStallButNotTwo)
{
    auto curve = [](int slow_sizes) {
        std::string rows;
        for (int size = 0; size < 7; size++)
            rows += std::string(size ? "," : "") + R"({"bytes": )" + std::to_string(1 << size) +
                    R"(, "one_way_usec": )" + (size < slow_sizes ? "700}" : "1}");
        return net(MadeUpMachine(1, 2), R"({"sweep": [)" + rows + "]}");
    };
    EXPECT_EQ(compare(curve(0), curve(1)), 0) << out;
    EXPECT_EQ(compare(curve(0), curve(2)), 1) << out;
}

TEST_F(CompareMachines, JudgesEachCollectiveAndItsLargeMessages)
{
    MadeUpMachine whole(4, 2), drained = whole;
    drained.drain("n1");
    Tree base = net(whole, collectives(8));
    EXPECT_EQ(compare(base, net(whole, collectives(8, 1.2))), 0) << out;
    EXPECT_EQ(compare(base, net(whole, collectives(8, 1.5))), 1) << out;
    EXPECT_EQ(compare(base, net(whole, collectives(8, 1.5, 65536))), 1) << out;
    EXPECT_TRUE(holds(read_file(folder.only("c.json")), "mpi allgather, over 64 KiB, 4 rows (usec): "));
    EXPECT_EQ(compare(base, net(whole, collectives(8, 10, 1 << 20))), 1) << out;
    EXPECT_EQ(compare(base, net(drained, collectives(6, 1.5))), 0) << out;
    EXPECT_EQ(compare(base, net(drained, collectives(6, 3))), 1) << out;
    EXPECT_EQ(compare(base, net(drained, collectives(6, 3, 65536))), 1) << out;
}

// One stall makes a mean, but no median.
TEST_F(CompareMachines, JudgesTheNetworkByMedians)
{
    auto timed = [](double mean, double median) {
        const std::string times =
            R"("time_usec": )" + std::to_string(mean) + R"(, "time_usec_median": )" + std::to_string(median);
        return std::vector<std::string>{
            R"({"p2p": [{"from": 0, "to": 1, "bytes": 64, "rate_GBps": {"mean": )" +
                std::to_string(10 / mean) + R"(, "median": )" + std::to_string(10 / median) + "}}]}",
            R"({"halo": [{"name": "a", )" + times + "}]}", R"({"rma": [{"name": "a", )" + times + "}]}",
            R"({"collectives": [{"name": "a", )" + times + "}]}"};
    };
    MadeUpMachine machine(1, 2);
    for (size_t table = 0; table < 4; table++) {
        Tree base = net(machine, timed(1, 1)[table]);
        EXPECT_EQ(compare(base, net(machine, timed(9, 1)[table])), 0) << out;
        EXPECT_EQ(compare(base, net(machine, timed(1, 2)[table])), 1) << out;
    }
}

TEST_F(CompareMachines, AgreesWithAHistoryOfTheSameTwoOnEachBandOfACurve)
{
    MadeUpMachine machine(2, 2);
    for (double factor : {1.2, 1.5})
        for (int from_bytes : {0, 2048, 1 << 16, 1 << 17, 1 << 19, 1 << 21}) {
            int exit_code = compare(net(machine, collectives(4, 1, 0, 1 << 23)),
                                    with(machine.begin(1), collectives(4, factor, from_bytes, 1 << 23)));
            EXPECT_EQ(exit_code, factor > 1.25) << out;
            EXPECT_EQ(rochpcg("history base.json new.json --json=h.json").exit_code, exit_code);
            std::vector<Json> figures = Json::load(folder.only("c.json"))["comparison"]["figures"].items();
            std::vector<Json> trends = Json::load(folder.only("h.json"))["history"]["trends"].items();
            ASSERT_EQ(figures.size(), trends.size());
            for (size_t i = 0; i < trends.size(); i++) {
                std::vector<double> values = trends[i]["values"].numbers();
                EXPECT_EQ(figures[i]["name"].text().rfind(trends[i]["name"].text() + ", ", 0), 0U);
                EXPECT_EQ(figures[i]["judgement"].text(), trends[i]["judgement"].text())
                    << figures[i]["name"].text();
                EXPECT_NEAR(figures[i]["change"].number(), values.at(1) / values.at(0) - 1, 1e-6);
            }
        }
}

TEST_F(CompareMachines, KnowsAHostWithAndWithoutItsDomain)
{
    MadeUpMachine base(2, 2);
    base.devices[0].gflops = 300;
    base.findings = R"([{"kind": "noisy_rank", "hosts": ["n1"]}])";
    for (MadeUpMachine::Device &device : base.devices)
        device.uuid = "";
    MadeUpMachine renamed = base;
    renamed.rename("n1", "n1.example.org");
    renamed.findings = R"([{"kind": "noisy_rank", "hosts": ["n1.example.org"]}])";
    EXPECT_EQ(compare(base.check(0), renamed.check(1)), 0) << out;
    EXPECT_FALSE(holds(out, "Differences"));
    renamed.devices[3].gflops = 300;
    EXPECT_EQ(compare(base.check(0), renamed.check(1)), 1) << out;
    EXPECT_EQ(accused(), Hosts({"n1.example.org"}));
}

TEST_F(CompareMachines, JudgesNoiseAndPassesNothingUnjudged)
{
    auto noise = [](const std::string &lost, const std::string &median, const std::string &p99) {
        return R"({"noise": {"typical_lost_fraction": )" + lost + R"(, "ring": {"median_usec": )" + median +
               R"(, "p99_usec": )" + p99 + "}}}";
    };
    MadeUpMachine machine(1, 2);
    Tree base = net(machine, noise("0.001", "2", "5"));
    EXPECT_EQ(compare(base, net(machine, noise("0.003", "2.2", "9"))), 0) << out;
    for (const std::string &worse :
         {noise("0.03", "2", "5"), noise("0.001", "4", "5"), noise("0.001", "2", "500")})
        EXPECT_EQ(compare(base, net(machine, worse)), 1) << out;
    EXPECT_EQ(compare(base, net(machine, collectives(2))), 2);
    EXPECT_TRUE(holds(out, "they have no measurement in common"));
}

} // namespace
