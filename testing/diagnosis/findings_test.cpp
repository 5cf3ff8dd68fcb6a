// The findings, on fixed samples and on real runs with a planted fault.
#include "support/program.hpp"

#include <cmath>
#include <gtest/gtest.h>
#include <jansson.h>
#include <map>
#include <random>

extern "C" {
#include "base/clock.h"
#include "judge/devices.h"
#include "judge/judge.h"
#include "probes/solo/survey.h"
#include "render/hpcg/report.h"
#include "solver/timeline.h"
}

namespace
{

using Ranks = std::vector<int>;

// A sound run of 40 sets and 100 s, on ranks with a GPU each and four to a node.
class Findings : public testing::Test
{
protected:
    Findings()
    {
        result.iterations = result.reference_iterations = 50;
        result.total.seconds = result.charged_seconds = 100;
        result.total.moved_bytes = 80e9;
        result.bandwidth_gbs = 1;
        result.limit_gflops = 10;
        result.fraction_of_limit = 0.8;
        set_rank_count(4);
    }

    void set_rank_count(int count)
    {
        ranks.assign(count, {});
        for (int i = 0; i < count; i++) {
            ranks[i].info = {i, "", "Card", i % 4, "", "0-7", 0, 1, 8, std::min(count, 4), "gpu", "", 0};
            ranks[i].compute_seconds = 90;
            ranks[i].wait_seconds = 10;
            ranks[i].rows = 1000;
            ranks[i].surface_share = 0.02;
            snprintf(ranks[i].info.host, sizeof ranks[i].info.host, "node%d", i / 4);
            snprintf(ranks[i].info.pci_address, sizeof ranks[i].info.pci_address, "0000:c%d:00.0", i % 4);
        }
    }

    void set_compute_seconds(const std::vector<double> &seconds)
    {
        for (size_t i = 0; i < seconds.size(); i++) {
            ranks[i].compute_seconds = seconds[i];
            ranks[i].wait_seconds = 100 - seconds[i];
        }
    }

    struct run run()
    {
        result.sets = sets.data();
        result.set_count = static_cast<int>(sets.size());
        struct run made = {};
        made.result = &result;
        made.plan = &plan;
        infos.clear();
        for (const rank_result &rank : ranks)
            infos.push_back(rank.info);
        made.record.rank_count = static_cast<int>(ranks.size());
        made.record.ranks = infos.data();
        made.ranks = ranks.data();
        return made;
    }

    // Each as "kind [ranks] text".
    static std::vector<std::string> lines_of(findings &found)
    {
        std::vector<std::string> lines;
        for (int i = 0; i < found.count; i++) {
            const finding &one = found.items[i];
            std::string line = std::string(one.kind) + " [";
            for (int k = 0; k < one.ranks.count; k++)
                line.append(k > 0 ? "," : "").append(std::to_string(one.ranks.ranks[k]));
            lines.push_back(line + "] " + one.text.text);
        }
        findings_free(&found);
        return lines;
    }

    static std::vector<std::string> solo_lines(struct run &made, solo_device *devices)
    {
        solo_diagnose(&made, devices);
        return lines_of(made.record.findings);
    }

    std::vector<rank_info> infos;

    std::vector<std::string> lines()
    {
        struct run made = run();
        run_diagnose(&made);
        return lines_of(made.record.findings);
    }

    // Without their texts, and without the last, which every run has.
    std::string kinds()
    {
        std::string all;
        for (const std::string &line : lines())
            all += line.substr(0, line.find(']') + 1) + " ";
        return all.substr(0, all.rfind("gap_to_limit [] "));
    }

    // Ranks from `first` on become CPU ranks. A GPU rank is `ratio` times as fast.
    void mix(int first, const geometry &layout, double ratio)
    {
        plan.geometry = layout;
        for (rank_result &rank : ranks) {
            geometry own = layout;
            own.rank = rank.info.rank;
            box sides = geometry_box(&own);
            rank.rows = box_rows(&sides);
            rank.compute_seconds = sides.nz / (rank.info.rank < first ? ratio : 1);
            strcpy(rank.info.backend, rank.info.rank < first ? "gpu" : "cpu");
        }
    }

    std::string slab_text()
    {
        for (const std::string &line : lines())
            if (line.rfind("slab_depths [] ", 0) == 0)
                return line.substr(15);
        return "";
    }

    void report(int rank, unsigned reasons, double core_mhz)
    {
        telemetry &device = ranks[rank].telemetry;
        device.has_throttle_reasons = true;
        device.throttle_reasons = device.lasting_reasons = reasons;
        device.core_mhz = core_mhz;
    }

    std::vector<solo_device> rated(const std::vector<double> &gflops) const
    {
        std::vector<solo_device> devices;
        for (double rating : gflops)
            devices.push_back({ranks[devices.size()], rating, 1, 50, 10, 0, "", SOLO_FINISHED, "", {}, 0});
        return devices;
    }

