// What needs no second rank: the schedule, the sampling rule, the size curve, the judges, remedies and the
// CSV.
#include "support/program.hpp"

#include <gtest/gtest.h>
#include <jansson.h>

#include <cmath>
#include <filesystem>
#include <memory>
#include <set>

extern "C" {
#include "probes/links/forecast.h"
#include "probes/links/links.h"
#include "probes/network/sampling.h"
#include "probes/noise/noise.h"
#include "probes/sizes/sizes.h"
#include "problem/geometry.h"
#include "render/csv.h"
}

#ifdef MPIEXEC
#include <mpi.h>
extern "C" {
#include "probes/network/span.h"
}
#endif

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace
{

using Link = struct link;

// A schedule with its layout. The ranks fill the hosts in turn, or else `leaders` names each one's first.
struct Plan : schedule {
    Plan(int ranks, pairing how, double seconds, int hosts = 1) : own(layout_create_even(ranks, hosts))
    {
        make(how, seconds);
    }
    Plan(const std::vector<int> &leaders, double seconds) : own(layout_create(leaders.data(), leaders.size()))
    {
        make(PAIRING_ALL, seconds);
    }
    Plan(const Plan &) = delete;
    ~Plan()
    {
        layout_destroy(&own);
    }

    void make(pairing how, double seconds)
    {
        int sides[3];
        process_grid_default(own.ranks, sides);
        schedule::operator=(schedule_plan(&own, sides, how, seconds));
        ranks = own.ranks;
    }

    struct layout own;
    int ranks = 0;
};

// Counts the pairs of the first `steps` steps. -1 if a pair meets twice, or a rank's partner has another.
int64_t count_pairs(const Plan &plan, int64_t steps, int *most_at_once = nullptr)
{
    const size_t ranks = plan.ranks;
    const std::unique_ptr<char[]> met_owner(new char[ranks * ranks]());
    const std::unique_ptr<int[]> partner_owner(new int[ranks]);
    char *met = met_owner.get();
    int *partners = partner_owner.get();
    int64_t pairs = 0;
    for (int64_t step = 0; step < steps; step++) {
        int at_once = 0;
        for (int rank = 0; rank < plan.ranks; rank++)
            partners[rank] = schedule_partner(&plan, step, rank);
        for (int rank = 0; rank < plan.ranks; rank++) {
            const int partner = partners[rank];
            if (partner == NO_PARTNER)
                continue;
            if (partner < 0 || partner >= plan.ranks || partner == rank || partners[partner] != rank ||
                met[rank * ranks + partner]++)
                return -1;
            at_once += rank < partner;
        }
        pairs += at_once;
        if (most_at_once)
            *most_at_once = std::max(*most_at_once, at_once);
    }
    return pairs;
}

int64_t all_pairs(int64_t ranks)
{
    return ranks * (ranks - 1) / 2;
}

TEST(Schedule, MeetsEachPairOnceInAboutAsManyRoundsAsRanks)
{
    std::vector<int> counts = {255, 256, 257};
    for (int ranks = 2; ranks <= 130; ranks++)
        counts.push_back(ranks);
    for (const int ranks : counts) {
        const Plan plan(ranks, PAIRING_ALL, 1e6);
        EXPECT_EQ(plan.steps, ranks % 2 ? ranks : ranks - 1);
        EXPECT_EQ(count_pairs(plan, plan.steps), all_pairs(ranks)) << ranks;
    }
}

// All ranks would take P^2 steps. These sizes overflow a product of two ranks that is taken in 32 bits.
TEST(Schedule, InALargeJobARankMeetsEachOtherOnce)
{
    for (const auto &[ranks, hosts] : {std::pair{4096, 1}, {100001, 1}, {100000, 12500}}) {
        const Plan plan(ranks, PAIRING_ALL, 1e6, hosts);
        EXPECT_EQ(plan.steps, ranks % 2 ? ranks : ranks - 1);
        for (const int rank : {0, ranks / 3, ranks - 1}) {
            std::vector<char> met(ranks);
            met[rank] = 1;
            for (int64_t step = 0; step < plan.steps; step++) {
                const int partner = schedule_partner(&plan, step, rank);
                if (partner != NO_PARTNER && schedule_partner(&plan, step, partner) == rank)
                    met.at(partner)++;
            }
            EXPECT_EQ(std::count(met.begin(), met.end(), 1), ranks) << rank << " of " << ranks;
        }
    }
}

TEST(Schedule, SerialTakesOnePairAtATime)
{
    for (int ranks = 2; ranks <= 33; ranks++) {
        const Plan plan(ranks, PAIRING_SERIAL, 1);
        int most_at_once = 0;
        EXPECT_EQ(plan.steps, all_pairs(ranks));
        EXPECT_EQ(count_pairs(plan, plan.steps, &most_at_once), all_pairs(ranks)) << ranks;
        EXPECT_EQ(most_at_once, 1);
    }
}

TEST(Schedule, ShortOfTimeItStartsWithTheSolversNeighbours)
{
    for (const int ranks : {29, 30, 64, 105, 360}) {
        const Plan plan(ranks, PAIRING_ALL, 0.1), only(ranks, PAIRING_NEIGHBOURS, 1e6);
        int64_t reached = 1;
        for (const int side : plan.geometry.grid)
            reached *= 3 * side - 2;
        EXPECT_EQ(count_pairs(plan, plan.neighbour_rounds), (reached - ranks) / 2) << ranks;
        EXPECT_EQ(count_pairs(only, only.steps), (reached - ranks) / 2) << ranks;
        EXPECT_EQ(count_pairs(plan, plan.steps), all_pairs(ranks)) << ranks;
    }
}

TEST(Schedule, MeetsEachPairOnceHoweverTheRanksLieOnHosts)
{
    for (int ranks = 2; ranks <= 36; ranks++)
        for (int hosts = 2; hosts <= ranks; hosts++)
            for (const double seconds : {0.1, 1e6}) {
                const Plan plan(ranks, PAIRING_ALL, seconds, hosts);
                ASSERT_EQ(count_pairs(plan, plan.steps), all_pairs(ranks)) << ranks << " on " << hosts;
            }
    const Plan scattered({0, 1, 2, 0, 1, 2, 0, 0, 8, 0, 2}, 1e6);
    EXPECT_EQ(count_pairs(scattered, scattered.steps), all_pairs(11));
    EXPECT_EQ(Plan(2048, PAIRING_ALL, 1e6, 256).steps, 2047);
}

struct Reach {
    std::set<int> ranks; // that met another host
    std::set<std::pair<int, int>> hosts;
    int64_t pairs = 0;
};

Reach reach_of(const Plan &plan, int64_t steps)
{
    Reach reach;
    for (int64_t step = 0; step < steps; step++)
        for (int rank = 0; rank < plan.ranks; rank++) {
            const int partner = schedule_partner(&plan, step, rank);
            reach.pairs += partner != NO_PARTNER;
            if (partner != NO_PARTNER && plan.own.host_of[partner] != plan.own.host_of[rank]) {
                reach.ranks.insert(rank);
                reach.hosts.insert({plan.own.host_of[rank], plan.own.host_of[partner]});
            }
        }
    return reach;
}

TEST(Schedule, TakesEveryAdapterFirstAndThenEveryTwoHosts)
{
    for (const auto &[ranks, hosts] : {std::pair{2048, 256}, {505, 101}, {256, 2}, {99, 99}}) {
        const Plan plan(ranks, PAIRING_ALL, 1, hosts);
        EXPECT_EQ(reach_of(plan, 2).ranks.size(), ranks);
        EXPECT_EQ(reach_of(plan, plan.host_pair_steps).hosts.size(), hosts * (hosts - 1));
        EXPECT_LE(plan.host_pair_steps, hosts * hosts / ranks + 33);
    }
    const Plan one_larger_host({0, 0, 0, 0, 4, 4, 6, 6, 8, 8}, 1);
    EXPECT_EQ(reach_of(one_larger_host, one_larger_host.opening_steps).ranks.size(), 10U);
}

TEST(Forecast, TellsWhatTheScheduleReachesAndTheTimeForAll)
{
    const Plan plan(512, PAIRING_ALL, FIRST_PASS_SHARE * 1.5, 128);
    const link_forecast forecast = link_forecast_of(plan.geometry.grid, 128, PAIRING_ALL, 2, 3);
    const Reach reach = reach_of(plan, plan.sure_steps);
    EXPECT_DOUBLE_EQ(forecast.least.pairs, reach.pairs / (512.0 * 511));
    EXPECT_DOUBLE_EQ(forecast.least.host_pairs, reach.hosts.size() / (128.0 * 127));
    EXPECT_LT(forecast.least.host_pairs, 1);
    EXPECT_EQ(forecast.least.ranks, 1);
    EXPECT_GT(forecast.most.pairs, 3 * forecast.least.pairs);
    EXPECT_EQ(link_forecast_of(plan.geometry.grid, 128, PAIRING_ALL, 2, forecast.host_pairs_seconds)
                  .least.host_pairs,
              1);
    EXPECT_EQ(
        link_forecast_of(plan.geometry.grid, 128, PAIRING_ALL, 2, forecast.all_pairs_seconds).least.pairs, 1);
    EXPECT_LT(link_forecast_of(plan.geometry.grid, 128, PAIRING_NEIGHBOURS, 1, 100).most.pairs, 26.0 / 511);
}

TEST(Forecast, CountsTheRoundsThatMayOverrunAndRoundsNoPartUpToTheWhole)
{
    const int small[] = {4, 2, 2}, large[] = {8, 8, 8};
    EXPECT_EQ(link_forecast_of(small, 4, PAIRING_ALL, 1, 0.01).least.pairs, 1);
    const link_reach hurried = link_forecast_of(large, 64, PAIRING_ALL, 1, 0.01).least;
    EXPECT_EQ(hurried.ranks, 1);
    EXPECT_DOUBLE_EQ(hurried.pairs, 6.0 / 511);
    EXPECT_EQ(coverage_percent(65278.0 / 65280), 99.9);
    EXPECT_EQ(coverage_percent(1), 100);
}

TEST(Schedule, StaysBoundedForAHundredThousandRanks)
{
    const size_t bytes_before = memory_use().bytes;
    const Plan plan(100000, PAIRING_ALL, 4, 12500);
    EXPECT_LT(memory_use().bytes - bytes_before, 13U * 100000);
    EXPECT_EQ(plan.sure_steps, 200);
    EXPECT_FALSE(plan.stores_all);
    EXPECT_EQ(plan.large_bytes, 1U << 20);
    for (const int64_t step : {int64_t{0}, int64_t{25}, plan.sure_steps, plan.steps - 1})
        for (int rank = 0; rank < plan.ranks; rank += 7) {
            const int partner = schedule_partner(&plan, step, rank);
            ASSERT_TRUE(partner == NO_PARTNER || schedule_partner(&plan, step, partner) == rank);
        }
    EXPECT_LT(sizeof(Link) * MAX_STORED_RANKS * MAX_STORED_RANKS, 20U << 20);
    EXPECT_LT(sizeof(cost_histogram) + sizeof(link_survey), 100000U);
}

TEST(Schedule, OwesAllPairsUpTo16RanksStoresUpTo256AndShrinksTheLargeMessage)
{
    EXPECT_EQ(Plan(16, PAIRING_ALL, 8).owed_steps, 15);
    EXPECT_LT(Plan(17, PAIRING_ALL, 8).owed_steps, 17);
    EXPECT_TRUE(Plan(256, PAIRING_ALL, 8).stores_all);
    EXPECT_FALSE(Plan(257, PAIRING_ALL, 8).stores_all);
    EXPECT_EQ(Plan(2, PAIRING_ALL, 8).large_bytes, 127401984U);
    EXPECT_EQ(Plan(2, PAIRING_ALL, 1e-3).large_bytes, 256U << 10);
}

TEST(SamplingRule, StopsAtTheErrorLimitTheGreatestCountOrTheEndOfTime)
{
    const sampling_rule rule = {10, 100, 0.03};
    const auto next = [&](size_t count, double error, double seconds_left) {
        const statistics so_far = {count, 1, 0, error, 0, 0, 0, 0};
        return sampling_next_count(&rule, &so_far, 1, seconds_left);
    };
    EXPECT_EQ(next(8, 0, 1e3), 8);
    EXPECT_EQ(next(16, 0.029, 1e3), 0);
    EXPECT_EQ(next(16, 0.031, 1e3), 16);
    EXPECT_EQ(next(64, 0.5, 1e3), 36);
    EXPECT_EQ(next(100, 0.5, 1e3), 0);
    EXPECT_EQ(next(16, 0.5, 5.5), 4);
    EXPECT_EQ(next(4, 0.5, 1.5), 0);
    EXPECT_EQ(next(0, 0, -1), 1);
}

// The sizes after refining a curve with a step of 1.5 usec at `switch_bytes`.
std::set<size_t> refined_sizes(size_t switch_bytes)
{
    std::set<size_t> sizes;
    for (size_t bytes = 1; bytes <= 1U << 22; bytes *= 2)
        sizes.insert(bytes);
    for (size_t added = 1; added > 0 && sizes.size() < MAX_CURVE_POINTS;) {
        std::vector<size_point> points;
        for (const size_t bytes : sizes) {
            points.emplace_back().bytes = bytes;
            points.back().one_way_usec.median = 0.4 + 2e-4 * bytes + (bytes >= switch_bytes ? 1.5 : 0);
        }
        if ((added = size_curve_refine(points.data(), points.size())))
            sizes.insert(added);
    }
    return sizes;
}

TEST(SizeCurve, ClosesInOnAProtocolSwitchAndLeavesALineAlone)
{
    EXPECT_EQ(refined_sizes(SIZE_MAX).size(), 23U);
    for (const size_t switch_bytes : {300, 4041, 12000}) {
        const std::set<size_t> sizes = refined_sizes(switch_bytes);
        const auto above = sizes.lower_bound(switch_bytes);
        EXPECT_LE(*above - *std::prev(above), switch_bytes / 32);
        EXPECT_LE(sizes.size(), 23U + 5);
    }
}

constexpr size_t large_bytes = 1 << 20;

Link link_of(double send_usec, double one_way_usec, double large_usec, bool same_node = false)
{
    Link link = {0, 1, same_node, large_bytes, {}, {}, false};
    const double usec[] = {send_usec, one_way_usec, large_usec};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        link.usec[figure].min = link.usec[figure].median = usec[figure];
    return link;
}

bool is_slow(const Link &link, bool shares_core = false)
{
    const link_costs typical = {{0.2, 2, 100.0 / large_bytes}};
    return link_judge(&link, &typical, shares_core).state == LINK_SLOW;
}

TEST(LinkJudge, ToleratesTheSpreadOfAHealthyMachineButNotAHalvedLink)
{
    EXPECT_FALSE(is_slow(link_of(1.5, 3.8, 150)));
    EXPECT_TRUE(is_slow(link_of(0.2, 2, 200)));
    EXPECT_TRUE(is_slow(link_of(0.2, 5, 100)));
    EXPECT_FALSE(is_slow(link_of(7, 2, 100))) << "a small send is no evidence";
    EXPECT_FALSE(is_slow(link_of(0.2, 5, 250, true)));
    EXPECT_TRUE(is_slow(link_of(0.2, 2, 350, true)));
}

TEST(LinkJudge, SharedCoresRaiseTheThresholdButHideNoClearOutlier)
{
    EXPECT_FALSE(is_slow(link_of(10, 25, 450), true));
    EXPECT_TRUE(is_slow(link_of(0.2, 100, 100), true));

    Link waiting = link_of(3000, 4000, 9000);
    waiting.usec[FIGURE_SEND].min = 0.2;
    EXPECT_TRUE(is_slow(waiting, true));
    std::fill_n(waiting.queued_usec, FIGURE_COUNT, 5000);
    EXPECT_FALSE(is_slow(waiting, true)) << "its ranks only waited for a processor";
    waiting.usec[FIGURE_SEND].min = 500;
    EXPECT_TRUE(is_slow(waiting, true)) << "even its fastest send was slow";

    Link dead = link_of(0.2, 3e5, 100);
    std::fill_n(dead.queued_usec, FIGURE_COUNT, 3e5);
    EXPECT_TRUE(is_slow(dead, true));
}

TEST(LinkJudge, OtherWorkSpoilsALinkButNeverMakesItSlow)
{
    const link_costs typical = {{0.2, 2, 100.0 / large_bytes}};
    Link large = link_of(0.2, 2, 1e6);
    large.queued_usec[FIGURE_LARGE] = 9e5;
    EXPECT_EQ(link_judge(&large, &typical, false).state, LINK_SPOILT);

    Link like_all = link_of(0.2, 3000, 9000);
    const link_costs busy = link_costs_of(&like_all);
    EXPECT_EQ(link_judge(&like_all, &busy, false).state, LINK_SOUND);
    like_all.queued_usec[FIGURE_ONE_WAY] = 3000;
    EXPECT_EQ(link_judge(&like_all, &busy, false).state, LINK_SPOILT);

    const link_costs tcp = {{1, 6, 350.0 / large_bytes}};
    Link shrunk = link_of(7, 6, 60); // its message, since the first tries met other work
    shrunk.large_bytes = 64 << 10;
    shrunk.is_shortened = true;
    EXPECT_EQ(link_judge(&shrunk, &tcp, false).state, LINK_SOUND);
    EXPECT_EQ(link_proven_costs(&shrunk).of[FIGURE_LARGE], 0) << "so it misses no limit either";
}

TEST(LinkJudge, KeepsTheClassesApartAndTakesTheBetterOfTwoAsTypical)
{
    const auto histogram = std::make_unique<cost_histogram>();
    for (const Link &link : {link_of(1, 0.5, 1, true), link_of(1, 64, 1, true), link_of(1, 2, 1),
                             link_of(1, 3, 1), link_of(1, 5, 1), link_of(0, 1e30, 1)})
        histogram_add(histogram.get(), &link);
    const link_class near = histogram_class(histogram.get(), true),
                     far = histogram_class(histogram.get(), false);
    EXPECT_EQ(near.links, 2);
    EXPECT_EQ(near.typical.of[FIGURE_ONE_WAY], 0.5);
    EXPECT_EQ(near.worst.of[FIGURE_ONE_WAY], 64);
    EXPECT_EQ(far.links, 4);
    EXPECT_EQ(far.best.of[FIGURE_ONE_WAY], 2);
    EXPECT_NEAR(far.typical.of[FIGURE_ONE_WAY], 3, 0.07);
}

TEST(LinkJudge, OneBadNodeOfThreeDoesNotSetTheStandard)
{
    const Link good = link_of(0.2, 2, 100), bad = link_of(0.2, 2, 400);
    const auto histogram = std::make_unique<cost_histogram>();
    for (const Link &link : {good, good, bad, bad, bad, bad})
        histogram_add(histogram.get(), &link);
    const link_costs typical = histogram_class(histogram.get(), false).typical;
    EXPECT_EQ(link_judge(&bad, &typical, false).state, LINK_SLOW);
    EXPECT_EQ(link_judge(&good, &typical, false).state, LINK_SOUND);
}

slow_link slow(int from, int to, double large_usec, bool send, bool large)
{
    slow_link found = {link_of(1, 1, large_usec), {}, {}, {send, true, large}, false, false};
    found.link.from = from;
    found.link.to = to;
    found.costs = link_costs_of(&found.link);
    return found;
}

std::string blame(const slow_link &there, const slow_link &back)
{
    const slow_link one = slow_direction(there, back);
    const char *arrow = one.slow_back ? "=" : one.has_direction ? ">" : "?";
    return std::to_string(one.link.from) + arrow + std::to_string(one.link.to);
}

TEST(LinkJudge, NamesAPairInTheDirectionToBlame)
{
    EXPECT_EQ(blame(slow(5, 2, 1, false, false), slow(2, 5, 9, true, true)), "2>5");
    EXPECT_EQ(blame(slow(2, 5, 9, false, true), slow(5, 2, 1, false, false)), "2>5");
    EXPECT_EQ(blame(slow(5, 2, 2, false, true), slow(2, 5, 9, false, true)), "2>5");
    EXPECT_EQ(blame(slow(2, 5, 8, false, true), slow(5, 2, 9, false, true)), "2=5");
    EXPECT_EQ(blame(slow(2, 5, 1, false, false), slow(5, 2, 1, false, false)), "2?5");
}

#ifdef MPIEXEC
TEST(LinkSuspects, ALargeJobKeepsItsWorstLinksFromTheWorstDown)
{
    std::vector<Link> links;
    for (int i = 0; i < 40; i++) {
        links.push_back(link_of(0.2, 3 + i * 7 % 40, 100));
        links.back().to = i * 7 % 40;
    }
    link_survey survey = {};
    survey.classes[0].typical = {{0.2, 2, 100.0 / large_bytes}};
    links_gather_worst(&survey, {{links.data(), nullptr}, 40});
    ASSERT_EQ(survey.link_count, 16);
    for (int place = 0; place < 16; place++)
        EXPECT_EQ(survey.links[place].to, 39 - place);
    memory_free(survey.links);
}

TEST(Span, CountsBytesPastWhatAnIntHolds)
{
    for (const size_t bytes : {size_t{0}, size_t{INT_MAX}, size_t{1} << 31, (size_t{8} << 30) + 5}) {
        const span whole = span_of(bytes);
        MPI_Count size, least, extent;
        MPI_Type_size_x(whole.type, &size);
        MPI_Type_get_extent_x(whole.type, &least, &extent);
        EXPECT_EQ(size * whole.count, bytes);
        EXPECT_EQ(extent, size);
    }
}

TEST(HostMatrix, ARanksLinksReachItsHostsRowWhereverThatLies)
{
    std::vector<Link> links = {link_of(1, 1, 100), link_of(2, 2, 200)};
    links[1].to = 2047;
    for (const int host : {0, 63, 64, 2046}) {
        layout places = layout_create_even(2048, 2048);
        places.host_of[0] = host;
        link_survey survey = {};
        survey.layout = &places;
        survey.classes[0] = {2, link_costs_of(&links[0]), {}, link_costs_of(&links[1])};
        links_gather_matrix(&survey, {{links.data(), nullptr}, 2});
        const uint8_t *cells = survey.matrix.cells, *row = cells + size_t{FIGURE_COUNT} * 2048 * host;
        const ptrdiff_t count = ptrdiff_t{FIGURE_COUNT} * 2048 * 2048;
        EXPECT_EQ(std::count(cells, cells + count, 0), count - 2 * ptrdiff_t{FIGURE_COUNT});
        EXPECT_EQ(row[1], 1);
        EXPECT_EQ(row[FIGURE_COUNT * 2048 - 1], MATRIX_LEVELS);
        link_survey_free(&survey);
        layout_destroy(&places);
    }
}
#endif

std::vector<int> worst_rows_of(const std::vector<int> &costs)
{
    std::vector<lap_bin> rows(costs.size());
    for (size_t i = 0; i < costs.size(); i++)
        rows[i].laps = costs[i];
    const table all = {&lap_histogram_schema, static_cast<int>(rows.size()), rows.data()};
    std::vector<int> worst(MAX_WORST_ROWS);
    const auto cost_of = [](const void *row) { return 1.0 * static_cast<const lap_bin *>(row)->laps; };
    worst.resize(table_worst_rows(&all, cost_of, worst.data(), MAX_WORST_ROWS));
    return worst;
}

TEST(Tables, GiveTheirWorstSixteenRowsFirst)
{
    EXPECT_EQ(worst_rows_of({1, 3, 0, 3, 0}), (std::vector<int>{1, 3, 0, 2, 4}));
    std::vector<int> many(272, 1);
    many[200] = 2;
    EXPECT_EQ(worst_rows_of(many), (std::vector<int>{200, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}));
}

TEST(NoiseJudge, TakesTheSecondQuietestSpin)
{
    const double bursts[SPINS] = {0.3, 0.02, 0.5, 0.01, 0.4, 0.2};
    EXPECT_EQ(noise_steady_loss(bursts), 0.02);
}

void write_task(const Folder &root, int pid, int tid, const std::string &name, int cpu, int milliseconds)
{
    const std::string task = "proc/" + std::to_string(pid) + "/task/" + std::to_string(tid);
    std::filesystem::create_directories(root.path + "/" + task);
    std::string stat = std::to_string(tid) + " (" + name + ") S";
    const bool has_schedstat = tid != 21;
    const long ticks = has_schedstat ? 0 : milliseconds * sysconf(_SC_CLK_TCK) / 1000;
    for (int field = 4; field <= 52; field++)
        stat += " " + std::to_string(field == 39   ? cpu
                                     : field == 14 ? ticks / 2
                                     : field == 15 ? ticks - ticks / 2
                                                   : 77);
    root.write(task + "/stat", stat + "\n");
    if (has_schedstat)
        root.write(task + "/schedstat", std::to_string(milliseconds) + "000000 5 6\n");
}

// Processor 1 is offline, so the second column is processor 2's.
activities read_machine(const Folder &root, int second)
{
    write_task(root, 10, 10, "rochpcg", 2, 600 * second);
    write_task(root, 20, 20, "a) R 1\n<b>", 0, 500 * second);
    for (const int thread : {19, 21, 22, 100})
        write_task(root, 20, thread, "worker", 2, 9 + 50 * second);
    write_task(root, 25, 25, "busiest thread", 2, 90 * second);
    write_task(root, 30, 30, "elsewhere", 0, 990 * second);
    write_task(root, 40, 40, "busy long ago", 2, 50000 + second);
    const auto counts = [&](int first, int each) {
        return " " + std::to_string(9000 * second) + " " + std::to_string(first + each * second) + " ";
    };
    root.write("proc/interrupts", "    CPU0  CPU2\n 24:" + counts(0, 4000) +
                                      "IR-PCI-MSI 5-edge mlx5_comp3\nLOC:" + counts(900000, 1000) +
                                      "Local timer interrupts\n\nERR: 0\n");
    activities read = activities_read(root.path.c_str(), 2);
    read.seconds = second;
    return read;
}

TEST(Busiest, IsAnotherProcessOnThatProcessorOrElseAnInterrupt)
{
    const Folder root;
    const activities nothing = activities_read(root.path.c_str(), 2);
    const activities before = read_machine(root, 0), after = read_machine(root, 1);
    const int job[] = {9, 10, 20};
    const busiest process = busiest_between(&before, &after, 2, 0.3, job, 2);
    EXPECT_STREQ(process.name, "a) R 1\n<b>");
    EXPECT_EQ(process.pid, 20);
    EXPECT_NEAR(process.cpu_fraction, 0.2, 1e-9);
    EXPECT_EQ(busiest_between(&before, &after, 2, 0.9, job, 2).pid, 20) << "with the help of process 25";
    const busiest interrupt = busiest_between(&before, &after, 2, 0.9, job, 3);
    EXPECT_STREQ(interrupt.name, "24 mlx5_comp3");
    EXPECT_EQ(interrupt.pid, 0);
    EXPECT_EQ(interrupt.per_second, 4000);
    EXPECT_EQ(busiest_between(&before, &nothing, 2, 0.3, job, 2).kind, BUSIEST_UNKNOWN);
    memory_free(before.items);
    memory_free(after.items);
}

TEST(NoiseJudge, FindsAPeriodAmongRandomInterruptionsAndNoneWithout)
{
    std::vector<double> usec(200000, 1);
    for (size_t at = 0, gap = 1; at < usec.size(); gap = gap * 75 % 65537, at += 1 + gap % 900)
        usec[at] = 8;
    const laps all = {static_cast<int>(usec.size()), usec.data()};
    const ring_row judged = ring_of(&all);
    EXPECT_EQ(judged.lap_usec.median, 1);
    EXPECT_GT(judged.slow_laps, 400);
    EXPECT_EQ(judged.period_usec, 0);

    double clock = 0, next = 0;
    for (double &lap : usec) {
        if (clock >= next)
            lap = 100, next += 4000;
        clock += lap;
    }
    EXPECT_NEAR(ring_of(&all).period_usec, 4000, 10);
}

TEST(NoiseJudge, ARemedyHelpsOnlyIfItDoesEveryTime)
{
    const noise_level before[] = {{0.5, 9, 1}, {0.4, 7, 1}, {0.45, 8, 1}};
    noise_level after[] = {{0.1, 3, 1}, {0.12, 1, 1}, {0.08, 2, 1}};
    remedy judged = {};
    noise_judge_remedy(&judged, before, after);
    EXPECT_TRUE(judged.helps);
    EXPECT_EQ(judged.without.lost_fraction, 0.45);
    EXPECT_EQ(judged.with.longest_usec, 2);
    after[1].lost_fraction = 0.38;
    noise_judge_remedy(&judged, before, after);
    EXPECT_FALSE(judged.helps);
}

std::string process_settings()
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    const std::string status = read_file("/proc/self/status");
    return testing::PrintToString(std::vector<int>{CPU_COUNT(&cpus), prctl(PR_GET_TIMERSLACK),
                                                   getpriority(PRIO_PROCESS, 0), sched_getscheduler(0)}) +
           status.substr(status.find("VmLck"), 20);
}

