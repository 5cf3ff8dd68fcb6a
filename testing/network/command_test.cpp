// rochpcg net and the link survey, as a user runs them, also with faults planted by a preloaded library.
#include "support/program.hpp"

#include <gtest/gtest.h>

#include <future>
#include <set>

extern "C" {
#include "comm/comm.h"
}

namespace
{

const std::string program = TEST_BIN "/rochpcg-emulated ";
const std::string hpcg = "16 16 16 0 ";

using Ranks = std::vector<double>;

std::vector<Json> rows_with(const Json &table, const std::string &key, const std::string &text)
{
    std::vector<Json> rows;
    for (const Json &row : table.items())
        if (row.has(key) && row[key].text() == text)
            rows.push_back(row);
    return rows;
}

TEST(Net, OneRankMeasuresItsOwnNoiseAndSaysWhatItLeftOut)
{
    const Folder folder;
    const Outcome outcome = folder.run(program + "net --net-time=0.1 --out=a/b --csv=all.csv");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "it needs two or more ranks"), 6) << outcome.out;
    const Json result = Json::load(folder.only("a/b/rochpcg_*.json"));
    EXPECT_FALSE(result.has("latency") || result.has("hpcg") || result["noise"].has("ring"));
    EXPECT_EQ(result["noise"]["ranks"].items().size(), 1U);
    EXPECT_EQ(rows_with(result["noise"]["remedies"], "skipped", "not asked for; see --realtime").size(), 1U);
    EXPECT_EQ(occurrences(read_file(folder.path + "/all.csv"), "\nnoise.remedies,"), 5);
}

TEST(Net, RefusesBadInputBeforeMeasuring)
{
    const std::pair<const char *, const char *> cases[] = {
        {"net swep", "Did you mean sweep?"},
        {"net --between=0,1", "two different ranks from 0 to 0"},
        {"net --min-bytes=2K --max-bytes=1K", "--min-bytes=2K is above --max-bytes=1K"},
        {"net --bytes=2T", "--bytes"},
        {"net --min-bytes=1T", "does not fit: a rank has room for"},
        {"net --nx=20", "not a multiple of 8"},
        {"net --buffers=gpu", "uses no GPU"},
        {"net collectives --transport=nccl", "--transport=nccl cannot work"},
        {"net collectives --backend=gpu --transport=rccl --buffers=host", "needs GPU buffers"},
        {"net --ranks=8", "describes a job for --dry-run"},
        {"net --dry-run --ranks=8 --between=0,8", "from 0 to 7"},
        {"net --csv=missing/a.csv", "cannot write missing/a.csv"},
        {"net '--csv=missing/\x1b[2J\n\t.csv'", "cannot write missing/?[2J?\t.csv"},
        {"16 16 16 0 --no-net --net-time=1", "exclude each other"},
    };
    for (const auto &[arguments, cause] : cases) {
        const Folder folder;
        const Outcome outcome = folder.run(program + arguments);
        EXPECT_EQ(outcome.exit_code, 2) << arguments;
        EXPECT_EQ(occurrences(outcome.err, cause), 1) << outcome.err;
        EXPECT_EQ(outcome.out, "");
        EXPECT_TRUE(folder.matches("*").empty());
    }
}

TEST(Net, ADryRunGivesTheTimeAndTheCoverageAndWritesOnlyWhatIsNamed)
{
    const Folder folder;
    const std::string job =
        "net p2p halo --dry-run --backend=cpu --ranks=2048 --ranks-per-node=8 --json=a.json ";
    const Outcome outcome = folder.run(program + job + "--csv=a.csv --out=b --net-time=8");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "2048 ranks and 256 hosts"), 1) << outcome.out;
    EXPECT_EQ(occurrences(outcome.out, "of the pairs of ranks; all would take"), 1) << outcome.out;
    EXPECT_EQ(occurrences(outcome.out, "which gets 75% of --net-time"), 1) << outcome.out;
    const Json plan = Json::load(folder.only("*"));
    EXPECT_EQ(plan["net_plan"]["seconds"].number(), 8);
    EXPECT_EQ(plan["net_plan"]["part_seconds"]["p2p"].number(), 6);
    EXPECT_LT(plan["link_forecast"]["least"]["pairs"].number(), 0.2);

    const double enough = plan["link_forecast"]["all_pairs_seconds"].number() * 8 / 6;
    ASSERT_EQ(folder.run(program + job + "--net-time=" + std::to_string(enough)).exit_code, 0);
    EXPECT_EQ(Json::load(folder.only("*"))["link_forecast"]["least"]["pairs"].number(), 1);
}

