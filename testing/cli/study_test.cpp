// Studies: in one launch, and of stored results.
#include "cluster/cluster.hpp"
#include "support/text.hpp"

#include <cmath>
#include <regex>

namespace
{

using Numbers = std::vector<double>;

const std::string program = TEST_BIN "/rochpcg-emulated ", faulty = TEST_BIN "/rochpcg-faulty ";
const std::string h100 = TEST_DATA "/released/h100/";

std::string last_line(const std::string &text)
{
    return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

// As in "16:1 16:2", by each row's nx and ranks.
std::string points_of(const Json &rows)
{
    std::string text;
    for (const Json &row : rows.items())
        text += (text.empty() ? "" : " ") + std::to_string(int(row["local"].numbers()[0])) + ":" +
                std::to_string(int(row["ranks"].number()));
    return text;
}

Json planned(const std::string &options)
{
    const Folder folder;
    const Outcome outcome =
        folder.run("SLURM_STEP_NUM_TASKS=2 " + program +
                   "study --dry-run --json=plan.json --backend=gpu --device-memory=80GB " + options);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_HOLDS(outcome.out, "Wall time     request ");
    EXPECT_EQ(folder.matches("*").size(), 1U);
    return Json::load(folder.only("plan.json"))["study_plan"];
}

TEST(StudyPlan, DoublesRanksAndThenNodesAtTheLeastOfficialSize)
{
    const Folder folder;
    folder.run(program + "--dry-run --json=run.json --backend=gpu --device-memory=80GB --ranks=36 "
                         "--ranks-per-node=6 --mem=25%");
    const Numbers least = Json::load(folder.only("run.json"))["plan"]["local"].numbers();
    Numbers counts, larger_counts;
    for (const Json &step : planned("--ranks=36 --ranks-per-node=6").items()) {
        (step["local"].numbers() == least ? counts : larger_counts).push_back(step["ranks"].number());
        EXPECT_EQ(step["nodes"].number(), std::ceil(step["ranks"].number() / 6));
        EXPECT_TRUE(step["ranks"].number() < 36 || step["data_fraction"].number() >= 0.25);
    }
    EXPECT_EQ(counts, (Numbers{1, 2, 4, 6, 12, 24, 36}));
    EXPECT_EQ(larger_counts, (Numbers{1, 36, 1, 36, 1, 36}));
}

TEST(StudyPlan, TakesEveryPairOfTwoListsAndSaysWhyOneIsLeftOut)
{
    const Json steps =
        planned("--ranks=16 --ranks-per-node=8 --sizes=64,1024x1024x512,64 --rank-counts=16,11,1,32,1");
    EXPECT_EQ(points_of(steps), "64:1 64:11 64:16 64:32 1024:1 1024:11 1024:16 1024:32");
    const std::vector<Json> rows = steps.items();
    EXPECT_FALSE(rows[2].has("left_out"));
    EXPECT_HOLDS(rows[1]["left_out"].text(), "1/8 ratio");
    EXPECT_HOLDS(rows[3]["left_out"].text(), "only 16");
    EXPECT_HOLDS(rows[4]["left_out"].text(), "too large");
}

TEST(StudyPlan, EndsAtTheMostNodesThatHaveAGrid)
{
    EXPECT_EQ(
        planned("--ranks=1952 --ranks-per-node=8 --sizes=64 --allow-idle").items().back()["nodes"].number(),
        243);
}

TEST(StudyPlan, RefusesBadInputAtOnce)
{
    const std::pair<const char *, const char *> cases[] = {
        {"--sizes=100", "96 and 104"},
        {"--sizes=64x64", "not a list"},
        {"--sizes=64,", "not a list"},
        {"--sizes=16x16x16x16", "not a list"},
        {"--sizes=4096", "no point can run"},
        {"--rank-counts=2", "only 1"},
        {"64", "--sizes"},
        {"--strict --vendor", "exclude"},
        {"--sizes=16 --csv=none/a.csv", "none/a.csv"},
        {"--dry-run --ranks=1952 --ranks-per-node=8", "--allow-idle"}};
    for (const auto &[options, cause] : cases) {
        const Folder folder;
        const Outcome outcome = folder.run(program + "study " + options);
        EXPECT_EQ(outcome.exit_code, 2) << options;
        EXPECT_HOLDS(outcome.err, cause);
        EXPECT_TRUE(folder.matches("*").empty()) << options;
    }
}

class Study : public testing::Test
{
protected:
    void SetUp() override
    {
        if (!can_launch(2))
            GTEST_SKIP() << "built without MPI";
    }

    Folder folder;
};

TEST_F(Study, RatesEveryPointAsAValidatedRun)
{
    const Outcome outcome =
        folder.run(launcher(2) + program + "study --sizes=16,24x16x16 --rt=0 --csv=study.csv");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_HOLDS(outcome.out, "Point 4 of 4: 24x16x16 on 2 ranks");
    EXPECT_EQ(occurrences(outcome.out, "Validating the optimized kernels"), 4);
    EXPECT_EQ(last_line(outcome.out).rfind("mpirun -np ", 0), 0U);
    EXPECT_LACKS(outcome.out, "Final");
    EXPECT_EQ(folder.matches("*").size(), 3U);

    const Json result = folder.result();
    EXPECT_FALSE(result["study_summary"].has("cut_short"));
    ASSERT_EQ(points_of(result["study"]), "16:1 16:2 24:1 24:2");
    const std::vector<Json> points = result["study"].items();
    EXPECT_EQ(points[2]["efficiency"].number(), 1);
    EXPECT_TRUE(points[3]["valid"].boolean());
    EXPECT_EQ(points[3]["grid"].numbers(), (Numbers{2, 1, 1}));
    double sum = points[3]["efficiency"].number();
    EXPECT_NEAR(sum, points[3]["rating_gflops"].number() / 2 / points[2]["rating_gflops"].number(), 1e-12);
    for (const char *part : {"computing", "imbalance", "communication", "iterations", "setup"})
        sum += points[3]["efficiency_lost"][part].number();
    EXPECT_NEAR(sum, 1, 1e-9);

    const std::string csv = read_file(folder.only("study.csv"));
    EXPECT_HOLDS(csv, "\n24x16x16,2,1,2x1x1,true,");
    const Outcome again = folder.run(program + "report rochpcg_*.json --csv=again.csv");
    EXPECT_EQ(read_file(folder.only("again.csv")), csv);
    EXPECT_EQ(last_line(again.out), last_line(outcome.out));
}

TEST_F(Study, StartsNcclAnewForEachPoint)
{
    const Outcome outcome = folder.run(
        "ROCHPCG_EMULATOR_DEVICES=3 ROCHPCG_GPU_GRAPHS=0 ROCHPCG_GPU_SCHEDULE=colours timeout 300 " +
        launcher(3) + program + "study --backend=gpu --transport=nccl --sizes=16 --rank-counts=2,3 --rt=0");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(points_of(folder.result()["study"]), "16:2 16:3");
    EXPECT_HOLDS(last_line(outcome.out), "--backend=gpu --vendor --transport=nccl");
    EXPECT_HOLDS(outcome.out, "never official");
}

TEST_F(Study, GoesOnAfterAnInvalidPointAndNeverRecommendsIt)
{
    const Outcome outcome = folder.run("TEST_FAULT=lost_halo " + launcher(2) + faulty +
                                       "study --backend=cpu --sizes=16,24x16x16 --rt=0");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    const std::vector<Json> points = folder.result()["study"].items();
    ASSERT_EQ(points.size(), 4U);
    EXPECT_FALSE(points[1]["valid"].boolean());
    EXPECT_FALSE(points[1].has("efficiency"));
    EXPECT_TRUE(points[2]["valid"].boolean());
    EXPECT_HOLDS(last_line(outcome.out), "-np 1 ");
}

TEST(StudyAlone, IsHeldAgainstItsPastPointByPoint)
{
    const Folder folder;
    ASSERT_EQ(folder.run(program + "study --sizes=16,24 --rt=0 --json=made").exit_code, 0);
    const std::string made = read_file(folder.only("made"));
    // Both points rate 10, but the second on the last day.
    for (const char *day : {"1", "2", "3", "4"}) {
        std::string text = std::regex_replace(made, std::regex("\"date\": \"[^\"]*"),
                                              std::string("\"date\": \"2026-03-0") + day + "T00:00:00Z");
        text = std::regex_replace(text, std::regex("\"rating_gflops\": [^,]*"), "\"rating_gflops\": 10");
        if (*day == '4')
            text.replace(text.rfind("\"rating_gflops\": 10"), 19, "\"rating_gflops\": 5");
        folder.write(std::string(day) + ".json", text);
    }
    EXPECT_EQ(folder.run(program + "compare 1.json 2.json").exit_code, 0);
    EXPECT_EQ(folder.run(program + "history 1.json 2.json 3.json").exit_code, 0);
    const Outcome pair = folder.run(program + "compare 1.json 4.json"),
                  history = folder.run(program + "history ?.json");
    EXPECT_EQ(pair.exit_code, 1);
    EXPECT_HOLDS(pair.out, "Rating at 24x24x24 on 1 rank");
    EXPECT_EQ(history.exit_code, 1);
    EXPECT_HOLDS(history.out, "4 study");
    EXPECT_HOLDS(history.out, "at 24x24x24 on 1 rank");
    EXPECT_HOLDS(folder.run(program + "compare 1.json " + h100 + "run-64.json").out,
                 "a study against an HPCG run");
}

TEST(StudyAlone, KeepsItsFinishedPointsWhenStoppedOrKilled)
{
    for (const std::string signal : {"TERM", "KILL"}) {
        const Folder folder;
        const Outcome outcome =
            folder.run(program + "study --backend=reference --sizes=16,96 --rt=0 --csv=study.csv >log & " +
                       "until grep -qs 'Point 2' log || ! kill -0 $!; do sleep 0.02; done; kill -" + signal +
                       " $!; wait $!");
        EXPECT_EQ(outcome.exit_code, signal == "TERM" ? 143 : 137);
        const Json result = folder.result();
        EXPECT_EQ(points_of(result["study"]), "16:1");
        EXPECT_HOLDS(result["study_summary"]["cut_short"].text(),
                     signal == "TERM" ? "signal 15" : "still running");
        EXPECT_EQ(occurrences(read_file(folder.only("study.csv")), "\n"), 2);
        EXPECT_HOLDS(folder.run(program + "report rochpcg_*.json").out, "Left out: 96x96x96 on 1 rank");
    }
}

// Ranks 0 and 2 are on n0.
TEST_F(Cluster, FillsWholeNodesWithAStudysSmallerCounts)
{
    const Folder folder;
    const Outcome outcome = on_cluster(
        folder, 2, "launch 2 --map-by node " ROCHPCG " study --backend=cpu --sizes=16 --rt=0", 120);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    Numbers nodes;
    for (const Json &point : folder.result()["study"].items())
        nodes.push_back(point["nodes"].number());
    EXPECT_EQ(nodes, (Numbers{1, 1, 2}));
}

TEST(StoredStudy, TabulatesTheRunsOfAnH100)
{
    const Folder folder;
    const Outcome outcome = folder.run(program + "report " + h100 + "*.json --out=. --csv=study.csv");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_HOLDS(outcome.err, "check.json is left out");
    EXPECT_HOLDS(read_file(folder.only("study.html")), "\"efficiency_lost\"");
    EXPECT_EQ(occurrences(read_file(folder.only("study.csv")), "\n"), 1 + 7);
    EXPECT_EQ(last_line(outcome.out),
              "mpirun -np 1 rochpcg --nx=512 --ny=512 --nz=288 --rt=1860 --backend=gpu "
              "--vendor\n"); // not the faster 560x280x280, which fills 22%
}

TEST(StoredStudy, HoldsARunOnlyAgainstItsOwnKind)
{
    const Folder folder;
    folder.run("sed 's/\"vendor\"/\"strict\"/' " + h100 + "two-ranks-on-one-card.json >strict.json");
    folder.run("sed 's/\"vendor\"/\"x; reboot\"/' " + h100 + "run-512.json >forged.json");
    const Outcome outcome = folder.run(program + "report strict.json forged.json " + h100 + "run-256.json");
    EXPECT_EQ(occurrences(outcome.out, " 100.0 "), 3) << outcome.out;
    EXPECT_LACKS(last_line(outcome.out), "reboot");
}

TEST(StoredStudy, LosesNoResult)
{
    const Folder folder;
    folder.run("cp " + h100 + "run-64.json a.json; cp a.json b.json; head -c 999 a.json >cut.json");
    EXPECT_HOLDS(folder.run(program + "report a.json b.json --csv=b.json").err, "would replace the result");
    EXPECT_EQ(folder.run(program + "report a.json cut.json").exit_code, 2);
    EXPECT_HOLDS(folder.run(program + "report " + h100 + "check.json --out=. --csv=c.csv").err,
                 "--csv needs");
    EXPECT_EQ(folder.matches("*").size(), 3U);
}

} // namespace
