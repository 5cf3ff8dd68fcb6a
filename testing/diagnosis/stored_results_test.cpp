// Reading a stored result.
#include "diagnosis/stored_result.hpp"

#include <cmath>
#include <map>

extern "C" {
#include "results/reader.h"
#include "results/stored.h"
}

namespace
{

class OldResult : public StoredResult
{
protected:
    Json upgraded(const std::string &changes)
    {
        make("old.json", changes);
        message why;
        json_t *root = result_read(folder.only("old.json").c_str(), &why);
        EXPECT_NE(root, nullptr) << why.text;
        store("upgraded.json", root);
        json_decref(root);
        return Json::load(folder.only("upgraded.json"));
    }
};

TEST_F(OldResult, GainsTheKeysThatItsFindingsHadOnlyInWords)
{
    std::vector<Json> findings = upgraded(R"({"findings": [
        {"kind": "slow_link", "ranks": [1, 0], "text": "The link between rank 1 and rank 0 is slow with gpu buffers: 4.0 usec against 2.0, 30.0 usec against 3.0, 5.0 GiB/s against 20.0."},
        {"kind": "slow_rank", "ranks": [1], "text": "Rank 1 is slow: it computes 25% longer than its peers."},
        {"kind": "noisy_rank", "ranks": [0], "text": "Rank 0 loses 12.0% of its time, where the typical rank loses 0.5%."},
        {"kind": "shared_cores", "ranks": [0, 1], "text": "Shared."},
        {"kind": "untested_links", "hosts": ["vm"], "text": "Not reached."},
        {"kind": "slow_rank", "severity": "doubt", "text": "As it is."}]})")["findings"]
                                     .items();
    const char *const severities[] = {"fault", "fault", "fault", "doubt", "fault", "doubt"};
    for (size_t i = 0; i < std::size(severities); i++)
        EXPECT_EQ(findings.at(i)["severity"].text(), severities[i]) << i;
    EXPECT_DOUBLE_EQ(findings[0]["factor"].number(), 10);
    EXPECT_DOUBLE_EQ(findings[1]["factor"].number(), 1.25);
    EXPECT_DOUBLE_EQ(findings[2]["factor"].number(), 24);
    EXPECT_FALSE(findings[3].has("factor"));
    EXPECT_EQ(findings[0]["link"]["direction"].text(), "both");
    EXPECT_EQ(findings[0]["link"]["buffers"].text(), "gpu");
    EXPECT_EQ(findings[0]["link"]["from"].number(), 1);
    ASSERT_EQ(findings[3]["hosts"].items().size(), 1U);
}

TEST_F(OldResult, GainsItsHostsLinksFromTheSingleOnes)
{
    Json result =
        upgraded(R"({"ranks": [{"rank": 0, "host": "a"}, {"rank": 1, "host": "b"}, {"rank": 2, "host": "c"}],
        "latency": [{"from": 0, "to": 1, "one_way_usec": 2}, {"from": 0, "to": 2, "one_way_usec": 90},
                    {"from": 1, "to": 0, "one_way_usec": 3}],
        "p2p": [{"from": 0, "to": 1, "bytes": 1073741824, "time_usec_median": 1e5, "rate_GBps": {"mean": 4}}]})");
    EXPECT_EQ(result["hpcg"]["transport"].text(), "mpi");
    EXPECT_DOUBLE_EQ(result["p2p"].items().at(0)["rate_GBps"]["median"].number(), 10);
    std::map<std::string, Json> hosts;
    for (const Json &row : result["host_links"].items())
        hosts.emplace(row["host"].text(), row);
    EXPECT_EQ(hosts.at("a")["sent"]["one_way_usec"].number(), 2) << "one bad partner does not count";
    EXPECT_EQ(hosts.at("a")["received"]["one_way_usec"].number(), 3);
    EXPECT_DOUBLE_EQ(hosts.at("b")["received"]["rate_GBps"].number(), 10);
    EXPECT_EQ(hosts.at("b")["planned_bytes"].number(), 1 << 30);
}