TEST(Net, WarnsOfEachOptionThatTheChosenPartsIgnore)
{
    const std::pair<const char *, std::vector<const char *>> cases[] = {
        {"rma --buffers=host --max-bytes=1K",
         {"--buffers has no effect on rma. It is for p2p, sweep, halo and collectives"}},
        {"p2p halo --min-bytes=8 --realtime --nx=16 --bytes=8 --transport=nccl",
         {"--min-bytes has no effect on p2p and halo", "--realtime has", "--transport has"}},
        {"noise --error=1% --pairs=serial", {"--error has", "--pairs has"}},
        {"sweep rma --backend=gpu --buffers=gpu", {"--buffers=gpu has no effect on rma"}},
        {"sweep --backend=gpu --buffers=host --gpu-aware-mpi=off", {"without GPU buffers"}},
        {"rma noise --backend=gpu --dev=0", {"--backend=gpu has no effect on rma and noise", "--dev has"}},
        {"collectives --backend=gpu --transport=nccl --gpu-aware-mpi=off", {"collectives through NCCL"}},
        {"halo --error=1% --max-samples=5 --stall-limit=9", {"samples are both 5", "--stall-limit has"}},
        {"p2p --ranks-per-node=2 --min-link-gbs=5", {"--min-link-gbs has no effect on one host"}},
        {"halo --max-latency-usec=5", {"--max-latency-usec has no effect on halo"}},
        {"--ranks=1 --max-bytes=1K", {"--max-bytes has no effect on noise"}},
        {"collectives --min-bytes=0 --max-samples=1 --buffers=host --transport=mpi", {}},
    };
    for (const auto &[arguments, warnings] : cases) {
        if (!can_launch(2) && std::string(arguments).find("gpu --transport=nccl") != std::string::npos)
            continue; // a build without MPI has no NCCL
        const Outcome outcome = Folder().run(program + "net --dry-run --ranks=2 " + arguments);
        EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
        EXPECT_EQ(occurrences(outcome.err, "has no effect"), static_cast<int>(warnings.size()))
            << outcome.err;
        for (const char *warning : warnings)
            EXPECT_EQ(occurrences(outcome.err, warning), 1) << outcome.err;
    }
}

#ifdef FAULTY_MPI

std::vector<Ranks> named(const Json &result, const std::string &kind)
{
    std::vector<Ranks> ranks;
    for (const Json &finding : rows_with(result["findings"], "kind", kind))
        ranks.push_back(finding["ranks"].numbers());
    return ranks;
}

// One run in a folder of its own. `settings` go into each rank's environment.
struct Job {
    Job(int ranks, const std::string &arguments, const std::string &fault = "",
        const std::string &settings = "", const std::string &library = FAULTY_MPI)
        : outcome(folder.run(launcher(ranks) + "env LD_PRELOAD='" + library + "':\"$LD_PRELOAD\" FAULT='" +
                             fault + "' " + settings + " " + program + arguments)),
          result(folder.result())
    {
    }

    const Folder folder;
    const Outcome outcome;
    const Json result;
};

std::set<std::string> texts_of(const Json &table, const std::string &key)
{
    std::set<std::string> texts;
    for (const Json &row : table.items())
        texts.insert(row[key].text());
    return texts;
}

std::set<Ranks> pairs_of(const Json &table)
{
    std::set<Ranks> pairs;
    for (const Json &row : table.items())
        pairs.insert({row["from"].number(), row["to"].number()});
    return pairs;
}

