// The page, drawn in headless Chromium.
#include "diagnosis/browser.hpp"
#include "diagnosis/made_up_machine.hpp"
#include "diagnosis/stored_result.hpp"

extern "C" {
#include "results/reader.h"
}

namespace
{

constexpr int phone_width = 390, desktop_width = 1200, paper_width = 703; // A4 within its margins

// Lists what a reader could not make out.
const char *const illegible_parts = R"js((() => {
    const faults = [], range = document.createRange(), main = document.querySelector("main");
    if (document.documentElement.scrollWidth > document.documentElement.clientWidth)
        faults.push("the page is too wide");
    for (const table of main.querySelectorAll("table"))
        if (table.parentNode.scrollWidth > table.parentNode.clientWidth + 1)
            faults.push(`cut off: ${table.textContent.slice(0, 80)}`);
    for (const text of main.querySelectorAll("svg text")) {
        const box = text.getBoundingClientRect(), drawing = text.ownerSVGElement, room = drawing.getBoundingClientRect();
        if (parseFloat(getComputedStyle(text).fontSize) * drawing.clientWidth / drawing.viewBox.baseVal.width < 11)
            faults.push(`too small: ${text.textContent}`);
        if (box.left < room.left - 2 || box.right > room.right + 2)
            faults.push(`outside its picture: ${text.textContent}`);
    }
    for (const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT); walker.nextNode();)
        for (const word of walker.currentNode.data.matchAll(/(?<!\S)[\w.-]{2,40},?(?!\S)/g)) {
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1)
                faults.push(`broken: ${word[0]}`);
        }
    return faults.join("\n");
})())js";

std::string card(const std::string &title)
{
    return "[...document.querySelectorAll('h2')].find(h => h.textContent === '" + title + "').parentNode";
}

class Page : public StoredResult
{
protected:
    void SetUp() override
    {
        std::string program =
            folder.run("command -v chromium || command -v chromium-browser || command -v google-chrome").out;
        if (program.empty())
            GTEST_SKIP() << "Chromium is not on PATH, so the page is not drawn";
        program.pop_back();
        if (!browser)
            browser = std::make_unique<Browser>(program);
    }

    static void TearDownTestSuite()
    {
        browser.reset();
    }

    // As a reader gets it, without tips and labels of pictures. A table's cells are parted by bars.
    static std::string text_of(const std::string &element)
    {
        return browser->evaluate(
            "(part => (part.querySelectorAll('svg').forEach(each => each.remove()), "
            "part.querySelectorAll('td').forEach(each => each.append('|')), part.textContent))(" +
            element + ".cloneNode(true))");
    }

    static std::string draw(const std::string &page)
    {
        browser->open(page);
        return text_of("document.querySelector('main')");
    }

    // On a desktop, on paper and on a phone, where it leaves the page.
    static std::string draw_cleanly(const std::string &page, const std::vector<std::string> &parts)
    {
        browser->set_width(desktop_width);
        std::string drawn = draw(page);
        EXPECT_EQ(browser->evaluate(illegible_parts), "") << "on a desktop";
        browser->set_width(paper_width);
        browser->call("Emulation.setEmulatedMedia", json_pack("{ss}", "media", "print"));
        browser->evaluate("dispatchEvent(new Event('beforeprint'))");
        EXPECT_EQ(browser->evaluate(illegible_parts), "") << "on paper";
        browser->call("Emulation.setEmulatedMedia", json_pack("{ss}", "media", ""));
        browser->set_width(phone_width);
        EXPECT_EQ(browser->evaluate(illegible_parts), "") << "on a phone";

        EXPECT_EQ(browser->console, "");
        for (const std::string &part : parts)
            EXPECT_TRUE(holds(drawn, part));
        std::string markup = browser->evaluate("document.querySelector('main').innerHTML");
        for (const char *part : {"NaN", "undefined", "Infinity", "null"})
            EXPECT_EQ(occurrences(markup, part), 0) << part;
        return drawn;
    }

    static std::string tip_after_tap(const std::string &title, const std::string &selector)
    {
        browser->tap(card(title) + ".querySelector('" + selector + "')");
        return browser->evaluate(
            "document.getElementById('tip').checkVisibility() && document.getElementById('tip').textContent");
    }

    // Of a square map with so many cells along a side: the first row and column of each outline, and how many
    // it spans.
    static std::string outlines(const std::string &title, int side)
    {
        return browser->evaluate(
            "(map => [...map.parentNode.querySelectorAll('.named')].map(each => each.getBBox()).map(box => "
            "[box.y - map.y.baseVal.value, box.x - map.x.baseVal.value, box.height, box.width]"
            ".map(length => Math.round(length / map.width.baseVal.value * " +
            std::to_string(side) + "))).join(' '))(" + card(title) + ".querySelector('rect'))");
    }

