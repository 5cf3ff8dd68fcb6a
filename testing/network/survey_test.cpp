// The link survey's judging on made-up fabrics, whose times and clock are simulated, and on a few real ranks.
#include "support/program.hpp"

#include <gtest/gtest.h>
#include <jansson.h>

#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <set>

extern "C" {
#include "base/figures.h"
#include "base/random.h"
#include "probes/links/links.h"
#include "probes/noise/noise.h"
#include "problem/geometry.h"
}

namespace
{

using Link = struct link;

// What a link suffers while `at_once` pairs run.
struct Harm {
    double rate_divisor = 1, send_delay_usec = 0, wire_usec = 0, queued_usec = 0;
};

using Fault = std::function<Harm(int from, int to, int at_once)>;

struct Setup {
    int ranks, hosts;
    Fault fault;
    int64_t steps = INT64_MAX; // of the first pass
    double retest_seconds = 3.6;
    uint64_t seed = 1;
    link_limits limits = {};
};

// The result of a job whose hosts are node0, node1 and so on.
Json stored(const layout &places, const std::function<void(record &)> &write)
{
    std::vector<rank_info> ranks(places.ranks);
    for (int rank = 0; rank < places.ranks; rank++)
        snprintf(ranks[rank].host, sizeof ranks[rank].host, "node%d", places.host_of[rank]);
    const Folder folder;
    provenance made = provenance_of_build();
    made.mpi_library = made.driver = made.kernels = "";
    record kept = {};
    kept.provenance = &made, kept.rank_count = places.ranks, kept.ranks = ranks.data();
    kept.is_diagnosed = true;
    write(kept);
    json_t *tree = record_json(&kept, nullptr);
    json_dump_file(tree, (folder.path + "/result.json").c_str(), 0);
    json_decref(tree);
    tables_free(&kept.tables);
    findings_free(&kept.findings);
    return Json::load(folder.path + "/result.json");
}

// Every rank and every measurement scatters by 2%, and one measurement in 500 meets a burst of other traffic.
class Survey
{
public:
    explicit Survey(const Setup &given) : setup(given), places(layout_create_even(given.ranks, given.hosts))
    {
        int grid[3];
        process_grid_default(setup.ranks, grid);
        plan = schedule_plan(&places, grid, PAIRING_ALL, 8.4);
        survey.layout = &places;
        survey.possible = int64_t{setup.ranks} * (setup.ranks - 1);
        survey.blamed = static_cast<bool *>(memory_allocate(setup.ranks, 1));
        summarize();
        judge();
    }
    Survey(const Survey &) = delete;
    ~Survey()
    {
        link_survey_free(&survey);
        layout_destroy(&places);
    }

    // Such as "link 3>1", "rank 3 sends" or "host 8 9 receives", sorted.
    std::string causes() const
    {
        std::set<std::string> texts;
        for (const link_cause *cause = survey.causes; cause < survey.causes + survey.cause_count; cause++) {
            static const char *const scopes[] = {"link", "hosts", "rank", "host"};
            const int way = !cause->example.has_direction ? 3 : cause->example.slow_back ? 2 : cause->side;
            int ends[] = {cause->ranks.ranks[0], cause->ranks.ranks[1]};
            for (int &end : ends)
                end = cause->scope == CAUSE_HOST_PAIR ? places.host_of[end] : end;
            if (way >= 2)
                std::sort(ends, ends + 2);
            std::string text = scopes[cause->scope];
            if (cause->scope < CAUSE_RANK)
                text += " " + std::to_string(ends[0]) + ">>=?"[way] + std::to_string(ends[1]);
            for (int i = 0; i < cause->ranks.count && cause->scope >= CAUSE_RANK; i++)
                text += " " + std::to_string(cause->ranks.ranks[i]);
            static const char *const ways[] = {" sends", " receives", " both", " either"};
            texts.insert(text + (cause->scope >= CAUSE_RANK ? ways[way] : ""));
        }
        std::string all;
        for (const std::string &text : texts)
            all += (all.empty() ? "" : ", ") + text;
        return all;
    }

    // For each host: . passed, ? unjudged, p slow in a pair, S slow.
    std::string verdicts() const
    {
        std::string letters;
        for (int host = 0; host < places.hosts; host++)
            letters += ".?pS"[survey.hosts[host].verdict];
        return letters;
    }