    struct plan plan = {};
    struct result result = {};
    std::vector<timed_set> sets = std::vector<timed_set>(40, {2.5, 1e-9, 0.25});
    std::vector<rank_result> ranks;
};

TEST_F(Findings, OfASoundRunAreOnlyTheGap)
{
    set_compute_seconds({88, 90, 93, 91});
    EXPECT_EQ(lines().size(), 1U);
    EXPECT_EQ(kinds(), "");
}

TEST_F(Findings, NameASlowRankWithHostAndDevice)
{
    set_compute_seconds({80, 81, 96, 79});
    EXPECT_EQ(kinds(), "slow_rank [2] ");
    EXPECT_EQ(lines()[0],
              "slow_rank [2] Rank 2 (node0, Card at 0000:c2:00.0) is slow: it computes 20% longer "
              "than its peers for the same work.");
}

TEST_F(Findings, NameSlowRanksWorstFirstThoughHalfAreSlow)
{
    set_compute_seconds({70, 50, 50, 95});
    EXPECT_EQ(kinds(), "slow_rank [3] slow_rank [0] ");
    set_rank_count(2);
    set_compute_seconds({95, 50});
    EXPECT_EQ(kinds(), "slow_rank [0] ");
}

TEST_F(Findings, PassOverAnExcessThatCostsNothingOrIsUsual)
{
    set_compute_seconds({2, 2, 4, 2});
    EXPECT_EQ(kinds(), "");
    set_rank_count(8);
    set_compute_seconds({65, 70, 75, 80, 85, 90, 95, 99});
    EXPECT_EQ(kinds(), "");
}

TEST_F(Findings, TellADeeperBoxFromASlowRank)
{
    ranks[2].rows = ranks[3].rows = 2000;
    set_compute_seconds({30, 30, 64, 64});
    EXPECT_EQ(kinds(), "imbalance [2,3] ");
    EXPECT_EQ(occurrences(lines()[0], "2.00 times its rows"), 1);
    set_compute_seconds({64, 30, 64, 64});
    EXPECT_EQ(kinds(), "slow_rank [0] ");
}

TEST_F(Findings, AcceptADeeperBoxOnAFasterDevice)
{
    ranks[3].rows = 3000;
    strcpy(ranks[3].info.device, "Fast card");
    EXPECT_EQ(kinds(), "");
}

TEST_F(Findings, HoldNoRankAgainstAnotherBackEnd)
{
    mix(2, {0, {2, 1, 2}, {16, 16, 16}, 0, 0, 0, nullptr}, 1);
    set_compute_seconds({20, 20, 95, 95});
    EXPECT_EQ(kinds(), "slab_depths [] ");
    set_compute_seconds({20, 20, 50, 95});
    EXPECT_EQ(kinds(), "slow_rank [3] slab_depths [] ");

    set_compute_seconds({1, 1, 1, 1});
    for (rank_result &rank : ranks)
        rank.wait_seconds = 0;
    std::vector<solo_device> devices = rated({1000, 800, 10, 10});
    struct run made = run();
    std::vector<std::string> solo = solo_lines(made, devices.data());
    ASSERT_EQ(solo.size(), 1U);
    EXPECT_EQ(solo[0].substr(0, 13), "slow_rank [1]");
}

TEST_F(Findings, GiveTheDepthsThatBalanceTwoBackEnds)
{
    mix(2, {0, {2, 1, 2}, {64, 64, 128}, 1, 128, 128, nullptr}, 4.1);
    EXPECT_EQ(
        slab_text(),
        "A gpu rank computes 4.10 times as fast as a cpu rank. The depths that best balance them "
        "are --pz=1 --zl=128 --zu=32. At the same speeds, they would compute 150% more in the same time.");
    mix(2, {0, {2, 1, 2}, {64, 64, 128}, 1, 128, 32, nullptr}, 4.1);
    EXPECT_EQ(occurrences(slab_text(), "--pz=1 --zl=128 --zu=32, as in this run."), 1);
    mix(2, {0, {2, 1, 2}, {64, 64, 64}, 0, 0, 0, nullptr}, 0.5);
    EXPECT_EQ(occurrences(slab_text(), "A cpu rank computes 2.00 times"), 1);
    EXPECT_EQ(occurrences(slab_text(), "are --pz=1 --zl=32 --zu=64."), 1);
}

TEST_F(Findings, KeepTheDepthsLegalAndWithinMemory)
{
    // No side may be under an eighth of another, so the GPUs' slab must grow.
    mix(2, {0, {2, 1, 2}, {256, 256, 256}, 0, 0, 0, nullptr}, 10);
    EXPECT_EQ(occurrences(slab_text(), "--zl=320 --zu=32."), 1) << slab_text();
    ranks[1].memory_fraction = 0.85;
    EXPECT_EQ(occurrences(slab_text(), "--zl=264 --zu=32."), 1) << slab_text();
    EXPECT_EQ(occurrences(slab_text(), "the gpu ranks would do better alone"), 1);
}

TEST_F(Findings, SayWhatKeepsTheBackEndsFromHavingASlabEach)
{
    mix(2, {0, {2, 2, 1}, {64, 64, 64}, 0, 0, 0, nullptr}, 2);
    EXPECT_EQ(occurrences(slab_text(), "--npx=2 --npy=1 --npz=2 --pz=1 --zl=64 --zu=32."), 1) << slab_text();
    std::swap(ranks[1].info.backend, ranks[2].info.backend);
    EXPECT_EQ(occurrences(slab_text(), "only if all ranks of one come before"), 1);
    set_rank_count(12);
    mix(5, {0, {3, 2, 2}, {64, 64, 64}, 0, 0, 0, nullptr}, 2);
    EXPECT_EQ(occurrences(slab_text(), "cannot balance 5 gpu ranks with 7 cpu ranks"), 1);
}

TEST_F(Findings, ChargeTheWaitOfFastRanksToImbalanceByTheirSpeed)
{
    // Dealt out by speed, the work would take 20 s.
    mix(2, {0, {2, 1, 2}, {16, 16, 16}, 0, 0, 0, nullptr}, 1);
    set_compute_seconds({100.0 / 9, 100.0 / 9, 100, 100});
    EXPECT_NEAR(gap_to_limit(&result, ranks.data(), 4).shares[LOSS_IMBALANCE], 0.8, 1e-12);
}

TEST_F(Findings, GiveTheReasonThatTheDeviceReports)
{
    for (int rank = 0; rank < 4; rank++)
        report(rank, THROTTLE_POWER_CAP, 1700 - 50 * rank);
    EXPECT_EQ(kinds(), "");
    set_compute_seconds({80, 81, 96, 79});
    ranks[2].telemetry.mean_watts = ranks[2].telemetry.power_limit_watts = 300;
    EXPECT_EQ(kinds(), "slow_rank [2] ");
    EXPECT_EQ(
        occurrences(lines()[0],
                    "same work. The device reports its power cap (power_cap); 1600 MHz; 300 W of 300 W."),
        1);

    set_compute_seconds({80, 80, 80, 80});
    report(1, THROTTLE_POWER_CAP, 800);
    report(3, THROTTLE_THERMAL | THROTTLE_HARDWARE_SLOWDOWN, 1700);
    EXPECT_EQ(kinds(), "throttling [1,3] ");
    EXPECT_EQ(occurrences(lines()[0], "its clock is 53% below its peers' 1700 MHz"), 1) << lines()[0];
    report(1, 0, 800);
    EXPECT_EQ(occurrences(lines()[0], "reports too much heat (thermal) and a slowdown by its hardware"), 1);
    ranks[3].telemetry.lasting_reasons = 0;
    EXPECT_EQ(kinds(), "");
}

TEST_F(Findings, NameNewUncorrectedEccErrorsOnly)
{
    ranks[0].telemetry.ecc_corrected = 100;
    ranks[2].telemetry.ecc_uncorrected = 1;
    EXPECT_EQ(kinds(), "ecc_errors [2] ");
}

TEST_F(Findings, NameTheEccErrorsOfACardOnceForAllItsPartitions)
{
    set_rank_count(12);
    for (rank_result &rank : ranks)
        rank.telemetry.ecc_uncorrected = 1;
    strcpy(ranks[3].info.pci_address, "0000:c0:00.1");
    EXPECT_EQ(kinds(), "ecc_errors [0,3] ecc_errors [1] ecc_errors [2] ecc_errors [4] ecc_errors [5] "
                       "ecc_errors [6] ecc_errors [7] ecc_errors [8] ecc_errors [9,10,11] ");
}

TEST_F(Findings, OfEveryDeviceAreOneForEachCause)
{
    set_rank_count(6);
    report(1, THROTTLE_THERMAL, 900);
    ranks[4].telemetry.ecc_uncorrected = 2;
    std::vector<solo_device> devices = rated({100, 50, 80, 100, 100, 1});
    devices[5].end = SOLO_HUNG;
    solo_sort_worst_first(devices.data(), 6);
    table rows = {&solo_device_schema, 6, devices.data()};
    findings found = devices_judge(&rows, true);
    std::map<std::string, judgement> by_kind;
    for (int i = 0; i < found.count; i++)
        by_kind[found.items[i].kind + (" " + std::to_string(found.items[i].ranks.ranks[0]))] =
            found.items[i].judgement;
    ASSERT_EQ(found.count, 3);
    EXPECT_DOUBLE_EQ(by_kind.at("throttling 1").factor, 2);
    EXPECT_EQ(by_kind.at("slow_rank 2").value, 80);
    EXPECT_NEAR(by_kind.at("slow_rank 2").limit, 94.5, 1);
    EXPECT_EQ(by_kind.at("ecc_errors 4").value, 2);
    findings_free(&found);
}

TEST_F(Findings, GiveEachDeviceItsShareOfItsPeers)
{
    set_rank_count(3);
    strcpy(ranks[2].info.device, "Other card");
    std::vector<solo_device> devices = rated({60, 100, 10});
    struct run made = run();
    solo_lines(made, devices.data());
    EXPECT_EQ(devices[0].reference_gflops, 100);
    EXPECT_EQ(devices[0].rank.share_of_reference, 0.6);
    EXPECT_EQ(devices[1].rank.share_of_reference, 1);
    EXPECT_EQ(devices[2].rank.share_of_reference, 0);

    set_compute_seconds({80, 40, 40});
    lines();
    EXPECT_EQ(ranks[0].share_of_reference, 0.5);
}

TEST_F(Findings, AllowForTheUsualDevicesWanderInARunAndAlone)
{
    set_compute_seconds({96, 80, 80, 80});
    EXPECT_EQ(kinds(), "slow_rank [0] ");
    for (rank_result &rank : ranks)
        rank.relative_error = 0.05;
    EXPECT_EQ(kinds(), "");
    std::vector<solo_device> devices = rated({80, 50, 100, 100});
    struct run made = run();
    std::vector<std::string> solo = solo_lines(made, devices.data());
    ASSERT_EQ(solo.size(), 1U);
    EXPECT_EQ(solo[0].substr(0, 13), "slow_rank [1]");
}

TEST_F(Findings, OnlyDoubtAProcessorWhoseQuickestSetsKeepUp)
{
    auto severity_of = [&](int device_index, double gflops, double quickest_factor) {
        for (rank_result &rank : ranks)
            rank.info.device_index = device_index;
        ranks[0].quickest_factor = quickest_factor;
        std::vector<solo_device> devices = rated({gflops, 100, 100, 100});
        table rows = {&solo_device_schema, 4, devices.data()};
        findings found = devices_judge(&rows, true);
        std::string severity = found.count == 1 ? severity_names[found.items[0].severity] : "";
        findings_free(&found);
        return severity;
    };
    EXPECT_EQ(severity_of(-1, 80, 1.25), "doubt");
    EXPECT_EQ(severity_of(-1, 80, 1.1), "fault");
    EXPECT_EQ(severity_of(-1, 50, 2), "fault");
    EXPECT_EQ(severity_of(0, 80, 1.25), "fault");
}

TEST_F(Findings, BlameNoHeatWhereTheSchedulerMovesRanks)
{
    ranks[1].compute_slowing = 0.5;
    for (rank_result &rank : ranks)
        rank.info.cores = 0.5;
    std::vector<solo_device> devices = rated({100, 100, 100, 100});
    struct run made = run();
    std::vector<std::string> solo = solo_lines(made, devices.data());
    ASSERT_EQ(solo.size(), 1U);
    EXPECT_EQ(solo[0].substr(0, 12), "shared_cores");
}

double least_speed_among(const std::vector<double> &speeds)
{
    const policy *speed = &policies[POLICY_DEVICE_SPEED];
    const int count = static_cast<int>(speeds.size());
    return judge(speed, speeds[0], reference_of_peers(speed, speeds.data(), count, count)).limit;
}

double chance_beyond(double deviations)
{
    return std::erfc(deviations / std::sqrt(2)) / 2;
}

// Devices differ by 2%, and so do each one's 20 sets. One device is 15% slow, and one slows down halfway.
class HugeMachine : public Findings
{
protected:
    static constexpr int count = 100000, set_count = 20, slow = 4711, fading = 815;