TEST_F(StoredResult, ThatIsNoWholeResultIsRefusedWithTheCause)
{
    std::string whole = read_file(sample);
    make("newer.json", R"({"format": 2})");
    make("damaged.json", R"({"hpcg": {"rating_gflops": "fast"}})");
    make("rows.json", R"({"p2p": [1]})");
    folder.write("cut.json", whole.substr(0, whole.size() / 2));
    folder.write("word.json", whole.substr(0, whole.find("false") + 3));
    folder.write("foreign.json", R"({"format": 1, "name": "other"})");
    folder.write("list.json", "[1]");
    folder.write("twice.json", whole + whole);
    folder.write("after.json", whole + "x");
    folder.write("escape.json", "{\x1b[2J\n");
    folder.write("report.txt", "HPCG-Benchmark\nversion=3.1\n");
    folder.write("deep.json", std::string(100000, '['));
    folder.write("empty.json", "");
    ASSERT_EQ(folder.run("truncate -s 500000001 huge.json").exit_code, 0);
    ASSERT_EQ(rochpcg("16 --dry-run --ranks=1 --json=dry.json").exit_code, 0);
    const std::pair<std::string, std::string> cases[] = {
        {"newer.json", "has format 2, which is newer"},
        {"damaged.json", "is damaged: hpcg.rating_gflops must be a number"},
        {"rows.json", "is damaged: p2p must be a list of objects"},
        {"cut.json", "is truncated"},
        {"word.json", "is truncated"},
        {"foreign.json", "is JSON, but not a rochpcg result"},
        {"list.json", "is JSON, but not a rochpcg result"},
        {"twice.json", "is not JSON"},
        {"after.json", "is not JSON"},
        {"escape.json",
         "is not JSON in UTF-8, as rochpcg_DATE.json is (line 1: string or '}' expected near '?')"},
        {"report.txt", "is not JSON"},
        {"deep.json", "is not JSON"},
        {"empty.json", "is empty"},
        {"huge.json", "is larger than the limit of 500 MB"},
        {"dry.json", "holds no measurements, only a dry run's plan"},
        {"absent.json", "cannot be read: No such file"},
        {".", "cannot be read: Is a directory"},
    };
    for (const auto &[name, cause] : cases)
        for (const std::string &command : {std::string("report "), "compare " + sample + " "}) {
            Outcome outcome = rochpcg(command + name);
            EXPECT_EQ(outcome.exit_code, 2) << command << name;
            EXPECT_TRUE(holds(outcome.err, std::string(name).append(" ").append(cause)));
        }
    EXPECT_EQ(folder.matches("*.html").size(), 0U);
}

TEST_F(StoredResult, GivesTheSamePageWithAByteOrderMarkOrFromAPipe)
{
    folder.write("marked.json", "\xef\xbb\xbf" + read_file(sample));
    EXPECT_EQ(rochpcg("report marked.json").out, "Page: marked.html\n");
    EXPECT_EQ(rochpcg("report --out=pages " + sample).exit_code, 0);
    std::string page = read_file(folder.only("pages/result-format-1.html"));
    EXPECT_EQ(read_file(folder.only("marked.html")), page);
    EXPECT_EQ(folder.run("cat marked.json | " ROCHPCG " report /dev/stdin --html=/dev/stdout | cat").out,
              page);
}

TEST_F(StoredResult, OpensWithMoreFlopsThanAnIntegerHolds)
{
    // As jq 1.6 and JavaScript write 3.1e19.
    std::string text = read_file(sample);
    size_t begin = text.find("\"flops\":");
    folder.write("large.json",
                 text.replace(begin, text.find(',', begin) - begin, "\"flops\": 31234567890123457000"));
    EXPECT_EQ(rochpcg("compare large.json " + sample).exit_code, 0);
    ASSERT_EQ(rochpcg("report large.json").err, "");
    EXPECT_TRUE(holds(read_file(folder.only("large.html")), "\"flops\":3.123456789012345"));
}

TEST_F(StoredResult, HasTheSameDateHoweverAProgramRewroteIt)
{
    for (const char *date : {"2026-03-01T02:00:00Z", "2026-03-01 02:00:00", "2026-03-01T02:00:00.000+00:00",
                             "2026-03-01T07:30:00+05:30", "2026-02-28T21:00:00-0500"})
        EXPECT_EQ(seconds_of_date(date), 1772330400) << date;
    EXPECT_TRUE(std::isnan(seconds_of_date("1/3/2026")));
}

TEST_F(StoredResult, OfEveryKindStillOpens)
{
    for (const char *kind : {"format-1", "network", "solo"}) {
        std::string file = std::string(TEST_DATA "/result-").append(kind).append(".json ");
        Outcome outcome = rochpcg(std::string("compare ").append(file).append(file));
        EXPECT_EQ(outcome.exit_code, 0) << kind;
        EXPECT_TRUE(holds(outcome.out, "+0.0%"));
    }
}

TEST_F(StoredResult, IsNeverReplacedByItsPage)
{
    make("r.json", "{}");
    EXPECT_TRUE(holds(rochpcg("report r.json --html=./r.json").err, "would replace the result"));
    EXPECT_TRUE(Json::load(folder.only("r.json")).has("hpcg"));
}

} // namespace