TEST(Remedies, ChangeASettingAndRestoreIt)
{
    network_settings settings = {};
    message why = {};
    EXPECT_FALSE(remedy_methods[REMEDY_COUNT - 1].apply(&settings, &why)) << "real time is opt-in";
    settings.realtime = true;
    const std::string before = process_settings();
    int changes = 0;
    for (const remedy_method &method : remedy_methods) {
        if (method.apply(&settings, &why)) {
            changes += process_settings() != before;
            method.undo();
        }
        EXPECT_EQ(process_settings(), before) << method.name;
    }
    EXPECT_GE(changes, 1);
}

TEST(Csv, HasALineForEachRowAndKeepsOutsideTextAsText)
{
    tables all = {};
    const noise_row level = {5, -1.5};
    table_add(tables_get(&all, &noise_schema), &level);
    for (const char *name : {"=cmd|'/c calc'!A1", "a,\"b\"\nc", "@x", "-2+3", "node-1"}) {
        const remedy row = {name, {NAN, NAN, NAN}, {*name == '@' ? 0.5 : NAN, NAN, NAN}, *name == '@', ""};
        table_add(tables_get(&all, &remedies_schema), &row);
    }
    const Folder folder;
    message why = {};
    ASSERT_TRUE(csv_write(&all, true, (folder.path + "/a.csv").c_str(), &why)) << why.text;
    tables_free(&all);
    EXPECT_EQ(read_file(folder.path + "/a.csv"),
              "table,gap_usec,typical_lost_fraction,name,helps,with.lost_fraction\n"
              "noise,5.0,-1.5,,,\n"
              "noise.remedies,,,\"'=cmd|'/c calc'!A1\",false,\n"
              "noise.remedies,,,\"a,\"\"b\"\"\nc\",false,\n"
              "noise.remedies,,,\"'@x\",true,0.5\n"
              "noise.remedies,,,\"'-2+3\",false,\n"
              "noise.remedies,,,node-1,false,\n");
}

} // namespace
