// Many results over time: the history command, and the baseline of a check.
#include "diagnosis/made_up_machine.hpp"
#include "diagnosis/stored_result.hpp"

extern "C" {
#include "judge/baseline.h"
#include "judge/history.h"
#include "results/stored.h"
#include "results/upgrade.h"
}

namespace
{

using Hosts = std::vector<std::string>;
using Kind = Tree (MadeUpMachine::*)(double);

class History : public StoredResult
{
protected:
    // `before` sets the machine up for each day. The names of the files fall as their dates rise.
    void live(MadeUpMachine machine, Kind kind, int days,
              const std::function<void(MadeUpMachine &, int)> &before)
    {
        folder.run("mkdir -p results");
        machine.scatter = 0.01;
        for (int day = 0; day < days; day++) {
            before(machine, day);
            store("results/" + std::to_string(999 - day) + ".json", (machine.*kind)(day).get());
        }
    }

    int history(const std::string &arguments = "results")
    {
        Outcome outcome = rochpcg("history --json=h.json " + arguments);
        out = outcome.out;
        err = outcome.err;
        return outcome.exit_code;
    }

    Json json() const
    {
        return Json::load(folder.only("h.json"));
    }

    void expect_only(const std::string &kind, const Hosts &hosts,
                     const std::vector<std::string> &phrases) const
    {
        std::vector<Json> findings = json()["findings"].items();
        ASSERT_EQ(findings.size(), 1U) << out;
        EXPECT_EQ(findings[0]["kind"].text(), kind) << out;
        Hosts named;
        for (const Json &host : findings[0]["hosts"].items())
            named.push_back(host.text());
        std::sort(named.begin(), named.end());
        EXPECT_EQ(named, hosts) << out;
        for (const std::string &phrase : phrases)
            EXPECT_TRUE(holds(findings[0]["text"].text(), phrase));
    }

    std::string out, err;
};

TEST_F(History, ReadsTheReleasedResultsOfEveryKind)
{
    EXPECT_EQ(history(TEST_DATA "/result-*.json"), 0) << err;
    EXPECT_EQ(err, "");
    EXPECT_TRUE(holds(out, "1 run, 1 solo, 1 net"));
    std::map<std::string, double> firsts;
    for (const Json &trend : json()["history"]["trends"].items())
        firsts[trend["name"].text()] = trend["values"].numbers().at(0);
    EXPECT_DOUBLE_EQ(firsts["HPCG rating"], Json::load(sample)["hpcg"]["rating_gflops"].number());
    EXPECT_DOUBLE_EQ(firsts["Device rating"], 0.8672352479365308);
    EXPECT_NEAR(firsts["Typical link rate, host, within a node"], 16.6398, 1e-4);
    EXPECT_TRUE(holds(read_file(folder.only("rochpcg_history.html")), "\"Device rating\""));

    make("slow.json", R"({"hpcg": {"rating_gflops": 0.01, "transport": "nccl"},
                          "provenance": {"date": "2027-01-05T02:00:00Z"}})");
    EXPECT_EQ(history("slow.json " + sample), 1);
    EXPECT_TRUE(holds(out, "HPCG rating fell by"));
    EXPECT_TRUE(holds(out, "Changed then: transport from mpi to nccl."));
    make("slow.json", R"({"hpcg": {"rating_gflops": 0}, "provenance": {"date": "2027-01-05T02:00:00Z"}})");
    EXPECT_EQ(history("slow.json " + sample), 1);
}

TEST_F(History, AccusesNobodyWhenNodesAreDrainedAndRanksRenumbered)
{
    for (Kind kind : {&MadeUpMachine::check, &MadeUpMachine::run}) {
        MadeUpMachine whole(6, 4);
        for (size_t i = 0; i < whole.devices.size(); i++)
            whole.devices[i].gflops = i % 4 == 0 ? 350 : 400 + 10 * double(i);
        live(whole, kind, 20, [&](MadeUpMachine &machine, int day) {
            machine.devices = whole.devices;
            machine.drain("n" + std::to_string(day % 7));
            std::rotate(machine.devices.begin(), machine.devices.begin() + day, machine.devices.end());
            for (MadeUpMachine::Device &device : machine.devices)
                device.uuid = day < 10 ? "" : device.uuid;
        });
        EXPECT_EQ(history(), 0);
        EXPECT_EQ(json()["findings"].items().size(), 0U) << out;
        EXPECT_TRUE(holds(out, "the median of 24 devices"));
        EXPECT_TRUE(holds(out, "Verdict: the newest result is no worse than its past"));
    }
}