    void add_matrix()
    {
        survey.matrix = host_matrix_plan(&survey);
        const size_t row_bytes = size_t{FIGURE_COUNT} * survey.matrix.size;
        survey.matrix.cells = static_cast<uint8_t *>(memory_allocate(survey.matrix.size, row_bytes));
        for (int rank = 0; rank < setup.ranks; rank++) {
            const own_links own = links_of(rank);
            const int row = places.host_of[rank] / survey.matrix.hosts_per_cell;
            for (int i = 0; i < own.count; i++)
                host_matrix_enter(&survey, &own.links[SIDE_SENDER][i], survey.matrix.cells + row * row_bytes);
        }
    }

    // As a stored result, after reporting it for each kind of buffers.
    Json result(const std::vector<buffer_kind> &kinds = {BUFFER_HOST})
    {
        return stored(places, [&](record &kept) {
            for (const buffer_kind kind : kinds) {
                survey.kind = kind;
                links_add_findings(&kept, &survey);
                links_add_rows(&kept, &survey);
            }
            for (host_links_row *host = survey.hosts; host < survey.hosts + places.hosts; host++) {
                host_texts.emplace_back(host->text ? host->text : "");
                host->text = nullptr;
            }
        });
    }

    Link measure(int from, int to, int at_once, uint64_t occasion) const
    {
        const Harm harm = setup.fault(from, to, at_once), back = setup.fault(to, from, at_once);
        Link link = {from, to, places.host_of[from] == places.host_of[to], 1 << 21, {}, {}, false};
        const uint64_t key = random_mix(occasion + setup.seed * 1000003) + int64_t{from} * setup.ranks + to;
        const double scale =
            scatter(from) * scatter(to) * (link.same_node ? 0.5 : 1) * (random_mix(key) % 500 == 0 ? 4 : 1);
        const double usec[] = {
            0.3 + harm.send_delay_usec,
            2 + (harm.send_delay_usec + harm.wire_usec + back.send_delay_usec + back.wire_usec) / 2,
            100 * harm.rate_divisor + harm.send_delay_usec};
        for (int figure = 0; figure < FIGURE_COUNT; figure++) {
            link.usec[figure].min = usec[figure] * scale * scatter(random_mix(key) + figure);
            link.usec[figure].median = link.usec[figure].min + harm.queued_usec;
            link.queued_usec[figure] = harm.queued_usec;
        }
        return link;
    }

    link_survey survey = {};
    double clock = 0;
    std::vector<std::string> host_texts; // once there is a result

private:
    // Close to normal, from the sum of four 16-bit numbers.
    double scatter(uint64_t key) const
    {
        const uint64_t bits = random_mix(random_mix(setup.seed) + key);
        const double sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
        return 1 + 0.02 * (sum / 65536 - 2) * std::sqrt(3.0);
    }

    // Valid until the next call.
    own_links links_of(int rank)
    {
        sent.clear();
        received.clear();
        for (int64_t step = 0; step < std::min(setup.steps, plan.steps); step++) {
            const int partner = schedule_partner(&plan, step, rank);
            if (partner != NO_PARTNER) {
                sent.push_back(measure(rank, partner, setup.ranks / 2, 0));
                received.push_back(measure(partner, rank, setup.ranks / 2, 0));
            }
        }
        return {{sent.data(), received.data()}, static_cast<int>(sent.size())};
    }

    void summarize()
    {
        const auto histogram = std::make_unique<cost_histogram>();
        for (int rank = 0; rank < setup.ranks; rank++) {
            survey.measured += links_of(rank).count;
            for (const Link &link : sent)
                histogram_add(histogram.get(), &link);
        }
        for (const bool same_node : {false, true})
            survey.classes[same_node] = histogram_class(histogram.get(), same_node);
    }

    static void test(void *context, Link *links, int count, double seconds)
    {
        Survey &self = *static_cast<Survey *>(context);
        std::set<int> ranks;
        self.clock += seconds;
        self.occasions++;
        for (Link *link = links; link < links + count; link++) {
            ranks.insert({link->from, link->to});
            *link = self.measure(link->from, link->to, count, self.occasions);
        }
        EXPECT_EQ(ranks.size(), 2 * count) << "a rank has one partner at a time";
    }

    void judge()
    {
        const int place_count = std::min({setup.steps, plan.steps, int64_t{(1 << 20) / setup.ranks}});
        std::vector<rank_links> ranks(setup.ranks);
        std::vector<suspect_link> suspects(size_t{1} * place_count * setup.ranks);
        for (int rank = 0; rank < setup.ranks; rank++) {
            const own_links own = links_of(rank);
            ranks[rank] = rank_links_of(&survey, own);
            suspects_choose(&survey, own, &suspects[size_t{1} * place_count * rank], place_count);
        }
        const link_tester tester = {test,
                                    [](void *self) { return static_cast<Survey *>(self)->clock; },
                                    this,
                                    0.01,
                                    setup.retest_seconds,
                                    setup.retest_seconds};
        suspects_retest(&survey, ranks.data(), suspects.data(), suspects.size(), &tester);
        hosts_judge(&survey, ranks.data());
        for (int rank = 0; rank < setup.ranks && setup.ranks < 1000; rank++)
            ranks[rank] = rank_links_of(&survey, links_of(rank));
        hosts_set_medians(&survey, ranks.data(), setup.limits);
    }