    static std::string search(const std::string &title, const std::string &text)
    {
        browser->evaluate(card(title) + ".querySelector('input').focus()");
        browser->call("Input.insertText", json_pack("{ss}", "text", text.c_str()));
        return text_of(card(title));
    }

    std::string page_of(const std::string &result)
    {
        EXPECT_EQ(rochpcg("report " + result + " --html=made.html").err, "");
        return folder.only("made.html");
    }

    static inline std::unique_ptr<Browser> browser; // one for all tests, since it takes seconds to start
};

TEST_F(Page, OfARealRunShowsEveryPartAndIsMadeAgainFromItsJson)
{
    int ranks = can_launch(2) ? 2 : 1;
    ASSERT_EQ(folder.run(launcher(ranks) + ROCHPCG " 16 16 16 0 --backend=cpu").exit_code, 0);
    std::string page = folder.only("rochpcg_*.html");
    std::string text = read_file(page), again = read_file(page_of("rochpcg_*.json"));
    size_t begin = text.find("{\"format\"");
    folder.write("held.json", text.substr(begin, text.find("</script>", begin) - begin));
    EXPECT_EQ(read_file(page_of("held.json")), again);
    std::vector<std::string> parts = {"VALID but not official",
                                      "Findings",
                                      "Points lost",
                                      "Rating against the limit",
                                      "Time by kernel",
                                      "Time by multigrid level",
                                      "Convergence",
                                      "Rating of each set",
                                      "Computing (s)"};
    if (ranks > 1)
        parts.insert(parts.end(), {"from rank 0 on ", "Latency by size", "Bandwidth by size"});
    draw_cleanly(page, parts);
    EXPECT_TRUE(holds(tip_after_tap("Convergence", "svg"), ", iteration "));
}

TEST_F(Page, OfAStudyPlotsItsPointsAndTheirLosses)
{
    EXPECT_EQ(rochpcg("report " TEST_DATA "/released/h100/run-*.json --html=stored.html").exit_code, 0);
    draw_cleanly(folder.only("stored.html"), {"HPCG study: NVIDIA H100", "691.5", "Rating against size",
                                              "Efficiency against size", "--nz=288"});
    EXPECT_TRUE(holds(tip_after_tap("Rating against size", "svg"), " on 1 rank"));
    if (!can_launch(2))
        return;
    ASSERT_EQ(folder.run(launcher(2) + ROCHPCG " study --sizes=16,24,4096 --rt=0 --backend=cpu").exit_code,
              0);
    draw_cleanly(folder.only("rochpcg_*.html"),
                 {"4 valid points", "Rating against ranks", "Efficiency against ranks",
                  "Where the efficiency went", "Left out: 4096 × 4096 × 4096 on 2 ranks: the local size"});
}

TEST_F(Page, OfTheNetworkAloneShowsItsTablesAndTheNoise)
{
    if (!can_launch(2))
        GTEST_SKIP() << "needs MPI";
    ASSERT_EQ(folder.run(launcher(2) + ROCHPCG " net rma noise --net-time=1").exit_code, 0);
    Json ring = folder.result()["noise"]["ring"];
    double laps = 0;
    for (const Json &bin : ring["histogram"].items())
        laps += bin["laps"].number();
    EXPECT_EQ(laps, ring["laps"].number());
    draw_cleanly(folder.only("*.html"),
                 {"Network measurements", "One-sided communication", "99th percentile", "Time lost"});
    EXPECT_TRUE(holds(tip_after_tap("Noise: a token round all ranks", "svg"), " lap"));
    browser->evaluate(card("One-sided communication") + ".querySelector('[tabindex]').focus()");
    EXPECT_TRUE(holds(text_of("document.getElementById('tip')"), "median "));
}

#ifdef FAULTY_MPI
TEST_F(Page, OfARealSurveyOutlinesTheDelayedLinkAndShowsTheCollectives)
{
    if (!can_launch(4))
        GTEST_SKIP() << "needs 4 ranks";
    Outcome outcome =
        folder.run(launcher(4) + "env HOSTS=2 FAULT='delay 3 1 10000' LD_PRELOAD=\"" FAULTY_MPI
                                 " $LD_PRELOAD\" " ROCHPCG " net p2p collectives"
                                 " --bytes=64K --min-bytes=1K --max-bytes=2K --max-samples=3 --net-time=100");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    draw_cleanly(folder.only("*.html"), {"Hosts that a fault names: node1,node0Copyslow link|",
                                         "×|The link from rank 3 on node1 to rank 1",
                                         "Half a round trip (µs)node", "Collectives: MPI, host buffers",
                                         " µs at 1 KiB|", " GB/s at 2 KiB|", "senders together reach"});
    for (const char *title : {"Latency", "Bandwidth"}) {
        EXPECT_EQ(outlines(title, 4), "3,1,1,1");
        EXPECT_TRUE(holds(tip_after_tap(title, ".named"), "from rank 3 on node1\nto rank 1 on node0"));
    }
    double alone = 0;
    for (const Json &finding : folder.result()["findings"].items())
        if (finding["kind"].text() == "slow_link")
            alone = finding["link"]["alone"]["rate_GBps"].number();
    EXPECT_NEAR(std::stod(tip_after_tap("Bandwidth", ".named")), alone, 0.01 * alone);
}
#endif