TEST(Net, ACleanRunOfAnOddCountFillsEverySectionAndBlamesNoLink)
{
    const Job job(3, "net --net-time=300 --min-samples=2 --max-samples=2 --bytes=64K --max-bytes=1K --nx=16 "
                     "--between=2,1 p2p sweep halo rma");
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
    EXPECT_TRUE(named(job.result, "slow_link").empty()) << job.outcome.out;
    std::vector<Ranks> order;
    for (const Json &row : job.result["latency"].items())
        order.push_back({row["from"].number(), row["to"].number()});
    EXPECT_EQ(order, (std::vector<Ranks>{{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}}));
    for (const Json &row : job.result["p2p"].items()) {
        EXPECT_EQ(row["bytes"].number(), 65536);
        EXPECT_EQ(row["planned_bytes"].number(), 65536);
        EXPECT_NEAR(row["rate_GBps"]["mean"].number() * row["time_usec"].number(), 65536e6 / (1 << 30), 1e-6);
        EXPECT_LE(row["samples"].number(), 2);
    }
    EXPECT_EQ(pairs_of(job.result["sweep"]), (std::set<Ranks>{{2, 1}}));
    EXPECT_EQ(job.result["sweep"].items().front()["bytes"].number(), 1);
    EXPECT_EQ(job.result["sweep"].items().back()["bytes"].number(), 1024);

    // The middle rank of three sends two faces.
    EXPECT_EQ(job.result["halo"].items().size(), 25U);
    const std::vector<Json> overlapped = rows_with(job.result["halo"], "name", "level 1 with work");
    EXPECT_EQ(overlapped.size(), 3U);
    for (const Json &row : overlapped) {
        EXPECT_EQ(row["bytes"].number(), 2 * 8 * 8 * 8);
        EXPECT_GT(row["time_usec"].number(), 0.9 * row["work_usec"].number());
    }
    EXPECT_EQ(texts_of(job.result["rma"], "group").size(), 8U);
    for (const Json &row : job.result["rma"].items())
        EXPECT_TRUE(row["name"].text() == "create" || row["time_usec"].number() > 0);
}

TEST(Net, ADryRunUnderALauncherCountsHostsByName)
{
    const Job job(3, "net --dry-run --json=rochpcg_plan.json", "", "HOSTS=2");
    EXPECT_EQ(occurrences(job.outcome.out, "3 ranks and 2 hosts"), 1) << job.outcome.out << job.outcome.err;
    EXPECT_EQ(job.result["link_forecast"]["hosts"].number(), 2);
}

TEST(Net, NamesTheDelayedLinkAmongEightRanksAndItsDirection)
{
    const Job job(8, "net p2p --net-time=100 --max-samples=4 --bytes=64K", "delay 5 2 20000");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    EXPECT_EQ(pairs_of(job.result["p2p"]).size(), 56U);
    EXPECT_EQ(named(job.result, "slow_link"), (std::vector<Ranks>{{5, 2}})) << job.outcome.out;
    EXPECT_EQ(occurrences(job.outcome.out, "The link from rank 5 on "), 1);
}

TEST(Net, ACorruptedPayloadGivesExitCode1)
{
    const std::pair<const char *, const char *> cases[] = {{"p2p --bytes=1001", "1001"},
                                                           {"sweep --max-bytes=4", "1"},
                                                           {"halo --nx=16", "2048"},
                                                           {"rma", "16384"}};
    for (const auto &[part, bytes] : cases) {
        const Job job(2, std::string("net --net-time=100 --max-samples=1 ") + part,
                      std::string("corrupt 0 1 ") + bytes);
        EXPECT_EQ(job.outcome.exit_code, 1) << part;
        EXPECT_EQ(named(job.result, "corrupted_payload"), (std::vector<Ranks>{{0, 1}})) << part;
    }
}

const std::string once = " --net-time=1000 --max-samples=1 ";

// The sizes of a table's rows that were measured.
std::vector<double> sizes_of(const std::vector<Json> &rows)
{
    std::vector<double> sizes;
    for (const Json &row : rows)
        if (!row.has("skipped"))
            sizes.push_back(row["bytes"].number());
    return sizes;
}