    const Setup setup;
    struct layout places;
    schedule plan = {};
    std::vector<Link> sent, received;
    uint64_t occasions = 0;
};

constexpr Harm halved = {2}, delayed = {1, 200}, distant = {1, 0, 40};

// The ranks from `first` to `last` of a link's sender and receiver, and what it suffers.
struct Patch {
    std::pair<int, int> from, to;
    Harm harm;
    bool both_ways = false;
};

constexpr std::pair<int, int> anyone = {0, INT32_MAX};

// Only between hosts, if those have `ranks_per_host`.
Fault fault_of(const std::vector<Patch> &patches, int ranks_per_host = 1)
{
    return [=](int from, int to, int) {
        const auto holds = [](std::pair<int, int> range, int rank) {
            return rank >= range.first && rank <= range.second;
        };
        for (const Patch &patch : patches)
            if (from / ranks_per_host != to / ranks_per_host &&
                ((holds(patch.from, from) && holds(patch.to, to)) ||
                 (patch.both_ways && holds(patch.from, to) && holds(patch.to, from))))
                return patch.harm;
        return Harm{};
    };
}

// So many quarters of the links are worse than the fault while more than `harmless` pairs run.
Fault congested(const Fault &fault, int harmless, uint64_t quarters = 1, Harm harm = {9})
{
    return [=](int from, int to, int at_once) {
        const bool suffers = at_once > harmless && random_mix(int64_t{from} * 1000003 + to) % 4 < quarters;
        return suffers ? harm : fault(from, to, at_once);
    };
}

TEST(LinkCauses, OneCauseIsNamedOnceAndItsPartnersPass)
{
    const struct {
        int ranks, hosts;
        Fault fault;
        const char *causes, *verdicts;
    } cases[] = {
        {16, 4, fault_of({}), "", "...."},
        {4, 1, fault_of({{{3, 3}, {1, 1}, delayed}}), "link 3>1", "S"},
        {16, 4, fault_of({{{9, 9}, {2, 2}, halved}}), "link 9>2", "p.p."},
        {16, 4, fault_of({{{9, 9}, {2, 2}, distant}}), "link 2?9", "p.p."},
        {3, 1, fault_of({{{2, 2}, anyone, delayed}}), "rank 2 sends", "S"},
        {8, 1, fault_of({{anyone, {5, 5}, {4}}}), "rank 5 receives", "S"},
        {8, 1, fault_of({{{1, 1}, anyone, delayed}, {{6, 6}, anyone, {4}}}), "rank 1 sends, rank 6 sends",
         "S"},
        {16, 4, fault_of({{{6, 6}, anyone, delayed}}), "rank 6 sends", ".S.."},
        {3, 3, fault_of({{{1, 1}, anyone, halved, true}}), "host 1 both", ".S."},
        {6, 3, fault_of({{{0, 1}, anyone, halved, true}}, 2), "host 0 1 both", "S.."},
        {12, 3, fault_of({{{8, 11}, anyone, delayed}}), "host 8 9 10 11 sends", "..S"},
        {16, 8, fault_of({{anyone, {4, 5}, halved}}, 2), "host 4 5 receives", "..S....."},
        {16, 8, fault_of({{{4, 5}, anyone, distant}}, 2), "host 4 5 either", "..S....."},
        {32, 4, fault_of({{{12, 15}, anyone, halved, true}}, 8), "rank 12 13 14 15 both", ".S.."},
        {12, 3, fault_of({{{4, 7}, {4, 7}, {4}}}), "host 4 5 6 7 both", ".S."},
        {16, 4, fault_of({{{4, 7}, {12, 15}, halved}}), "hosts 1>3", ".p.p"},
        {8, 2, fault_of({{{4, 7}, {0, 3}, halved}}), "hosts 1>0", "pp"},
        {8, 2, fault_of({{{4, 7}, anyone, delayed}}), "host 4 5 6 7 sends", ".S"},
        {8, 2, fault_of({{{5, 5}, anyone, halved, true}}, 4), "rank 5 both", ".S"},
        {16, 8, fault_of({{{2, 3}, anyone, {9}}, {{8, 9}, anyone, halved}, {{14, 14}, {0, 0}, halved}}, 2),
         "host 2 3 sends, host 8 9 sends, link 14>0", "pS..S..p"},
    };
    for (const auto &[ranks, hosts, fault, causes, verdicts] : cases) {
        const Survey made({ranks, hosts, fault});
        EXPECT_EQ(made.causes(), causes);
        EXPECT_EQ(made.verdicts(), verdicts) << causes;
        EXPECT_EQ(made.survey.suspects.untested, 0) << causes;
    }
}

TEST(LinkCauses, AnEndThatIsSlowWithSomeOfItsPartnersIsNamedOnce)
{
    const struct {
        int ranks, hosts;
        Fault fault;
        const char *causes, *verdicts;
    } cases[] = {
        {16, 1, fault_of({{{3, 3}, {8, 9}, delayed}}), "link 3>8, link 3>9", "S"},
        {16, 1, fault_of({{{3, 3}, {8, 12}, delayed}}), "rank 3 sends", "S"},
        {16, 8, fault_of({{{8, 15}, {2, 2}, halved}}), "rank 2 receives", ".S......"},
        {16, 8, fault_of({{{2, 3}, {10, 15}, halved}}), "host 2 3 sends", ".S......"},
        {16, 8, congested(fault_of({{{2, 3}, {10, 15}, halved}}), 1), "host 2 3 sends", ".S......"},
        // The uplink of a switch with three hosts.
        {32, 16, fault_of({{{0, 5}, {6, 31}, halved, true}}), "host 0 1 both, host 2 3 both, host 4 5 both",
         "SSS............."},
    };
    for (const auto &[ranks, hosts, fault, causes, verdicts] : cases)
        for (uint64_t seed = 0; seed < 5; seed++) {
            const Survey made({ranks, hosts, fault, INT64_MAX, 3.6, seed});
            EXPECT_EQ(made.causes(), causes);
            EXPECT_EQ(made.verdicts(), verdicts) << causes;
            EXPECT_EQ(made.survey.suspects.untested, 0) << causes;
        }
    Survey some({16, 1, cases[1].fault});
    EXPECT_EQ(occurrences(some.result()["findings"].items().at(0)["text"].text(), "to several of its"), 1);
    for (int to = 4; to < 16; to++) {
        const Link link = some.measure(3, to, 8, 0);
        EXPECT_EQ(survey_names(&some.survey, &link), to >= 8 && to <= 12) << to;
    }
}

TEST(LinkCauses, AreFoundWhereEvenTheTypicalLinkIsCongested)
{
    const std::pair<Fault, const char *> cases[] = {{fault_of({}), ""},
                                                    {fault_of({{{11, 11}, {4, 4}, delayed}}), "link 11>4"},
                                                    {fault_of({{{6, 6}, anyone, delayed}}), "rank 6 sends"}};
    for (const auto &[fault, causes] : cases)
        for (const uint64_t quarters : {2, 3, 4})
            for (uint64_t seed = 0; seed < 16; seed++) {
                const int hosts = seed % 2 ? 4 : 1;
                const Survey made({16, hosts, congested(fault, 1, quarters, {1, 400}), INT64_MAX, 3.6, seed});
                EXPECT_EQ(made.causes(), causes) << quarters << " quarters on " << hosts;
                EXPECT_EQ(made.survey.suspects.untested + made.survey.masked.untested, 0);
            }
    // Eight ranks share an adapter, and alone those far from it reach half the rate of the others.
    const Fault shared = [](int from, int, int at_once) { return Harm{at_once > 1 ? 16.0 : 1 + from % 2}; };
    const Survey healthy({16, 2, shared});
    EXPECT_EQ(healthy.verdicts(), "..") << healthy.causes();
    EXPECT_GT(healthy.survey.masked.cleared, 200);
}

TEST(LinkCauses, AHostNearTheLimitIsNamedOrNotButNeverItsPartners)
{
    int named = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const Survey made({32, 8, fault_of({{{8, 11}, anyone, {1.6}, true}}, 4), INT64_MAX, 3.6, seed});
        named += made.verdicts() == "..S.....";
        EXPECT_TRUE(made.verdicts() == "..S....." || made.verdicts() == "........") << made.causes();
    }
    EXPECT_GT(named, 10);
}