TEST_F(Page, OfASoloRunGivesNoRating)
{
    ASSERT_EQ(folder.run("OMP_NUM_THREADS=1 " ROCHPCG " 16 16 16 0 --backend=cpu --solo").exit_code, 0);
    EXPECT_FALSE(
        holds(draw_cleanly(folder.only("*.html"), {"Devices, worst first", "not an HPCG rating"}), "VALID"));
}

TEST_F(Page, OfAJobWithNoResultsSaysSoAndNamesTheHost)
{
    folder.write("lost.json",
                 R"({"format": 1, "findings": [{"kind": "job_unfinished", "severity": "fault",
        "ranks": [1], "hosts": ["n1"], "text": "The job has no results."}],
        "provenance": {"version": "2.0.0", "commit": "0", "compiler": "cc", "date": "2027-01-02T11:39:30Z"}})");
    EXPECT_FALSE(
        holds(draw_cleanly(page_of("lost.json"), {"A job with no results", "n1"}), "Network measurements"));
}

// As release 1.0.0 stores a delayed link from 3 to 1. By the round trip and by the mean, the way back is the
// worst.
void add_four_ranks(json_t *root)
{
    for (int rank = 0; rank < 2; rank++)
        json_array_append(result_at(root, "ranks"), json_array_get(result_at(root, "ranks"), rank));
    for (int from = 0; from < 4; from++)
        for (int to = 0; to < 4; to++) {
            bool is_slow = from == 3 && to == 1, is_back = from == 1 && to == 3;
            if (from == to)
                continue;
            json_array_append_new(result_at(root, "latency"),
                                  json_pack("{si si sb sf sf}", "from", from, "to", to, "same_node", true,
                                            "time_usec_median", is_slow ? 500 : 0.1, "one_way_usec",
                                            is_back   ? 260.0
                                            : is_slow ? 250
                                                      : 1));
            json_array_append_new(result_at(root, "p2p"),
                                  json_pack("{si si sb si sf s{sf}}", "from", from, "to", to, "same_node",
                                            true, "bytes", is_back ? 1 << 19 : 1 << 20, "time_usec_median",
                                            is_slow ? 896.0 : 100, "rate_GBps", "mean", is_back ? 0.128 : 1));
        }
}

std::string with_slow_link(const std::string &finding)
{
    return R"({"latency": [], "p2p": [], "link_classes": [{"class": "within a node", "links": 12, "job_coverage": 1,
        "best": {"send_usec": 0.101, "one_way_usec": 1, "rate_GBps": 9.9},
        "typical": {"send_usec": 0.101, "one_way_usec": 1, "rate_GBps": 9.9},
        "worst": {"send_usec": 490, "one_way_usec": 256, "rate_GBps": 1.07}}],
        "findings": [{"kind": "slow_link", )" +
           finding + "}]}";
}

TEST_F(Page, OfAReleasedResultPointsAtTheSlowDirectionWithOneStatistic)
{
    make("slow.json",
         with_slow_link(
             R"("ranks": [3, 1], "text": "The link from rank 3 on vm to rank 1 on vm is slow, )"
             R"(with host buffers. Tested alone, a large message moves at 1.10 GiB/s against 9.90, )"
             R"(a small send takes 505 usec against 0.101 for a typical link within a node.")"),
         add_four_ranks);
    draw_cleanly(page_of("slow.json"),
                 {"slow link|5,000×|", "Latency (µs)|0.101|0.101|490|", "Bandwidth (GiB/s)|9.90|9.90|1.07|",
                  "(µs)from rank 3 on vm\nto rank 1 on vm|505|500|",
                  "(GiB/s)from rank 3 on vm\nto rank 1 on vm|1.10|1.09 at 1 MiB|"});
    for (const auto &[title, worst] :
         {std::pair{"Latency", "505 µs, tested alone"}, {"Bandwidth", "1.10 GiB/s, tested alone"}}) {
        EXPECT_EQ(outlines(title, 4), "3,1,1,1");
        std::string tip = worst + std::string("\nfrom rank 3 on vm\nto rank 1 on vm");
        EXPECT_TRUE(holds(tip_after_tap(title, ".named"), tip));
        EXPECT_TRUE(holds(tip_after_tap(title, "path:last-of-type"), tip)) << "the darkest cell";
    }
    EXPECT_EQ(tip_after_tap("Links", "h2"), "false");
}