TEST(Collectives, HaveNcclTestsSizesAndBusBandwidths)
{
    const Job job(3, "net collectives sweep --min-bytes=0 --max-bytes=20 --csv=all.csv" + once, "", "",
                  WATCHFUL_MPI);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
    const std::vector<double> every = {0, 1, 2, 4, 8, 16, 20}, in_three = {0, 3, 6, 15, 18};
    const std::tuple<const char *, std::vector<double>, double> expected[] = {
        {"barrier", {0}, 0},     {"allreduce", {0, 8, 16}, 4.0 / 3}, {"broadcast", every, 1},
        {"bisection", every, 1}, {"allgather", in_three, 2.0 / 3},   {"alltoall", in_three, 2.0 / 3}};
    for (const auto &[name, sizes, factor] : expected) {
        SCOPED_TRACE(name);
        const std::vector<Json> rows = rows_with(job.result["collectives"], "name", name);
        EXPECT_EQ(sizes_of(rows), sizes);
        for (const Json &row : rows) {
            const double bytes = row["bytes"].number(), rate = bytes / row["time_usec"].number() / 1000;
            EXPECT_EQ(row["transport"].text() + " " + row["buffers"].text(), "mpi host");
            EXPECT_NEAR(row.has("algorithm_GBps") ? row["algorithm_GBps"].number() : 0, rate, 1e-6 * rate);
            EXPECT_NEAR(bytes > 0 ? row["bus_GBps"].number() : 0, factor * rate, 1e-6 * rate);
            EXPECT_EQ(row.has("block_bytes") ? 3 * row["block_bytes"].number() : -1,
                      sizes == in_three ? bytes : -1);
        }
    }
    EXPECT_EQ(occurrences(read_file(job.folder.path + "/all.csv"), "\ncollectives,"), 28);

    const std::vector<Json> curve = job.result["sweep"].items();
    EXPECT_EQ(sizes_of(curve), every);
    EXPECT_GT(curve.front()["one_way_usec"].number(), 0);
    EXPECT_EQ(curve.front()["stream_MBps"].number(), 0);
    EXPECT_EQ(curve.back()["window"].number(), 64);
}

TEST(Collectives, EachResultIsCheckedAndSoIsAStreamsLastMessage)
{
    const Job job(3, "net collectives sweep --between=0,2 --min-bytes=3000 --max-bytes=3000" + once,
                  "spoil 2 3000", "", WATCHFUL_MPI);
    EXPECT_EQ(job.outcome.exit_code, 1) << job.outcome.err;
    EXPECT_EQ(occurrences(job.outcome.out, "corrupted in collectives: 5 payloads"), 1) << job.outcome.out;
    EXPECT_EQ(occurrences(job.outcome.out, "3000 bytes of a collective's result on rank 2"), 1);
    EXPECT_EQ(occurrences(job.outcome.out, "corrupted in sweep: 2 payloads"), 1) << job.outcome.out;
}

TEST(Collectives, TakeTheSlowestRanksTimeAndSayWhichSizesDidNotFit)
{
    const Job job(2, "net collectives --min-bytes=3000 --max-bytes=6000 --net-time=0.1", "linger 1 3000", "",
                  WATCHFUL_MPI);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    for (const char *name : {"allreduce", "broadcast", "allgather", "bisection", "alltoall"}) {
        const std::vector<Json> rows = rows_with(job.result["collectives"], "name", name);
        EXPECT_GE(rows.at(0)["time_usec"].number(), 20000) << name;
        EXPECT_EQ(occurrences(rows.at(1)["skipped"].text(), "no time was left"), 1) << name;
    }
    const bool has_late_starts = occurrences(job.outcome.out, " late_starts\n") > 0;
    EXPECT_EQ(occurrences(job.outcome.out, "late_starts: the ranks"), has_late_starts ? 1 : 0);
}

// The first call outlasts the whole of allreduce's time.
TEST(Collectives, ALibraryThatIsSlowToConnectCostsNoSize)
{
    const Job job(2, "net collectives --min-bytes=3000 --max-bytes=6000 --max-samples=4 --net-time=6",
                  "connect 1 3000", "", WATCHFUL_MPI);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    const std::vector<Json> rows = rows_with(job.result["collectives"], "name", "allreduce");
    EXPECT_EQ(sizes_of(rows), (std::vector<double>{3000, 6000})) << job.outcome.out;
    EXPECT_LT(rows.at(0)["time_usec_max"].number(), 1.5e6);
}

TEST(Collectives, TheBisectionLeavesEveryNodeHoweverTheRanksAreNumbered)
{
    const Job job(4, "net collectives --min-bytes=3 --max-bytes=3" + once, "cyclic 2 3", "", WATCHFUL_MPI);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    const Json row = rows_with(job.result["collectives"], "name", "bisection").at(0);
    EXPECT_EQ(row["senders"].number(), 4);
    EXPECT_NEAR(row["total_GBps"].number() / row["bus_GBps"].number(), 4, 1e-6);
    for (const char *name : {"allreduce", "allgather", "alltoall"})
        EXPECT_EQ(occurrences(rows_with(job.result["collectives"], "name", name).at(0)["skipped"].text(),
                              "no size in the range"),
                  1);
}