TEST_F(History, DatesAStepOfTheMachineAndSaysWhatChangedThen)
{
    for (Kind kind : {&MadeUpMachine::check, &MadeUpMachine::run}) {
        live({4, 4}, kind, 20, [](MadeUpMachine &machine, int day) {
            machine.commit = day < 5 ? "aaaaaaa" : "bbbbbbb";
            machine.driver = day < 12 ? "550.1" : "560.2";
            machine.mpi = day < 12 ? "MPICH 4.1" : "MPICH 4.2";
            for (MadeUpMachine::Device &device : machine.devices)
                device.gflops = day < 12 ? 500 : 450;
        });
        EXPECT_EQ(history(), 1);
        expect_only("step", {},
                    {"The machine: ", "% on 2026-01-13",
                     "Changed then: GPU driver from 550.1 to 560.2; MPI from MPICH 4.1 to MPICH 4.2."});
        EXPECT_EQ(history("results --since=2026-01-13"), 0);
        EXPECT_EQ(history("results --threshold=15"), 0);
    }
}

TEST_F(History, NamesASlowerReplacementCard)
{
    live({4, 4}, &MadeUpMachine::check, 20, [](MadeUpMachine &machine, int day) {
        if (day == 14)
            machine.devices[9] = {"n2", machine.devices[9].address, "GPU-spare", 425};
    });
    EXPECT_EQ(history(), 1);
    expect_only("step", {"n2"},
                {"n2, GPU 0000:01:00.0 GPU-spare: Device rating fell", "on 2026-01-15",
                 "card on n2 from GPU 0000:01:00.0 GPU-n2-1 to"});
}

TEST_F(History, FollowsASlowCardToAnotherNode)
{
    MadeUpMachine machine(4, 4);
    machine.devices[0].gflops = 400;
    live(machine, &MadeUpMachine::solo, 12, [](MadeUpMachine &now, int day) {
        if (day == 6) {
            std::swap(now.devices[0].host, now.devices[12].host);
        }
    });
    EXPECT_EQ(history(), 0);
    EXPECT_EQ(json()["findings"].items().size(), 0U) << out;
}

TEST_F(History, FindsADriftThatNoTwoNightsShow)
{
    live({4, 4}, &MadeUpMachine::solo, 60, [](MadeUpMachine &machine, int day) {
        machine.devices[5].gflops = 500 - 1.5 * std::max(0, day - 20);
    });
    EXPECT_EQ(history(), 1);
    expect_only("drift", {"n1"}, {"Device rating drifted down"});
    EXPECT_NEAR(json()["findings"].items().at(0)["result"].number(), 21, 6);
    EXPECT_EQ(rochpcg("compare results/941.json results/940.json").exit_code, 0);
}

TEST_F(History, DoesNotTakeASteadyFallForScatter)
{
    for (int days : {3, 5}) {
        live({2, 1}, &MadeUpMachine::solo, days, [&](MadeUpMachine &machine, int day) {
            machine.scatter = 0.002;
            machine.devices[1].gflops = 500 - 80.0 * day / (days - 1);
        });
        EXPECT_EQ(history(), 1) << out;
        EXPECT_EQ(json()["findings"].items().at(0)["hosts"].items().at(0).text(), "n1");
    }
}

// Release 1.0.0 has no host_links, and above 256 ranks only the classes tell of its links.
TEST_F(History, HoldsTheLinksOfALargeJobAgainstAReleasedResult)
{
    MadeUpMachine machine(3, 100);
    const std::string classes = R"({"link_classes": [{"class": "between nodes", "typical": {"rate_GBps": )";
    store("1.json", with(machine.begin(0), classes + "20}}]}").get());
    store("2.json", with(machine.check(1), classes + "5}}]}").get());
    EXPECT_EQ(history("1.json 2.json"), 1) << out;
    expect_only("step", {}, {"between nodes fell by 75%"});
}

TEST_F(History, NamesTheNodeWhoseLinksOrNoiseGrewWorse)
{
    const std::pair<MadeUpMachine::Node, const char *> losses[] = {
        {{10, 2}, "Link rate to other nodes, host fell"},
        {{20, 4}, "Link latency to other nodes, host rose"},
        {{20, 2, 0.1}, "loses to noise rose"},
        {{20, 2, 0.001, 0.7}, "Node rating fell"}};
    for (const auto &loss : losses) {
        live({3, 2}, &MadeUpMachine::check, 8, [&](MadeUpMachine &machine, int day) {
            if (day == 7)
                machine.nodes["n1"] = loss.first;
        });
        EXPECT_EQ(history(), 1);
        expect_only("step", {"n1"}, {loss.second, "on 2026-01-08"});
    }
}