TEST_F(Page, DoesNotPointAtASoundLinkThatWasTimedWithShortMessages)
{
    make("short.json", with_slow_link(R"("ranks": [3, 1], "text": "")"), [](json_t *root) {
        add_four_ranks(root);
        for (int link : {0, 10}) // from 0 to 1, and the slow one
            json_object_set_new(json_array_get(result_at(root, "p2p"), link), "bytes",
                                json_integer(link == 0 ? 4096 : 65536));
        json_object_set_new(json_array_get(result_at(root, "p2p"), 5), "bytes", json_integer(1 << 20));
    });
    EXPECT_TRUE(holds(draw(page_of("short.json")), "A grey link"));
    EXPECT_TRUE(holds(tip_after_tap("Bandwidth", ".grey"),
                      "0.0381 GiB/s with messages of 4 KiB\nfrom rank 0 on vm\nto rank 1"));
    EXPECT_TRUE(holds(tip_after_tap("Bandwidth", "path:last-of-type"),
                      "0.0681 GiB/s with messages of 64 KiB\nfrom rank 3 on vm"));
}

TEST_F(Page, GivesASlowLinksCellTheFigureOfItsFindingAndSaysWhatTheFirstPassSaw)
{
    make("retest.json",
         with_slow_link(R"("ranks": [3, 1], "text": "It moves 1.08 GiB/s.", "link": {"cause": "link",
        "direction": "forward", "from": 3, "to": 1, "buffers": "host", "figure": "one_way_usec", "value": 250,
        "alone": {"one_way_usec": 250, "rate_GBps": 1.08, "bytes": 4194304}})"),
         [](json_t *root) {
             add_four_ranks(root);
             json_object_set_new(json_array_get(result_at(root, "p2p"), 10), "bytes", json_integer(16384));
         });
    draw_cleanly(page_of("retest.json"),
                 {"Tested alone (GiB/s)First pass (GiB/s)from rank 3 on vm\nto rank 1 on vm|"
                  "1.08 at 4 MiB|0.0170 at 16 KiB|"});
    EXPECT_EQ(tip_after_tap("Bandwidth", ".named"),
              "1.08 GiB/s with messages of 4 MiB, tested alone\nfrom rank 3 on vm\nto rank 1 on vm");
    std::string map = browser->evaluate(card("Bandwidth") + ".querySelector('svg').textContent");
    EXPECT_TRUE(holds(map, "1.08alone"));
    EXPECT_FALSE(holds(map, "0.017"));
}

TEST_F(Page, OutlinesWhatASlowLinkHasInCommon)
{
    const char *const cases[][2] = {
        {R"("ranks": [2, 3], "link": {"cause": "host", "direction": "send"})", "2,0,2,4"},
        {R"("ranks": [1], "link": {"cause": "rank", "direction": "receive"})", "0,1,4,1"},
        {R"("ranks": [3, 1], "link": {"cause": "link", "direction": "forward", "from": 3, "to": 1, "buffers": "gpu"})",
         ""},
        {R"("ranks": [3, 1], "link": {"cause": "link", "direction": "unknown", "from": 3, "to": 1})",
         "3,1,1,1 1,3,1,1"}};
    for (const auto &[finding, expected] : cases) {
        make("slow.json", with_slow_link(R"("text": "", "factor": 7.5, )" + std::string(finding)),
             add_four_ranks);
        EXPECT_TRUE(holds(draw(page_of("slow.json")), "7.50×"));
        EXPECT_EQ(outlines("Latency", 4), expected);
    }
    EXPECT_TRUE(
        holds(tip_after_tap("Half a round trip", ".named"), "260 µs\nbetween rank 3 on vm\nand rank 1"));
}