    // Each device's record, and the sets of a run in which all wait for the slowest.
    std::vector<solo_device> simulate(int seed, double fading_factor)
    {
        const geometry box = {0, {1, 1, 1}, {256, 256, 256}, 0, 0, 0, nullptr};
        std::mt19937_64 random(seed);
        std::normal_distribution<double> scatter(1, 0.02);
        std::vector<timed_set> own_sets(set_count);
        struct result own = {};
        own.sets = own_sets.data();
        own.set_count = set_count;
        sets.assign(set_count, {});
        std::vector<solo_device> devices(count);
        for (int rank = 0; rank < count; rank++) {
            double speed = scatter(random) * (rank == slow ? 0.85 : 1);
            own.total.seconds = 0;
            for (int set = 0; set < set_count; set++) {
                bool has_faded = rank == fading && set >= set_count / 2;
                own_sets[set].seconds = scatter(random) / speed * (has_faded ? fading_factor : 1);
                own.total.seconds += own_sets[set].seconds;
                sets[set].seconds = std::max(sets[set].seconds, own_sets[set].seconds);
            }
            ranks[rank] = rank_result_of(&ranks[rank].info, &box, &own);
            double gflops = 500 * set_count / own.total.seconds;
            devices[rank] = {ranks[rank], gflops, 1, 50, set_count, 0, "", SOLO_FINISHED, "", {}, 0};
        }
        result.total.seconds = 0;
        for (const timed_set &set : sets)
            result.total.seconds += set.seconds;
        for (rank_result &rank : ranks)
            rank.wait_seconds = result.total.seconds - rank.compute_seconds;
        return devices;
    }