TEST(Collectives, UseNcclBesideMpiOrAloneOrSayWhyNot)
{
    const std::tuple<const char *, const char *, std::set<std::string>> cases[] = {
        {"",
         "ROCHPCG_EMULATOR_DEVICES=3 ROCHPCG_EMULATOR_GPU_AWARE_MPI=1",
         {"mpi host", "mpi gpu", "nccl gpu"}},
        {"--transport=nccl", "ROCHPCG_EMULATOR_DEVICES=3", {"nccl gpu"}},
        {"--buffers=gpu", "", {"mpi gpu-staged"}}};
    for (const auto &[option, settings, expected] : cases) {
        const Job job(3, "net collectives --backend=gpu --min-bytes=50 --max-bytes=100" + once + option, "",
                      settings);
        ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
        std::set<std::string> tables;
        for (const Json &row : job.result["collectives"].items())
            tables.insert(row["transport"].text() + " " + row["buffers"].text());
        EXPECT_EQ(tables, expected);
        EXPECT_EQ(sizes_of(job.result["collectives"].items()).size(), 11 * expected.size());
        EXPECT_EQ(occurrences(job.outcome.out, "Transport of the collectives: mpi (ranks 0 and 1 share"),
                  *settings ? 0 : 1);
    }
}

// Rank 0, which prints, is not of the pair.
TEST(Net, ALargeFirstSizeHasFewerInFlightAndAnOverrunIsTold)
{
    const Job job(3, "net sweep --between=1,2 --min-bytes=8M --max-bytes=8M --net-time=0.01",
                  "crawl 2 8388608", "", WATCHFUL_MPI);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    EXPECT_LE(job.result["sweep"].items().at(0)["window"].number(), 4);
    EXPECT_EQ(occurrences(job.outcome.out, "sweep: its 0.01 s are over"), 1) << job.outcome.out;
}

TEST(Net, SizesRunUpToWhatFitsAndSayWhereTheyStopped)
{
    const Job job(
        2,
        "net collectives sweep p2p --backend=gpu --buffers=gpu --min-bytes=8M --max-bytes=8G --bytes=8G" +
            once,
        "", "ROCHPCG_EMULATOR_DEVICES=2 ROCHPCG_EMULATOR_MEMORY=100000000");
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
    const std::vector<Json> rows = rows_with(job.result["collectives"], "name", "broadcast");
    EXPECT_EQ(rows.at(1)["bytes"].number(), 16 << 20);
    EXPECT_EQ(rows.at(2)["skipped"].text(), "from this size on there was no room in memory");
    const Json last = job.result["sweep"].items().back();
    EXPECT_EQ(last["stopped"].text(), "memory");
    EXPECT_EQ(last["stopped_at_bytes"].number(), 32 << 20);
    EXPECT_EQ(occurrences(job.outcome.out, "Sizes from 33554432 bytes on did not fit the memory"), 1);
    EXPECT_EQ(occurrences(job.outcome.err, "--bytes=8G does not fit, so p2p sends"), 1) << job.outcome.err;
    EXPECT_LE(job.result["p2p"].items().at(0)["bytes"].number(), 25e6);

    const Job hurried(2, "net sweep --max-bytes=8G --net-time=0.05");
    EXPECT_EQ(hurried.result["sweep"].items().back()["stopped"].text(), "time");
    EXPECT_FALSE(hurried.result["sweep"].items().front().has("stopped") &&
                 hurried.result["sweep"].items().size() > 1);
}

TEST(Net, SumsUpTheOneSidedRowsUnlessTheyAreNamed)
{
    const std::string quickly = "--net-time=2 --max-samples=1 --bytes=1K --nx=16 --max-bytes=16K";
    const Job all(2, "net " + quickly), named(2, "net rma " + quickly);
    EXPECT_EQ(all.result["rma"].items().size(), named.result["rma"].items().size());
    EXPECT_EQ(occurrences(all.outcome.out, "'rochpcg net rma' prints them"), 1) << all.outcome.out;
    EXPECT_EQ(occurrences(all.outcome.out, "ping-pong"), 0);
    EXPECT_EQ(occurrences(named.outcome.out, "ping-pong"), 18) << named.outcome.out;
}