TEST_F(Page, GivesTheKeyFiguresOfEachCurveAsText)
{
    make("curves.json", R"({"sweep": [
        {"from": 0, "to": 1, "bytes": 0, "one_way_usec": 0.5, "stream_MBps": 0, "bidirectional_MBps": 0},
        {"from": 0, "to": 1, "bytes": 1024, "one_way_usec": 1, "stream_MBps": 5000, "bidirectional_MBps": 6000},
        {"from": 0, "to": 1, "bytes": 65536, "one_way_usec": 9, "stream_MBps": 8590, "bidirectional_MBps": 16106},
        {"from": 0, "to": 1, "bytes": 4194304, "one_way_usec": 700, "stream_MBps": 6442, "bidirectional_MBps": null}],
        "collectives": [
        {"name": "barrier", "transport": "mpi", "bytes": 0, "time_usec": 4.5},
        {"name": "allreduce", "transport": "nccl", "buffers": "gpu", "bytes": 8, "time_usec": 12, "bus_GBps": 0.001},
        {"name": "allreduce", "transport": "nccl", "buffers": "gpu", "bytes": 1048576, "time_usec": 50, "bus_GBps": 36.7},
        {"name": "allreduce", "transport": "nccl", "buffers": "gpu", "bytes": 2097152, "skipped": "no time"}]})");
    draw_cleanly(page_of("curves.json"),
                 {"|0.500 µs at 0 B|700 µs at 4 MiB|",
                  "buffers|8.00 GiB/s at 64 KiB|1 KiB|6.00 GiB/s at 4 MiB|",
                  "both ways|15.0 GiB/s at 64 KiB|64 KiB|", "A barrier takes 4.50 µs",
                  "Collectives: NCCL, gpu buffers", "allreduce|12.0 µs at 8 B|50.0 µs at 1 MiB|",
                  "allreduce|36.7 GB/s at 1 MiB|cut short|", "Skipped allreduce from 2 MiB: no time",
                  "|3.370e-6|", "Slowest|0|7.50|5.476|"});
}

TEST_F(Page, GivesNoPeakForACurveThatRanOutOfTime)
{
    make("short.json", R"({"sweep": [{"from": 0, "to": 1, "bytes": 1, "stream_MBps": 7},
        {"from": 0, "to": 1, "bytes": 256, "stream_MBps": 1074, "stopped": "time", "stopped_at_bytes": 65536}]})");
    draw(page_of("short.json"));
    std::string rates = text_of(card("Bandwidth by size"));
    EXPECT_TRUE(holds(rates, "Highest measured"));
    EXPECT_TRUE(holds(rates, "|1.00 GiB/s at 256 B|cut short|"));
    EXPECT_TRUE(holds(rates, "the time ran out at 64 KiB, so larger messages may be faster"));
    EXPECT_EQ(occurrences(rates, "eak"), 0);
}

TEST_F(Page, PutsTheMainLossFirstAndListsTheScheduleTrials)
{
    make("small.json", R"({"hpcg": {"fraction_of_limit": 0.26, "too_small_share": 0.576, "gap_to_limit":
        {"traffic": 0.035, "kernels": 0.647, "imbalance": 0, "communication": 0, "iterations": 0, "setup": 0.058},
        "levels": [{"schedule": "graph", "schedule_trials": [{"name": "plain", "seconds": 0.002},
            {"name": "graph", "seconds": 0.001}, {"name": "flags", "seconds": 0.0005, "dropped": true}]},
            {"schedule": "plain", "schedule_trials": []}]},
        "findings": [{"kind": "a", "severity": "note", "text": "A."}, {"kind": "b", "severity": "doubt", "text": "B."},
                     {"kind": "setup_cost", "severity": "fault", "text": "C."}]})");
    draw_cleanly(page_of("small.json"),
                 {"Main loss. A problem too small for the device: 57.6% of the limit",
                  "Rating: 26.0%A problem too small for the device: 57.6%Kernels below the bandwidth: "
                  "7.1%Setup: 5.8%Extra",
                  "0|2.000||plain|0|1.000|chosen|graph|0|0.5000|dropped|flags|1|–|chosen|plain|",
                  "setup cost|C.|b|B.|a|A.|"});
    EXPECT_EQ(browser->evaluate("[...document.querySelectorAll('.fault')].map(each => each.textContent)"),
              "setup cost,dropped");
}

TEST_F(Page, OfTwoDevicesShowsTheSlowOneBelowItsPeer)
{
    if (!can_launch(2))
        GTEST_SKIP() << "needs MPI";
    ASSERT_EQ(folder.run(launcher(2) + "env OMP_NUM_THREADS=1 " ROCHPCG " 16 16 16 0 --backend=cpu --solo")
                  .exit_code,
              0);
    Json devices = folder.result()["solo"]["devices"];
    char share[32];
    snprintf(share, sizeof share, "|%.1f%%|",
             100 * devices.items().at(0)["rating_gflops"].number() /
                 devices.items().at(1)["rating_gflops"].number());
    EXPECT_TRUE(holds(draw(folder.only("*.html")), share));

    make("two.json",
         R"({"solo": {"median_gflops": 450, "least_gflops": 300, "devices": [
        {"rank": 1, "outcome": "passed", "rating_gflops": 300, "share_of_reference": 0.5},
        {"rank": 0, "outcome": "passed", "rating_gflops": 600, "share_of_reference": 1}]}})");
    EXPECT_TRUE(holds(draw(page_of("two.json")), "|300.0|50.0%|"));
}