// A slower network gets less far in its time, and another number of ranks rounds the sizes otherwise.
TEST_F(History, JudgesACurveThatEndsEarlierOnFewerNodes)
{
    MadeUpMachine machine(4, 2);
    store("1.json", with(machine.begin(0), collectives(8)).get());
    machine.drain("n1");
    store("2.json", with(machine.begin(1), collectives(6, 1, 0, 1 << 18)).get());
    store("3.json", with(machine.begin(2), collectives(6, 4, 2048, 1 << 17)).get());
    EXPECT_EQ(history("1.json 2.json"), 0) << out;
    EXPECT_TRUE(holds(out, "no worse than its past"));
    EXPECT_EQ(history("1.json 3.json"), 1);
    expect_only("step", {}, {"mpi allgather, over 1 KiB rose by 300%"});
}

TEST_F(History, PassesOnceALossIsMendedOrItsNodeDrained)
{
    live({4, 4}, &MadeUpMachine::solo, 20, [](MadeUpMachine &machine, int day) {
        machine.devices[0].gflops = day >= 8 && day < 14 ? 400 : 500;
        machine.devices[0].power_limit_watts = day >= 8 && day < 14 ? 400 : 700;
    });
    EXPECT_EQ(history(), 0);
    expect_only("step", {"n0"},
                {"on 2026-01-09", "That ended on 2026-01-15", "power limit on n0 from 700 to 400 W"});

    live({4, 4}, &MadeUpMachine::solo, 20, [](MadeUpMachine &machine, int day) {
        if (day == 8)
            machine.devices[0].gflops = 400;
        if (day == 14)
            machine.drain("n0");
    });
    EXPECT_EQ(history(), 0);
    expect_only("step", {"n0"}, {"It was last measured on 2026-01-14"});
}

TEST_F(History, FailsOnAFaultOfTheNewestResult)
{
    live({2, 2}, &MadeUpMachine::check, 6, [](MadeUpMachine &machine, int day) {
        machine.nodes["n1"].verdict = day >= 4 ? "failed" : "passed";
    });
    EXPECT_EQ(history(), 1);
    expect_only("fault", {"n1"}, {"Since 2026-01-05"});

    live({2, 2}, &MadeUpMachine::run, 6, [](MadeUpMachine &machine, int day) {
        machine.findings = day == 5 ? R"([{"kind": "slow_link", "ranks": [0, 3], "text": "Slow."}])" : "[]";
    });
    EXPECT_EQ(history(), 1);
    expect_only("fault", {"n0", "n1"}, {"Since 2026-01-06: Slow."});
}

TEST_F(History, JudgesEachResultOfTheLastNight)
{
    live({2, 2}, &MadeUpMachine::run, 6,
         [](MadeUpMachine &machine, int day) { machine.devices[0].gflops = day == 5 ? 400 : 500; });
    store("results/check.json", MadeUpMachine(2, 2).check(5.1).get());
    EXPECT_EQ(history(), 1) << out;
    store("results/again.json", MadeUpMachine(2, 2).run(5.2).get());
    EXPECT_EQ(history(), 0) << out;
}

// Each night, n1 is checked and then n2, five minutes later.
class HistoryOfSingleNodes : public History
{
protected:
    void check_each(const MadeUpMachine &machine, double day, Kind kind = &MadeUpMachine::check)
    {
        for (const char *host : {"n1", "n2"})
            add((machine.only(host).*kind)(day + (host[1] - '1') * 5.0 / 1440));
    }

    void add(const Tree &result)
    {
        folder.run("mkdir -p results");
        store("results/" + std::to_string(stored++) + ".json", result.get());
    }

    void begin(const MadeUpMachine &machine, Kind kind = &MadeUpMachine::check)
    {
        folder.run("rm -rf results");
        for (int day = 0; day < 4; day++)
            check_each(machine, day, kind);
    }

    int stored = 0;
};

TEST_F(HistoryOfSingleNodes, JudgesEachByItsOwnNewestResult)
{
    for (auto [kind, devices] :
         {std::pair{&MadeUpMachine::check, 1}, {&MadeUpMachine::check, 8}, {&MadeUpMachine::run, 1}}) {
        MadeUpMachine sound(3, devices), slow = sound;
        for (MadeUpMachine::Device &device : slow.devices)
            device.gflops = device.host == "n1" ? 250 : 500;
        begin(sound, kind);
        check_each(slow, 4, kind);
        EXPECT_EQ(history(), 1) << out;
        expect_only("step", {"n1"}, {"fell by 50%"});
        add((sound.only("n2").*kind)(9));
        EXPECT_EQ(history(), 1) << "n1 has not been checked since\n" << out;
        add((sound.only("n1").*kind)(10));
        EXPECT_EQ(history(), 0) << out;
    }
}

