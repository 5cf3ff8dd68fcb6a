// The verdicts on made-up machines.
#include "check/causes.hpp"
#include "report/holds.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

#include <array>
#include <cmath>
#include <random>

extern "C" {
#include "check/check.h"
#include "judge/devices.h"
#include "probes/links/links.h"
#include "probes/noise/noise.h"
}

namespace
{

// Sound nodes, with a GPU for each rank.
struct Machine {
    Machine(int hosts, int ranks_per_host)
        : alone(static_cast<size_t>(hosts) * ranks_per_host), links(hosts),
          gpus(alone.size(), {ranks_per_host, false})
    {
        for (size_t rank = 0; rank < alone.size(); rank++) {
            solo_device &device = alone[rank];
            rank_info &info = device.rank.info;
            int place = static_cast<int>(rank) % ranks_per_host;
            info.rank = static_cast<int>(rank);
            (void)snprintf(info.host, sizeof info.host, "n%d", info.rank / ranks_per_host);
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
        known.gpus = gpus.data();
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
            for (const node_row *one = judged.items; one < judged.items + judged.count; one++) {
                EXPECT_EQ(one->verdict == VERDICT_PASSED, one->causes.count == 0);
                for (int i = 0; i < one->causes.count; i++)
                    found[one->host] += (i > 0 ? " " : "") + std::string(one->causes.items[i].kind);
            }
        });
        return found;
    }

    std::vector<solo_device> alone, together;
    std::vector<host_links_row> links;
    std::vector<gpu_expectation> gpus;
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

// Each link's rate and latency differ by 5%. One that looks slow in the first pass counts against its node,
// though the survey would test it again.
void scatter_links(Machine &machine, std::mt19937_64 &random)
{
    std::normal_distribution<double> scatter(1, 0.05);
    const size_t ranks = machine.alone.size(), partners = 4;
    auto histogram = std::make_unique<cost_histogram>();
    std::vector<struct link> links(partners * ranks);
    for (struct link &one : links) {
        one.large_bytes = 4 << 20;
        one.usec[FIGURE_SEND].median = 0.5 * scatter(random);
        one.usec[FIGURE_ONE_WAY].median = 2 * scatter(random);
        one.usec[FIGURE_LARGE].median = 170 / scatter(random);
        histogram_add(histogram.get(), &one);
    }
    const link_costs typical = histogram_class(histogram.get(), false).typical;
    for (host_links_row &host : machine.links)
        host.verdict = LINKS_PASSED;
    links[partners * 40000].usec[FIGURE_LARGE].median *= 3;
    for (size_t i = 0; i < links.size(); i++)
        if (link_judge(&links[i], &typical, false).state == LINK_SLOW)
            machine.links[i * machine.links.size() / links.size()].verdict = LINKS_SLOW;
}

// A rank's noise is 1%, times a factor that scatters by a third: half of that variance is the rank's own, and
// half changes with each measurement. As in a check, it is measured three times.
void scatter_noise(Machine &machine, std::mt19937_64 &random, bool *was_quiet)
{
    std::lognormal_distribution<double> scatter(0, 1 / 3.0 / std::sqrt(2));
    const int ranks = static_cast<int>(machine.alone.size());
    std::vector<double> usual(ranks);
    std::generate(usual.begin(), usual.end(), [&] { return 0.01 * scatter(random); });
    std::fill_n(was_quiet, ranks, false);
    machine.known.was_quiet = was_quiet;
    for (int retests_left = 2; retests_left >= 0; retests_left--) {
        machine.noisy.assign(ranks, {});
        for (int rank = 0; rank < ranks; rank++) {
            machine.noisy[rank].rank = rank;
            machine.noisy[rank].text = "It is noisy";
            machine.noisy[rank].steady_lost_fraction = rank == 20000 ? 0.1 : usual[rank] * scatter(random);
        }
        noise_judge_ranks(machine.noisy.data(), ranks);
        if (retests_left > 0)
            machine.judge([&](const nodes &judged) {
                for (const node_row *one = judged.items; one < judged.items + judged.count; one++)
                    for (int i = 0; i < one->rank_count; i++)
                        was_quiet[one->ranks[i]] |= !node_has_cause(one, "noisy_rank");
            });
    }
}

// One machine shows that the limits lie where they should. TEST_MACHINES=1000 also counts the false alarms.
TEST(Verdicts, HoldAtScale)
{
    const char *wanted = std::getenv("TEST_MACHINES");
    const int machines = wanted ? std::stoi(wanted) : 1;
    Machine machine(25000, 4);
    std::mt19937_64 random(15);
    auto was_quiet = std::make_unique<bool[]>(machine.alone.size());
    int false_alarms = 0;
    for (int trial = 0; trial < machines; trial++) {
        scatter_by_two_percent(machine, random);
        scatter_links(machine, random);
        scatter_noise(machine, random, was_quiet.get());
        machine.alone[77777].rating_gflops = 0.85 * 500;
        machine.together[400].rank.compute_seconds = 40 / 0.8;
        machine.judge([&](const nodes &judged) {
            std::map<std::string, finding> causes;
            for (const node_row *one = judged.items; one < judged.items + judged.tally[VERDICT_FAILED]; one++)
                causes[one->host] = one->causes.items[0];
            ASSERT_STREQ(causes["n100"].kind, "slow_node");
            ASSERT_STREQ(causes["n19444"].kind, "slow_rank");
            ASSERT_STREQ(causes["n10000"].kind, "slow_link");
            ASSERT_STREQ(causes["n5000"].kind, "noisy_rank");
            false_alarms += judged.tally[VERDICT_PASSED] < 25000 - 4;
            auto chance_below = [](double share, double deviation) {
                return std::erfc((1 - share) / deviation / std::sqrt(2)) / 2;
            };
            double accusations =
                25000 * chance_below(causes["n100"].judgement.limit / (50 * 50 / 40.0), 0.02) +
                100000 * chance_below(causes["n19444"].judgement.limit / 500, 0.02 * std::sqrt(1.05));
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
    machine.gpus[0].may_share = true;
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
    machine.known.limits = {496, 20, 3, nullptr, 0, 0, 0};
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "slow_rank"}, {"n1", "slow_link"}, {"n2", "slow_link"}}));
}