TEST(Net, OneSidedRowsKeepToTheRangeOfSizes)
{
    const Job job(2, "net rma --min-bytes=101 --max-bytes=20001" + once);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
    const std::vector<double> sizes = sizes_of(job.result["rma"].items());
    EXPECT_EQ(std::set<double>(sizes.begin(), sizes.end()),
              (std::set<double>{0, 101, 104, 4096, 16384, 20000, 20001}));
    EXPECT_EQ(sizes_of(rows_with(job.result["rma"], "name", "put, ping-pong")),
              (std::vector<double>{101, 20001, 101, 20001, 101, 20001}));
    EXPECT_EQ(occurrences(job.outcome.out, "Rows that have no size between"), 1);
}

TEST(Net, OneSidedTransfersReachBothEndsOfAWideRange)
{
    const Job job(2, "net rma --min-bytes=0 --max-bytes=5000001" + once);
    ASSERT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
    for (const auto &[name, greatest] : {std::pair{"get", 5000001}, {"accumulate", 5000000}}) {
        std::vector<double> sizes =
            sizes_of(rows_with(job.result["rma"], "name", name + std::string(", completion")));
        sizes.resize(5); // those under flush
        EXPECT_EQ(sizes, (std::vector<double>{0, 8, 65536, 4 << 20, 1.0 * greatest}));
    }
    EXPECT_EQ(occurrences(job.outcome.out, "Rows that have no size between"), 0);
}

TEST(Net, SeesTheTimeThatATimerTakes)
{
    const Job job(2, "net noise --net-time=1", "timer 1 2000 1000");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    const Json disturbed = job.result["noise"]["ranks"].items().at(1);
    EXPECT_GT(disturbed["lost_fraction"].number(), 0.3);
    EXPECT_GT(disturbed["steady_lost_fraction"].number(), 0.2);
    EXPECT_GE(disturbed["longest_usec"].number(), 1000);
    EXPECT_GT(job.result["noise"]["ring"]["median_usec"].number(), 0);
}

TEST(Net, ARefusedWindowSkipsRowsWithTheReason)
{
    const Job job(2, "net halo rma --net-time=100 --max-samples=1 --nx=16", "windows");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    EXPECT_GE(occurrences(job.outcome.out, "   - "), 17) << "one sample has no error\n" << job.outcome.out;
    for (const Json &row : job.result["halo"].items())
        EXPECT_EQ(row.has("skipped"), row["sync"].text() == "one-sided");
    EXPECT_EQ(texts_of(job.result["rma"], "group").size(), 8U);
    for (const Json &row : job.result["rma"].items())
        EXPECT_EQ(occurrences(row["skipped"].text(), "the MPI library refused a window"), 1);
}

TEST(Net, AWindowThatOneRankIsRefusedSpoilsNoOtherMethod)
{
    const Job job(2, "net halo --net-time=100 --max-samples=1 --nx=16", "lone_window 1");
    EXPECT_TRUE(named(job.result, "corrupted_payload").empty()) << job.outcome.out;
    EXPECT_EQ(job.result["halo"].items().size(), 25U);
    for (const Json &row : job.result["halo"].items())
        EXPECT_EQ(row.has("skipped"), row["sync"].text() == "one-sided");
}

TEST(Net, AHaloOfAnOddCountIsNotCorruptedByTheLibrarysWindows)
{
    const Job job(2, "net halo --net-time=100 --max-samples=1 --nx=24", "ragged_window");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.out;
    const Json last = job.result["halo"].items().back();
    EXPECT_EQ(last["bytes"].number(), 3 * 3 * 8);
    EXPECT_TRUE(last["sync"].text() == "one-sided" && !last.has("skipped"));
}

TEST(Net, TheProgressTestTellsSharedMemoryFromMessages)
{
    if (std::string(comm_library()).rfind("Open MPI v4", 0) != 0)
        GTEST_SKIP() << "only Open MPI 4 has the component pt2pt";
    const std::string arguments = "net rma --net-time=100 --max-samples=5";
    const Job direct(2, arguments), by_messages(2, arguments, "", "OMPI_MCA_osc=pt2pt");
    EXPECT_EQ(by_messages.outcome.exit_code, 0);
    EXPECT_EQ(rows_with(direct.result["rma"], "answer", "progresses while the target computes").size(), 1U);
    EXPECT_EQ(rows_with(by_messages.result["rma"], "answer", "waits for the target to call MPI").size(), 1U);
}