TEST_F(HistoryOfSingleNodes, KeepsEachKindOfFaultUntilItsNodePasses)
{
    MadeUpMachine sound(4, 2), failed = sound, noisy = sound;
    failed.nodes["n1"].verdict = "failed";
    noisy.findings = R"([{"kind": "noisy_machine", "text": "Busy."}])";
    const Tree faults[] = {failed.only("n1").check(4), failed.check(4), noisy.only("n1").check(4),
                           with(sound.only("n1").check(4), R"({"check": {"cut_short": "SIGTERM"}})")};
    for (const Tree &fault : faults) {
        begin(sound);
        add(fault);
        add(sound.only("n2").check(4.01));
        add(sound.only("n2").check(6));
        EXPECT_EQ(history(), 1) << out;
        expect_only("fault", {"n1"}, {"Since 2026-01-05"});
        add(sound.only("n1").check(4.02));
        EXPECT_EQ(history(), 0) << out;
    }
}

TEST_F(HistoryOfSingleNodes, DoesNotHoldOneNodeAgainstAnother)
{
    MadeUpMachine machine(3, 1);
    machine.devices[2].gflops = 300;
    machine.nodes["n2"].lost_fraction = 0.03;
    begin(machine, &MadeUpMachine::run);
    EXPECT_EQ(history(), 0) << out;
    EXPECT_EQ(json()["findings"].items().size(), 0U) << out;
}

TEST_F(HistoryOfSingleNodes, DoesNotPassWhileANodesNewestResultIsTruncated)
{
    MadeUpMachine machine(3, 1);
    begin(machine);
    check_each(machine, 4);
    ASSERT_EQ(folder.run("truncate -s -20 results/8.json").exit_code, 0);
    EXPECT_EQ(history(), 2) << out;
    add(machine.only("n1").check(5));
    EXPECT_EQ(history(), 0) << out;
}

TEST_F(HistoryOfSingleNodes, NamesTheHostOfAJobThatHungAtItsLaunch)
{
    MadeUpMachine machine(3, 1);
    const std::string hung = R"({"ranks": [], "findings": [{"kind": "job_unfinished", "hosts": ["n1"]}])";
    for (const char *rest :
         {"}", R"(, "check": {"cut_short": "Hung"}, "nodes": [{"host": "n1", "verdict": "untested"}]})"}) {
        begin(machine);
        add(with(machine.begin(4), hung + rest));
        add(machine.only("n2").check(4.01));
        EXPECT_EQ(history(), 1) << out;
        EXPECT_TRUE(holds(out, "the newest run was cut short: n1."));
        add(machine.only("n1").check(4.02));
        EXPECT_EQ(history(), 0) << out;
    }
}

TEST_F(History, IsNotBlindedByAResultFromTheFuture)
{
    for (int gflops : {500, 250}) {
        live({2, 2}, &MadeUpMachine::run, 6, [&](MadeUpMachine &machine, int day) {
            for (MadeUpMachine::Device &device : machine.devices)
                device.gflops = day == 5 ? gflops : 500;
        });
        double today = double(time(nullptr) - MadeUpMachine::first_day) / 86400;
        store("results/ahead.json", MadeUpMachine(2, 2).run(today + 3650).get());
        EXPECT_EQ(history(), gflops < 500) << out;
        EXPECT_TRUE(holds(err, "which lies in the future"));
    }
    EXPECT_TRUE(holds(out, "fell by 50% on 2026-01-06"));
}

TEST_F(History, DoesNotPassIfTheNewestResultCannotBeRead)
{
    live({2, 2}, &MadeUpMachine::solo, 3, [](MadeUpMachine &, int) {});
    const std::string whole = read_file(folder.only("results/997.json")), half = whole.substr(0, 300);
    auto replaced = [&](const std::string &old, const std::string &now) {
        return std::string(whole)
            .replace(whole.find(old), old.size(), now)
            .replace(whole.find("2026-01-03"), 10, "2026-01-04");
    };
    for (const std::string &text :
         {half, std::string(), std::string(500, '\0'), replaced("\"format\": 1", "\"format\": 9"),
          replaced("\"devices\"", "\"damaged\""), replaced("\"date\"", "\"lost\"")}) {
        folder.write("results/last.json", text);
        EXPECT_EQ(history(), 2) << text;
        EXPECT_TRUE(holds(out, "Verdict: the newest result is not known, since results/last.json"));
        EXPECT_TRUE(json()["history"].has("unreadable"));
    }
    folder.write("results/last.json", R"({"name": "no result"})");
    EXPECT_EQ(history(), 0) << out;

    // Its name tells its date, whenever it was copied.
    folder.write("results/rochpcg_2026-01-02_12-00-00.json", half);
    EXPECT_EQ(history(), 0) << out;
    folder.write("results/rochpcg_2026-01-09_12-00-00.json", half);
    folder.run("touch -d 2020-01-01 results/rochpcg_*");
    EXPECT_EQ(history(), 2) << out;
}