TEST(LinkCauses, FindsTheOneSlowLinkAmongCongestedOnes)
{
    for (uint64_t seed = 0; seed < 5; seed++)
        for (const int hosts : {1, 4, 16}) {
            const Survey made(
                {16, hosts, congested(fault_of({{{11, 11}, {4, 4}, {4}}}), 1), INT64_MAX, 1, seed});
            EXPECT_EQ(made.causes(), "link 11>4");
            EXPECT_GT(made.survey.suspects.cleared, 45);
            EXPECT_EQ(made.survey.suspects.untested, 0);
        }
    // Far too many to test one by one.
    const Survey large({128, 64, congested(fault_of({{{11, 11}, {104, 104}, halved}}), 32)});
    EXPECT_EQ(large.causes(), "link 11>104");
    EXPECT_GT(large.survey.suspects.cleared, 3500);
    EXPECT_LT(large.clock, 3.8);
}

std::vector<Json> findings_of(const Json &result, const std::string &kind)
{
    std::vector<Json> findings;
    for (const Json &finding : result["findings"].items())
        if (finding["kind"].text() == kind)
            findings.push_back(finding);
    return findings;
}

std::string left_unjudged(Survey &&made)
{
    const std::vector<Json> findings = findings_of(made.result(), "untested_links");
    return made.verdicts() + (findings.empty() ? "" : " " + findings[0]["text"].text());
}