TEST_F(Page, OfAHundredThousandRanksShowsTheSlowRankAndLink)
{
    if (folder.run("command -v node").exit_code != 0)
        GTEST_SKIP() << "Node.js is not on PATH, so there is no large result";
    ASSERT_EQ(folder.run("node " TEST_DATA "/make-large-result.js 100000 >large.json").err, "");
    draw_cleanly(page_of("large.json"),
                 {"100,000 ranks on 12,500 nodes", "slow rank|1.25×|", "slow link|10.0×|",
                  "Waiting (s)77777|node09722|", "|80.0%|", "Bandwidth (GiB/s)|20.6|20.0|2.00|",
                  "(µs)node03125|slow pair|", "worst of 98 × 98"});
    EXPECT_TRUE(holds(tip_after_tap("Ranks", "path[fill*=red]"), "Rank 77777 on node09722"));
    const std::string link = "\nfrom node09373 … node09379\nto node03122 … node03128";
    EXPECT_EQ(tip_after_tap("Latency", ".named"), "about 4.0 µs" + link);
    EXPECT_EQ(tip_after_tap("Bandwidth", "path:last-of-type"), "about 2.0 GiB/s" + link);
    EXPECT_TRUE(holds(search("Links by node, worst first", "node12499"), "node12499|passed|"));
    EXPECT_LT(std::stoi(browser->evaluate("document.querySelectorAll('*').length")), 2500);
}

void add_many_sets(json_t *root)
{
    for (int set = 0; set < 200000; set++) {
        json_array_append_new(result_at(root, "hpcg.set_seconds"), json_real(0.5));
        json_array_append_new(result_at(root, "hpcg.set_ratings_gflops"),
                              json_integer(set == 123456 ? 1111 : 5000));
    }
}

TEST_F(Page, OfManySetsStaysSmallAndKeepsTheWorst)
{
    make("long.json", R"({"hpcg": {"set_seconds": [], "set_ratings_gflops": []}})", add_many_sets);
    draw_cleanly(page_of("long.json"), {"200,000 sets in ", "from 1,111 to 5,000", "Slowest|123,456|"});
    EXPECT_LT(std::stoi(browser->evaluate("document.querySelectorAll('*').length")), 1000);
}

TEST_F(Page, ShowsEnergyAndTransportAndEachRankBesideItsPeers)
{
    make(
        "mixed.json",
        R"({"hpcg": {"energy_joules": 9000, "mean_watts": 600, "gflops_per_watt": 1.75, "energy_covers": "1 GPU",
        "backends": [{"name": "gpu", "ranks": 2, "gflops": 900}, {"name": "cpu", "ranks": 1, "gflops": 50}],
        "transport": "nccl", "transport_trials": [{"name": "mpi", "seconds": 2e-4}, {"name": "nccl", "seconds": 5e-5}]},
        "ranks": [
        {"rank": 0, "host": "a", "backend": "gpu", "device": "Card", "rows": 90, "compute_seconds": 4, "device_uuid": "GPU-1",
         "telemetry": {"mean_watts": 600, "max_celsius": 91, "throttle_reasons": ["thermal"], "ecc_uncorrected": 2}},
        {"rank": 1, "host": "a", "backend": "gpu", "device": "Card", "rows": 90, "compute_seconds": 5, "share_of_reference": 0.8, "device_uuid": "GPU-1",
         "telemetry": {"mean_watts": 600}},
        {"rank": 2, "host": "a", "backend": "cpu", "device": "Chip", "rows": 10, "compute_seconds": 12}]})");
    std::string drawn = draw_cleanly(
        page_of("mixed.json"),
        {"Per gpu rank450 GFLOP/sPer cpu rank50.0 GFLOP/sGFLOP/s per watt1.75", "9,000 J at 600 W",
         "That covers 1 GPU", "a|Card|600|91|thermal|2|", "nccl, which was 4.00 times as fast as mpi",
         "took 50.0 µs against 200 µs", "1|a|gpu|Card|90|5.000|80.0%|", "2|a|cpu|Chip|10|12.00|–|"});
    EXPECT_EQ(occurrences(drawn, "|600|"), 1) << "a card that ranks share";
}