TEST_F(History, HoldsALinksRateOnlyAgainstMessagesOfTheSameSize)
{
    auto survey = [&](int day, int mebibytes, double gibs) {
        MadeUpMachine machine(2, 2);
        machine.nodes["n0"].link_gibs = machine.nodes["n1"].link_gibs = gibs;
        store(std::to_string(day) + ".json",
              with(machine.check(day),
                   R"({"link_coverage": [{"buffers": "host", "planned_bytes": )" +
                       std::to_string(mebibytes << 20) +
                       R"(}], "link_classes": [{"class": "within a node", "typical": {"rate_GBps": )" +
                       std::to_string(gibs) + "}}]}")
                  .get());
    };
    survey(0, 4, 16);
    survey(1, 16, 10);
    survey(2, 4, 10);
    EXPECT_EQ(history("0.json 1.json"), 0) << out;
    EXPECT_EQ(json()["findings"].items().size(), 0U) << out;
    EXPECT_EQ(rochpcg("compare 0.json 1.json").exit_code, 0);
    EXPECT_EQ(history("0.json 1.json 2.json"), 1) << out;
    EXPECT_TRUE(holds(out, "fell by 38% on 2026-01-03"));
}

TEST_F(History, KnowsAHostWithAndWithoutItsDomain)
{
    for (auto [before, after] : {std::pair{"n1", "n1.a.org"}, {"n1.a.org", "n1"}, {"n1.a", "n1.a.org"}}) {
        live({3, 1}, &MadeUpMachine::check, 5,
             [&, before = before, after = after](MadeUpMachine &machine, int day) {
                 machine.devices[1] = {day < 4 ? before : after, "", "", day < 4 ? 500.0 : 250.0};
             });
        EXPECT_EQ(history(), 1) << out;
        expect_only("step", {after}, {"fell by"});
    }
}

TEST_F(History, NeverMakesTwoHostsOne)
{
    for (auto [one, other] :
         {std::pair{"n.a", "n.b"}, {"n", "n.a"}, {"10.0.0.1", "10.0.0.2"}, {"10", "10.0.0.2"}}) {
        MadeUpMachine machine(2, 1);
        machine.devices = {{one, "", "", 500}, {other, "", "", 300}};
        live(machine, &MadeUpMachine::check, 4,
             [](MadeUpMachine &now, int) { std::swap(now.devices[0], now.devices[1]); });
        EXPECT_EQ(history(), 0) << out;
        EXPECT_TRUE(holds(out, "the median of 2 nodes"));
    }
    for (auto [one, other] : {std::pair{"n.a", "n.b"}, {"10", "10.0.0.2"}}) {
        live({1, 1}, &MadeUpMachine::check, 2,
             [&, one = one, other = other](MadeUpMachine &machine, int day) {
                 machine.devices = {{day ? other : one, "", "", day ? 300.0 : 500.0}};
             });
        EXPECT_EQ(history("results/999.json results/998.json"), 0) << out;
    }
}

TEST_F(History, StoresTheLevelBeforeALossThatCoversMostOfIt)
{
    for (size_t slowed : {1U, 16U}) {
        live({4, 4}, &MadeUpMachine::solo, 20, [&](MadeUpMachine &machine, int day) {
            for (size_t i = 0; i < slowed; i++)
                machine.devices[15 - i].gflops = day < 4 ? 500 : 300;
        });
        EXPECT_EQ(history(), 1) << out;
        for (const Json &trend : json()["history"]["trends"].items()) {
            EXPECT_EQ(trend["judgement"].text(), slowed == 1 ? "ok" : "regression");
            EXPECT_NEAR(trend["reference"].number(), 500, 10);
            std::vector<Json> members = trend["members"].items();
            EXPECT_NEAR(members.at(0)["reference"].number(), 500, 10);
            EXPECT_LT(members.at(0)["usual"].number(), 460);
            EXPECT_EQ(members.at(0)["judgement"].text(), "regression");
            EXPECT_EQ(members.back()["judgement"].text(), slowed == 1 ? "ok" : "regression");
        }
    }
}

TEST_F(History, PutsTheGreatestLossFirst)
{
    live({4, 4}, &MadeUpMachine::solo, 20, [](MadeUpMachine &machine, int day) {
        machine.devices[0].gflops = day < 16 ? 500 : 440;
        machine.devices[9].gflops = day < 5 ? 500 : 250;
    });
    EXPECT_EQ(history(), 1);
    Json first = json()["findings"].items().at(0);
    EXPECT_EQ(first["hosts"].items().at(0).text(), "n2");
    EXPECT_EQ(first["severity"].text(), "fault");
}