TEST(LinkFindings, SayWhatWasLeftUnjudged)
{
    const Fault sound = fault_of({}), spoilt = fault_of({{{5, 5}, anyone, {1, 0, 0, 5000}, true}});
    const auto expect = [](const std::string &text, const std::vector<std::string> &parts) {
        for (const std::string &part : parts)
            EXPECT_EQ(occurrences(text, part), 1) << part << " in " << text;
    };
    EXPECT_EQ(left_unjudged(Survey({16, 4, congested(sound, 1)})), "....");
    expect(left_unjudged(Survey({16, 4, sound, 3})),
           {".... ", "48 of 240 ordered pairs", "Every host was judged"});
    expect(left_unjudged(Survey({16, 4, congested(sound, 1), INT64_MAX, 0.05})), {"were not tested again"});
    expect(left_unjudged(Survey({16, 4, congested(sound, 1, 4), INT64_MAX, 0.1})),
           {".... ", "were judged only while other pairs ran"});
    expect(left_unjudged(Survey({16, 4, spoilt})),
           {".?.. ", "30 looked slow, but other work", "1 host could not be judged: node1."});
    expect(left_unjudged(Survey({3, 3, sound, 1})), {"2 of 6 ordered pairs", "1 host could not be judged"});
}

TEST(LinkFindings, TellASlowRankFromASlowAdapter)
{
    for (const bool is_adapter : {false, true}) {
        Survey made({16, 4, fault_of({{{6, 6}, anyone, delayed}}, is_adapter ? 4 : 1)});
        const std::vector<Json> findings = findings_of(made.result(), "slow_link");
        ASSERT_EQ(findings.size(), 1U);
        const std::string text = findings[0]["text"].text();
        EXPECT_EQ(text.substr(0, text.find(',')),
                  std::string("Rank 6 on node1 is slow to send to all its partners ") +
                      (is_adapter ? "" : "within the node and ") + "on other nodes");
        const Link near = made.measure(6, 7, 1, 0), far = made.measure(6, 0, 1, 0);
        EXPECT_EQ(survey_names(&made.survey, &near), !is_adapter);
        EXPECT_TRUE(survey_names(&made.survey, &far));
    }
}

TEST(LinkFindings, CarryTheFactorAndTheCellOnceForBothKindsOfBuffers)
{
    Survey made({6, 3, fault_of({{anyone, {2, 3}, {5}}}, 2)});
    const Json result = made.result({BUFFER_HOST, BUFFER_GPU});
    ASSERT_EQ(result["findings"].items().size(), 1U);
    const Json finding = result["findings"].items()[0], link = finding["link"];
    EXPECT_EQ(finding["ranks"].numbers(), (std::vector<double>{2, 3}));
    EXPECT_EQ(finding["hosts"].items().size(), 1U);
    EXPECT_EQ(link["cause"].text() + link["direction"].text() + link["to_host"].text() +
                  link["figure"].text(),
              "hostreceivenode1rate_GBps");
    EXPECT_NEAR(finding["factor"].number(), 5, 0.5);
    EXPECT_NEAR(link["typical"].number() / link["value"].number(), finding["factor"].number(), 1e-9);
    EXPECT_EQ(occurrences(finding["text"].text(), "Host node1 is slow to receive from all its partners"), 1);
    EXPECT_EQ(occurrences(finding["text"].text(), "With gpu buffers"), 1);
    EXPECT_EQ(link["other_buffers"].text(), "gpu");
    EXPECT_EQ(link["other_factor"].number(), finding["factor"].number());
    EXPECT_TRUE(link["retest"].boolean());
    EXPECT_EQ(link["bytes"].number(), 1 << 21);

    const host_links_row *hosts = made.survey.hosts;
    EXPECT_EQ(occurrences(made.host_texts[1], "Host node1"), 1);
    EXPECT_NEAR(hosts[1].judgement.value, 4.2, 0.4);
    EXPECT_NEAR(hosts[1].judgement.limit, 21 / 1.6, 1.3);
    EXPECT_NEAR(hosts[1].received.rate_GBps, 3.9, 0.4);
    EXPECT_NEAR(hosts[1].sent.rate_GBps, 19.5, 2);
    EXPECT_NEAR(hosts[0].slowest_rank.rate_GBps, 19.5, 2);
    EXPECT_EQ(hosts[0].links, 4) << "without those to the slow host";
    EXPECT_NEAR(result["host_links"].items()[1]["received"]["rate_GBps"].number(), 3.9, 0.4);
}