    // Of machines.
    struct Counts {
        int accusing = 0, finding_slow = 0, finding_fading = 0;

        void add(findings &found)
        {
            bool accuses = false;
            for (const finding *one = found.items; one < found.items + found.count; one++)
                for (int rank : Ranks(one->ranks.ranks, one->ranks.ranks + one->ranks.count)) {
                    accuses |= rank != slow && rank != fading;
                    finding_slow += rank == slow && strcmp(one->kind, "slow_rank") == 0;
                    finding_fading += rank == fading && strcmp(one->kind, "throttling") == 0;
                }
            accusing += accuses;
            findings_free(&found);
        }

        void expect_sound(const char *kind_of_run, int machines) const
        {
            printf(
                "%s: of %d machines, %d accuse a sound device, %d find the slow one and %d the fading one.\n",
                kind_of_run, machines, accusing, finding_slow, finding_fading);
            EXPECT_LT(accusing, machines / 20.0) << kind_of_run;
            EXPECT_GE(finding_slow, 0.95 * machines) << kind_of_run;
            EXPECT_GE(finding_fading, 0.95 * machines) << kind_of_run;
        }
    };
};

// TEST_SEEDS=200 counts over that many machines.
TEST_F(HugeMachine, NamesItsBadDevicesAndNoOthers)
{
    const int seeds = getenv("TEST_SEEDS") ? atoi(getenv("TEST_SEEDS")) : 1;
    set_rank_count(count);
    Counts alone, together;
    for (int seed = 1; seed <= seeds; seed++) {
        std::vector<solo_device> devices = simulate(seed, 1.4);
        struct run made = run();
        solo_diagnose(&made, devices.data());
        alone.add(made.record.findings);
        run_diagnose(&made);
        together.add(made.record.findings);
    }
    alone.expect_sound("--solo", seeds);
    together.expect_sound("A run", seeds);

    // One machine cannot show a rate by counting, but its limit does.
    std::vector<double> speeds(count);
    for (int rank = 0; rank < count; rank++)
        speeds[rank] = set_count / ranks[rank].compute_seconds;
    double least = least_speed_among(speeds);
    EXPECT_LT(count * chance_beyond((1 - least) / 0.0205), 0.025);
}

TEST(PeerLimit, IsSoundAndSensitiveInSmallJobs)
{
    std::mt19937_64 random(1);
    std::normal_distribution<double> scatter(1, 0.02);
    const int jobs = 1000;
    for (size_t count : {2, 3, 4, 8, 16, 64, 256}) {
        int accusing = 0, finding = 0;
        std::vector<double> speeds(count);
        for (int job = 0; job < jobs; job++) {
            std::generate(speeds.begin(), speeds.end(), [&] { return scatter(random); });
            accusing += *std::min_element(speeds.begin(), speeds.end()) < least_speed_among(speeds);
            speeds[0] *= 0.85;
            finding += speeds[0] < least_speed_among(speeds);
        }
        EXPECT_LT(accusing, jobs / 25) << count;
        EXPECT_GT(finding, 0.9 * jobs) << count;
    }
    // Peers that agree show a smaller shortfall.
    EXPECT_GT(least_speed_among({1, 1, 1, 0.94}), 0.94);
}

TEST_F(Findings, BlameSharingAndNotTheRanksThatShare)
{
    strcpy(ranks[1].info.pci_address, ranks[0].info.pci_address);
    set_compute_seconds({95, 80, 45, 45});
    EXPECT_EQ(kinds(), "imbalance [0,1] shared_device [0,1] idle_devices [0,1,2,3] ");

    set_rank_count(4);
    for (rank_result &rank : ranks)
        rank.info.cores = 0.5;
    set_compute_seconds({40, 55, 40, 90});
    EXPECT_EQ(kinds(), "slow_rank [3] shared_cores [0,1,2,3] ");
}

TEST_F(Findings, StayShortAtAHundredThousandRanks)
{
    set_rank_count(100000);
    for (rank_result &rank : ranks) {
        rank.compute_seconds = rank.info.rank % 10 == 7 ? 90 + rank.info.rank * 1e-5 : 50;
        rank.info.cores = 0.5;
    }
    std::vector<std::string> all = lines();
    ASSERT_EQ(all.size(), 9U + 3 + 1);
    EXPECT_EQ(all[0].substr(0, 40), "slow_rank [99997] Rank 99997 (node24999,");
    EXPECT_EQ(occurrences(all[8], "There are 9991 more"), 1);
    EXPECT_EQ(occurrences(all[11], "25000 such cases"), 1);
    for (const std::string &line : all)
        EXPECT_LT(line.size(), 2000U);
}

TEST_F(Findings, NameTheRankThatSlowsDown)
{
    for (size_t set = 4; set < sets.size(); set++)
        sets[set].seconds = 3;
    EXPECT_EQ(kinds(), "throttling [] ");
    EXPECT_EQ(occurrences(lines()[0], "20% longer"), 1);

    geometry box = {0, {1, 1, 1}, {16, 16, 16}, 0, 0, 0, nullptr};
    ranks[1].compute_slowing = rank_result_of(&ranks[1].info, &box, run().result).compute_slowing;
    EXPECT_DOUBLE_EQ(ranks[1].compute_slowing, 2.75 / 2.25 - 1);
    EXPECT_EQ(kinds(), "throttling [1] ");
    EXPECT_EQ(occurrences(lines()[0], "Rank 1 (node0, Card at 0000:c1:00.0) slows down"), 1);
}

TEST_F(Findings, SeeNoSlowingInASpikeInScatterOrInFewSets)
{
    sets.back().seconds = 50;
    EXPECT_EQ(kinds(), "");
    for (size_t set = 0; set < sets.size(); set++)
        sets[set].seconds = 2 + 0.3 * static_cast<double>(set % 3) + (set > 20 ? 0.2 : 0);
    EXPECT_EQ(kinds(), "");
    sets = {{1, 0, 0}, {2, 0, 0}, {3, 0, 0}};
    EXPECT_EQ(kinds(), "");
}

TEST_F(Findings, NoticeOneBitOfOneResidual)
{
    sets[0].scaled_residual = std::nextafter(1e-9, 1);
    EXPECT_EQ(kinds(), "residuals_differ [] ");
    EXPECT_EQ(occurrences(lines()[0], "in 1 of 40 sets: set 0 ends"), 1);
}

TEST_F(Findings, EndWithSharesThatAddUp)
{
    // Of 125 s: setup 25, iterations 50, communication 5, imbalance 15, kernels 10, traffic 4 and the
    // limit 16.
    result.charged_seconds = 125;
    result.iterations = 100;
    result.total.moved_bytes = 40e9;
    result.fraction_of_limit = 0.128;
    set_compute_seconds({50, 50, 90, 50});
    EXPECT_EQ(kinds(), "slow_rank [2] extra_iterations [] setup_cost [] ");
    EXPECT_EQ(occurrences(lines()[1], "costs 50.0%"), 1);
    EXPECT_EQ(occurrences(lines()[2], "costs 20.0%"), 1);
    EXPECT_EQ(
        lines().back(),
        "gap_to_limit [] The run reaches 12.8% of the 10.00 GFLOP/s that the memory bandwidth allows. Points "
        "lost: 40.0 to extra iterations; 20.0 to setup; 12.0 to waiting for the busiest rank, 2 (node0, Card "
        "at 0000:c2:00.0); 8.0 to kernels below the measured bandwidth; 4.0 to communication; 3.2 to more "
        "traffic than the limit assumes.");
}

TEST_F(Findings, SayWhatTheExtraIterationsWereFor)
{
    result.iterations = 500;
    const std::string cost = ", and only 50 are credited. That costs 90.0% of the rating.";
    EXPECT_EQ(lines().at(0),
              "extra_iterations [] The reordered smoother needs 500 iterations to match the reference's 50" +
                  cost);
    result.reference_iterations = 0;
    EXPECT_EQ(lines().at(0), "extra_iterations [] CG needs 500 iterations to reach --tol" + cost);
    result.validation.outcomes[CHECK_ITERATION_COUNT] = OUTCOME_FAILED;
    EXPECT_EQ(lines().at(0), "extra_iterations [] CG does not reach the tolerance in 500 iterations" + cost);
}

TEST_F(Findings, TellGainsApartFromLosses)
{
    result.total.moved_bytes = 120e9;
    result.fraction_of_limit = 1.2;
    EXPECT_EQ(
        lines().back(),
        "gap_to_limit [] The run reaches 120.0% of the 10.00 GFLOP/s that the memory bandwidth allows. "
        "Points lost: 10.0 to communication. Points gained: 30.0 from kernels above the measured bandwidth.");
}

TEST_F(Findings, OfLaterMeasurementsComeBeforeTheGap)
{
    struct run made = run();
    run_diagnose(&made);
    message text = {"Slow."};
    findings_add(&made.record.findings, "slow_link", nullptr, 0, &text);
    std::vector<std::string> all = lines_of(made.record.findings);
    EXPECT_EQ(all.at(0), "slow_link [] Slow.");
    EXPECT_EQ(all.at(1).substr(0, 12), "gap_to_limit");
}

TEST_F(Findings, OfSoloDevicesFollowTheirRatingsThoughAllTookEquallyLong)
{
    std::vector<solo_device> devices = rated({100, 80, 101, 99});
    strcpy(devices[2].failed_check, "symmetry");
    devices[3].stray_sets = 1;
    solo_sort_worst_first(devices.data(), 4);
    struct run made = run();
    std::vector<std::string> all = solo_lines(made, devices.data());
    ASSERT_EQ(all.size(), 3U);
    EXPECT_EQ(all[0], "failed_device [2] Rank 2 (node0, Card at 0000:c2:00.0) gives a wrong result: it fails "
                      "the check symmetry.");
    EXPECT_EQ(all[1].substr(0, 20), "residuals_differ [3]");
    EXPECT_EQ(
        occurrences(all[2], "slow_rank [1] Rank 1 (node0, Card at 0000:c1:00.0) is slow: it computes 25%"),
        1);
}

TEST_F(Findings, OfManySoloDevicesSpeakOfFailureOnlyIfOneFailed)
{
    set_rank_count(12);
    std::vector<solo_device> devices;
    devices.reserve(ranks.size());
    for (const rank_result &rank : ranks)
        devices.push_back({rank, 100, 1, 50, 10, 1, "", SOLO_FINISHED, "", {}, 0});
    struct run made = run();
    std::string last = solo_lines(made, devices.data()).back();
    EXPECT_EQ(last.substr(0, 28), "residuals_differ [8,9,10,11]");
    EXPECT_EQ(occurrences(last, "There are 3 more such cases."), 1);
    strcpy(devices[0].failed_check, "symmetry");
    std::vector<std::string> all = solo_lines(made, devices.data());
    EXPECT_EQ(all.front().substr(0, 17), "failed_device [0]");
    EXPECT_EQ(all.back().substr(0, 26), "residuals_differ [9,10,11]");
}

// The host has waited for 100 s, and a device did the overlapping work between these many seconds ago.
double waiting_left_by_work(double begin_ago, double end_ago)
{
    static double now, moments[4];
    now = clock_seconds();
    moments[0] = now - 200, moments[1] = now - begin_ago, moments[2] = now - end_ago, moments[3] = now + 200;
    struct backend backend = {};
    backend.asynchronous = true;
    backend.mark = [](device *) {};
    backend.read_marks = [](device *, double *seconds) { std::copy_n(moments, 4, seconds); };
    struct timeline timeline = {};
    timeline.backend = &backend;
    timeline_start(&timeline);
    timeline_charge(&timeline, KERNEL_SPMV);
    timeline_begin_overlap(&timeline);
    timeline_end_overlap(&timeline);
    timeline_add_halo_wait(&timeline, now - 100);
    double overrun_seconds = timeline.halo_wait_seconds - 100;
    timeline_stop(&timeline);
    EXPECT_NEAR(timeline.seconds[KERNEL_SPMV], 400, 1e-6);
    timeline_free(&timeline);
    return timeline.halo_wait_seconds - overrun_seconds;
}

TEST(Waiting, LeavesOutWhatTheDeviceWorkedMeanwhile)
{
    EXPECT_NEAR(waiting_left_by_work(150, 110), 100, 1e-6);
    EXPECT_NEAR(waiting_left_by_work(110, 70), 70, 1e-6);
    EXPECT_NEAR(waiting_left_by_work(110, 0), 0, 1e-6);
}

// Only the rank before the last has the fault.
Outcome run_with_fault(const Folder &folder, int ranks, const std::string &fault, const std::string &options)
{
    std::string program = TEST_BIN "/rochpcg-faulty 16 16 16 0 --backend=cpu " + options;
    return folder.run("OMP_NUM_THREADS=1 " + launcher(ranks).substr(0, launcher(ranks).rfind("-n")) + "-n " +
                      std::to_string(ranks - 2) + " " + program + " : -n 1 env TEST_FAULT=" + fault + " " +
                      program + " : -n 1 " + program);
}

Ranks ranks_named(const Json &result, const std::string &kind)
{
    Ranks named;
    for (const Json &finding : result["findings"].items())
        if (finding["kind"].text() == kind)
            for (double rank : finding["ranks"].numbers())
                named.push_back(static_cast<int>(rank));
    return named;
}

TEST(RealRun, NamesTheOneSlowRankOfFour)
{
    if (!can_launch(4))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    Outcome outcome = run_with_fault(folder, 4, "slow_sets", "--tol=1e-3 --no-net");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    Json result = folder.result();
    EXPECT_EQ(ranks_named(result, "slow_rank"), Ranks{2}) << outcome.out;
    EXPECT_LT(outcome.out.find("  - Rank 2 (" + result["ranks"].items()[2]["host"].text()),
              outcome.out.find("Verdict"));
    EXPECT_EQ(result["findings"].items().back()["kind"].text(), "gap_to_limit");
    double sum = result["hpcg"]["fraction_of_limit"].number();
    for (const char *loss : {"traffic", "kernels", "imbalance", "communication", "iterations", "setup"})
        sum += result["hpcg"]["gap_to_limit"][loss].number();
    EXPECT_NEAR(sum, 1, 1e-9);
}

TEST(RealRun, OfAGpuAndACpuGivesDepthsThatTheNextRunTakes)
{
    if (!can_launch(2))
        GTEST_SKIP() << "needs MPI";
    auto run_with = [](const std::string &options) {
        Folder folder;
        std::string program =
            TEST_BIN "/rochpcg-emulated --nx=16 --ny=16 --rt=0 --tol=0.1 --no-net " + options;
        Outcome outcome = folder.run("OMP_NUM_THREADS=1 " +
                                     launch_pair(program + " --backend=gpu", program + " --backend=cpu"));
        EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
        return folder.result();
    };
    Json first = run_with("--nz=16");
    EXPECT_EQ(first["plan"]["backend"].text(), "gpu+cpu");
    EXPECT_EQ(ranks_named(first, "slow_rank"), Ranks{});
    EXPECT_EQ(ranks_named(first, "imbalance"), Ranks{});
    std::vector<Json> found = first["findings"].items();
    auto depths = std::find_if(found.begin(), found.end(),
                               [](const Json &one) { return one["kind"].text() == "slab_depths"; });
    ASSERT_NE(depths, found.end());
    std::string text = (*depths)["text"].text(), options = text.substr(text.find("--"));
    Json second = run_with(options.substr(0, options.find_first_of(".,")));
    EXPECT_EQ(second["ranks"].items()[0]["rows"].number(), 16 * 16 * (*depths)["zl"].number());
    EXPECT_EQ(second["ranks"].items()[1]["rows"].number(), 16 * 16 * (*depths)["zu"].number());
}

TEST(Solo, ListsTheSlowDeviceFirstAndLooksLikeNoRating)
{
    if (!can_launch(3))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    Outcome outcome = run_with_fault(folder, 3, "slow_sets", "--solo");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    Json result = folder.result();
    std::vector<Json> devices = result["solo"]["devices"].items();
    ASSERT_EQ(devices.size(), 3U);
    EXPECT_EQ(devices[0]["rank"].number(), 1);
    EXPECT_EQ(devices[0]["outcome"].text(), "passed");
    EXPECT_EQ(ranks_named(result, "slow_rank").at(0), 1);
    EXPECT_EQ(result["plan"]["global"].numbers(), (std::vector<double>{16, 16, 16}));

    EXPECT_FALSE(result.has("hpcg"));
    EXPECT_EQ(folder.matches("*").size(), 2U);
    EXPECT_EQ(folder.matches("rochpcg_*.html").size(), 1U);
    for (const char *word : {"Final", "VALID", "GFlop/s"})
        EXPECT_EQ(occurrences(outcome.out, word), 0) << word;
}

TEST(Solo, FailsAndNamesADeviceThatComputesWrongly)
{
    if (!can_launch(3))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    EXPECT_EQ(run_with_fault(folder, 3, "unsymmetric_product", "--solo").exit_code, 1);
    EXPECT_EQ(ranks_named(folder.result(), "failed_device"), Ranks{1});
    EXPECT_EQ(folder.result()["solo"]["devices"].items()[0]["rank"].number(), 1);
}

TEST(Solo, TakesAnyRankCountButNoGrid)
{
    Folder folder;
    EXPECT_EQ(folder.run(ROCHPCG " --dry-run --ranks=13 16").exit_code, 2);
    Outcome planned = folder.run(ROCHPCG " --dry-run --ranks=13 16 --solo");
    EXPECT_EQ(planned.exit_code, 0) << planned.err;
    EXPECT_EQ(occurrences(planned.out, "13 ranks"), 1) << planned.out;
    Outcome refused = folder.run(ROCHPCG " 16 --solo --npx=1");
    EXPECT_EQ(refused.exit_code, 2);
    EXPECT_EQ(occurrences(refused.err, "--solo and --npx exclude each other"), 1);
}

} // namespace