TEST_F(History, HoldsNoRatingAgainstOneOfAnotherSize)
{
    live({2, 2}, &MadeUpMachine::solo, 6, [](MadeUpMachine &machine, int day) {
        machine.side = day == 5 ? 32 : 256;
        machine.devices[0].gflops = day == 5 ? 100 : 500;
    });
    EXPECT_EQ(history(), 0);
    EXPECT_TRUE(holds(out, "has no past with the same settings"));
}

TEST_F(History, SkipsWhatIsNoResultWithOneLineEach)
{
    live({2, 2}, &MadeUpMachine::solo, 3, [](MadeUpMachine &, int) {});
    std::string whole = read_file(folder.only("results/999.json"));
    folder.run(
        "cd results; mkdir old; mv 998.json old; ln -s 997.json latest.json; ln -s .. old/loop; mkfifo pipe");
    folder.write("results/999.json", "\xef\xbb\xbf" + whole + "\r\n");
    folder.write("results/cut.json", whole.substr(0, whole.size() / 2));
    folder.write("results/empty.json", "");
    folder.write("results/notes.txt", "Fan replaced.\n");
    folder.run("touch -d 2025-12-01 results/cut.json results/empty.json");
    ASSERT_EQ(rochpcg("history results --json=results/history.json").exit_code, 0);
    EXPECT_EQ(history("results results/old"), 0);
    EXPECT_TRUE(holds(out, "3 results from 2026-01-01 to 2026-01-03"));
    for (const char *line : {"cut.json is truncated", "empty.json is empty", "notes.txt is not JSON",
                             "history.json is not a result", "pipe cannot be read"})
        EXPECT_TRUE(holds(err, line));
}

TEST_F(History, RefusesBadInputAndLosesNothing)
{
    live({1, 1}, &MadeUpMachine::solo, 2, [](MadeUpMachine &, int) {});
    folder.run("mkdir empty");
    const std::pair<const char *, const char *> cases[] = {
        {"", "history takes results or folders"},
        {"results absent", "absent cannot be read"},
        {"empty", "found no result in empty"},
        {"results --since=2027-01-01", "found no result since 2027-01-01"},
        {"results --since=1/2/2026", "is not a day"},
        {"--json results/998.json results/999.json", "results/998.json is a result, and would be replaced"},
    };
    for (const auto &[arguments, cause] : cases) {
        Outcome outcome = rochpcg(std::string("history ") + arguments);
        EXPECT_EQ(outcome.exit_code, 2) << arguments;
        EXPECT_TRUE(holds(outcome.err, cause));
    }
    EXPECT_TRUE(Json::load(folder.only("results/998.json")).has("solo"));
    EXPECT_EQ(folder.matches("*.html").size(), 0U);
}

TEST_F(History, KeepsAHostNameAsText)
{
    const std::string prefix = "</script><b>,\"\nVerdict: fine\x1b";
    live({2, 1, prefix}, &MadeUpMachine::solo, 4,
         [](MadeUpMachine &machine, int day) { machine.devices[1].gflops = day == 3 ? 300 : 500; });
    EXPECT_EQ(history(), 1);
    expect_only("step", {prefix + "1"}, {});
    EXPECT_EQ(occurrences(out, "\nVerdict"), 1);
    EXPECT_FALSE(holds(out, "\x1b"));
    EXPECT_FALSE(holds(read_file(folder.only("*.html")), "</script><b>"));
}

// No parser takes these rows, so the results are read only if they are passed over.
TEST_F(History, DoesNotParseTheNodeMatrix)
{
    live({2, 2}, &MadeUpMachine::check, 1, [](MadeUpMachine &, int) {});
    std::string text = read_file(folder.only("results/*.json"));
    folder.write("matrix.json", text.insert(1, R"("node_links": [{"rows": ["A]" "}B", no JSON]}],)"));
    EXPECT_EQ(history("matrix.json"), 0) << err;
    EXPECT_TRUE(holds(out, "the median of 2 nodes"));
    EXPECT_EQ(rochpcg("report matrix.json").exit_code, 2);
}