TEST(LinkFindings, HoldEachHostToTheLimitsUnlessOtherWorkExplainsTheMiss)
{
    const auto survey_of = [](const Fault &fault, link_limits limits) {
        return Survey({4, 4, fault, INT64_MAX, 3.6, 1, limits});
    };
    EXPECT_EQ(survey_of(fault_of({}), {15, 3}).verdicts(), "....");
    EXPECT_EQ(survey_of(fault_of({}), {0, 1}).verdicts(), "SSSS");
    Survey one = survey_of(fault_of({{anyone, {2, 2}, {1.4}}}), {18, 0});
    EXPECT_EQ(one.verdicts(), "..S.");
    const Json finding = one.result()["findings"].items().at(0), link = finding["link"];
    EXPECT_EQ(occurrences(finding["text"].text(), "GB/s, under --min-link-gbs=18."), 1);
    EXPECT_EQ(finding["hosts"].items().at(0).text() + link["direction"].text(), "node2receive");
    EXPECT_NEAR(link["value"].number(), one.survey.hosts[2].received.rate_GBps, 1e-9);
    EXPECT_FALSE(link["retest"].boolean());

    Survey busy = survey_of(fault_of({{anyone, anyone, {1, 0, 0, 100}}}), {15, 3});
    EXPECT_EQ(busy.verdicts(), "????");
    const Json spoilt = busy.result();
    EXPECT_EQ(spoilt["host_links"].items().at(0)["reason"].text(), "other_work");
    EXPECT_EQ(findings_of(spoilt, "untested_links").at(0)["severity"].text(), "fault");
    EXPECT_EQ(occurrences(busy.host_texts[0], "other work kept the ranks"), 1);
}

double matrix_value(const Json &packed, int row, int column)
{
    const std::string letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t level = letters.find(packed["rows"].items().at(row).text().at(column));
    return level == std::string::npos ? 0
                                      : packed["first"].number() * std::pow(packed["ratio"].number(), level);
}

TEST(HostMatrix, HoldsTheSlowestLinkFromEachHostToEach)
{
    Survey made({320, 40, fault_of({{{56, 63}, {240, 247}, {10, 30}}}), 12});
    made.add_matrix();
    const Json matrix = made.result()["node_links"].items().at(0);
    EXPECT_EQ(matrix["size"].number(), 40);
    EXPECT_EQ(matrix["coverage"].number(), 1);
    EXPECT_NEAR(matrix_value(matrix["rate_GBps"], 7, 30), 1.9, 0.25);
    EXPECT_NEAR(matrix_value(matrix["rate_GBps"], 30, 7), 19.5, 2.5);
    EXPECT_NEAR(matrix_value(matrix["send_usec"], 7, 30), 30, 4);
    EXPECT_NEAR(matrix_value(matrix["send_usec"], 30, 7), 0.3, 0.04);
    EXPECT_NEAR(matrix_value(matrix["one_way_usec"], 30, 7), 17, 2);
    EXPECT_NEAR(matrix_value(matrix["one_way_usec"], 3, 3), 1, 0.15);

    for (const auto &[hosts, size] : {std::pair{2048, 2048}, {2049, 1025}, {12500, 1786}}) {
        layout many = layout_create_even(hosts, hosts);
        link_survey large = {};
        large.layout = &many;
        EXPECT_EQ(host_matrix_plan(&large).size, size);
        layout_destroy(&many);
    }
}

Json noise_result(std::vector<interruptions> ranks)
{
    const int count = static_cast<int>(ranks.size());
    noise_judge_ranks(ranks.data(), count);
    layout places = layout_create_even(count, count);
    const Json result = stored(places, [&](record &kept) { noise_add_ranks(&kept, ranks.data(), count); });
    layout_destroy(&places);
    return result;
}