TEST_F(Page, OfACheckPutsTheFailedNodesFirstWithCauseFigureAndLimit)
{
    make("check.json",
         R"({"check": {"seconds": 30, "passed": 1, "failed": 1, "untested": 1, "limits": {"min_gflops": 600},
        "steps": [{"name": "links", "outcome": "not_applicable"}]},
        "findings": [{"kind": "slow_device", "ranks": [], "text": "Slow.", "factor": 1.7},
                     {"kind": "shared_cores", "ranks": [], "text": "Shared."}],
        "solo": {"median_gflops": 700, "devices": [
            {"rank": 1, "outcome": "failed", "failure_text": "it does not open", "rating_gflops": null},
            {"rank": 0, "outcome": "passed", "rating_gflops": 700}]},
        "nodes": [{"host": "good", "verdict": "passed", "causes": [], "rating_gflops": 700, "ranks": 1},
        {"host": "late", "verdict": "untested", "causes": [{"kind": "untested", "text": "No time."}], "rating_gflops": null},
        {"host": "<b>a,\"b\"\nc", "verdict": "failed", "causes": [
            {"kind": "slow_device", "text": "Slow.", "figure": 412.5, "limit": 600, "unit": "GFLOP/s", "factor": 1.7},
            {"kind": "ecc_errors", "text": "Errors.", "figure": 2, "limit": 0}]}]})",
         [](json_t *root) { json_object_del(root, "hpcg"); });
    std::string drawn = draw_cleanly(
        page_of("check.json"),
        {"Health check", "1 node failed", "1of 3 nodes passed", "600 GFLOP/s for a device",
         "links (not applicable)", "Failed: '<b>a,\"b\"\nc'CopyUntested: lateCopy",
         "LimitFactor<b>a,\"b\"\nc|failed|slow device|412.5 GFLOP/s|600 GFLOP/s|1.70×|Slow.|",
         "|failed|ecc errors|2|0||Errors.|late|untested|", "good|1|700.0|", "failed|it does not open|"});
    EXPECT_LT(drawn.find("late|"), drawn.find("good|"));
    EXPECT_TRUE(holds(drawn, "Other findingsshared cores|Shared.|"));
}

TEST_F(Page, OfACheckGivesTheFailedHostsAsOneWordAndBreaksNoName)
{
    std::string nodes, failed;
    for (int node = 0; node < 12; node++) {
        std::string host = "gpu-rack" + std::to_string(node) + "-node-07.hpc.example.org";
        failed += (node > 0 ? "," : "") + host;
        nodes.append(R"({"host": ")")
            .append(host)
            .append(R"(", "verdict": "failed", "causes": [{"kind": "slow_link", )");
        nodes.append(R"("text": "The links that lead from its peers to )")
            .append(host)
            .append(R"( are slow."}]},)");
    }
    make("check.json",
         R"({"check": {"failed": 12, "steps": []}, "nodes": [)" + nodes +
             R"({"host": "sound", "verdict": "passed", "causes": []}]})",
         [](json_t *root) { json_object_del(root, "hpcg"); });
    draw_cleanly(page_of("check.json"), {"Failed: " + failed + "Copy"});
    browser->evaluate("document.querySelector('.hosts button').click()");
    EXPECT_EQ(browser->evaluate("getSelection()"), failed);
}

// With a program that ignores noise, for which a test beside this one would fail the node.
TEST_F(Page, OfARealCheckGivesTheLimitThatWasMissed)
{
    ASSERT_EQ(folder
                  .run("OMP_NUM_THREADS=1 " TEST_BIN
                       "/rochpcg-ailing check --time=1 --nx=16 --backend=cpu --min-gflops=90000")
                  .exit_code,
              1);
    draw_cleanly(folder.only("*.html"), {"1 node failed", "|failed|slow rank|", " GFLOP/s|90,000 GFLOP/s|"});
}

TEST_F(Page, OfAHistoryDrawsTheDeviceThatFellAndFindsAnyOther)
{
    MadeUpMachine machine(4, 2);
    const std::string host = "<img src=x>\"',\n</script>";
    machine.devices[2].host = machine.devices[3].host = host;
    for (int day = 0; day < 16; day++) {
        if (day == 10)
            machine.devices[3].gflops = 250, machine.driver = "560.2";
        if (day == 15)
            machine.devices[1].gflops = 249.7; // the same, once n0 is drained
        if (day == 13)
            machine.drain("n0");
        json_dump_file(machine.solo(day).get(), (folder.path + "/" + std::to_string(day) + ".json").c_str(),
                       0);
    }
    ASSERT_EQ(rochpcg("history .").exit_code, 1);
    draw_cleanly(folder.only("*.html"),
                 {"Worse than its past16results", "step|−50.0%|", host, "|249.7 on 2026-01-16|", "560.2"});
    EXPECT_EQ(browser->evaluate("document.images.length"), "0");
    EXPECT_EQ(tip_after_tap("Device rating", ".named"),
              "about 250 GFLOP/s, 50.0% of its reference\n" + host +
                  ", GPU 0000:01:00.0 GPU-n1-1\n2026-01-11 00:00:00 UTC");
    EXPECT_TRUE(holds(search("Device rating", "GPU-n0-1"), "|500.0 on 2026-01-13|"));

    ASSERT_EQ(rochpcg("history " TEST_DATA "/result-*.json").exit_code, 0);
    draw_cleanly(folder.only("*.html"), {"3results", "The machine|"});

    ASSERT_EQ(rochpcg("history 0.json").exit_code, 0);
    EXPECT_TRUE(holds(draw(folder.only("*.html")), "Nothing was judged1result"));
    EXPECT_TRUE(holds(browser->evaluate(card("Device rating") + ".querySelector('svg').textContent"),
                      "2026-01-0106:0012:00"));
}