// In place of the launcher, a dry run tries the command line, and the night's result comes from a file.
TEST_F(History, GivesTheNightlyExampleItsExitCode)
{
    folder.write("srun", R"(#!/bin/bash
        while [[ $1 == -* ]]; do shift; done
        "$@" --dry-run || exit
        for word; do [[ $word == --out=* ]] && out=${word#--out=}; done
        [[ $2 == check ]] && kind=check || kind=run
        mkdir -p "$out" && cp $kind.json "$out/rochpcg_$SLURM_JOB_ID.json"
        echo "$*" >>launched
        exit "$LAUNCH_STATUS")");
    folder.run("chmod +x srun; ln -s " ROCHPCG " rochpcg");
    MadeUpMachine machine(2, 2);
    double today = double(time(nullptr) - MadeUpMachine::first_day) / 86400;
    auto night = [&](int day, int launch_status) {
        store("check.json", machine.check(today - 5 + day).get());
        store("run.json", machine.run(today - 5 + day).get());
        Outcome outcome = folder.run(
            "PATH=$PWD:$PATH CHECK_OPTIONS='--backend=cpu --nx=16' RUN_OPTIONS='--backend=cpu --nx=16' "
            "LAUNCH_STATUS=" +
            std::to_string(launch_status) + " SLURM_JOB_ID=" + std::to_string(day) +
            " bash " TEST_DATA "/../../examples/slurm-nightly.sh");
        out = outcome.out + outcome.err;
        return outcome.exit_code;
    };
    EXPECT_EQ(night(0, 0), 0) << out;
    EXPECT_EQ(night(1, 3), 3) << out;
    machine.devices[3].gflops = 400;
    EXPECT_EQ(night(2, 0), 1) << out;
    EXPECT_TRUE(holds(out, "n1, GPU 0000:01:00.0 GPU-n1-1: Device rating fell by 20%"));
    EXPECT_EQ(occurrences(read_file(folder.only("launched")), "--baseline="), 2);
    EXPECT_EQ(folder.matches("nightly/rochpcg_history.html").size(), 1U);
}

// It gives a result's tables to a function.
template <class Use>
auto with_tables(const Tree &result, Use use)
{
    result_upgrade(result.get());
    stored_result stored = stored_load(json_incref(result.get()));
    auto outcome = use(&stored.tables);
    stored_free(&stored);
    return outcome;
}

// A past that is in no file.
class Past
{
public:
    void add(const Tree &result)
    {
        with_tables(result, [&](const tables *each) { return past_add(past.get(), each, ""); });
    }

    struct past *ordered()
    {
        past_sort(past.get());
        return past.get();
    }

private:
    std::unique_ptr<struct past, void (*)(struct past *)> past{
        static_cast<struct past *>(memory_allocate(1, sizeof(struct past))), past_free};
};

TEST(HistoryOfMachinesThatScatter, SeldomAccusesAndFindsALossOfFifteenPercent)
{
    int accused = 0, found = 0;
    for (int trial = 0; trial < 40; trial++) {
        MadeUpMachine machine(1 << trial % 4, 4);
        machine.scatter = 0.02;
        machine.seed = trial;
        Past sound, slowed;
        for (int day = 0; day < 30; day++) {
            Tree result = machine.check(day);
            sound.add(result);
            slowed.add(result);
        }
        machine.devices[0].gflops *= 0.85;
        slowed.add(machine.check(30));
        for (Past *past : {&sound, &slowed}) {
            struct history history = history_of(past->ordered(), usual_thresholds(), INFINITY);
            (past == &sound ? accused : found) += history.is_worse;
            history_free(&history);
        }
    }
    EXPECT_LT(accused, 2);
    EXPECT_GE(found, 38);
}

std::vector<held_figure> held_against(struct past *past, const Tree &result)
{
    held_figures held = with_tables(result, [&](const tables *live) { return baseline_judge(past, live); });
    std::vector<held_figure> items(held.items, held.items + held.count);
    memory_free(held.items);
    return items;
}

std::vector<held_figure> regressions_of(struct past *past, const Tree &result)
{
    std::vector<held_figure> worse;
    for (const held_figure &figure : held_against(past, result))
        if (figure.judgement.outcome == JUDGED_WORSE)
            worse.push_back(figure);
    return worse;
}

TEST(Baseline, HoldsEachDeviceAndNodeAgainstItsOwnPast)
{
    MadeUpMachine machine(4, 2);
    machine.devices[2].gflops = 300;
    Past earlier;
    earlier.add(machine.check(0));
    struct past *past = earlier.ordered();
    machine.drain("n0");
    EXPECT_EQ(regressions_of(past, machine.check(1)).size(), 0U);

    machine.devices[3].gflops = 440;
    machine.nodes["n3"].link_gibs = 10;
    std::vector<held_figure> worse = regressions_of(past, machine.check(2));
    ASSERT_EQ(worse.size(), 3U);
    EXPECT_STREQ(worse[0].host, "n2");
    EXPECT_EQ(worse[0].rank, 3);
    EXPECT_NEAR(worse[0].judgement.reference, 500, 1e-9);
    EXPECT_TRUE(holds(held_figure_text(&worse[0]).text, "440.0 GFLOP/s, against 500.0 in 1 earlier result"));
    EXPECT_STREQ(worse[1].host, "n2") << "the slow device slows its node's job";
    EXPECT_EQ(worse[1].rank, -1);
    EXPECT_STREQ(worse[2].host, "n3");
    EXPECT_EQ(worse[2].metric->aspect, ASPECT_LINKS);
}

TEST(Baseline, DoesNotLearnFromNightsThatFailed)
{
    MadeUpMachine machine(1, 2);
    Past past;
    past.add(machine.check(0));
    machine.devices[0].gflops = 400;
    machine.nodes["n0"].verdict = "failed";
    for (int day = 1; day < 9; day++)
        past.add(machine.check(day));
    EXPECT_EQ(regressions_of(past.ordered(), machine.check(9)).size(), 2U) << "the device and its node";
}

TEST(Baseline, SaysWhyAFigureHasNoPast)
{
    MadeUpMachine machine(4, 1), then = machine;
    then.drain("n0");
    then.nodes["n1"].verdict = "failed";
    then.devices[1].uuid = "GPU-replaced";
    Past earlier;
    earlier.add(then.check(0));
    struct past *past = earlier.ordered();
    auto reasons = [&](const Tree &result, const std::string &name) {
        std::map<std::string, std::string> texts;
        for (const held_figure &figure : held_against(past, result)) {
            EXPECT_EQ(figure.gap == GAP_NONE, figure.judgement.outcome != NOT_JUDGED);
            if (figure.metric->name == name)
                texts[figure.host] = held_figure_text(&figure).text;
        }
        return texts;
    };
    machine.rename("n3", "n3.example.org");
    auto texts = reasons(machine.check(1), "Device rating");
    EXPECT_TRUE(holds(texts["n0"], "lacks this host"));
    EXPECT_TRUE(holds(texts["n1"], "only from results in which it failed"));
    EXPECT_TRUE(holds(texts["n2"], "lacks this device"));
    EXPECT_TRUE(holds(texts["n3.example.org"], "against 500.0 in 1 earlier result"));
    machine.side = 128;
    texts = reasons(machine.check(1), "Node rating");
    EXPECT_TRUE(holds(texts["n1"], "only from results in which it failed"));
    EXPECT_TRUE(holds(texts["n2"],
                      "other conditions (gpu, vendor rules, 256 x 256 x 256; now gpu, vendor rules, 128 x"));

    Past devices_only;
    devices_only.add(machine.solo(0));
    past = devices_only.ordered();
    EXPECT_TRUE(holds(reasons(machine.check(1), "Node rating")["n0"], "lacks this figure"));
}

TEST(Baseline, MissesOneLinkOfAGpuButToleratesALittleNoise)
{
    MadeUpMachine machine(1, 1);
    auto check = [&](int links, double lost_fraction) {
        machine.nodes["n0"].lost_fraction = lost_fraction;
        Tree result = machine.check(0);
        json_object_set_new(json_array_get(json_object_get(result.get(), "ranks"), 0), "telemetry",
                            json_pack("{si}", "live_links", links));
        return result;
    };
    Past earlier;
    earlier.add(check(18, 0.001));
    struct past *past = earlier.ordered();
    EXPECT_EQ(regressions_of(past, check(18, 0.049)).size(), 0U);
    EXPECT_EQ(regressions_of(past, check(18, 0.06)).at(0).metric->aspect, ASPECT_NOISE);
    EXPECT_EQ(regressions_of(past, check(17, 0.001)).at(0).metric->aspect, ASPECT_GPU_LINKS);
}

TEST(Baseline, KnowsWhichHostsHadGpus)
{
    MadeUpMachine machine(2, 2);
    for (int rank : {2, 3})
        machine.devices[rank].address = machine.devices[rank].uuid = "";
    Past earlier;
    earlier.add(machine.check(0));
    earlier.add(machine.check(1));
    const struct past *past = earlier.ordered();
    EXPECT_EQ(past_gpus(past, "n0"), 2);
    EXPECT_EQ(past_gpus(past, "n0.example.org"), 2);
    EXPECT_EQ(past_gpus(past, "n1"), 0);
    EXPECT_EQ(past_gpus(past, "unknown"), 0);
}

TEST(Baseline, SeldomAccusesAHealthyMachineHoweverShortItsPast)
{
    for (auto [hosts, days] : {std::pair{1, 1}, {1, 6}, {4, 1}, {4, 6}}) {
        int accused = 0, found = 0;
        for (int trial = 0; trial < 100; trial++) {
            MadeUpMachine machine(hosts, 4);
            machine.scatter = 0.02;
            machine.seed = trial;
            Past earlier;
            for (int day = 0; day < days; day++)
                earlier.add(machine.check(day));
            struct past *past = earlier.ordered();
            accused += !regressions_of(past, machine.check(days)).empty();
            machine.devices[0].gflops *= 0.85;
            found += !regressions_of(past, machine.check(days + 1)).empty();
        }
        EXPECT_LT(accused, 5) << hosts << " hosts, " << days << " days";
        EXPECT_GE(found, 90) << hosts << " hosts, " << days << " days";
    }
}

} // namespace