Json noise_result(const std::vector<double> &losses, const busiest &culprit = unknown_busiest)
{
    std::vector<interruptions> ranks(losses.size());
    for (size_t rank = 0; rank < losses.size(); rank++)
        ranks[rank] = {static_cast<int>(rank), nullptr, 1,       losses[rank], 1,
                       losses[rank],           false,   culprit, nullptr,      {}};
    return noise_result(ranks);
}

// The ranks of the findings, with an M for the machine.
std::string blamed_for_noise(const Json &result)
{
    std::string blamed;
    for (const Json &finding : result["findings"].items())
        blamed += finding["kind"].text() == "noisy_machine"
                      ? "M"
                      : std::to_string(std::lround(finding["ranks"].numbers().at(0)));
    return blamed;
}

TEST(NoiseFindings, NameOnlyRanksThatLoseFarMoreThanTheRest)
{
    const std::pair<std::vector<double>, const char *> cases[] = {{{0.002, 0.05}, "1"},
                                                                  {{0.5, 0.004, 0.003, 0.03, 0.001}, "03"},
                                                                  {{0.0001, 0.01, 0.0002}, ""},
                                                                  {{0.4, 0.7, 0.5}, "M"},
                                                                  {{0.9}, "M"}};
    for (const auto &[losses, blamed] : cases)
        EXPECT_EQ(blamed_for_noise(noise_result(losses)), blamed);
    std::vector<double> machine(100000, 0.001);
    machine[77777] = 0.1;
    const Json result = noise_result(machine);
    EXPECT_EQ(blamed_for_noise(result), "77777");
    EXPECT_EQ(result["noise"]["ranks"].items().size(), 256U);
}

TEST(NoiseFindings, NameEveryRankThatLosesMuchToAnotherProcess)
{
    const busiest job = {BUSIEST_PROCESS, "leftover", 0, 77, 0.5, 0};
    EXPECT_EQ(blamed_for_noise(noise_result({0.5}, job)), "0");
    EXPECT_EQ(blamed_for_noise(noise_result({0.6, 0.5, 0.4}, job)), "012");
    EXPECT_EQ(blamed_for_noise(noise_result({0.04, 0.04}, job)), "");
    const Json large = noise_result(std::vector<double>(300, 0.5), job);
    EXPECT_EQ(large["noise"]["ranks"].items().size(), 300U);
    EXPECT_EQ(occurrences(large["findings"].items().at(15)["text"].text(), "300 such ranks in all"), 1);
}

TEST(NoiseFindings, NameTheBusiestProcessOrInterrupt)
{
    std::vector<interruptions> ranks(8);
    const busiest culprits[] = {{BUSIEST_PROCESS, "back\nup", 5, 4242, 0.375, 0},
                                {BUSIEST_INTERRUPT, "24 mlx5_comp3", 6, 0, 0, 4000},
                                unknown_busiest};
    for (int rank = 0; rank < 8; rank++) {
        const double loss = rank < 3 ? 0.4 - 0.1 * rank : 0.005;
        ranks[rank] = {rank, nullptr, 1, loss, 900, loss, false, culprits[std::min(rank, 2)], nullptr, {}};
    }
    const Json result = noise_result(ranks);

    const std::vector<Json> findings = findings_of(result, "noisy_rank"),
                            rows = result["noise"]["ranks"].items();
    const char *const parts[] = {"process on CPU 5 is 'back?up' (pid 4242), with 37.5% of the time",
                                 "interrupt on CPU 6 is '24 mlx5_comp3', 4000 times a second",
                                 "Look for another process"};
    ASSERT_EQ(findings.size(), 3U);
    for (int rank = 0; rank < 3; rank++)
        EXPECT_EQ(occurrences(findings[rank]["text"].text(), parts[rank]), 1) << parts[rank];
    EXPECT_NEAR(findings[0]["factor"].number(), 0.4 / 0.02, 1e-6);
    EXPECT_EQ(rows[0]["busiest"]["pid"].number(), 4242);
    EXPECT_EQ(rows[1]["busiest"]["kind"].text(), "interrupt");
    EXPECT_FALSE(rows[2].has("busiest"));
}

// Ranks that lose 2% of their time, give or take 0.6 points, which is more than most machines scatter.
int noisy_among(int count, uint64_t seed, double planted_loss = 0)
{
    std::mt19937_64 random(seed);
    std::normal_distribution<double> loss(0.02, 0.006);
    std::vector<interruptions> ranks(count);
    for (interruptions &rank : ranks)
        rank.steady_lost_fraction = std::fmax(loss(random), 0);
    ranks[7].steady_lost_fraction += planted_loss;
    noise_judge_ranks(ranks.data(), count);
    return std::count_if(ranks.begin(), ranks.end(), [](const interruptions &rank) { return rank.noisy; });
}