TEST(Verdicts, KeepToTheLimitsOfANodesJobAndOfMemory)
{
    Machine machine(3, 2);
    machine.together[0].rating_gflops = 499;
    machine.alone[3].bandwidth_gbs = 2599;
    machine.known.limits.least_node_gflops = 500;
    machine.known.limits.least_memory_gbs = 2600;
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "slow_node"}, {"n1", "slow_memory"}}));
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
    machine.known.past = {static_cast<int>(held.size()), held.data()};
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
            EXPECT_HOLDS(judged.items[i].causes.items[0].text.text,
                         "rates 500.0 GFLOP/s, under --min-gflops=501.");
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
    machine.gpus.assign(4, {0, false});
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "missing_device"}}));

    const Causes missing = {{"n0", "missing_device"}};
    Machine lone(1, 3);
    lone.gpus[0].on_bus = 4;
    EXPECT_EQ(lone.causes(), missing);
    lone.known.limits.gpus = 3; // a job on a part of the node
    EXPECT_EQ(lone.causes(), Causes{});
    lone.known.limits.gpus = 4;
    lone.gpus[0].on_bus = 0;
    EXPECT_EQ(lone.causes(), missing);
    lone.known.limits.gpus = 0;
    strcpy(lone.alone[2].rank.info.pci_address, lone.alone[0].rank.info.pci_address);
    EXPECT_EQ(lone.causes(), missing);
    lone.gpus[0].may_share = true;
    EXPECT_EQ(lone.causes(), Causes{});
}

TEST(Verdicts, BlameOtherWorkAndNotTheDevicesThatItSlows)
{
    Machine machine(3, 2);
    for (int rank : {2, 3}) {
        machine.alone[rank].rating_gflops = 125;
        machine.alone[rank].rank.info.cores = 0.5;
        machine.noisy.push_back({rank, "", 1, 0.48, 1, 0.48, true, {}, "It is noisy", {}});
        machine.noisy.back().busiest.kind = BUSIEST_PROCESS;
    }
    machine.known.limits.least_gflops = 400;
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "noisy_rank noisy_rank"}}));
}

TEST(Verdicts, RestOnNoTimingThatCouldNotBeRetested)
{
    Machine machine(3, 1);
    machine.alone[0].rating_gflops = 250;
    machine.alone[1].rank.telemetry.lasting_reasons = THROTTLE_THERMAL;
    machine.judge([](const nodes &judged) { EXPECT_TRUE(judged.rests_on_timing[STEP_DEVICES]); });
    machine.known.is_cut_short[STEP_DEVICES] = true;
    machine.has_noise = false;
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "untested"}, {"n1", "throttling"}, {"n2", "untested"}}));
}

TEST(Verdicts, KeepOnlyASlowingThatTheRetestShowsToo)
{
    Machine machine(4, 1);
    for (solo_device &device : machine.alone) {
        solo_device again = device;
        device.rank.first_set_seconds = 0.6;
        device.rank.compute_slowing = 0.5;
        const int rank = device.rank.info.rank; // recovers, stays slow, slows again, and loses a bit
        again.rank.compute_seconds = again.sets * (rank == 1 ? 0.9 : 0.6);
        again.rank.compute_slowing = rank == 2 ? 0.4 : 0;
        again.rank.telemetry.ecc_uncorrected = rank == 3;
        device_take_retest(&device, &again);
    }
    EXPECT_EQ(machine.causes(), (Causes{{"n1", "throttling"}, {"n2", "throttling"}, {"n3", "ecc_errors"}}));
}

TEST(Verdicts, FailOnlyNoiseThatMatters)
{
    Machine machine(3, 1);
    for (const auto &[rank, loss] : {std::pair{0, 0.03}, {2, 0.08}})
        machine.noisy.push_back({rank, "", 1, loss, 1, loss, true, {}, "It is noisy", {}});
    EXPECT_EQ(machine.causes(), (Causes{{"n2", "noisy_rank"}}));
    const bool was_quiet[] = {false, false, true};
    machine.known.was_quiet = was_quiet;
    EXPECT_EQ(machine.causes(), Causes{});
}

TEST(Verdicts, NeverPassANodeThatHiddenWorkSlows)
{
    Machine machine(3, 1);
    for (const auto &[rank, loss] : {std::pair{0, 0.5}, {1, 0.2}, {2, 0.5}})
        machine.noisy.push_back({rank, "", 1, loss, 1, loss, false, {}, "", {}});
    machine.alone[2].rank.info.cores = 0.5; // its own job takes the other half
    machine.alone[2].rank.info.threads = 1;
    EXPECT_EQ(machine.causes(), (Causes{{"n0", "untested"}}));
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
        check_report report{};
        report.nodes = judged.items;
        std::copy_n(judged.tally, VERDICT_COUNT, report.summary.tally);
        EXPECT_TRUE(bad_hosts_write(&report, (folder.path + "/bad").c_str(), &why));
    });
    std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_EQ(read_file(folder.path + "/bad"), "a-1.site,z_2\n");
    EXPECT_EQ(occurrences(warnings, "is left out of --bad-hosts"), 9);
    EXPECT_EQ(occurrences(warnings, "\n"), 9);
}

} // namespace