TEST(Net, LabelsGpuBuffersAsDirectOrStaged)
{
    for (const std::string label : {"gpu", "gpu-staged"}) {
        const Job job(2,
                      "net p2p sweep halo --backend=gpu --net-time=100 --max-samples=2 --bytes=1K "
                      "--max-bytes=8 --nx=16",
                      "", label == "gpu" ? "ROCHPCG_EMULATOR_GPU_AWARE_MPI=1" : "");
        EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.out << job.outcome.err;
        for (const char *section : {"latency", "p2p", "sweep", "halo"})
            EXPECT_EQ(texts_of(job.result[section], "buffers"), (std::set<std::string>{"host", label}));
    }
}

TEST(Net, RanksThatMpiTakesForNodesStillSpreadOverTheirMachinesGpus)
{
    const Job job(2, "net p2p --backend=gpu --net-time=100 --max-samples=2 --bytes=1K", "lone_ranks",
                  "ROCHPCG_EMULATOR_DEVICES=2");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    for (int rank : {0, 1})
        EXPECT_EQ(job.result["ranks"].items().at(rank)["device_index"].number(), rank);
    EXPECT_EQ(texts_of(job.result["link_classes"], "class"), std::set<std::string>{"between nodes"});
}

TEST(Net, ASignalKeepsWhatWasMeasured)
{
    const Job job(2, "net p2p sweep --max-samples=2 --bytes=1K --min-samples=2 --net-time=1000",
                  "terminate 0 1 16");
    EXPECT_EQ(job.outcome.exit_code, 128 + 15);
    EXPECT_EQ(job.result["latency"].items().size(), 2U);
    EXPECT_EQ(named(job.result, "network_unfinished").size(), 1U);
}

void expect_hpcg_result(const Job &job)
{
    EXPECT_TRUE(job.result["hpcg"]["valid"].boolean());
    EXPECT_EQ(occurrences(read_file(job.folder.only("HPCG*")), "PASSED"), 4);
    EXPECT_EQ(occurrences(job.outcome.out, "Final"), 1) << job.outcome.out;
}

TEST(NetAfterRun, FollowsARunOfSeveralRanksUnlessLeftOut)
{
    const Job with(2, hpcg), without(2, hpcg + "--no-net");
    EXPECT_EQ(with.outcome.exit_code, 0);
    expect_hpcg_result(with);
    EXPECT_EQ(pairs_of(with.result["p2p"]), (std::set<Ranks>{{0, 1}, {1, 0}}));
    EXPECT_FALSE(with.result["sweep"].items().empty());
    EXPECT_TRUE(named(with.result, "slow_link").empty());
    EXPECT_FALSE(without.result.has("latency") || without.result.has("sweep"));
    EXPECT_EQ(with.result["hpcg"]["peak_bytes_per_rank"].number(),
              without.result["hpcg"]["peak_bytes_per_rank"].number());
}

TEST(NetAfterRun, MeasuresEachRanksNoiseIfThereIsTime)
{
    const Job job(2, hpcg + "--net-time=2.6");
    expect_hpcg_result(job);
    EXPECT_EQ(job.result["noise"]["ranks"].items().size(), 2U);
    EXPECT_TRUE(job.result["noise"]["remedies"].items().empty());
    EXPECT_EQ(occurrences(job.outcome.out, "Remedies"), 0);
}

TEST(NetAfterRun, CorruptionGivesExitCode1AndLeavesTheReport)
{
    const Job job(2, hpcg, "corrupt 1 0 8");
    EXPECT_EQ(job.outcome.exit_code, 1);
    expect_hpcg_result(job);
    EXPECT_EQ(named(job.result, "corrupted_payload"), (std::vector<Ranks>{{1, 0}}));
}

// At once, since most of them wait for the deadline.
TEST(NetAfterRun, NoFailureLosesTheResultTheSummaryOrTheExitCode)
{
    std::vector<std::future<void>> jobs;
    for (const char *fault : {"hang 0 1 8", "crash 0 1 8", "error 0 1 8", "crash 1 0 8"})
        jobs.push_back(std::async(std::launch::async, [fault] {
            SCOPED_TRACE(fault);
            const Job job(2, hpcg, fault);
            EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
            expect_hpcg_result(job);
            EXPECT_EQ(named(job.result, "network_unfinished").size(), 1U);
        }));
    for (std::future<void> &job : jobs)
        job.get();
}

#endif

} // namespace