// TEST_SURVEY_RANKS=100000 makes every run as large as the next test's.
TEST(AtScale, AHealthyMachineIsRarelyAccused)
{
    const int ranks = getenv("TEST_SURVEY_RANKS") ? std::stoi(getenv("TEST_SURVEY_RANKS")) : 1000;
    int accusing_runs = 0;
    int64_t suspects = 0;
    for (uint64_t seed = 0; seed < 120; seed++) {
        const Survey made({ranks, ranks / 8, fault_of({}), 4, 3.6, seed});
        accusing_runs += made.survey.cause_count + made.survey.unjudged_hosts + noisy_among(ranks, seed) > 0;
        suspects += made.survey.suspects.all;
    }
    EXPECT_GT(suspects, 120) << "the bursts must tempt it";
    EXPECT_LE(accusing_runs, 1);
    RecordProperty("accusing_runs", accusing_runs);
}

TEST(AtScale, OneSlowAdapterIsFoundAmongAHundredThousandRanksOnABusyFabric)
{
    const Survey made(
        {100000, 12500, congested(fault_of({{{77777, 77777}, anyone, halved, true}}, 8), 2000), 4});
    EXPECT_EQ(made.causes(), "rank 77777 both");
    EXPECT_EQ(occurrences(made.verdicts(), "."), 12499);
    EXPECT_GT(made.survey.suspects.cleared, 50000);
    EXPECT_EQ(noisy_among(100000, 1), 0);
    EXPECT_EQ(noisy_among(100000, 1, 0.06), 1);
}

#ifdef FAULTY_MPI

Json run_net(const Folder &folder, int ranks, const std::string &settings, std::string *out)
{
    const Outcome outcome = folder.run(
        launcher(ranks) + "env LD_PRELOAD='" FAULTY_MPI "':\"$LD_PRELOAD\" " + settings +
        " " TEST_BIN "/rochpcg-emulated net p2p --net-time=100 --max-samples=3 --bytes=64K --csv=a.csv");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    *out = outcome.out;
    return folder.result();
}

TEST(OnRanks, EveryTablePointsAtTheDelayedDirectionDespiteCongestion)
{
    const Folder folder;
    std::string out;
    const Json result = run_net(folder, 4, "FAULT='congested 3 1 10000'", &out);
    const std::vector<Json> findings = findings_of(result, "slow_link");
    ASSERT_EQ(findings.size(), 1U) << out;
    EXPECT_EQ(findings[0]["ranks"].numbers(), (std::vector<double>{3, 1}));
    EXPECT_GE(result["link_coverage"].items().at(0)["suspects"].number(), 4);
    const Json link = findings[0]["link"];
    const bool is_rate = link["figure"].text() == "rate_GBps";
    const Json stored_row = result[is_rate ? "p2p" : "latency"].items().at(3 * 3 + 1);
    EXPECT_EQ(link["first_pass_value"].number(),
              (is_rate ? stored_row["rate_GBps"]["median"] : stored_row["one_way_usec"]).number());
    double worst_rate = INFINITY;
    for (const Json &row : result["p2p"].items()) {
        const double rate = row["rate_GBps"]["median"].number();
        EXPECT_NEAR(rate * row["time_usec_median"].number(), 65536e6 / (1 << 30), 1e-6);
        EXPECT_EQ(row.has("slow"), row["from"].number() == 3 && row["to"].number() == 1);
        worst_rate = std::fmin(worst_rate, rate);
    }
    EXPECT_NEAR(result["link_classes"].items().at(0)["worst"]["rate_GBps"].number() / worst_rate, 1, 1e-9);
    EXPECT_EQ(occurrences(out, " slow\n"), 2) << out;
    EXPECT_GE(occurrences(out, std::string(" ") + figure_fixed(worst_rate, 3).text), 2)
        << "the class's and the link's";
    EXPECT_EQ(occurrences(read_file(folder.path + "/a.csv"), "rate_GBps.median"), 1);
}

TEST(OnRanks, AHostKnownOnlyByItsNameIsBlamedAlone)
{
    const Folder folder;
    std::string out;
    const Json result = run_net(folder, 6, "HOSTS=2 FAULT='slow_ranks 2 3 10000'", &out);
    const std::vector<Json> findings = findings_of(result, "slow_link");
    ASSERT_EQ(findings.size(), 1U) << out;
    EXPECT_EQ(occurrences(findings[0]["text"].text(), "Host node1 is slow to send to all"), 1) << out;
    for (const Json &host : result["host_links"].items())
        EXPECT_EQ(host["verdict"].text() == "slow", host["host"].text() == "node1") << out;
    EXPECT_EQ(result["host_links"].items().size(), 3U);
}

#endif

} // namespace