TEST_F(Page, OfAHistoryWithinADayDrawsALossThatCoversMostOfItAndNamesTheHost)
{
    MadeUpMachine machine(3, 1);
    for (int result = 0; result < 24; result++) {
        machine.devices[1].gflops = result < 6 ? 500 : 250;
        machine.devices[2].gflops = result < 12 ? 500 : 400;
        store(std::to_string(result) + ".json", machine.solo(0.375 + result / 96.0).get());
    }
    ASSERT_EQ(rochpcg("history .").exit_code, 1);
    std::string drawn =
        draw_cleanly(folder.only("*.html"),
                     {"From (UTC)2026-01-01 09:00To2026-01-01 14:45", "Hosts that a fault names: n1",
                      "|−50.0%|n1|", "GPU-n1-0|regression|500.0|250.0 on 2026-01-01 10:30|"});
    EXPECT_LT(drawn.find("−50.0%"), drawn.find("−20.0%")) << "the main loss";
    EXPECT_TRUE(holds(tip_after_tap("Device rating", ".named"), "50.0% of its reference\nn1"));
    browser->set_width(desktop_width);
    std::string chart = browser->evaluate(card("Device rating") + ".querySelector('svg').textContent");
    EXPECT_TRUE(holds(chart, "time on 2026-01-01 (UTC)"));
    EXPECT_TRUE(holds(chart, "09:0010:0011:00"));
    EXPECT_EQ(browser->evaluate("(lines => lines[3].points[0].y - lines[1].points[0].y)(" +
                                card("Device rating") + ".querySelectorAll('polyline'))"),
              "0")
        << "the line of n1's reference is at the level that it fell from";
}

TEST_F(Page, OfTheHistoryOfOneNodeNamesItInEachFinding)
{
    MadeUpMachine machine(1, 1, "lone");
    for (int day = 0; day < 12; day++) {
        machine.devices[0].gflops = day < 8 ? 500 : 250;
        store(std::to_string(day) + ".json", machine.run(day).get());
    }
    ASSERT_EQ(rochpcg("history .").exit_code, 1);
    draw(folder.only("*.html"));
    std::string findings = text_of(card("Findings"));
    EXPECT_GT(occurrences(findings, "%|"), 0);
    EXPECT_EQ(occurrences(findings, "%|lone0|"), occurrences(findings, "%|"));
}

const char *const hostile_text = "</script><!--<script>\"',\n&amp;<img src=x onerror=console.error(1)>\u2028";

// Every text that the script does not go by.
void poison(json_t *value)
{
    if (json_is_string(value))
        json_string_set(value, hostile_text);
    for (size_t i = 0; i < json_array_size(value); i++)
        poison(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        poison(json_object_iter_value(at));
}

TEST_F(Page, KeepsOutsideTextAsText)
{
    make("hostile.json",
         R"({"findings": [{"kind": "", "ranks": [], "text": ""}], "hpcg": {"rating_gflops": null},
                             "rma": [{"name": "", "sync": "", "skipped": ""}]})",
         poison);
    draw_cleanly(page_of("hostile.json"), {hostile_text, "How this was measured"});
    EXPECT_EQ(browser->evaluate("document.images.length"), "0");
}

TEST_F(Page, OfReleasedResultsOpensAndLosesOnlyADamagedCard)
{
    draw_cleanly(page_of(sample), {"VALID", "Convergence"});
    draw_cleanly(page_of(TEST_DATA "/result-solo.json"), {"0.8672GFLOP/s on the median device"});
    draw_cleanly(page_of(TEST_DATA "/result-network.json"), {"Slowest links", "Half from"});
    draw_cleanly(page_of(TEST_DATA "/released/h100/run-64.json"), {"Smoother schedules", "|chosen|"});
    draw_cleanly(page_of(TEST_DATA "/released/cpu/check-of-two-hosts.json"), {"Links by node"});
    make("damaged.json", R"({"hpcg": {"optimized_residuals": 0}})");
    std::string drawn = draw(page_of("damaged.json"));
    EXPECT_NE(browser->console, "");
    EXPECT_TRUE(holds(drawn, "cannot be drawn"));
    EXPECT_TRUE(holds(drawn, "Rating of each set"));
}

} // namespace
